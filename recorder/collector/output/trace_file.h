// The file that a recording writes. It takes the trace's name before the program starts, so that an
// earlier trace never passes for this run's, however the run ends. That one becomes NAME.previous.
#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "common/system/output_file.h"

namespace npusan::recorder {

// No other run replaces the file while this object lives. It is removed if nothing was written.
class TraceFile {
 public:
  static absl::StatusOr<std::unique_ptr<TraceFile>> Create(const std::filesystem::path& name,
                                                           Readers readers);
  ~TraceFile();

  // After a failure, such as a full disk, this does nothing.
  void Write(std::string_view bytes);
  // Puts the trace back if the program has removed or replaced it.
  void Finish();

  // What Create was given, unless another run had that.
  const std::filesystem::path& name() const { return name_; }
  // Where the earlier trace went, or empty.
  const std::filesystem::path& earlier() const { return earlier_; }
  const absl::Status& status() const { return status_; }

 private:
  absl::Status Claim();
  absl::Status SetEarlierAside();

  std::filesystem::path name_;
  std::filesystem::path path_;  // With links followed. Empty for a pipe or a device.
  std::filesystem::path earlier_;
  Readers readers_ = Readers::kUsual;
  Descriptor file_;
  bool is_used_ = false;
  absl::Status status_;
};

}  // namespace npusan::recorder
