// Captured and explicitly built graphs of the AscendCL interface.
#pragma once

#include "acl_base.h"

NPUSAN_BEGIN_CALLS

aclError aclmdlRIAbort(aclmdlRI);
aclError aclmdlRIAddCondTask(aclmdlRICondTaskParams, aclrtStream, uint32_t);
aclError aclmdlRIBindStream(aclmdlRI model, aclrtStream stream, uint32_t flags);
aclError aclmdlRIBuildBegin(aclmdlRI* model, uint32_t flags);
aclError aclmdlRIBuildEnd(aclmdlRI model, void* reserved);
aclError aclmdlRICaptureBegin(aclrtStream stream, aclmdlRICaptureMode mode);
aclError aclmdlRICaptureEnd(aclrtStream stream, aclmdlRI* model);
aclError aclmdlRICaptureGetInfo(aclrtStream stream, aclmdlRICaptureStatus* status, aclmdlRI* model);
aclError aclmdlRICaptureTaskGrpBegin(aclrtStream);
aclError aclmdlRICaptureTaskGrpEnd(aclrtStream, aclrtTaskGrp*);
aclError aclmdlRICaptureTaskUpdateBegin(aclrtStream, aclrtTaskGrp);
aclError aclmdlRICaptureTaskUpdateEnd(aclrtStream);
aclError aclmdlRICaptureThreadExchangeMode(aclmdlRICaptureMode* mode);
aclError aclmdlRICaptureToModelRIBegin(aclrtStream, aclmdlRI, aclmdlRICaptureMode);
aclError aclmdlRICondHandleCreate(aclmdlRI, uint32_t, aclmdlRICondHandleFlag, aclmdlRICondHandle*);
aclError aclmdlRICondHandleGetCondPtr(aclmdlRICondHandle, uint64_t**);
aclError aclmdlRIDebugJsonPrint(aclmdlRI model, const char* path, uint32_t flags);
aclError aclmdlRIDebugPrint(aclmdlRI);
aclError aclmdlRIDestroy(aclmdlRI model);
aclError aclmdlRIDestroyRegisterCallback(aclmdlRI, aclrtCallback, void*);
aclError aclmdlRIDestroyUnregisterCallback(aclmdlRI, aclrtCallback);
aclError aclmdlRIEndTask(aclmdlRI model, aclrtStream stream);
aclError aclmdlRIExecute(aclmdlRI model, int32_t milliseconds);
aclError aclmdlRIExecuteAsync(aclmdlRI model, aclrtStream stream);
aclError aclmdlRIGetId(aclmdlRI, uint32_t*);
aclError aclmdlRIGetName(aclmdlRI, uint32_t, char*);
aclError aclmdlRIGetStreams(aclmdlRI, aclrtStream*, uint32_t*);
aclError aclmdlRIGetTasksByStream(aclrtStream, aclmdlRITask*, uint32_t*);
aclError aclmdlRIKernelTaskGetAttribute(aclmdlRITask, aclrtLaunchKernelAttrId,
                                        aclrtLaunchKernelAttrValue*);
aclError aclmdlRISetName(aclmdlRI, const char*);
aclError aclmdlRITaskDisable(aclmdlRITask);
aclError aclmdlRITaskGetParams(aclmdlRITask, aclmdlRITaskParams*);
aclError aclmdlRITaskGetSeqId(aclmdlRITask, uint32_t*);
aclError aclmdlRITaskGetType(aclmdlRITask, aclmdlRITaskType*);
aclError aclmdlRITaskSetParams(aclmdlRITask, aclmdlRITaskParams*);
aclError aclmdlRIUnbindStream(aclmdlRI model, aclrtStream stream);
aclError aclmdlRIUpdate(aclmdlRI);
aclError aclrtActiveStream(aclrtStream, aclrtStream);
aclError aclrtCreateLabel(aclrtLabel*);
aclError aclrtCreateLabelList(aclrtLabel*, size_t, aclrtLabelList*);
aclError aclrtDestroyLabel(aclrtLabel);
aclError aclrtDestroyLabelList(aclrtLabelList);
aclError aclrtPersistentTaskClean(aclrtStream);
aclError aclrtSetLabel(aclrtLabel, aclrtStream);
aclError aclrtSwitchLabelByIndex(void*, uint32_t, aclrtLabelList, aclrtStream);
aclError aclrtSwitchStream(void*, aclrtCondition, void*, aclrtCompareDataType, aclrtStream,
                           aclrtStream, aclrtStream);
aclError aclrtTaskUpdateAsync(aclrtStream, uint32_t, aclrtTaskUpdateInfo*, aclrtStream);

NPUSAN_END_CALLS
