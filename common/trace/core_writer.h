// Writes the events of one core of a launch: in chunks of its own, or if they are few in a bundle.
#pragma once

#include "common/trace/trace_writer.h"

namespace npusan {

class CoreWriter {
 public:
  explicit CoreWriter(TraceWriter& writer) : writer_(writer) {}

  // `chunks` is what Finish() returned, if the core goes on after that. One writer can take many
  // cores in turn, and keeps its memory.
  void Start(uint64_t launch, uint32_t core, uint32_t chunks = 0) {
    launch_ = launch;
    core_ = core;
    chunks_ = chunks;
    is_short_ = chunks == 0;
    short_events_ = 0;
    tape_.Clear();
  }

  [[gnu::always_inline]] void Add(uint32_t site, std::span<const uint64_t> operands,
                                  std::span<const uint64_t> list = {}) {
    if (is_short_) {
      if (tape_.words().size() + list.size() < kShortWords) {
        ++short_events_;
        return tape_.Add(site, operands, list);
      }
      is_short_ = false;
      Tape::Encode(tape_.words(), events_);
    }
    events_.Add(site, operands, list);
    if (events_.full()) writer_.AddInstructions(launch_, core_, chunks_++, events_);
  }

  // See ColumnEncoder. Takes no turns while the core is short.
  uint32_t Extrapolate(uint32_t events, uint32_t turns) {
    const uint32_t taken = events_.Extrapolate(events, turns);
    if (events_.full()) writer_.AddInstructions(launch_, core_, chunks_++, events_);
    return taken;
  }

  // Returns how many chunks the core has.
  uint32_t Finish() {
    if (!events_.empty()) writer_.AddInstructions(launch_, core_, chunks_++, events_);
    if (!is_short_ || short_events_ == 0) return chunks_;
    writer_.AddShortCore(launch_, core_, short_events_, tape_);
    return 1;
  }

 private:
  static constexpr size_t kShortWords = 2048;

  TraceWriter& writer_;
  uint64_t launch_ = 0;
  uint32_t core_ = 0;
  uint32_t chunks_ = 0;
  bool is_short_ = true;
  uint32_t short_events_ = 0;
  Tape tape_;
  ColumnEncoder events_;
};

}  // namespace npusan
