// The watched tensors of a trace, and their snapshots.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "analyzer/attribution/operators.h"
#include "analyzer/finding.h"

namespace npusan {

struct Snapshot {
  uint32_t note;  // These two are indexes of calls.
  uint32_t call;  // The one that begins or ends the operator.
  bool is_after;
  uint64_t settled;  // All work whose call had returned by this number was done.
  uint64_t checksum;
  Range changed;  // Offsets that hold all that differs from the snapshot before.
};

struct WatchedTensor {
  std::string name;  // "output 0 of Embed#2", or what the program called it.
  std::string key;   // "Embed:0", or the same. It is equal in every step and every run.
  Range range;
  uint32_t device = 0;
  uint32_t origin = 0;  // The call that began the watch.
  DeclaredTensor declared;
  std::vector<Snapshot> snapshots;
  std::vector<uint32_t> parts;  // The notes that hold its content.
};

struct Watches {
  explicit Watches(const Operators& operators);

  std::vector<WatchedTensor> tensors;
  uint64_t snapshots = 0;
  std::vector<std::string> gaps;  // What was asked for and not watched, each as a clause.
};

// Puts a tensor's content together, for one snapshot after another.
class ContentReader {
 public:
  ContentReader(const Trace& trace, const WatchedTensor& tensor) : trace_(trace), tensor_(tensor) {}

  // Null if the trace has only its checksum.
  const std::string* Read(const Snapshot& snapshot);

 private:
  const Trace& trace_;
  const WatchedTensor& tensor_;
  size_t next_part_ = 0;
  std::string bytes_;
};

// The watch checker. `launch_count` is how many launches the replay numbered.
void CheckWatches(const Operators& operators, const Watches& watches, size_t launch_count,
                  Findings& findings);

// Writes snapshots.csv, and a .npy file for each snapshot that has its content. Returns how many.
absl::StatusOr<size_t> WriteSnapshots(const Operators& operators, const Watches& watches,
                                      const std::filesystem::path& folder);

}  // namespace npusan
