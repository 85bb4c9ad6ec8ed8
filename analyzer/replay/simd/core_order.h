// The happens-before order inside one core.
//
// Starting an instruction does not advance its pipe's own entry, because a pipe may start the
// next before the last is complete. Only a barrier or a round trip through other pipes does. The
// scalar pipe's clock is also the issuer's, and so flows into every other pipe.
#pragma once

#include <array>

#include "analyzer/replay/history/clock.h"

namespace npusan {

class CoreOrder {
 public:
  // Gives the next instruction of a pipe its number.
  uint32_t Number(Pipe pipe) { return ++started_[pipe]; }
  uint32_t started(Pipe pipe) const { return started_[pipe]; }

  // What is complete when the pipe starts an instruction.
  const Clock& Known(Pipe pipe) const { return known_[Index(pipe)]; }

  // What is complete once the pipe has drained.
  Clock Release(Pipe pipe) const {
    Clock clock = pipe == Pipe::kAll ? started_ : Known(pipe);
    clock[pipe] = started_[pipe];
    clock.entries[Clock::kScalarIssued] = started_[Pipe::kScalar];
    return clock;
  }

  void Acquire(Pipe pipe, const Clock& clock) {
    if (pipe != Pipe::kScalar && pipe != Pipe::kAll) return known_[Index(pipe)].Join(clock);
    for (Clock& known : known_) known.Join(clock);
  }

  // For the scalar pipe, this is a data barrier.
  void Barrier(Pipe pipe) { Acquire(pipe, Release(pipe)); }

 private:
  Clock started_;
  std::array<Clock, kPipeCount> known_;
};

}  // namespace npusan
