// Streams and host callbacks of the AscendCL interface.
#pragma once

#include "acl_base.h"

NPUSAN_BEGIN_CALLS

aclError aclrtCreateStream(aclrtStream* stream);
aclrtStreamConfigHandle* aclrtCreateStreamConfigHandle(void);
aclError aclrtCreateStreamV2(aclrtStream*, const aclrtStreamConfigHandle*);
aclError aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t priority, uint32_t flags);
aclError aclrtCtxGetCurrentDefaultStream(aclrtStream* stream);
aclError aclrtDestroyStream(aclrtStream stream);
aclError aclrtDestroyStreamConfigHandle(aclrtStreamConfigHandle*);
aclError aclrtDestroyStreamForce(aclrtStream stream);
aclError aclrtDeviceGetStreamPriorityRange(int32_t*, int32_t*);
aclError aclrtGetStreamAttribute(aclrtStream, aclrtStreamAttr, aclrtStreamAttrValue*);
aclError aclrtGetStreamAvailableNum(uint32_t*);
aclError aclrtGetStreamResLimit(aclrtStream, aclrtDevResLimitType, uint32_t*);
aclError aclrtGetThreadLastTaskId(uint32_t*);
aclError aclrtLaunchCallback(aclrtCallback function, void* data, aclrtCallbackBlockType blocking,
                             aclrtStream stream);
aclError aclrtLaunchHostFunc(aclrtStream stream, aclrtHostFunc function, void* data);
aclError aclrtProcessHostFunc(int32_t);
aclError aclrtProcessReport(int32_t milliseconds);
aclError aclrtProfTrace(void*, int32_t, aclrtStream);
aclError aclrtRegStreamStateCallback(const char*, aclrtStreamStateCallback, void*);
aclError aclrtResetStreamResLimit(aclrtStream);
aclError aclrtSetStreamAttribute(aclrtStream, aclrtStreamAttr, aclrtStreamAttrValue*);
aclError aclrtSetStreamConfigOpt(aclrtStreamConfigHandle*, aclrtStreamConfigAttr, const void*,
                                 size_t);
aclError aclrtSetStreamFailureMode(aclrtStream, uint64_t);
aclError aclrtSetStreamResLimit(aclrtStream, aclrtDevResLimitType, uint32_t);
aclError aclrtStreamAbort(aclrtStream stream);
aclError aclrtStreamGetFlags(aclrtStream, uint32_t*);
aclError aclrtStreamGetId(aclrtStream, int32_t*);
aclError aclrtStreamGetPriority(aclrtStream, uint32_t*);
aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus* status);
aclError aclrtStreamStop(aclrtStream);
aclError aclrtSubscribeHostFunc(uint64_t, aclrtStream);
aclError aclrtSubscribeReport(uint64_t thread, aclrtStream stream);
aclError aclrtSynchronizeStream(aclrtStream stream);
aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t milliseconds);
aclError aclrtUnSubscribeHostFunc(uint64_t, aclrtStream);
aclError aclrtUnSubscribeReport(uint64_t thread, aclrtStream stream);
aclError aclrtUnuseStreamResInCurrentThread(aclrtStream);
aclError aclrtUseStreamResInCurrentThread(aclrtStream);

NPUSAN_END_CALLS
