#include "analyzer/views/host_state.h"

#include <algorithm>

namespace npusan {

void FindTransferred(const HostCall& call, Transferred& into) {
  into.targets.clear();
  into.sources.clear();
  const auto add = [](std::vector<Range>& ranges, uint64_t address, uint64_t bytes) {
    ranges.push_back({address, address + bytes});
  };
  switch (call.site->call->call) {
    case Call::aclrtMemcpy:
    case Call::aclrtMemcpyAsync:
      add(into.sources, call[2], call[3]);
      [[fallthrough]];
    case Call::aclrtMemset:
    case Call::aclrtMemsetAsync:
      return add(into.targets, call[0], call[3]);
    case Call::aclrtMemcpy2d:
    case Call::aclrtMemcpy2dAsync:
      if (call[5] == 0) return;
      add(into.sources, call[2], call[3] * (call[5] - 1) + call[4]);
      return add(into.targets, call[0], call[1] * (call[5] - 1) + call[4]);
    case Call::aclrtMemcpyBatch:
    case Call::aclrtMemcpyBatchAsync:
      for (auto rest = call.list; rest.size() >= 3; rest = rest.subspan(3)) {
        add(into.targets, rest[0], rest[2]);
        add(into.sources, rest[1], rest[2]);
      }
      return;
    case Call::aclrtValueWrite:
      return add(into.targets, call[0], sizeof(uint64_t));
    default:
      return;
  }
}

std::optional<uint32_t> HostState::Follow(const HostCall& call) {
  if (process_ == nullptr || thread_ != std::pair(call.process, call.thread)) {
    thread_ = {call.process, call.thread};
    process_ = &processes_[call.process];
    const uint32_t usual = process_->first_device.value_or(MachineDevice(0));
    device_ = &process_->device_of_thread.try_emplace(call.thread, usual).first->second;
  }
  Process& process = *process_;
  const Call id = call.site->call->call;
  if (id == Call::aclmdlRICaptureEnd && process.captures != 0) --process.captures;
  if (id == Call::aclmdlRICaptureEnd && process.captures == 0) process.captured.clear();
  if (call.status() != 0) return std::nullopt;
  switch (id) {
    case Call::DeviceNote:
      process.machine_devices[call[0]] = call[1];
      *device_ = MachineDevice(0);
      break;
    case Call::aclrtSetDevice:
      ++process.references[*device_ = MachineDevice(call[0])];
      process.first_device = process.first_device.value_or(*device_);
      break;
    case Call::aclrtGetDevice:
      *device_ = MachineDevice(call[0]);
      break;
    case Call::aclrtResetDevice:
    case Call::aclrtResetDeviceForce:
      return Reset(MachineDevice(call[0]), id == Call::aclrtResetDeviceForce);
    case Call::aclrtCreateContext:
      *device_ = process.contexts[call[0]] = MachineDevice(call[1]);
      break;
    case Call::aclrtGetCurrentContext:
      process.default_contexts[call[0]] = *device_;
      break;
    case Call::aclrtSetCurrentContext:
      for (const auto* contexts : {&process.default_contexts, &process.contexts}) {
        if (contexts->contains(call[0])) *device_ = contexts->at(call[0]);
      }
      break;
    case Call::aclrtDestroyContext:
      process.contexts.erase(call[0]);
      break;
    case Call::aclrtCreateStream:
    case Call::aclrtCreateStreamWithConfig:
    case Call::aclrtCtxGetCurrentDefaultStream:
      process.streams[call[0]] = {*device_, id == Call::aclrtCtxGetCurrentDefaultStream};
      break;
    case Call::aclmdlRICaptureBegin:
      ++process.captures;
      process.captured.insert(Canonical(call[0]));
      break;
    case Call::aclrtRecordEvent:
    case Call::aclrtRecordEventWithFlag:
      if (IsCaptured(Canonical(call[1]))) process.captured.insert(call[0]);
      break;
    case Call::aclrtStreamWaitEvent:
    case Call::aclrtStreamWaitEventWithFlag:
      if (IsCaptured(call[1])) process.captured.insert(Canonical(call[0]));
      break;
    default:
      break;
  }
  return std::nullopt;
}

std::optional<uint32_t> HostState::Reset(uint32_t device, bool by_force) {
  if (--process_->references[device] > 0 && !by_force) return std::nullopt;
  process_->references.erase(device);
  const bool is_kept_open = std::ranges::any_of(
      process_->contexts, [&](const auto& context) { return context.second == device; });
  return is_kept_open ? std::nullopt : std::optional(device);
}

uint32_t HostState::MachineDevice(uint64_t own_id) const {
  const auto found = process_->machine_devices.find(own_id);
  return found == process_->machine_devices.end() ? own_id : found->second;
}

uint32_t HostState::DeviceOfStream(uint64_t handle) const {
  const auto found = process_->streams.find(handle);
  return found == process_->streams.end() ? *device_ : found->second.device;
}

uint64_t HostState::Canonical(uint64_t handle) const {
  const auto found = process_->streams.find(handle);
  return found != process_->streams.end() && found->second.is_default ? 0 : handle;
}

}  // namespace npusan
