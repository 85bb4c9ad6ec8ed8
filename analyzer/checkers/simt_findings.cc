#include "analyzer/checkers/simt_findings.h"

#include "analyzer/text.h"
#include "analyzer/wording.h"
#include "common/isa/simt_forms.h"

namespace npusan {

void DescribeThreadRace(const Conflict& conflict, Finding& finding) {
  const Touch& earlier = conflict.earlier;
  const Touch& later = conflict.later;
  const bool in_one_block = earlier.actor.core == later.actor.core;
  finding.message =
      Cat(Operation(*later.site), " ", Verb(later.kind), " ", NameOf(conflict.space), " that ",
          Operation(*earlier.site), " of another ", in_one_block ? "thread " : "block ",
          Verb(earlier.kind), ", and nothing orders them");
  if (earlier.site->place == later.site->place) {
    finding.fix = "give each thread its own bytes, or update them with an atomic";
  } else if (in_one_block) {
    finding.fix = Cat("add an asc_syncthreads() ", Between(*earlier.site, *later.site));
  } else {
    finding.fix =
        "split the kernel in two, or call asc_threadfence() after the first access and then set an "
        "atomic flag that the other block reads before its own";
  }
}

uint32_t LanesUsingUndefined(const Event& event, const Undefined& parts) {
  const Access& access = event.footprint->accesses[0];
  const uint64_t bytes = access.data_bytes / std::popcount(event.actor.lanes);
  std::array<uint64_t, kWarpSize> undefined{};  // By rank among the lanes.
  for (const Tagged& part : parts) {
    for (uint64_t rank = part.range.begin / bytes; rank * bytes < part.range.end; ++rank) {
      undefined[rank] +=
          std::min(part.range.end, (rank + 1) * bytes) - std::max(part.range.begin, rank * bytes);
    }
  }
  const uint64_t enough = access.use == Use::kDecides ? 1 : bytes;
  uint32_t lanes = 0, rank = 0;
  ForEachLane(event.actor.lanes,
              [&](uint32_t lane) { lanes |= (undefined[rank++] >= enough ? 1U : 0U) << lane; });
  return lanes;
}

void NameThreads(Finding& finding) {
  const ThreadSet& threads = finding.threads;
  const auto place = [](uint64_t number, const std::array<uint64_t, 3>& size) {
    return Cat("(", number % size[0], ", ", number / size[0] % size[1], ", ",
               number / size[0] / size[1], ")");
  };
  const uint64_t rest = threads.count - threads.examples.size();
  for (size_t i = 0; i < threads.examples.size(); ++i) {
    const ThreadSet::Example& example = threads.examples[i];
    finding.message += Cat(i == 0      ? ": "
                           : rest == 0 ? " and "
                                       : ", ",
                           "thread ", place(example.thread, example.block_size), " of block ",
                           place(example.block, example.grid_size));
  }
  if (rest != 0) finding.message += Cat(" and ", Count(rest, "more thread"));
}

}  // namespace npusan
