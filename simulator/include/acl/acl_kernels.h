// Binaries, functions, arguments and launches of the AscendCL interface.
#pragma once

#include "acl_base.h"

NPUSAN_BEGIN_CALLS

aclError aclrtBinaryGetDevAddress(aclrtBinHandle, void**, size_t*);
aclError aclrtBinaryGetFunction(aclrtBinHandle binary, const char* name, aclrtFuncHandle* function);
aclError aclrtBinaryGetFunctionByEntry(aclrtBinHandle binary, uint64_t tiling_key,
                                       aclrtFuncHandle* function);
aclError aclrtBinaryGetGlobal(aclrtBinHandle, const char*, void**, size_t*);
aclError aclrtBinaryLoad(aclrtBinary created, aclrtBinHandle* binary);
aclError aclrtBinaryLoadFromData(const void* image, size_t bytes,
                                 const aclrtBinaryLoadOptions* options, aclrtBinHandle* binary);
aclError aclrtBinaryLoadFromFile(const char* path, aclrtBinaryLoadOptions* options,
                                 aclrtBinHandle* binary);
aclError aclrtBinaryUnLoad(aclrtBinHandle binary);
aclError aclrtCacheLastTaskExtendInfo(const char*, size_t);
aclError aclrtCacheLastTaskOpInfo(const void*, size_t);
aclrtBinary aclrtCreateBinary(const void* image, size_t bytes);
aclError aclrtDestroyBinary(aclrtBinary created);
aclError aclrtFunctionGetAvailDynUbufPerBlock(void*, uint32_t, size_t*);
aclError aclrtFunctionGetBinary(aclrtFuncHandle, aclrtBinHandle*);
aclError aclrtFunctionGetParamCount(const void* function, size_t* count);
aclError aclrtFunctionGetParamInfo(const void* function, size_t index, size_t* offset,
                                   size_t* bytes);
aclError aclrtGetFuncBySymbol(const void*, aclrtFuncHandle*);
aclError aclrtGetFunctionAddr(aclrtFuncHandle function, void** cube_entry, void** vector_entry);
aclError aclrtGetFunctionAttribute(aclrtFuncHandle function, aclrtFuncAttribute attribute,
                                   int64_t* value);
aclError aclrtGetFunctionName(aclrtFuncHandle function, uint32_t capacity, char* name);
aclError aclrtGetFunctionSize(aclrtFuncHandle, size_t*, size_t*);
aclError aclrtGetSymbolAddress(const void*, void**);
aclError aclrtGetSymbolSize(const void*, size_t*);
aclError aclrtKernelArgsAppend(aclrtArgsHandle arguments, void* value, size_t bytes,
                               aclrtParamHandle* parameter);
aclError aclrtKernelArgsAppendPlaceHolder(aclrtArgsHandle arguments, aclrtParamHandle* parameter);
aclError aclrtKernelArgsFinalize(aclrtArgsHandle arguments);
aclError aclrtKernelArgsGetHandleMemSize(aclrtFuncHandle function, size_t* needed);
aclError aclrtKernelArgsGetMemSize(aclrtFuncHandle function, size_t bytes, size_t* needed);
aclError aclrtKernelArgsGetPlaceHolderBuffer(aclrtArgsHandle arguments, aclrtParamHandle parameter,
                                             size_t bytes, void** buffer);
aclError aclrtKernelArgsInit(aclrtFuncHandle function, aclrtArgsHandle* arguments);
aclError aclrtKernelArgsInitByUserMem(aclrtFuncHandle function, aclrtArgsHandle arguments,
                                      void* memory, size_t bytes);
aclError aclrtKernelArgsParaUpdate(aclrtArgsHandle arguments, aclrtParamHandle parameter,
                                   void* value, size_t bytes);
aclError aclrtLaunchKernel(aclrtFuncHandle function, uint32_t blocks, const void* arguments,
                           size_t bytes, aclrtStream stream);
aclError aclrtLaunchKernelV2(aclrtFuncHandle function, uint32_t blocks, const void* arguments,
                             size_t bytes, aclrtLaunchKernelCfg* config, aclrtStream stream);
aclError aclrtLaunchKernelWithArgsArray(void* function, uint32_t blocks, aclrtStream stream,
                                        aclrtLaunchKernelCfg* config, void** values);
aclError aclrtLaunchKernelWithConfig(aclrtFuncHandle function, uint32_t blocks, aclrtStream stream,
                                     aclrtLaunchKernelCfg* config, aclrtArgsHandle arguments,
                                     void* reserved);
aclError aclrtLaunchKernelWithHostArgs(aclrtFuncHandle function, uint32_t blocks,
                                       aclrtStream stream, aclrtLaunchKernelCfg* config,
                                       void* arguments, size_t bytes,
                                       aclrtPlaceHolderInfo* placeholders, size_t count);
aclError aclrtLaunchSIMTKernelWithArgsArray(void*, dim3, dim3, size_t, aclrtStream,
                                            aclrtLaunchKernelCfg*, void**);
aclError aclrtLaunchSIMTKernelWithHostArgs(void*, dim3, dim3, size_t, aclrtStream,
                                           aclrtLaunchKernelCfg*, void*, size_t,
                                           aclrtPlaceHolderInfo*, size_t);
aclError aclrtRegisterCpuFunc(aclrtBinHandle, const char*, const char*, aclrtFuncHandle*);

NPUSAN_END_CALLS
