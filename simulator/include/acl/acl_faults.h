// Errors, overflows, dumps and snapshots of the AscendCL interface.
#pragma once

#include "acl_base.h"

NPUSAN_BEGIN_CALLS

const char* aclGetRecentErrMsg(void);
aclError aclmdlFinalizeDump(void);
aclError aclmdlInitDump(void);
aclError aclmdlSetDump(const char*);
aclError aclrtBinarySetExceptionCallback(aclrtBinHandle, aclrtOpExceptionCallback, void*);
aclError aclrtCtxGetFloatOverflowAddr(void** memory);
aclError aclrtDeviceTaskAbort(int32_t, uint32_t);
aclError aclrtExceptionInfoCallbackRegister(aclrtExceptionInfoCallback);
aclError aclrtExceptionInfoCallbackUnregister(aclrtExceptionInfoCallback);
aclError aclrtGetArgsFromExceptionInfo(const aclrtExceptionInfo*, void**, uint32_t*);
uint32_t aclrtGetDeviceIdFromExceptionInfo(const aclrtExceptionInfo*);
aclError aclrtGetDeviceSatMode(aclrtFloatOverflowMode*);
uint32_t aclrtGetErrorCodeFromExceptionInfo(const aclrtExceptionInfo*);
aclError aclrtGetErrorVerbose(int32_t, aclrtErrorInfo*);
aclError aclrtGetFloatOverflowStatus(void*, uint64_t, aclrtStream);
aclError aclrtGetFuncHandleFromExceptionInfo(const aclrtExceptionInfo*, aclrtFuncHandle*);
aclError aclrtGetLastError(aclrtLastErrLevel level);
aclError aclrtGetMemUceInfo(int32_t, aclrtMemUceInfo*, size_t, size_t*);
aclError aclrtGetOverflowStatus(void*, size_t, aclrtStream);
uint32_t aclrtGetStreamIdFromExceptionInfo(const aclrtExceptionInfo*);
aclError aclrtGetStreamOverflowSwitch(aclrtStream, uint32_t*);
uint32_t aclrtGetTaskIdFromExceptionInfo(const aclrtExceptionInfo*);
uint32_t aclrtGetThreadIdFromExceptionInfo(const aclrtExceptionInfo*);
aclError aclrtMemUceRepair(int32_t, aclrtMemUceInfo*, size_t);
aclError aclrtNpuClearFloatOverFlowStatus(uint32_t, aclrtStream);
aclError aclrtNpuGetFloatOverFlowStatus(void*, uint64_t, uint32_t, aclrtStream);
aclError aclrtPeekAtLastError(aclrtLastErrLevel);
aclError aclrtRepairError(int32_t, const aclrtErrorInfo*);
aclError aclrtResetFloatOverflowStatus(aclrtStream);
aclError aclrtResetOverflowStatus(aclrtStream);
aclError aclrtSetDeviceSatMode(aclrtFloatOverflowMode);
aclError aclrtSetDeviceTaskAbortCallback(const char*, aclrtDeviceTaskAbortCallback, void*);
aclError aclrtSetExceptionInfoCallback(aclrtExceptionInfoCallback);
aclError aclrtSetStreamOverflowSwitch(aclrtStream, uint32_t);
aclError aclrtSnapShotCallbackRegister(aclrtSnapShotStage, aclrtSnapShotCallBack, void*);
aclError aclrtSnapShotCallbackUnregister(aclrtSnapShotStage, aclrtSnapShotCallBack);
aclError aclrtSnapShotProcessBackup(int, aclrtSnapShotBackupArgs*);
aclError aclrtSnapShotProcessLock(int, void*);
aclError aclrtSnapShotProcessRestore(int, aclrtSnapShotRestoreArgs*);
aclError aclrtSnapShotProcessUnlock(int, void*);

NPUSAN_END_CALLS
