// A trace in memory. Its calls and instructions stay encoded until a cursor reads them.
#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/isa/chip.h"
#include "common/trace/call_log.h"
#include "common/trace/gap.h"
#include "common/trace/instruction_cursor.h"
#include "common/trace/kernel_info.h"
#include "common/trace/sources.h"

namespace npusan {

struct Trace {
  static absl::StatusOr<std::unique_ptr<Trace>> Open(const std::filesystem::path& path);
  // The error is a predicate, such as "is not an npusan trace".
  static absl::StatusOr<std::unique_ptr<Trace>> Parse(std::string file);

  // Calls visit(call) in the order of their entry numbers, and holds few of them at a time.
  template <typename Visit>
  void ForEachCall(Visit&& visit) const {
    for (CallCursor cursor(call_log, sites); const KeptCall* call = cursor.Next();) visit(*call);
  }

  const KernelInfo& KernelOf(const HostCall& launch) const;
  std::span<const IndexEntry> IndexOf(uint64_t launch) const;
  // By core, and then in order.
  std::vector<InstructionChunk> ChunksOf(uint64_t launch) const {
    return ChunksIn(IndexOf(launch));
  }

  std::string label;
  std::vector<std::string> trusted_programs;  // The user vouched that they hid no use of the NPU.
  std::map<std::string, RecordedSource> sources;  // By the path that frames have.
  std::string chip_name;
  std::optional<Chip> chip;
  // By id. Those that the vendor's records are lowered to come after those of the file.
  std::vector<const Site*> sites;
  std::vector<std::string> texts;
  std::map<uint64_t, KernelInfo> kernels;
  CallLog call_log;
  std::vector<IndexEntry> index;  // By launch.
  // Empty if the file lacks its end.
  std::optional<uint32_t> exit_status;
  uint32_t signal = 0;  // That killed the program.
  // Why the trace holds less than the program did.
  std::vector<Gap> gaps;
  uint32_t version = 0;  // Of the format. A newer one may have fields that were skipped.

  // What the views above point into.
  std::deque<Site> site_storage;
  std::deque<vendor::RecordSite> record_sites;
  std::deque<std::vector<Frame>> stacks;
  std::string file;
  PackedStore packed;
};

// The string that an operand of the type Text stands for.
inline std::string_view TextOf(const Trace& trace, uint64_t id) {
  return id < trace.texts.size() ? trace.texts[id] : std::string_view();
}

}  // namespace npusan
