// `npusan export --snapshots`.
#pragma once

#include <filesystem>

#include "absl/status/statusor.h"
#include "common/trace/trace.h"

namespace npusan {

struct SnapshotFiles {
  uint64_t snapshots = 0;
  uint64_t files = 0;
};

// Writes snapshots.csv, and a .npy file for each snapshot that has its content. Writes nothing if
// the trace has no snapshot.
absl::StatusOr<SnapshotFiles> WriteSnapshots(const Trace& trace,
                                             const std::filesystem::path& folder);

}  // namespace npusan
