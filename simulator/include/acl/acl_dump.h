// Dumps of tensors, of the AscendCL interface.
#pragma once

#include "acl_base.h"

#define ACL_DUMP_MAX_FILE_PATH_LENGTH 4096
#define ACL_DUMP_MAX_SHAPE_NUM 25
#define ACL_OP_DUMP_OP_AICORE_ARGS 0x1U

typedef enum acldumpTensorAddressType {
  ACL_DUMP_ADDR_PTR,
  ACL_DUMP_ADDR_PTR_PTR,
  ACL_DUMP_ADDR_RAW,
} acldumpTensorAddressType;

typedef enum acldumpTensorPlacement {
  ACL_DUMP_PLACEMENT_DEVICE,
  ACL_DUMP_PLACEMENT_HOST,
  ACL_DUMP_PLACEMENT_END,
} acldumpTensorPlacement;

typedef enum acldumpTensorType {
  ACL_DUMP_TENSOR_INPUT,
  ACL_DUMP_TENSOR_OUTPUT,
  ACL_DUMP_TENSOR_WORKSPACE,
} acldumpTensorType;

typedef enum acldumpType {
  AIC_ERR_BRIEF_DUMP = 1,
  AIC_ERR_NORM_DUMP,
  AIC_ERR_DETAIL_DUMP,
  DATA_DUMP,
  OVERFLOW_DUMP,
} acldumpType;

typedef struct acldumpChunk {
  char fileName[ACL_DUMP_MAX_FILE_PATH_LENGTH];
  uint32_t bufLen;
  uint32_t isLastChunk;
  int64_t offset;
  int32_t flag;
  uint8_t dataBuf[0];
} acldumpChunk;

typedef struct acldumpTensorInfo {
  acldumpTensorType type;
  size_t tensorSize;
  int32_t format;
  int32_t dataType;
  int64_t* tensorAddr;
  acldumpTensorAddressType addrType;
  acldumpTensorPlacement placement;
  uint32_t argsOffset;
  uint32_t shapeNum;
  uint32_t originShapeNum;
  uint64_t shape[ACL_DUMP_MAX_SHAPE_NUM];
  uint64_t originShape[ACL_DUMP_MAX_SHAPE_NUM];
} acldumpTensorInfo;

NPUSAN_BEGIN_CALLS

aclError acldumpGetExceptionInfoPath(char*, size_t);
const char* acldumpGetPath(acldumpType);
aclError acldumpRegCallback(int32_t (*)(const acldumpChunk*, int32_t), int32_t);
aclError acldumpSaveExceptionInfo(const char*, const char*, const acldumpTensorInfo*, size_t);
void acldumpUnregCallback(void);
aclError aclopStartDumpArgs(uint32_t, const char*);
aclError aclopStopDumpArgs(uint32_t);

NPUSAN_END_CALLS
