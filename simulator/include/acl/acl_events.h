// Events, notifies and values in memory that order streams, of the AscendCL interface.
#pragma once

#include "acl_base.h"

NPUSAN_BEGIN_CALLS

aclError aclrtCntNotifyCreate(aclrtCntNotify*, uint64_t);
aclError aclrtCntNotifyDestroy(aclrtCntNotify);
aclError aclrtCntNotifyGetId(aclrtCntNotify, uint32_t*);
aclError aclrtCntNotifyRecord(aclrtCntNotify, aclrtStream, aclrtCntNotifyRecordInfo*);
aclError aclrtCntNotifyReset(aclrtCntNotify, aclrtStream);
aclError aclrtCntNotifyWaitWithTimeout(aclrtCntNotify, aclrtStream, aclrtCntNotifyWaitInfo*);
aclError aclrtCreateEvent(aclrtEvent* event);
aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t flags);
aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t flags);
aclError aclrtCreateNotify(aclrtNotify* notify, uint64_t flags);
aclError aclrtDestroyEvent(aclrtEvent event);
aclError aclrtDestroyNotify(aclrtNotify notify);
aclError aclrtEventElapsedTime(float* milliseconds, aclrtEvent start, aclrtEvent end);
aclError aclrtEventGetTimestamp(aclrtEvent, uint64_t*);
aclError aclrtGetEventAvailNum(uint32_t*);
aclError aclrtGetEventId(aclrtEvent, uint32_t*);
aclError aclrtGetNotifyId(aclrtNotify, uint32_t*);
aclError aclrtNotifyBatchReset(aclrtNotify*, size_t);
aclError aclrtQueryEvent(aclrtEvent event, aclrtEventStatus* status);
aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status);
aclError aclrtQueryEventWaitStatus(aclrtEvent, aclrtEventWaitStatus*);
aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream);
aclError aclrtRecordEventWithFlag(aclrtEvent event, aclrtStream stream, uint32_t flags);
aclError aclrtRecordNotify(aclrtNotify notify, aclrtStream stream);
aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream);
aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event);
aclError aclrtStreamWaitEventWithFlag(aclrtStream stream, aclrtEvent event, uint32_t timeout,
                                      uint32_t flags);
aclError aclrtStreamWaitEventWithTimeout(aclrtStream stream, aclrtEvent event, int32_t timeout);
aclError aclrtSynchronizeEvent(aclrtEvent event);
aclError aclrtSynchronizeEventWithTimeout(aclrtEvent event, int32_t milliseconds);
aclError aclrtValueWait(void* memory, uint64_t value, uint32_t mode, aclrtStream stream);
aclError aclrtValueWrite(void* memory, uint64_t value, uint32_t flags, aclrtStream stream);
aclError aclrtWaitAndResetNotify(aclrtNotify notify, aclrtStream stream, uint32_t timeout);

NPUSAN_END_CALLS
