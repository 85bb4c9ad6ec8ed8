// Captured and explicitly built graphs of the AscendCL interface.
#pragma once

#include "acl_base.h"

typedef enum aclmdlRICaptureMode {
  ACL_MODEL_RI_CAPTURE_MODE_GLOBAL,
  ACL_MODEL_RI_CAPTURE_MODE_THREAD_LOCAL,
  ACL_MODEL_RI_CAPTURE_MODE_RELAXED,
} aclmdlRICaptureMode;

typedef enum aclmdlRICaptureStatus {
  ACL_MODEL_RI_CAPTURE_STATUS_NONE,
  ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE,
  ACL_MODEL_RI_CAPTURE_STATUS_INVALIDATED,
} aclmdlRICaptureStatus;

#pragma GCC visibility push(default)
#ifdef __cplusplus
extern "C" {
#endif

aclError aclmdlRICaptureBegin(aclrtStream stream, aclmdlRICaptureMode mode);
aclError aclmdlRICaptureEnd(aclrtStream stream, aclmdlRI* model);
aclError aclmdlRICaptureGetInfo(aclrtStream stream, aclmdlRICaptureStatus* status, aclmdlRI* model);
aclError aclmdlRICaptureThreadExchangeMode(aclmdlRICaptureMode* mode);
aclError aclmdlRIBuildBegin(aclmdlRI* model, uint32_t flags);
aclError aclmdlRIBindStream(aclmdlRI model, aclrtStream stream, uint32_t flags);
aclError aclmdlRIUnbindStream(aclmdlRI model, aclrtStream stream);
aclError aclmdlRIEndTask(aclmdlRI model, aclrtStream stream);
aclError aclmdlRIBuildEnd(aclmdlRI model, void* reserved);
aclError aclmdlRIExecuteAsync(aclmdlRI model, aclrtStream stream);
aclError aclmdlRIExecute(aclmdlRI model, int32_t milliseconds);
aclError aclmdlRIDebugJsonPrint(aclmdlRI model, const char* path, uint32_t flags);
aclError aclmdlRIDestroy(aclmdlRI model);

#ifdef __cplusplus
}
#endif
#pragma GCC visibility pop
