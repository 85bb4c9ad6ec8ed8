// The device memory that the vendor's probes fill in one launch.
#pragma once

#include <optional>
#include <vector>

#include "common/vendor/slot.h"

namespace npusan::recorder {

struct DeviceMemory {
  static std::optional<DeviceMemory> Zeroed(uint64_t bytes);

  void* address = nullptr;
  uint64_t bytes = 0;
  int32_t device = 0;
};

// What the device is recording for one task of a stream: a launch, or an execution of a graph.
class Records {
 public:
  virtual ~Records() = default;

  // Grows for as long as a kernel runs and has room.
  virtual uint64_t BytesStored() const = 0;
  // As ProbeBuffer::Send. `has_ended` says that the stream is past the task.
  virtual void Send(vendor::Ending ending, bool is_final, bool has_ended) = 0;
  virtual void SendReturn() const = 0;
};

// The buffer of one launch.
struct ProbeBuffer {
  // Makes the memory ready for a launch. It may hold the records of an earlier one.
  bool WriteHeads() const;
  // The same, when `stream` gets there. `heads` holds the plan's Head().
  bool CopyHeads(const DeviceMemory& heads, void* stream) const;
  uint64_t BytesStored() const;
  // Sends the records to the collector. With kRunning, this looks which cores are at rest, and
  // sends nothing if the kernel has not started. Unless `is_final`, a later call may replace them.
  void Send(vendor::Ending ending, bool is_final) const;
  // Says that a launch whose records were sent as those of a fault has returned after all.
  void SendReturn() const;

  vendor::BufferPlan plan;
  DeviceMemory memory;
  uint64_t launch = 0;
  uint64_t kernel = 0;
  uint64_t image_address = 0;
  uint64_t argument_bytes = 0;

 private:
  char* SlotOf(uint32_t core) const {
    return static_cast<char*>(memory.address) + plan.SlotAt(core);
  }
  std::vector<vendor::SlotCounters> ReadCounters() const;
};

}  // namespace npusan::recorder
