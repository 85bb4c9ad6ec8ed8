#include "analyzer/replay/launch/annotated_sync.h"

#include <bit>

#include "common/isa/control_forms.h"

namespace npusan {
namespace {

bool Satisfies(int64_t value, const forms::Signal& wait) {
  const auto wanted = static_cast<int64_t>(wait.value);
  const std::array outcomes{value == wanted, value != wanted, value > wanted,
                            value >= wanted, value < wanted,  value <= wanted};
  return wait.comparison < outcomes.size() && outcomes[wait.comparison];
}

}  // namespace

bool AnnotatedSync::Drains(const Instruction& annotation) {
  const Op op = annotation.op();
  if (op == Op::npusan_core_barrier) return annotation.As<forms::CoreBarrier>().drains != 0;
  return (op == Op::npusan_event_set || op == Op::npusan_event_wait) &&
         annotation.As<forms::Event>().drains != 0;
}

AnnotatedSync::Barrier& AnnotatedSync::BarrierOf(const Instruction& annotation) {
  const auto barrier = annotation.As<forms::CoreBarrier>();
  return barriers_[{barrier.low, barrier.high, barrier.vectors_only}];
}

void AnnotatedSync::Post(uint32_t core, const Instruction& annotation, const View& view) {
  if (annotation.op() == Op::npusan_mailbox_set) {
    const auto set = annotation.As<forms::Mailbox>();
    mailboxes_[{set.address, set.flag}].push_back(view);
  } else if (annotation.op() == Op::npusan_event_set) {
    const auto set = annotation.As<forms::Event>();
    events_[set.event].push_back({core, static_cast<int32_t>(set.peer), view});
  } else if (annotation.op() == Op::npusan_signal_set) {
    const auto set = annotation.As<forms::Signal>();
    signals_[set.address].values.emplace_back(set.value, view);
  } else {
    Barrier& barrier = BarrierOf(annotation);
    const size_t round = barrier.arrivals[core]++;
    if (round == barrier.rounds.size()) barrier.rounds.emplace_back();
    ++barrier.rounds[round].first;
    barrier.rounds[round].second.Join(view);
  }
}

std::optional<View> AnnotatedSync::Take(uint32_t core, const Instruction& annotation) {
  if (annotation.op() == Op::npusan_event_wait) return TakeEvent(core, annotation);
  if (annotation.op() == Op::npusan_signal_wait) return TakeSignal(core, annotation);
  if (annotation.op() == Op::npusan_mailbox_wait) {
    const auto wait = annotation.As<forms::Mailbox>();
    std::deque<View>& sets = mailboxes_[{wait.address, wait.flag}];
    if (sets.empty()) return std::nullopt;
    View view = std::move(sets.front());
    sets.pop_front();
    return view;
  }
  const auto form = annotation.As<forms::CoreBarrier>();
  uint32_t members = std::popcount(form.low) + std::popcount(form.high);
  if (members == 0) members = form.vectors_only != 0 ? shape_.vectors() : shape_.cores();
  Barrier& barrier = BarrierOf(annotation);
  const auto& [arrived, view] = barrier.rounds[barrier.arrivals[core] - 1];
  return arrived >= members ? std::optional(view) : std::nullopt;
}

std::optional<View> AnnotatedSync::TakeEvent(uint32_t core, const Instruction& wait) {
  const auto form = wait.As<forms::Event>();
  const auto names = [](int32_t peer, uint32_t other) {
    return peer < 0 || static_cast<uint32_t>(peer) == other;
  };
  std::deque<EventSet>& sets = events_[form.event];
  const auto set = std::ranges::find_if(sets, [&](const EventSet& candidate) {
    return names(static_cast<int32_t>(form.peer), candidate.sender) &&
           names(candidate.receiver, core);
  });
  if (set == sets.end()) return std::nullopt;
  View view = std::move(set->view);
  sets.erase(set);
  return view;
}

// The earliest value that ends the wait is all that the waiter can count on.
std::optional<View> AnnotatedSync::TakeSignal(uint32_t core, const Instruction& wait) {
  const auto form = wait.As<forms::Signal>();
  SignalSets& sets = signals_[form.address];
  size_t& last_seen = sets.last_seen[core];
  for (size_t index = last_seen; index < sets.values.size(); ++index) {
    if (Satisfies(sets.values[index].first, form)) return sets.values[last_seen = index].second;
  }
  return std::nullopt;
}

}  // namespace npusan
