// Initialization, devices and contexts of the AscendCL interface.
#pragma once

#include "acl_base.h"

NPUSAN_BEGIN_CALLS

aclError aclFinalize(void);
aclError aclFinalizeCallbackRegister(aclRegisterCallbackType, aclFinalizeCallbackFunc, void*);
aclError aclFinalizeCallbackUnRegister(aclRegisterCallbackType, aclFinalizeCallbackFunc);
aclError aclFinalizeReference(uint64_t*);
aclError aclInit(const char* config);
aclError aclInitCallbackRegister(aclRegisterCallbackType, aclInitCallbackFunc, void*);
aclError aclInitCallbackUnRegister(aclRegisterCallbackType, aclInitCallbackFunc);
aclError aclrtCheckArchCompatibility(const char*, int32_t*);
aclError aclrtCreateContext(aclrtContext* context, int32_t device);
aclrtGroupInfo* aclrtCreateGroupInfo(void);
aclError aclrtCtxGetSysParamOpt(aclSysParamOpt, int64_t*);
aclError aclrtCtxSetSysParamOpt(aclSysParamOpt, int64_t);
aclError aclrtDestroyContext(aclrtContext context);
aclError aclrtDestroyGroupInfo(aclrtGroupInfo*);
aclError aclrtDeviceGetByPCIBusId(const char*, int32_t*);
aclError aclrtDeviceGetHostAtomicCapabilities(uint32_t*, const aclrtAtomicOperation*, uint32_t,
                                              int32_t);
aclError aclrtDeviceGetLimit(aclrtDeviceLimit, size_t*);
aclError aclrtDeviceGetPCIBusId(int32_t, char*, int32_t);
aclError aclrtDeviceGetUuid(int32_t, aclrtUuid*);
aclError aclrtDeviceSetLimit(aclrtDeviceLimit, size_t);
aclError aclrtGetAllGroupInfo(aclrtGroupInfo*);
aclError aclrtGetCurrentContext(aclrtContext* context);
aclError aclrtGetDevice(int32_t* device);
aclError aclrtGetDeviceCapability(int32_t, aclrtDevFeatureType, int32_t*);
aclError aclrtGetDeviceCount(uint32_t* count);
aclError aclrtGetDeviceInfo(uint32_t device, aclrtDevAttr attribute, int64_t* value);
aclError aclrtGetDeviceResLimit(int32_t, aclrtDevResLimitType, uint32_t*);
aclError aclrtGetDeviceUtilizationRate(int32_t, aclrtUtilizationInfo*);
aclError aclrtGetDevicesTopo(uint32_t, uint32_t, uint64_t*);
aclError aclrtGetGroupCount(uint32_t*);
aclError aclrtGetGroupInfoDetail(const aclrtGroupInfo*, int32_t, aclrtGroupAttr, void*, size_t,
                                 size_t*);
aclError aclrtGetHardwareSyncAddr(void**);
aclError aclrtGetLogicDevIdByPhyDevId(int32_t, int32_t*);
aclError aclrtGetLogicDevIdByUserDevId(int32_t device, int32_t* machine_device);
aclError aclrtGetOpExecuteTimeout(uint32_t*);
aclError aclrtGetOpTimeOutInterval(uint64_t*);
aclError aclrtGetPhyDevIdByLogicDevId(int32_t, int32_t*);
aclError aclrtGetPhyDevIdByUserDevId(int32_t, int32_t*);
aclError aclrtGetPrimaryCtxState(int32_t, uint32_t*, int32_t*);
aclError aclrtGetResInCurrentThread(aclrtDevResLimitType, uint32_t*);
aclError aclrtGetRunMode(aclrtRunMode* mode);
aclError aclrtGetSysParamOpt(aclSysParamOpt, int64_t*);
aclError aclrtGetUserDevIdByLogicDevId(int32_t, int32_t*);
aclError aclrtGetUserDevIdByPhyDevId(int32_t, int32_t*);
aclError aclrtGetVersion(int32_t*, int32_t*, int32_t*);
aclError aclrtQueryDeviceStatus(int32_t, aclrtDeviceStatus*);
aclError aclrtRegDeviceStateCallback(const char*, aclrtDeviceStateCallback, void*);
aclError aclrtResetDevice(int32_t device);
aclError aclrtResetDeviceForce(int32_t device);
aclError aclrtResetDeviceResLimit(int32_t);
aclError aclrtSetCurrentContext(aclrtContext context);
aclError aclrtSetDevice(int32_t device);
aclError aclrtSetDeviceResLimit(int32_t, aclrtDevResLimitType, uint32_t);
aclError aclrtSetGroup(int32_t);
aclError aclrtSetOpExecuteTimeOut(uint32_t);
aclError aclrtSetOpExecuteTimeOutV2(uint64_t, uint64_t*);
aclError aclrtSetOpExecuteTimeOutWithMs(uint32_t);
aclError aclrtSetOpWaitTimeout(uint32_t);
aclError aclrtSetSysParamOpt(aclSysParamOpt, int64_t);
aclError aclrtSetTsDevice(aclrtTsId);
aclError aclrtSynchronizeDevice(void);
aclError aclrtSynchronizeDeviceWithTimeout(int32_t milliseconds);
aclError aclsysGetCANNVersion(aclCANNPackageName, aclCANNPackageVersion*);
aclError aclsysGetVersionNum(char*, int32_t*);
aclError aclsysGetVersionStr(char*, char*);

NPUSAN_END_CALLS
