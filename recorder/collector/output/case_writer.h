// Writes the launch of --capture-launch as a case that `npusan run --case` replays.
#pragma once

#include <filesystem>
#include <span>

#include "absl/status/status.h"
#include "recorder/captured_launch.h"
#include "recorder/shared_memory.h"

namespace npusan::recorder {

// The case is written once it has its inputs, in case the launch never ends, and again with its
// outputs. case.json comes last each time, so it never names a file that is missing.
class CaseWriter {
 public:
  explicit CaseWriter(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // Takes any of the kCase messages.
  void Add(MessageHeader::Kind kind, std::span<const uint64_t> numbers, std::string_view bytes);

  bool has_inputs() const { return has_inputs_; }
  bool has_outputs() const { return has_outputs_; }
  // Why it got no further, if that is known.
  const std::string& error() const { return error_; }

 private:
  struct Contents {
    std::string name;
    std::vector<uint64_t> unwritten;  // Offsets and lengths in turn.
    std::string before, after;

    bool has_changed() const { return !after.empty() && after != before; }
  };
  class Description;

  absl::Status Save() const;
  std::string InlineFileOf(size_t parameter) const;

  std::filesystem::path folder_;
  CapturedLaunch::Head head_{};
  std::string symbol_;
  CapturedLaunch launch_;
  std::vector<Contents> contents_;  // By block.
  bool has_inputs_ = false;
  bool has_outputs_ = false;
  std::string error_;
};

}  // namespace npusan::recorder
