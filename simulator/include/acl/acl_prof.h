// The profiler of the AscendCL interface.
#pragma once

#include "acl_base.h"

#define ACL_PROF_ACL_API 0x1ULL
#define ACL_PROF_AICORE_METRICS 0x4ULL
#define ACL_PROF_AICORE_SHAPE 0x800000000ULL
#define ACL_PROF_AICPU 0x8ULL
#define ACL_PROF_API_STATS 0x400000000ULL
#define ACL_PROF_EVENT_ATTR_VERSION 1
#define ACL_PROF_GE_API_L0 0x200ULL
#define ACL_PROF_GE_API_L1 0x1000000ULL
#define ACL_PROF_HCCL_TRACE 0x20ULL
#define ACL_PROF_L2CACHE 0x10ULL
#define ACL_PROF_MAX_OP_NAME_LEN 257
#define ACL_PROF_MAX_OP_TYPE_LEN 65
#define ACL_PROF_MSPROFTX 0x80ULL
#define ACL_PROF_OP_ATTR 0x4000ULL
#define ACL_PROF_RUNTIME_API 0x100ULL
#define ACL_PROF_TASK_MEMORY 0x1000ULL
#define ACL_PROF_TASK_TIME 0x2ULL
#define ACL_PROF_TASK_TIME_L0 0x800ULL
#define ACL_PROF_TASK_TIME_L2 0x2000ULL
#define ACL_PROF_TASK_TIME_L3 0x8000ULL
#define ACL_PROF_TENSOR_DATA_SHAPE_LEN 8
#define ACL_PROF_TRAINING_TRACE 0x40ULL

typedef struct aclprofAicoreEvents aclprofAicoreEvents;
typedef struct aclprofConfig aclprofConfig;
typedef struct aclprofStepInfo aclprofStepInfo;
typedef struct aclprofStopConfig aclprofStopConfig;
typedef struct aclprofSubscribeConfig aclprofSubscribeConfig;

typedef enum aclprofAicoreMetrics {
  ACL_AICORE_ARITHMETIC_UTILIZATION,
  ACL_AICORE_PIPE_UTILIZATION,
  ACL_AICORE_MEMORY_BANDWIDTH,
  ACL_AICORE_L0B_AND_WIDTH,
  ACL_AICORE_RESOURCE_CONFLICT_RATIO,
  ACL_AICORE_MEMORY_UB,
  ACL_AICORE_L2_CACHE,
  ACL_AICORE_PIPE_EXECUTE_UTILIZATION,
  ACL_AICORE_MEMORY_ACCESS,
  ACL_AICORE_NONE = 0xff,
} aclprofAicoreMetrics;

typedef enum aclprofConfigType {
  ACL_PROF_ARGS_MIN,
  ACL_PROF_STORAGE_LIMIT,
  ACL_PROF_SYS_HARDWARE_MEM_FREQ = 3,
  ACL_PROF_LLC_MODE,
  ACL_PROF_SYS_IO_FREQ,
  ACL_PROF_SYS_INTERCONNECTION_FREQ,
  ACL_PROF_DVPP_FREQ,
  ACL_PROF_HOST_SYS,
  ACL_PROF_HOST_SYS_USAGE,
  ACL_PROF_HOST_SYS_USAGE_FREQ,
  ACL_PROF_LOW_POWER_FREQ,
  ACL_PROF_SYS_MEM_SERVICEFLOW,
  ACL_PROF_SYS_CPU_FREQ,
  ACL_PROF_OPTYPE,
  ACL_PROF_NTS_METRICS,
  ACL_PROF_PATH,
  ACL_PROF_ARGS_MAX,
} aclprofConfigType;

typedef enum aclprofMessageType { ACL_PROF_MESSAGE_TYPE_TENSOR_INFO } aclprofMessageType;

typedef enum aclprofStepTag { ACL_STEP_START, ACL_STEP_END } aclprofStepTag;

typedef enum aclprofSubscribeOpAttri {
  ACL_SUBSCRIBE_ATTRI_THREADID,
  ACL_SUBSCRIBE_ATTRI_NONE
} aclprofSubscribeOpAttri;

typedef enum aclprofSubscribeOpFlag {
  ACL_SUBSCRIBE_OP,
  ACL_SUBSCRIBE_SUBGRAPH,
  ACL_SUBSCRIBE_OP_THREAD,
  ACL_SUBSCRIBE_NONE = 0xff,
} aclprofSubscribeOpFlag;

typedef struct aclprofTensor {
  uint32_t type;
  uint32_t format;
  uint32_t dataType;
  uint32_t shapeDim;
  uint32_t shape[ACL_PROF_TENSOR_DATA_SHAPE_LEN];
} aclprofTensor;

typedef struct aclprofTensorInfo {
  uint64_t opNameId;
  uint64_t opTypeId;
  uint32_t resv;
  uint32_t tensorNum;
  uint32_t kernelType;
  uint32_t blockNums;
  void* stream;
  aclprofTensor* tensors;
} aclprofTensorInfo;

typedef struct aclprofEventAttributes {
  uint16_t version;
  uint16_t size;
  uint32_t messageType;
  union Message {
    aclprofTensorInfo* tensorInfo;
  } message;
} aclprofEventAttributes;

NPUSAN_BEGIN_CALLS

aclprofConfig* aclprofCreateConfig(uint32_t*, uint32_t, aclprofAicoreMetrics,
                                   const aclprofAicoreEvents*, uint64_t);
void* aclprofCreateStamp(void);
aclprofStepInfo* aclprofCreateStepInfo(void);
aclprofSubscribeConfig* aclprofCreateSubscribeConfig(int8_t, aclprofAicoreMetrics, void*);
aclError aclprofDestroyConfig(const aclprofConfig*);
void aclprofDestroyStamp(void*);
void aclprofDestroyStepInfo(aclprofStepInfo*);
aclError aclprofDestroySubscribeConfig(const aclprofSubscribeConfig*);
aclError aclprofFinalize(void);
size_t aclprofGetModelId(const void*, size_t, uint32_t);
const char* aclprofGetOpAttriValue(const void*, size_t, uint32_t, aclprofSubscribeOpAttri);
aclError aclprofGetOpDescSize(size_t*);
uint64_t aclprofGetOpDuration(const void*, size_t, uint32_t);
uint64_t aclprofGetOpEnd(const void*, size_t, uint32_t);
aclprofSubscribeOpFlag aclprofGetOpFlag(const void*, size_t, uint32_t);
aclError aclprofGetOpName(const void*, size_t, uint32_t, char*, size_t);
aclError aclprofGetOpNameLen(const void*, size_t, uint32_t, size_t*);
aclError aclprofGetOpNum(const void*, size_t, uint32_t*);
uint64_t aclprofGetOpStart(const void*, size_t, uint32_t);
aclError aclprofGetOpType(const void*, size_t, uint32_t, char*, size_t);
aclError aclprofGetOpTypeLen(const void*, size_t, uint32_t, size_t*);
aclError aclprofGetStepTimestamp(aclprofStepInfo*, aclprofStepTag, aclrtStream);
aclError aclprofInit(const char*, size_t);
aclError aclprofMark(void*);
aclError aclprofMarkEx(const char*, size_t, aclrtStream);
aclError aclprofModelSubscribe(uint32_t, const aclprofSubscribeConfig*);
aclError aclprofModelUnSubscribe(uint32_t);
aclError aclprofPop(void);
aclError aclprofPush(void*);
aclError aclprofRangePop(void);
aclError aclprofRangePushEx(aclprofEventAttributes*);
aclError aclprofRangeStart(void*, uint32_t*);
aclError aclprofRangeStop(uint32_t);
aclError aclprofSetConfig(aclprofConfigType, const char*, size_t);
aclError aclprofSetStampTraceMessage(void*, const char*, uint32_t);
aclError aclprofStart(const aclprofConfig*);
aclError aclprofStop(const aclprofConfig*);
uint64_t aclprofStr2Id(const char*);

NPUSAN_END_CALLS
