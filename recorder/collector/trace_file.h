// The file that a recording writes. It takes the trace's name only once it holds something, so
// that a run that records nothing destroys no earlier trace.
#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "absl/status/statusor.h"

namespace npusan::recorder {

class TraceFile {
 public:
  static absl::StatusOr<std::unique_ptr<TraceFile>> Create(const std::filesystem::path& path);
  ~TraceFile();

  // After a failure, such as a full disk, this does nothing.
  void Write(std::string_view bytes);
  void Publish();
  // Renames the file that Publish would replace, unless that recorded nothing either. Returns its
  // new name, or an empty one.
  std::filesystem::path SetEarlierAside();
  bool would_replace_a_file() const;
  const absl::Status& status() const { return status_; }

 private:
  std::filesystem::path path_;
  std::filesystem::path temporary_;  // Empty once published.
  int descriptor_ = -1;
  absl::Status status_;
};

}  // namespace npusan::recorder
