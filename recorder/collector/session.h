// The memory that one recording shares with its processes, filled in from the user's options.
#pragma once

#include <memory>

#include "common/system/output_file.h"
#include "recorder/collector/record.h"
#include "recorder/shared_memory.h"

namespace npusan::recorder {

// Holds the mutex whose release or death tells writers that nobody reads.
class Session {
 public:
  // Refuses options that are out of range.
  static absl::StatusOr<std::unique_ptr<Session>> Open(const RecordOptions& options);
  ~Session();

  SharedMemory& shared() { return *shared_; }

 private:
  absl::Status Map();
  absl::Status SetVariables(const RecordOptions& options);

  Descriptor memory_;
  Descriptor libraries_;
  SharedMemory* shared_ = nullptr;
};

}  // namespace npusan::recorder
