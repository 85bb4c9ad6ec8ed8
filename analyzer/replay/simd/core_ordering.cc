#include "analyzer/replay/simd/core_ordering.h"

namespace npusan {

Epoch CoreOrdering::Now() const {
  // An untimed access has no place in the order, and counts as complete from the start.
  const bool is_timed = event->instruction.op() != Op::npusan_untimed;
  return {event->actor, launch->task(), is_timed ? order_.started(event->actor.pipe) : 0,
          is_timed && history_.polls()};
}

bool CoreOrdering::Follows(const Epoch& earlier, Space space, Range bytes) const {
  const Epoch now = Now();
  if (now.number == 0 || (space == Space::kGm && (earlier.polls || now.polls))) return true;
  if (earlier.task != now.task) return launch->context.task_order->Follows(earlier, space, bytes);
  const Actor& other = earlier.actor;
  if (other.core == now.actor.core) {
    return earlier.number <=
           history_.CountComplete(*event, order_.Known(now.actor.pipe), other.pipe, space, bytes);
  }
  return earlier.number <= view_.Of(other.core)[other.pipe] ||
         launch->history.IsSeenComplete(other, earlier.number, now.actor.core, view_);
}

}  // namespace npusan
