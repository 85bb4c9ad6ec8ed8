// The order that a kernel claims with its mstx annotations.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "analyzer/replay/history/clock.h"
#include "common/isa/instruction.h"

namespace npusan {

class AnnotatedSync {
 public:
  explicit AnnotatedSync(const LaunchShape& shape) : shape_(shape) {}

  static bool Posts(Op op) {
    return op == Op::npusan_mailbox_set || op == Op::npusan_event_set ||
           op == Op::npusan_signal_set || op == Op::npusan_core_barrier;
  }
  static bool Waits(Op op) {
    return op == Op::npusan_mailbox_wait || op == Op::npusan_event_wait ||
           op == Op::npusan_signal_wait || op == Op::npusan_core_barrier;
  }
  // Whether the annotation also stands for a PIPE_ALL barrier.
  static bool Drains(const Instruction& annotation);

  // A set, or the arrival at a barrier. `view` is what is complete by then.
  void Post(uint32_t core, const Instruction& annotation, const View& view);
  // What a wait or a barrier learns, unless it has to wait longer.
  std::optional<View> Take(uint32_t core, const Instruction& annotation);

  std::vector<uint32_t> waiting_cores;

 private:
  struct EventSet {
    uint32_t sender;
    int32_t receiver;
    View view;
  };
  struct SignalSets {
    std::vector<std::pair<int64_t, View>> values;
    std::map<uint32_t, size_t> last_seen;  // By core.
  };
  // The k-th arrivals of all members form round k.
  struct Barrier {
    std::map<uint32_t, size_t> arrivals;  // By core.
    std::vector<std::pair<uint32_t, View>> rounds;
  };

  std::optional<View> TakeEvent(uint32_t core, const Instruction& wait);
  std::optional<View> TakeSignal(uint32_t core, const Instruction& wait);
  Barrier& BarrierOf(const Instruction& annotation);

  LaunchShape shape_;
  std::map<std::pair<uint64_t, uint64_t>, std::deque<View>> mailboxes_;
  std::map<uint64_t, std::deque<EventSet>> events_;
  std::map<uint64_t, SignalSets> signals_;
  std::map<std::tuple<uint64_t, uint64_t, uint64_t>, Barrier> barriers_;
};

}  // namespace npusan
