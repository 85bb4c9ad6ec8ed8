// Handles and status codes of the AscendCL interface.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "error_codes/acl_error_codes.h"
#include "error_codes/rt_error_codes.h"

#define ACL_FUNC_VISIBILITY __attribute__((visibility("default")))

// A function between these that the simulator does not define stops the program with its name.
#ifdef __cplusplus
#define NPUSAN_BEGIN_CALLS _Pragma("GCC visibility push(default)") extern "C" {
#define NPUSAN_END_CALLS \
  }                      \
  _Pragma("GCC visibility pop")
#else
#define NPUSAN_BEGIN_CALLS _Pragma("GCC visibility push(default)")
#define NPUSAN_END_CALLS _Pragma("GCC visibility pop")
#endif

typedef struct aclDataBuffer aclDataBuffer;
typedef int aclError;
typedef uint16_t aclFloat16;
typedef void* aclmdlRI;
typedef void* aclmdlRICondHandle;
typedef void* aclmdlRITask;
typedef void* aclrtAllocator;
typedef void* aclrtAllocatorAddr;
typedef void* aclrtAllocatorBlock;
typedef void* aclrtAllocatorDesc;
typedef void* aclrtArgsHandle;
typedef void* aclrtBinHandle;
typedef void* aclrtBinary;
typedef void* aclrtCntNotify;
typedef void* aclrtContext;
typedef void* aclrtDrvMemHandle;
typedef void* aclrtEvent;
typedef struct rtExceptionInfo aclrtExceptionInfo;
typedef void* aclrtFuncHandle;
typedef struct tagRtGroupInfo aclrtGroupInfo;
typedef void* aclrtLabel;
typedef void* aclrtLabelList;
typedef void* aclrtMbuf;
typedef void* aclrtMemPool;
typedef void* aclrtNotify;
typedef void* aclrtParamHandle;
typedef void* aclrtStream;
typedef void* aclrtTaskGrp;
typedef struct aclrtUtilizationExtendInfo aclrtUtilizationExtendInfo;
