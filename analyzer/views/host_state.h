// The devices and captures that a trace's calls are made under, without replaying any of them.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "common/geometry/box.h"
#include "common/trace/trace.h"

namespace npusan {

// The time of a call, capped so that sums of times in nanoseconds cannot overflow.
inline uint64_t MicrosecondsOf(const HostCall& call) {
  return std::min(call.operands[kMicroseconds], uint64_t{1} << 52);
}

// The memory that a copy or a fill writes and reads. Both are empty for any other call.
struct Transferred {
  std::vector<Range> targets;
  std::vector<Range> sources;
};
void FindTransferred(const HostCall& call, Transferred& into);

class HostState {
 public:
  // Takes each call that this version knows, in order. Returns the device that it closes, if any.
  std::optional<uint32_t> Follow(const HostCall& call);

  // These concern the process and the thread of the latest call. Devices have the machine's ids.
  uint32_t device() const { return *device_; }
  uint32_t MachineDevice(uint64_t own_id) const;
  uint32_t DeviceOfStream(uint64_t handle) const;
  // 0 for each device's default stream, under either spelling.
  uint64_t Canonical(uint64_t handle) const;
  bool is_capturing() const { return process_->captures != 0; }
  // Whether a capture takes the tasks of the stream with this canonical handle.
  bool IsCaptured(uint64_t handle) const { return process_->captured.contains(handle); }

 private:
  struct Stream {
    uint32_t device;
    bool is_default;
  };
  struct Process {
    std::map<uint32_t, uint32_t> device_of_thread;
    std::map<uint64_t, uint32_t> machine_devices;
    std::map<uint64_t, uint32_t> contexts;  // The device of each that the program created.
    std::map<uint64_t, uint32_t> default_contexts;
    absl::flat_hash_map<uint64_t, Stream> streams;
    std::map<uint32_t, int> references;
    std::optional<uint32_t> first_device;
    int captures = 0;
    std::set<uint64_t> captured;  // Streams, and the events that they recorded.
  };

  std::optional<uint32_t> Reset(uint32_t device, bool by_force);

  std::map<uint32_t, Process> processes_;
  Process* process_ = nullptr;
  uint32_t* device_ = nullptr;
  std::pair<uint32_t, uint32_t> thread_;
};

}  // namespace npusan
