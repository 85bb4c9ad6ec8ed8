// AscendCL calls that mark some launches of a graph, and later put others in their place.
#include <utility>

#include "simulator/runtime/runtime.h"

using npusan::simulator::Runtime;
using npusan::simulator::Stream;
using npusan::simulator::TaskGroup;

namespace {

bool IsCapturing(const Stream& stream) { return stream.graph != nullptr && stream.graph->capture; }

}  // namespace

aclError aclmdlRICaptureTaskGrpBegin(aclrtStream handle) {
  if (handle == nullptr) return ACL_ERROR_INVALID_PARAM;
  return Runtime::WithStream(handle, [](Stream& stream, auto&) {
    if (!IsCapturing(stream)) return ACL_ERROR_RT_STREAM_NOT_CAPTURED;
    if (stream.group != nullptr) return ACL_ERROR_STREAM_TASK_GROUP_STATUS;
    stream.group = std::make_shared<TaskGroup>();
    return ACL_SUCCESS;
  });
}

aclError aclmdlRICaptureTaskGrpEnd(aclrtStream handle, aclrtTaskGrp* group) {
  if (handle == nullptr || group == nullptr) return ACL_ERROR_INVALID_PARAM;
  return Runtime::WithStream(handle, [group](Stream& stream, auto&) {
    if (!IsCapturing(stream)) return ACL_ERROR_RT_STREAM_NOT_CAPTURED;
    const std::shared_ptr<TaskGroup> ended = std::exchange(stream.group, nullptr);
    *group = nullptr;
    if (ended == nullptr) return ACL_ERROR_STREAM_TASK_GROUP_STATUS;
    if (ended->status == ACL_SUCCESS) {
      Runtime::Get().task_groups[*group = Runtime::Get().NewHandle()] = {stream.graph->handle,
                                                                         ended};
    } else {
      stream.graph->capture->has_failed = true;
    }
    return ended->status;
  });
}

aclError aclmdlRICaptureTaskUpdateBegin(aclrtStream handle, aclrtTaskGrp group) {
  if (handle == nullptr || group == nullptr) return ACL_ERROR_INVALID_PARAM;
  return Runtime::WithStream(handle, [group](Stream& stream, auto&) {
    const auto found = Runtime::Get().task_groups.find(group);
    if (found == Runtime::Get().task_groups.end()) return ACL_ERROR_RT_INVALID_HANDLE;
    if (stream.graph != nullptr) return ACL_ERROR_RT_STREAM_CAPTURED;
    const std::shared_ptr<TaskGroup>& updated = found->second.second;
    if (stream.group != nullptr || updated->updated) return ACL_ERROR_STREAM_TASK_GROUP_STATUS;
    (stream.group = updated)->updated = 0;
    return ACL_SUCCESS;
  });
}

aclError aclmdlRICaptureTaskUpdateEnd(aclrtStream handle) {
  if (handle == nullptr) return ACL_ERROR_INVALID_PARAM;
  return Runtime::WithStream(handle, [](Stream& stream, auto&) {
    if (stream.group == nullptr || !stream.group->updated)
      return ACL_ERROR_STREAM_TASK_GROUP_STATUS;
    const std::shared_ptr<TaskGroup> group = std::exchange(stream.group, nullptr);
    return std::exchange(group->updated, std::nullopt) == group->launches.size()
               ? ACL_SUCCESS
               : ACL_ERROR_RT_INTERNAL_ERROR;
  });
}
