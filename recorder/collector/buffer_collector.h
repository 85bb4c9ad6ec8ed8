// Turns the buffers that the vendor's probes filled into the trace's instructions.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "common/vendor/slot.h"
#include "recorder/collector/kernel_catalog.h"
#include "recorder/shared_memory.h"

namespace npusan::recorder {

// One reading of one launch's buffer.
struct BufferReading {
  struct Slot {
    vendor::Ending ending;
    std::string bytes;  // The head and the records. Empty if the device could not be read.
  };

  BufferMessage about{};
  std::vector<Slot> slots;  // By core.
};

class BufferCollector {
 public:
  BufferCollector(const ProbeSettings& settings, KernelCatalog& kernels)
      : settings_(settings), kernels_(kernels) {}

  void Add(BufferReading reading) { arrived_.push_back(std::move(reading)); }
  // A launch whose reading said that it may have faulted has returned.
  void AddReturn(const BufferMessage& about) { returned_.push_back(about); }
  // Call after each drain of the rings. A reading waits for one more, which brings whatever other
  // threads had announced before it.
  void Take();
  // Writes the launches that never ended. Returns what was lost, each as a clause.
  std::vector<std::string> Finish();

 private:
  void Write(const BufferReading& reading);
  void WriteReturn(const BufferMessage& about);

  const ProbeSettings& settings_;
  KernelCatalog& kernels_;
  std::vector<BufferReading> arrived_;
  std::vector<BufferReading> ready_;
  std::map<uint64_t, BufferReading> unfinished_;  // By launch.
  std::vector<BufferMessage> returned_;
  absl::flat_hash_set<uint64_t> written_;
  // Written without a record, and not known to have returned.
  absl::flat_hash_set<uint64_t> silent_;
  // By kernel.
  std::map<std::string, uint64_t> mib_needed_;
  std::map<std::string, std::string> faults_;
};

}  // namespace npusan::recorder
