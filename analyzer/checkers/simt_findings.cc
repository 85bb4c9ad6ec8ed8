#include "analyzer/checkers/simt_findings.h"

#include "analyzer/text.h"
#include "analyzer/wording.h"

namespace npusan {

std::string OrderThreads(const Touch& first, const Touch& second) {
  const bool is_one_place = first.site->place == second.site->place;
  return Cat(
      "add asc_syncthreads() ",
      is_one_place ? Cat("just before ", Where(*second.site)) : Between(*first.site, *second.site),
      ", where all threads of the block reach it",
      is_one_place ? "; if that line runs only once, put it between its load and its store" : "");
}

bool IsBeyondBarriers(const Conflict& conflict) {
  const Touch &a = conflict.earlier, &b = conflict.later;
  return a.site->place == b.site->place &&
         (a.actor.core != b.actor.core ||
          (a.kind != AccessKind::kRead && b.kind != AccessKind::kRead));
}

void DescribeThreadRace(const Conflict& conflict, Finding& finding) {
  const Touch& earlier = conflict.earlier;
  const Touch& later = conflict.later;
  const bool in_one_block = earlier.actor.core == later.actor.core;
  finding.message =
      Cat(Operation(*later.site), " ", Verb(later.kind), " ", NameOf(conflict.space), " that ",
          Operation(*earlier.site), " of another ", in_one_block ? "thread " : "block ",
          Verb(earlier.kind), ", and nothing orders them");
  if (IsBeyondBarriers(conflict)) {
    finding.fix = "give each thread its own bytes, or update them with an atomic";
  } else if (in_one_block) {
    finding.fix = OrderThreads(earlier, later);
  } else {
    finding.fix = Cat("split the kernel in two, or call asc_threadfence() after ",
                      Before(*later.site, *earlier.site),
                      " and then set an atomic flag that the other block tests before ",
                      Before(*earlier.site, *later.site));
  }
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
