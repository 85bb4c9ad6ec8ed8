// Traces the races within one core back to the synchronization that is missing.
//
// At the first race, suppose that the program had the flag or the barrier that is missing, just
// before the later access. The pipe of that access would then know all that the other pipe knows.
// A further race is a consequence of this one if that knowledge would reach its later access and
// covers its earlier one. Any other race is a root, and gets a supposed synchronization of its own.
// Where an access races with several pipes, the root is the pipe that knows of most of the others.
// A missing barrier of all pipes shows as roots on several pipes. So a race is no new root either
// if such a barrier, in the place of a supposed synchronization, would order it.
//
// The invariant is that adding the synchronization of a root removes every race that names it. The
// supposed clocks never enter the real ones, so no race is hidden.
#pragma once

#include <deque>
#include <span>

#include "analyzer/event.h"
#include "analyzer/replay/history/access_history.h"
#include "analyzer/replay/simd/core_order.h"

namespace npusan {

struct PipeConflict {
  Conflict conflict;
  const Track* track;  // Of the earlier access.
  const Box* bytes;    // Of the later access.
  uint32_t number;     // Of the earlier access, roughly.
};

class MissingSyncs {
 public:
  void Clear() { syncs_.clear(); }
  // Sets the root of each conflict of the instruction that `pipe` is about to start.
  void FindRoots(std::span<PipeConflict> conflicts, Pipe pipe, const CoreOrder& order);

 private:
  struct Sync {
    Pipe pipe;        // That would wait,
    uint32_t number;  // before this instruction,
    Clock clock;      // until these are complete.
    Clock all;        // What a barrier of all pipes would wait for there.
    std::array<const Site*, 2> sites;
    bool is_for_warning;  // Its race is only a warning, so it is no root of errors.

    bool Covers(const PipeConflict& found, bool as_barrier = false) const;
    // Becomes the root of a conflict that it covers, and returns whether it does.
    bool Adopt(PipeConflict& found, bool as_barrier) const;
  };

  bool FindEarlierRoot(PipeConflict& found, Pipe pipe, const Clock& known) const;

  std::deque<Sync> syncs_;  // The latest few, newest first.
};

}  // namespace npusan
