// Where a launch with the vendor's probes may have an order that its records cannot show: they lack
// the values that a poll read, the members of a barrier, and accesses that bypass the data cache.
//
// A poll that passes at once looks like any other read. So each read that the scalar unit looks at
// may be one, if another core or another stream's task writes its bytes.
#pragma once

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "analyzer/event.h"
#include "common/trace/trace.h"

namespace npusan {

class UnrecordedOrder {
 public:
  explicit UnrecordedOrder(const Trace& trace) : trace_(trace) {}

  // What may order the two accesses, or null. The first question about a launch reads it
  // again, so that only launches with a race pay for this.
  const Site* Find(const Conflict& conflict);

 private:
  // What comes before a site in its core, and may order it after accesses from elsewhere.
  struct Doubt {
    const Site* between_cores = nullptr;
    const Site* between_tasks = nullptr;
    const Site* between_processes = nullptr;  // Their addresses differ, so any read counts.
  };
  using Doubts = std::map<std::pair<uint32_t, uint32_t>, Doubt>;  // By site and core.
  // A call that may raise a flag.
  struct Writer {
    uint64_t entry_number;
    uint32_t process;
    std::optional<uint64_t> stream;
    bool has_unread_records;
    std::vector<Range> written;
  };

  Doubts Survey(const Launch& launch);
  // What the tasks around a launch write, but for those that its stream or the host orders.
  std::vector<Range> WritesAround(const Launch& launch);

  const Trace& trace_;
  std::map<uint32_t, Doubts> launches_;  // By number.
  std::vector<Writer> writers_;          // By entry number.
};

}  // namespace npusan
