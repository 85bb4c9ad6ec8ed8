#include "cli/record_arguments.h"

#include <iostream>

namespace npusan::cli {
namespace {

void ExplainPools(const recorder::PoolFacts& pools) {
  if (pools.framework.empty()) return;
  std::cerr << "npusan: added an empty " << recorder::kPoolSwitch << " to LD_PRELOAD, so that "
            << pools.framework << " reports its tensors; "
            << (pools.reported_tensors
                    ? "its memory pool and graph capture are unchanged"
                    : "it reported none, so an overrun inside its pool goes unseen. Use a newer "
                      "release, or without graph capture set PYTORCH_NO_NPU_MEMORY_CACHING=1")
            << '\n';
}

}  // namespace

std::vector<Option> RecordingOptions(recorder::RecordOptions& options) {
  return {{"--label", &options.label, "Keep this text in the trace, such as a commit or a job"},
          {"--embed-sources", &options.embed_sources, "Keep your source files in the trace"}};
}

absl::StatusOr<recorder::RecordResult> RecordAloud(const recorder::RecordOptions& options) {
  auto result = recorder::Record(options);
  if (!result.ok()) return result;
  if (result->saw_work) ExplainPools(result->pools);
  if (!result->file_status.ok()) {
    Fail(result->file_status);
  } else if (!result->saw_work) {
    std::cerr << "npusan: " << options.command[0]
              << " used no NPU memory and launched no kernel, so nothing was recorded"
              << (result->earlier_trace.empty()
                      ? ""
                      : "; the earlier trace is now " + result->earlier_trace.string())
              << '\n';
  }
  return result;
}

}  // namespace npusan::cli
