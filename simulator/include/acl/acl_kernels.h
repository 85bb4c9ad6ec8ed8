// Binaries, functions, arguments and launches of the AscendCL interface.
#pragma once

#include "acl_base.h"

typedef void* aclrtBinary;
typedef void* aclrtArgsHandle;
typedef void* aclrtParamHandle;
typedef struct aclrtLaunchKernelCfg aclrtLaunchKernelCfg;

typedef enum aclrtBinaryLoadOptionType {
  ACL_RT_BINARY_LOAD_OPT_LAZY_LOAD = 1,
  ACL_RT_BINARY_LOAD_OPT_MAGIC = 2,
  ACL_RT_BINARY_LOAD_OPT_CPU_KERNEL_MODE = 3,
} aclrtBinaryLoadOptionType;

typedef struct aclrtBinaryLoadOption {
  aclrtBinaryLoadOptionType type;
  union {
    uint32_t isLazyLoad;
    uint32_t magic;
    int32_t cpuKernelMode;
    uint32_t rsv[4];
  } value;
} aclrtBinaryLoadOption;

typedef struct aclrtBinaryLoadOptions {
  aclrtBinaryLoadOption* options;
  size_t numOpt;
} aclrtBinaryLoadOptions;

typedef struct aclrtPlaceHolderInfo {
  uint32_t addrOffset;
  uint32_t dataOffset;
} aclrtPlaceHolderInfo;

typedef enum aclrtFuncAttribute {
  ACL_FUNC_ATTR_KERNEL_TYPE = 1,
  ACL_FUNC_ATTR_KERNEL_RATIO = 2,
} aclrtFuncAttribute;

typedef enum aclrtKernelType {
  ACL_KERNEL_TYPE_AICORE,
  ACL_KERNEL_TYPE_CUBE,
  ACL_KERNEL_TYPE_VECTOR,
  ACL_KERNEL_TYPE_MIX,
  ACL_KERNEL_TYPE_AICPU = 100,
} aclrtKernelType;

#pragma GCC visibility push(default)
#ifdef __cplusplus
extern "C" {
#endif

aclrtBinary aclrtCreateBinary(const void* image, size_t bytes);
aclError aclrtDestroyBinary(aclrtBinary created);
aclError aclrtBinaryLoad(aclrtBinary created, aclrtBinHandle* binary);
aclError aclrtBinaryLoadFromData(const void* image, size_t bytes,
                                 const aclrtBinaryLoadOptions* options, aclrtBinHandle* binary);
aclError aclrtBinaryLoadFromFile(const char* path, aclrtBinaryLoadOptions* options,
                                 aclrtBinHandle* binary);
aclError aclrtBinaryUnLoad(aclrtBinHandle binary);
aclError aclrtBinaryGetFunction(aclrtBinHandle binary, const char* name, aclrtFuncHandle* function);
aclError aclrtBinaryGetFunctionByEntry(aclrtBinHandle binary, uint64_t tiling_key,
                                       aclrtFuncHandle* function);
aclError aclrtGetFunctionAddr(aclrtFuncHandle function, void** cube_entry, void** vector_entry);
aclError aclrtGetFunctionName(aclrtFuncHandle function, uint32_t capacity, char* name);
aclError aclrtGetFunctionAttribute(aclrtFuncHandle function, aclrtFuncAttribute attribute,
                                   int64_t* value);
aclError aclrtFunctionGetParamCount(const void* function, size_t* count);
aclError aclrtFunctionGetParamInfo(const void* function, size_t index, size_t* offset,
                                   size_t* bytes);

aclError aclrtKernelArgsInit(aclrtFuncHandle function, aclrtArgsHandle* arguments);
aclError aclrtKernelArgsInitByUserMem(aclrtFuncHandle function, aclrtArgsHandle arguments,
                                      void* memory, size_t bytes);
aclError aclrtKernelArgsGetMemSize(aclrtFuncHandle function, size_t bytes, size_t* needed);
aclError aclrtKernelArgsGetHandleMemSize(aclrtFuncHandle function, size_t* needed);
aclError aclrtKernelArgsAppend(aclrtArgsHandle arguments, void* value, size_t bytes,
                               aclrtParamHandle* parameter);
aclError aclrtKernelArgsAppendPlaceHolder(aclrtArgsHandle arguments, aclrtParamHandle* parameter);
aclError aclrtKernelArgsGetPlaceHolderBuffer(aclrtArgsHandle arguments, aclrtParamHandle parameter,
                                             size_t bytes, void** buffer);
aclError aclrtKernelArgsParaUpdate(aclrtArgsHandle arguments, aclrtParamHandle parameter,
                                   void* value, size_t bytes);
aclError aclrtKernelArgsFinalize(aclrtArgsHandle arguments);

aclError aclrtLaunchKernel(aclrtFuncHandle function, uint32_t blocks, const void* arguments,
                           size_t bytes, aclrtStream stream);
aclError aclrtLaunchKernelV2(aclrtFuncHandle function, uint32_t blocks, const void* arguments,
                             size_t bytes, aclrtLaunchKernelCfg* config, aclrtStream stream);
aclError aclrtLaunchKernelWithConfig(aclrtFuncHandle function, uint32_t blocks, aclrtStream stream,
                                     aclrtLaunchKernelCfg* config, aclrtArgsHandle arguments,
                                     void* reserved);
aclError aclrtLaunchKernelWithArgsArray(void* function, uint32_t blocks, aclrtStream stream,
                                        aclrtLaunchKernelCfg* config, void** values);
aclError aclrtLaunchKernelWithHostArgs(aclrtFuncHandle function, uint32_t blocks,
                                       aclrtStream stream, aclrtLaunchKernelCfg* config,
                                       void* arguments, size_t bytes,
                                       aclrtPlaceHolderInfo* placeholders, size_t count);

#ifdef __cplusplus
}
#endif
#pragma GCC visibility pop
