// The part of `npusan record` that `npusan run` shares.
#pragma once

#include "cli/commands.h"
#include "recorder/collector/record.h"

namespace npusan::cli {

// Declares the options of both commands, which fill in `options`.
std::vector<Option> RecordingOptions(recorder::RecordOptions& options);

// Those of them that concern a real device, which `npusan doctor` takes too.
std::vector<Option> DeviceOptions(recorder::RecordOptions& options);

// These say what the user would not expect, each thing on one line.
absl::StatusOr<std::unique_ptr<recorder::Recorder>> OpenAloud(
    const recorder::RecordOptions& options);
absl::StatusOr<recorder::RecordResult> RecordAloud(recorder::Recorder& recorder,
                                                   const std::vector<std::string>& command);

}  // namespace npusan::cli
