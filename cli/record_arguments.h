// The part of `npusan record` that `npusan run` shares.
#pragma once

#include "cli/commands.h"
#include "recorder/collector/record.h"

namespace npusan::cli {

// Declares the options of both commands, which fill in `options`.
std::vector<Option> RecordingOptions(recorder::RecordOptions& options);

// Those of them that concern a real device, which `npusan doctor` takes too.
std::vector<Option> DeviceOptions(recorder::RecordOptions& options);

// Records, and says on one line what the user would not expect.
absl::StatusOr<recorder::RecordResult> RecordAloud(const recorder::RecordOptions& options);

}  // namespace npusan::cli
