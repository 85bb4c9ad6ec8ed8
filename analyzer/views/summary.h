// What a trace holds, without checking it: `npusan info` and `npusan dump`.
#pragma once

#include <map>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "common/trace/trace.h"

namespace npusan {

struct Summary {
  struct Kernel {
    uint64_t launches = 0;
    uint64_t launches_without_probes = 0;
    uint64_t instructions = 0;
    std::string auto_sync;
    std::string probe_layout;  // Of the vendor's probes.
  };

  std::string chip;
  std::string label;
  uint64_t bytes = 0;
  std::optional<uint32_t> exit_status;
  std::vector<std::string> gaps;
  std::vector<std::string> caveats;
  size_t processes = 0;
  uint64_t profiler_only_tasks = 0;
  uint64_t skipped_reports = 0;
  bool holds_tensor_content = false;
  std::map<std::string, uint64_t> calls;
  std::map<std::string, Kernel> kernels;
};

Summary Summarize(const Trace& trace);
std::string TextSummary(const Summary& summary);
std::string JsonSummary(const Summary& summary);

// Every call in order, each launch followed by the instructions of its cores.
void Dump(const Trace& trace, std::ostream& out);

}  // namespace npusan
