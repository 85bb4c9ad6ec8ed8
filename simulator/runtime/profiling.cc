#include "simulator/runtime/profiling.h"

#include <unistd.h>

#include <array>
#include <utility>

#include "simulator/runtime/runtime.h"

namespace npusan::simulator {
namespace {

using namespace abi::profile;

constinit std::atomic<uint64_t> switches;
constinit std::atomic<uint64_t> profiled_devices;
constinit thread_local ProfiledCall* current = nullptr;

void RegisterNames() {
  constexpr std::array kCalls{"KernelLaunch", "MemcpyAsync", "EventRecord", "StreamWaitEvent",
                              "StreamSynchronize"};
  for (uint32_t kind = 0; kind < kCalls.size(); ++kind) {
    MsprofRegTypeInfo(kRuntime, kFirstApi + kind, kCalls[kind]);
  }
  for (const auto& [type, name] : {std::pair(kCubeKernel, "KERNEL_AICORE"),
                                   {kVectorKernel, "KERNEL_AIVEC"},
                                   {kMixedKernel, "KERNEL_MIX_AIC"},
                                   {kEventRecord, "EVENT_RECORD"},
                                   {kEventWait, "EVENT_WAIT"},
                                   {TaskType::kCopy, "MEMCPY_ASYNC"}}) {
    MsprofRegTypeInfo(kRuntime, type, name);
  }
}

int32_t OnCommand(uint32_t control, void* data, uint32_t) {
  if (control != kCommandControl) return 0;
  const Command& command = *static_cast<const Command*>(data);
  for (uint32_t i = 0; i < command.device_count; ++i) {
    const uint64_t bit = uint64_t{1} << command.devices[i] % Command::kMostDevices;
    if (command.type == Command::kStop) profiled_devices &= ~bit;
    if (command.type != Command::kStart) continue;
    switches = command.switches;
    if (profiled_devices.fetch_or(bit) == 0) RegisterNames();
  }
  return 0;
}

}  // namespace

ProfiledCall::ProfiledCall(Kind kind, std::optional<TaskType> task, std::string_view kernel)
    : kind_(kind), task_(task), kernel_(kernel) {
  if (profiled_devices == 0) return;
  begin_ = MsprofSysCycleTime();
  current = this;
}

void ProfiledCall::NoteTask(int32_t device, uint32_t stream, uint32_t task) {
  if (current == nullptr || !current->task_ || (profiled_devices >> device & 1) == 0) return;
  current->track_ = {static_cast<uint16_t>(device), static_cast<uint16_t>(stream), task,
                     *current->task_};
}

// A task has a time inside its call's span, and is reported when the call ends.
ProfiledCall::~ProfiledCall() {
  if (begin_ == 0) return;
  current = nullptr;
  const auto thread = static_cast<uint32_t>(gettid());
  if (track_ && (switches & kRuntimeTraceSwitch) != 0) {
    if (!kernel_.empty()) track_->kernel = MsprofGetHashId(kernel_.data(), kernel_.size());
    struct {
      Head head;
      TaskTrack track;
      uint8_t rest[kCompactBytes - sizeof(Head) - sizeof(TaskTrack)];
    } report{{kMagic, kRuntime, kTaskTrack, thread, kCompactBytes - sizeof(Head), begin_ + 1},
             *track_};
    MsprofReportCompactInfo(1, &report, sizeof report);
  }
  if ((switches & kRuntimeApiSwitch) != 0) {
    const Api api{kMagic, kRuntime, uint32_t{kFirstApi} + kind_, thread,
                  0,      begin_,   MsprofSysCycleTime()};
    MsprofReportApi(1, &api);
  }
}

DeviceChange::~DeviceChange() {
  constexpr uint32_t kRuntimeModule = 7;
  [[maybe_unused]] static const int32_t registered =
      MsprofRegisterCallback(kRuntimeModule, OnCommand);
  uint64_t open = 0, changed = 0;
  {
    Runtime& runtime = Runtime::Get();
    const auto lock = runtime.Lock();
    for (const auto& [handle, context] : runtime.contexts) open |= uint64_t{1} << context->device;
    changed = std::exchange(runtime.reported_devices, open) ^ open;
  }
  for (uint32_t device = 0; device < Command::kMostDevices; ++device) {
    if ((changed >> device & 1) != 0) MsprofNotifySetDevice(0, device, (open >> device & 1) != 0);
  }
}

}  // namespace npusan::simulator
