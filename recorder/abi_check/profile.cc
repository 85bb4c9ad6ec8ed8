// Checks profile_abi.h against the headers of a CANN installation, as calls.cc does the calls.
#if NPUSAN_HAS_CANN && __has_include(<profiling/aprof_pub.h>)
#include <profiling/aprof_pub.h>
#include <profiling/prof_api.h>

#include <cstddef>
#include <type_traits>

// The functions have C linkage, so ours get other names here to be compared with the vendor's.
#define MsprofRegisterProfileCallback OurRegisterProfileCallback
#define profSetProfCommand OurSetProfCommand
#define MsprofRegisterCallback OurRegisterCallback
#define MsprofNotifySetDevice OurNotifySetDevice
#define MsprofReportApi OurReportApi
#define MsprofReportEvent OurReportEvent
#define MsprofReportCompactInfo OurReportCompactInfo
#define MsprofReportAdditionalInfo OurReportAdditionalInfo
#define MsprofRegTypeInfo OurRegTypeInfo
#define MsprofGetHashId OurGetHashId
#define MsprofStr2Id OurStr2Id
#define MsprofSysCycleTime OurSysCycleTime
#include "common/host/profile_abi.h"
#undef MsprofRegisterProfileCallback
#undef profSetProfCommand
#undef MsprofRegisterCallback
#undef MsprofNotifySetDevice
#undef MsprofReportCompactInfo
#undef MsprofReportAdditionalInfo
#undef MsprofRegTypeInfo
#undef MsprofGetHashId
#undef MsprofSysCycleTime

namespace npusan::abi::profile {
namespace {

#define NPUSAN_FUNCTION(ours, theirs) \
  static_assert(std::is_same_v<decltype(ours), decltype(::theirs)>)
NPUSAN_FUNCTION(OurRegisterProfileCallback, MsprofRegisterProfileCallback);
NPUSAN_FUNCTION(OurSetProfCommand, profSetProfCommand);
NPUSAN_FUNCTION(OurRegisterCallback, MsprofRegisterCallback);
NPUSAN_FUNCTION(OurNotifySetDevice, MsprofNotifySetDevice);
NPUSAN_FUNCTION(OurReportCompactInfo, MsprofReportCompactInfo);
NPUSAN_FUNCTION(OurReportAdditionalInfo, MsprofReportAdditionalInfo);
NPUSAN_FUNCTION(OurRegTypeInfo, MsprofRegTypeInfo);
NPUSAN_FUNCTION(OurGetHashId, MsprofGetHashId);
NPUSAN_FUNCTION(OurSysCycleTime, MsprofSysCycleTime);

#define NPUSAN_FIELD(Ours, ours, Theirs, theirs)                    \
  static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs) && \
                sizeof(Ours::ours) == sizeof(Theirs::theirs))

static_assert(sizeof(Command) == sizeof(MsprofCommandHandle));
NPUSAN_FIELD(Command, switches, MsprofCommandHandle, profSwitch);
NPUSAN_FIELD(Command, device_count, MsprofCommandHandle, devNums);
NPUSAN_FIELD(Command, devices, MsprofCommandHandle, devIdList);
NPUSAN_FIELD(Command, model, MsprofCommandHandle, modelId);
NPUSAN_FIELD(Command, type, MsprofCommandHandle, type);

static_assert(sizeof(Api) == sizeof(MsprofApi) && sizeof(Event) == sizeof(MsprofEvent));
NPUSAN_FIELD(Api, level, MsprofApi, level);
NPUSAN_FIELD(Api, type, MsprofApi, type);
NPUSAN_FIELD(Api, thread, MsprofApi, threadId);
NPUSAN_FIELD(Api, begin, MsprofApi, beginTime);
NPUSAN_FIELD(Api, end, MsprofApi, endTime);
NPUSAN_FIELD(Api, item, MsprofApi, itemId);
NPUSAN_FIELD(Event, level, MsprofEvent, level);
NPUSAN_FIELD(Event, type, MsprofEvent, type);
NPUSAN_FIELD(Event, thread, MsprofEvent, threadId);
NPUSAN_FIELD(Event, request, MsprofEvent, requestId);
NPUSAN_FIELD(Event, time, MsprofEvent, timeStamp);
NPUSAN_FIELD(Event, item, MsprofEvent, itemId);

static_assert(kCompactBytes == sizeof(MsprofCompactInfo) &&
              kAdditionalBytes == sizeof(MsprofAdditionalInfo));
static_assert(sizeof(Head) == offsetof(MsprofCompactInfo, data) &&
              sizeof(Head) == offsetof(MsprofAdditionalInfo, data));
NPUSAN_FIELD(Head, level, MsprofCompactInfo, level);
NPUSAN_FIELD(Head, type, MsprofCompactInfo, type);
NPUSAN_FIELD(Head, thread, MsprofCompactInfo, threadId);
NPUSAN_FIELD(Head, time, MsprofCompactInfo, timeStamp);
NPUSAN_FIELD(Head, time, MsprofAdditionalInfo, timeStamp);

NPUSAN_FIELD(TaskTrack, device, MsprofRuntimeTrack, deviceId);
NPUSAN_FIELD(TaskTrack, stream, MsprofRuntimeTrack, streamId);
NPUSAN_FIELD(TaskTrack, task, MsprofRuntimeTrack, taskId);
NPUSAN_FIELD(TaskTrack, type, MsprofRuntimeTrack, taskType);
NPUSAN_FIELD(TaskTrack, kernel, MsprofRuntimeTrack, kernelName);
NPUSAN_FIELD(StreamExpansion, is_expanded, MsprofStreamExpandSpecInfo, expandStatus);
NPUSAN_FIELD(BasicInfo, name, MsprofNodeBasicInfo, opName);
NPUSAN_FIELD(BasicInfo, type, MsprofNodeBasicInfo, opType);
NPUSAN_FIELD(BasicInfo, flags, MsprofNodeBasicInfo, opFlag);
NPUSAN_FIELD(AttributeInfo, name, MsprofAttrInfo, opName);
NPUSAN_FIELD(AttributeInfo, attributes, MsprofAttrInfo, hashId);
NPUSAN_FIELD(CollectiveInfo, type, MsprofHCCLOPInfo, dataType);
NPUSAN_FIELD(CollectiveInfo, algorithm, MsprofHCCLOPInfo, algType);
NPUSAN_FIELD(CollectiveInfo, count, MsprofHCCLOPInfo, count);
NPUSAN_FIELD(CollectiveInfo, group, MsprofHCCLOPInfo, groupName);
NPUSAN_FIELD(TensorData, is_output, MsrofTensorData, tensorType);
NPUSAN_FIELD(TensorData, type, MsrofTensorData, dataType);
NPUSAN_FIELD(TensorData, shape, MsrofTensorData, shape);
NPUSAN_FIELD(TensorInfo, count, MsprofTensorInfo, tensorNum);
NPUSAN_FIELD(TensorInfo, tensors, MsprofTensorInfo, tensorData);

// Older releases have no wide track.
template <typename Compact>
constexpr bool HasOurWideTrack() {
  if constexpr (requires(Compact report) { report.data.runtimeTrackV2; }) {
    using Theirs = decltype(Compact().data.runtimeTrackV2);
    NPUSAN_FIELD(WideTaskTrack, stream, Theirs, streamId);
    NPUSAN_FIELD(WideTaskTrack, task, Theirs, taskId);
    NPUSAN_FIELD(WideTaskTrack, type, Theirs, taskType);
    NPUSAN_FIELD(WideTaskTrack, kernel, Theirs, kernelName);
  }
  return true;
}
static_assert(HasOurWideTrack<MsprofCompactInfo>());

#define NPUSAN_VALUE(ours, theirs) static_assert(uint64_t{ours} == uint64_t{theirs})
NPUSAN_VALUE(kMagic, MSPROF_REPORT_DATA_MAGIC_NUM);
NPUSAN_VALUE(kCompactCallback, PROFILE_REPORT_COMPACT_CALLBACK);
NPUSAN_VALUE(kAdditionalCallback, PROFILE_REPORT_ADDITIONAL_CALLBACK);
NPUSAN_VALUE(kApiCallback, PROFILE_REPORT_API_C_CALLBACK);
NPUSAN_VALUE(kEventCallback, PROFILE_REPORT_EVENT_C_CALLBACK);
NPUSAN_VALUE(kTypeNameCallback, PROFILE_REPORT_REG_TYPE_INFO_C_CALLBACK);
NPUSAN_VALUE(kHashCallback, PROFILE_REPORT_GET_HASH_ID_C_CALLBACK);
NPUSAN_VALUE(kCyclesCallback, PROFILE_HOST_FREQ_IS_ENABLE_C_CALLBACK);
NPUSAN_VALUE(kDeviceCallback, PROFILE_DEVICE_STATE_C_CALLBACK);
NPUSAN_VALUE(kRuntime, MSPROF_REPORT_RUNTIME_LEVEL);
NPUSAN_VALUE(kHccl, MSPROF_REPORT_HCCL_NODE_LEVEL);
NPUSAN_VALUE(kNode, MSPROF_REPORT_NODE_LEVEL);
NPUSAN_VALUE(kAcl, MSPROF_REPORT_ACL_LEVEL);
NPUSAN_VALUE(kBasicInfo, MSPROF_REPORT_NODE_BASIC_INFO_TYPE);
NPUSAN_VALUE(kTensorInfo, MSPROF_REPORT_NODE_TENSOR_INFO_TYPE);
NPUSAN_VALUE(kNodeLaunch, MSPROF_REPORT_NODE_LAUNCH_TYPE);
NPUSAN_VALUE(kAttributeInfo, MSPROF_REPORT_NODE_ATTR_INFO_TYPE);
NPUSAN_VALUE(kCollectiveInfo, MSPROF_REPORT_NODE_HCCL_OP_INFO_TYPE);
NPUSAN_VALUE(kAclApiSwitch, PROF_ACL_API_MASK);
NPUSAN_VALUE(kOperatorDetailSwitch, PROF_TASK_TIME_L1_MASK);
NPUSAN_VALUE(kHcclSwitch, PROF_HCCL_TRACE_MASK);
NPUSAN_VALUE(kRuntimeApiSwitch, PROF_RUNTIME_API_MASK);
NPUSAN_VALUE(kTaskTimeSwitch, PROF_TASK_TIME_MASK);
NPUSAN_VALUE(kAttributeSwitch, PROF_OP_ATTR_MASK);
NPUSAN_VALUE(kRuntimeTraceSwitch, PROF_RUNTIME_TRACE_MASK);
NPUSAN_VALUE(Command::kStart, PROF_COMMANDHANDLE_TYPE_START);
NPUSAN_VALUE(Command::kStop, PROF_COMMANDHANDLE_TYPE_STOP);
NPUSAN_VALUE(kCommandControl, PROF_CTRL_SWITCH);

}  // namespace
}  // namespace npusan::abi::profile
#endif
