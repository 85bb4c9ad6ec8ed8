#include "analyzer/replay/host/order/awaited_tasks.h"

#include <algorithm>

#include "analyzer/wording.h"

namespace npusan {
namespace {

// Calls visit(a, b, bytes) for the pairs that share bytes, until it returns true. Both lists are by
// address.
template <typename Uses, typename Visit>
void ForEachPair(const Uses& first, const Uses& second, Visit&& visit) {
  Uses open;
  auto next = second.begin();
  for (const WaitLog::Use* a : first) {
    const Range hull = a->box.hull();
    for (; next != second.end() && (*next)->box.base < hull.end; ++next) open.push_back(*next);
    std::erase_if(open, [&](const WaitLog::Use* b) { return b->box.hull().end <= hull.begin; });
    for (const WaitLog::Use* b : open) {
      const std::optional<Range> bytes = Overlap(a->box, b->box);
      if (bytes && visit(*a, *b, *bytes)) return;
    }
  }
}

}  // namespace

void AwaitedTasks::Survey(const HostCall& call) {
  device_choices_ += call.meaning == Call::aclrtSetDevice ||
                     call.meaning == Call::aclrtCreateContext ||
                     call.meaning == Call::aclrtSetCurrentContext;
  const auto launch = call.As<calls::aclrtLaunchKernelWithHostArgs>();
  if (!launch) return;
  // Which stream is the default one depends on the thread and its device.
  std::array<uint64_t, 4> stream{call.process, launch->stream};
  if (launch->stream == 0) stream = {call.process, 0, call.thread, device_choices_};
  if (!first_stream_) first_stream_ = stream;
  log_.has_peers |= stream != *first_stream_;
}

void AwaitedTasks::Start(uint32_t task, const Agent& agent) {
  for (auto& order : orders_) order.reset();
  uses_.clear();
  tasks_[task] = {agent.id, agent.clock};
  latest_tasks_[agent.id] = task;
}

void AwaitedTasks::Add(const Buffer& block, const Touch& touch, const Box& box) {
  log_.Add({{tasks_.rbegin()->first}, touch.site, &block, touch.kind, box});
}

void AwaitedTasks::AddWaits(const Buffer& block, const Touch& read) {
  constexpr uint64_t kWordBytes = 4;
  for (uint64_t word = read.hull.begin; word < read.hull.end; word += kWordBytes) {
    log_.waits.push_back({{tasks_.rbegin()->first},
                          read.site,
                          &block,
                          {word, std::min(kWordBytes, read.hull.end - word)},
                          log_.uses.size()});
  }
}

bool AwaitedTasks::Defer(const Conflict& conflict) {
  const uint32_t earlier = conflict.earlier_task->number, later = conflict.later_task->number;
  if ((!log_.has_peers && log_.waits.empty()) || earlier == later || !tasks_.contains(earlier)) {
    return false;
  }
  const std::tuple key(later, conflict.buffer, conflict.earlier.site, conflict.later.site);
  if (keys_.insert(key).second) {
    deferred_.push_back({conflict, *conflict.buffer});
  }
  return true;
}

const WaitOrder& AwaitedTasks::Order(bool is_lenient) {
  std::optional<WaitOrder>& order = orders_[is_lenient ? 1 : 0];
  return order ? *order : order.emplace(log_, tasks_, memory_, is_lenient);
}

void AwaitedTasks::IndexUses() {
  if (!uses_.empty()) return;
  for (const WaitLog::Use& use : log_.uses) uses_[{use.block, use.site}].push_back(&use);
}

AwaitedTasks::Uses AwaitedTasks::UsesOf(const Buffer* block, const Site* site, AccessKind kind,
                                        uint32_t first, uint32_t last) const {
  Uses found;
  const auto all = uses_.find({block, site});
  if (all == uses_.end()) return found;
  const auto task_of = [](const WaitLog::Use* use) { return use->at.task; };
  std::copy_if(std::ranges::lower_bound(all->second, first, {}, task_of),
               std::ranges::upper_bound(all->second, last, {}, task_of), std::back_inserter(found),
               [&](const WaitLog::Use* use) { return use->kind == kind; });
  std::ranges::stable_sort(found, {}, [](const WaitLog::Use* use) { return use->box.base; });
  return found;
}

bool AwaitedTasks::IsOver(uint32_t task, const Touch& touch, const Buffer& block, Range range,
                          const HostClock& clock) {
  if (log_.waits.empty() || !tasks_.contains(task)) return false;
  IndexUses();
  const WaitOrder& order = Order(true);
  const Uses uses = UsesOf(&block, touch.site, touch.kind, task, task);
  if (uses.empty()) return order.Precedes({{task}}, clock);
  return std::ranges::all_of(uses, [&](const WaitLog::Use* use) {
    return !Overlap(use->box, Box::Of(range)) || order.Precedes(*use, clock);
  });
}

bool AwaitedTasks::IsIdle(const HostClock& clock) const {
  return std::ranges::all_of(
      latest_tasks_, [&](const auto& latest) { return clock[latest.first] >= latest.second; });
}

// The conflict names one pair of accesses, and stands for all of its two sites.
bool AwaitedTasks::Races(Conflict& conflict) {
  IndexUses();
  const uint32_t earlier = conflict.earlier_task->number, later = conflict.later_task->number;
  const uint32_t agent = tasks_.at(earlier).agent;
  Uses first = UsesOf(conflict.buffer, conflict.earlier.site, conflict.earlier.kind,
                      tasks_.at(later).clock[agent] + 1, later - 1);
  Uses second = UsesOf(conflict.buffer, conflict.later.site, conflict.later.kind, later, later);
  const WaitLog::Use whole_earlier{.at = {earlier}, .box = Box::Of(conflict.bytes)};
  const WaitLog::Use whole_later{.at = {later}, .box = Box::Of(conflict.bytes)};
  if (first.empty()) first = {&whole_earlier};
  if (second.empty()) second = {&whole_later};
  bool races = false, is_sure = false, swaps = false;
  ForEachPair(first, second, [&](const WaitLog::Use& a, const WaitLog::Use& b, Range bytes) {
    const auto orders = [&](const WaitOrder& order) {
      return order.Precedes(a, b.at) || order.Precedes(b, a.at);
    };
    if (orders(Order(false))) return false;
    races = true;
    is_sure = !orders(Order(true));
    conflict.bytes = bytes;
    if (conflict.earlier.actor.launch != nullptr && a.at.task == earlier && &a != &whole_earlier) {
      conflict.earlier.actor.core = a.at.core;
    }
    conflict.signal = Order(false).FlagBetween(a, b.at);
    swaps = conflict.signal == nullptr;
    if (swaps) conflict.signal = Order(false).FlagBetween(b, a.at);
    return is_sure;
  });
  // A long read that the host repeats may or may not be a poll.
  is_sure &= conflict.later.site->call == nullptr ||
             std::ranges::count(log_.waits, conflict.later.site, &WaitLog::Wait::site) == 0;
  if (!is_sure || log_.is_full) conflict.may_be_ordered_by = log_.waits.front().site;
  if (swaps && conflict.signal != nullptr) {
    std::swap(conflict.earlier, conflict.later);
    std::swap(conflict.earlier_task, conflict.later_task);
  }
  conflict.follows_signal =
      conflict.signal != nullptr && IsAbove(*conflict.signal, *conflict.earlier.site);
  return races || log_.is_full;
}

void AwaitedTasks::Settle() {
  if (tasks_.empty()) return;
  // Where waits order nothing that matters, it is not worth finding what they left.
  if (deferred_.empty()) {
    log_.waits.clear();
    orders_[0].reset();
  }
  for (auto& [conflict, block] : deferred_) {
    if (!log_.waits.empty() && !Races(conflict)) continue;
    conflict.buffer = &block;
    const CallerScope scope(context_, *conflict.later_task);
    context_.Tell(&Checker::OnConflict, conflict);
  }
  if (!log_.waits.empty() || !memory_.empty()) Order(false).Update(memory_);
  for (auto& order : orders_) order.reset();
  uses_.clear();
  deferred_.clear();
  keys_.clear();
  tasks_.clear();
  latest_tasks_.clear();
  log_.Clear();
}

}  // namespace npusan
