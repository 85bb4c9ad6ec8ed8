// What all parts of the AscendCL interface share: types, numbers and the chip's name.
#pragma once

#include "acl_structs.h"

#define ACL_APP_LOG(level, format, ...) \
  aclAppLog(level, __FUNCTION__, __FILE__, __LINE__, format, ##__VA_ARGS__)

NPUSAN_BEGIN_CALLS

void aclAppLog(aclLogLevel, const char*, const char*, uint32_t, const char*, ...);
aclDataBuffer* aclCreateDataBuffer(void*, size_t);
size_t aclDataTypeSize(aclDataType);
aclError aclDestroyDataBuffer(const aclDataBuffer*);
float aclFloat16ToFloat(aclFloat16 value);
aclFloat16 aclFloatToFloat16(float value);
aclError aclGetCannAttribute(aclCannAttr, int32_t*);
aclError aclGetCannAttributeList(const aclCannAttr**, size_t*);
void* aclGetDataBufferAddr(const aclDataBuffer*);
uint32_t aclGetDataBufferSize(const aclDataBuffer*);
size_t aclGetDataBufferSizeV2(const aclDataBuffer*);
aclError aclGetDeviceCapability(uint32_t device, aclDeviceInfo question, int64_t* value);
aclError aclUpdateDataBuffer(aclDataBuffer*, void*, size_t);
const char* aclrtGetSocName(void);

NPUSAN_END_CALLS
