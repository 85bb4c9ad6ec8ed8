#include "analyzer/replay/host/order/wait_order.h"

#include <algorithm>
#include <numeric>

namespace npusan {
namespace {

constexpr uint64_t kMostWordBytes = 32;

WaitOrder::Word WordOf(const WaitLog::Wait& wait) { return {wait.block, wait.word.address}; }

// `in_doubt` is the answer for a value that the simulator has not tried.
bool Accepts(const WaitLog::Wait& wait, int64_t value, bool in_doubt) {
  const forms::OutsideWait& word = wait.word;
  const int64_t least = static_cast<int32_t>(word.least), most = static_cast<int32_t>(word.most);
  if (!wait.has_value()) return false;
  if (least <= value && value <= most) return true;
  if (word.has_others == 0 || value < 0 || value == least - 1 || value == most + 1) return false;
  return value < 32 ? (word.small >> value & 1) != 0 : in_doubt;
}

}  // namespace

int64_t WaitOrder::Flag::StepOf(size_t update) const {
  const auto change = changes.find(update);
  return change == changes.end() ? 1 : int64_t{change->second.after} - change->second.before;
}

void WaitOrder::Known::Join(const Known& other) {
  tasks.Join(other.tasks);
  for (const auto& [task, view] : other.launches) launches[task].Join(view);
  writes.insert(other.writes.begin(), other.writes.end());
}

WaitOrder::WaitOrder(const WaitLog& log, const Tasks& tasks, const Memory& memory, bool is_lenient)
    : log_(log),
      tasks_(tasks),
      memory_(memory),
      is_lenient_(is_lenient),
      known_(log.waits.size()),
      ranks_(log.waits.size()) {
  for (size_t i = 0; i < log.waits.size(); ++i) {
    const WaitLog::Moment& at = log.waits[i].at;
    waits_[tasks.at(at.task).agent][at.task][at.core].push_back(i);
  }
  FindWrites();
  PassAll();
}

void WaitOrder::FindWrites() {
  std::map<Word, uint64_t> sizes;
  for (const auto& [word, contents] : memory_) sizes[word] = 1;
  for (const WaitLog::Wait& wait : log_.waits) {
    sizes[WordOf(wait)] = std::clamp<uint64_t>(wait.word.bytes, 1, kMostWordBytes);
    flags_[WordOf(wait)];
  }
  for (size_t i = 0; i < log_.uses.size(); ++i) {
    const WaitLog::Use& use = log_.uses[i];
    if (use.kind == AccessKind::kRead) continue;
    const Range hull = use.box.hull();
    const auto end = sizes.lower_bound({use.block, hull.end});
    auto word = sizes.lower_bound({use.block, hull.begin - std::min(hull.begin, kMostWordBytes)});
    for (; word != end; ++word) {
      if (Overlap(use.box, {word->first.second, word->second})) {
        flags_[word->first].writes.push_back(i);
      }
    }
  }
  for (auto& [word, flag] : flags_) FindChanges(word.second, flag);
}

// A core's values belong to its writes only if it has noted them for all.
void WaitOrder::FindChanges(uint64_t address, Flag& flag) const {
  std::map<std::tuple<uint32_t, uint32_t, uint64_t>, Indices> by_core;
  for (const size_t write : flag.writes) {
    const WaitLog::Moment& at = log_.uses[write].at;
    by_core[{at.task, at.core, address}].push_back(write);
  }
  for (const auto& [key, writes] : by_core) {
    const auto noted = log_.changes.find(key);
    if (noted == log_.changes.end() || noted->second.size() != writes.size()) continue;
    for (size_t i = 0; i < writes.size(); ++i) flag.changes[writes[i]] = noted->second[i];
  }
  // A count begins at a value that more updates find than leave, or else at the lowest.
  std::map<int32_t, int> surplus;
  for (const auto& [write, change] : flag.changes) {
    if (log_.uses[write].kind != AccessKind::kAtomic) continue;
    ++surplus[change.before];
    --surplus[change.after];
  }
  if (surplus.empty()) return;
  const auto start = std::ranges::find_if(surplus, [](const auto& one) { return one.second > 0; });
  flag.first_count = (start != surplus.end() ? start : surplus.begin())->first;
}

WaitOrder::Indices WaitOrder::InCausalOrder(Indices writes) const {
  std::vector<std::pair<size_t, size_t>> ranked;
  for (const size_t write : writes) {
    size_t rank = 0;
    for (const size_t wait : WaitsBefore(log_.uses[write].at)) rank = std::max(rank, ranks_[wait]);
    ranked.emplace_back(rank, write);
  }
  std::ranges::sort(ranked);
  for (size_t i = 0; i < ranked.size(); ++i) writes[i] = ranked[i].second;
  return writes;
}

WaitOrder::Indices WaitOrder::WaitsBefore(const HostClock& clock) const {
  Indices found;
  for (const auto& [agent, tasks] : waits_) {
    const auto next = tasks.upper_bound(clock[agent]);
    if (next == tasks.begin()) continue;
    for (const auto& [core, waits] : std::prev(next)->second) found.push_back(waits.back());
  }
  return found;
}

WaitOrder::Indices WaitOrder::WaitsBefore(const WaitLog::Moment& at) const {
  const TaskStart& start = tasks_.at(at.task);
  Indices found = WaitsBefore(start.clock);
  const auto agent = waits_.find(start.agent);
  if (agent == waits_.end() || !agent->second.contains(at.task)) return found;
  for (const auto& [core, waits] : agent->second.at(at.task)) {
    const uint32_t issued =
        (core == at.core ? at.own : log_.views[at.view].Of(core)).scalar_issued();
    // A wait takes the number after the one in its own clock.
    const auto next = std::ranges::partition_point(
        waits, [&](size_t wait) { return log_.waits[wait].at.own.scalar_issued() < issued; });
    if (next != waits.begin()) found.push_back(next[-1]);
  }
  return found;
}

bool WaitOrder::IsReached(const WaitLog::Moment& at) const {
  return std::ranges::all_of(WaitsBefore(at),
                             [&](size_t wait) { return known_[wait].has_value(); });
}

bool WaitOrder::IsComplete(uint32_t task, const HostClock& clock) const {
  return clock[tasks_.at(task).agent] >= task;
}

bool WaitOrder::Has(const Known& known, const WaitLog::Use& use) const {
  if (IsComplete(use.at.task, known.tasks)) return true;
  if (use.at.core == Actor::kNoCore) return false;
  const auto launch = known.launches.find(use.at.task);
  return known.writes.contains(&use - log_.uses.data()) ||
         (launch != known.launches.end() &&
          launch->second.Of(use.at.core).entries[use.entry] >= use.number);
}

void WaitOrder::Learn(const WaitLog::Moment& at, Known& known) const {
  for (const size_t wait : WaitsBefore(at)) known.Join(*known_[wait]);
  const TaskStart& start = tasks_.at(at.task);
  known.tasks.Join(start.clock);
  if (at.core == Actor::kNoCore) {
    return known.tasks.Set(start.agent, std::max(at.task, known.tasks[start.agent]));
  }
  View& view = known.launches[at.task];
  view.Join(log_.views[at.view]);
  view.Join(at.core, at.own);
}

// When no wait can go on, one of them must have passed with what its word held already. That is
// most likely one for a zero.
void WaitOrder::PassAll() {
  Indices left(log_.waits.size());
  std::iota(left.begin(), left.end(), 0);
  const auto pass = [&](bool must, auto&& selects) {
    const auto passes = [&](size_t wait) {
      return selects(log_.waits[wait]) && IsReached(log_.waits[wait].at) && TryPass(wait, must);
    };
    return std::erase_if(left, passes) != 0;
  };
  const auto any = [](const WaitLog::Wait&) { return true; };
  const auto is_for_zero = [](const WaitLog::Wait& wait) { return Accepts(wait, 0, false); };
  const auto has_writes = [&](const WaitLog::Wait& wait) {
    return std::ranges::any_of(flags_.at(WordOf(wait)).writes, [&](size_t write) {
      const WaitLog::Moment& at = log_.uses[write].at;
      return at.task != wait.at.task && !IsComplete(at.task, tasks_.at(wait.at.task).clock) &&
             IsReached(at);
    });
  };
  const auto pass_one = [&](auto&& selects) {
    const auto found = std::ranges::find_if(left, [&](size_t wait) {
      return IsReached(log_.waits[wait].at) && selects(log_.waits[wait]);
    });
    if (found == left.end()) return false;
    TryPass(*found, true);
    left.erase(found);
    return true;
  };
  while (pass(false, any) || pass_one(is_for_zero) || pass_one(has_writes) || pass_one(any)) {
  }
}

WaitOrder::Contents WaitOrder::ContentsAfter(const Word& word, const Indices& writes) const {
  const auto before = memory_.find(word);
  Contents contents = before == memory_.end() ? Contents() : before->second;
  const Flag& flag = flags_.at(word);
  contents.count = flag.first_count.value_or(contents.count);
  for (const size_t write : writes) {
    const auto change = flag.changes.find(write);
    const auto taken = flag.after.find(write);
    const bool is_known = change != flag.changes.end();
    if (log_.uses[write].kind == AccessKind::kAtomic) {
      contents = {{}, contents.count + flag.StepOf(write)};
    } else if (is_known) {
      contents = {change->second.after, change->second.after};
    } else {
      contents =
          taken != flag.after.end() ? taken->second : Contents{{}, flag.first_count.value_or(0)};
    }
  }
  return contents;
}

bool WaitOrder::TryPass(size_t index, bool must) {
  const WaitLog::Wait& wait = log_.waits[index];
  Flag& flag = flags_.at(WordOf(wait));
  Known known;
  Learn(wait.at, known);
  Indices earlier, reached;
  size_t all = 0;
  bool are_updates = true;
  for (const size_t write : flag.writes) {
    const WaitLog::Use& use = log_.uses[write];
    const bool is_own = use.at.task == wait.at.task;
    if (Has(known, use) || (is_own && use.at.core == wait.at.core && write < wait.uses_before)) {
      earlier.push_back(write);
    } else if ((!is_own || use.kind == AccessKind::kAtomic) &&
               !IsComplete(wait.at.task, tasks_.at(use.at.task).clock)) {
      ++all;
      if (!IsReached(use.at)) continue;
      reached.push_back(write);
      are_updates &= use.kind == AccessKind::kAtomic;
    }
  }
  earlier = InCausalOrder(std::move(earlier));
  Contents old = ContentsAfter(WordOf(wait), earlier);
  const auto is_known = [&](size_t write) { return flag.changes.contains(write); };
  const auto is_of_host = [&](size_t write) { return log_.uses[write].at.core == Actor::kNoCore; };
  const bool has_values =
      wait.has_value() && !reached.empty() && std::ranges::all_of(reached, is_known);
  // Flags mostly start as zeros.
  if (!has_values && !is_lenient_ && !old.accepted && old.count == 0 && !flag.first_count &&
      !reached.empty() && std::ranges::all_of(earlier, is_of_host)) {
    old.accepted = 0;
  }
  const bool may_get_more = all > reached.size() && !must;
  std::optional<Indices> needed = Indices();
  if (all != 0 && !(old.accepted && Accepts(wait, *old.accepted, !is_lenient_))) {
    needed = reached.empty() ? (may_get_more ? std::nullopt : needed)
             : are_updates   ? ChooseUpdates(wait, old.count, reached, has_values, may_get_more)
             : has_values    ? ChooseByValue(wait, reached, may_get_more)
                             : ChooseStores(wait, old.count, reached, must ? 0 : all);
  }
  if (!needed) return false;
  for (const size_t write : *needed) {
    Learn(log_.uses[write].at, known);
    known.writes.insert(write);
  }
  if (const Indices& seen = needed->empty() ? earlier : *needed;
      !seen.empty() && wait.has_value()) {
    const int32_t least = std::max(static_cast<int32_t>(wait.word.least), 0);
    flag.after[seen.back()] = {least, least};
  }
  std::erase_if(known.launches,
                [&](const auto& own) { return IsComplete(own.first, known.tasks); });
  std::erase_if(known.writes, [&](size_t write) {
    const WaitLog::Moment& at = log_.uses[write].at;
    return at.core != Actor::kNoCore && IsComplete(at.task, known.tasks);
  });
  known_[index] = std::move(known);
  ranks_[index] = ++passed_;
  return true;
}

std::optional<WaitOrder::Indices> WaitOrder::ChooseByValue(const WaitLog::Wait& wait,
                                                           const Indices& reached,
                                                           bool may_get_more) const {
  const auto& changes = flags_.at(WordOf(wait)).changes;
  // By agent and core, whether one of its writes will do.
  std::map<std::pair<uint32_t, uint32_t>, bool> writers;
  bool held_already = true;
  Indices enough;
  for (const size_t write : reached) {
    const WaitLog::Moment& at = log_.uses[write].at;
    const auto [writer, is_first] = writers.try_emplace({tasks_.at(at.task).agent, at.core}, false);
    if (is_first) held_already &= Accepts(wait, changes.at(write).before, !is_lenient_);
    if (writer->second || !Accepts(wait, changes.at(write).after, !is_lenient_)) continue;
    writer->second = true;
    enough.push_back(write);
  }
  if (held_already) return Indices();
  if (enough.empty()) return may_get_more ? std::nullopt : std::optional(reached);
  if (!is_lenient_) enough.resize(1);
  return enough;
}

// The likeliest flag counts 1, 2, 3.
std::optional<WaitOrder::Indices> WaitOrder::ChooseStores(const WaitLog::Wait& wait, int64_t count,
                                                          const Indices& reached,
                                                          size_t to_come) const {
  const size_t steps = std::max<int64_t>(static_cast<int32_t>(wait.word.least) - count, 1);
  if (steps > reached.size() && steps <= to_come) return std::nullopt;
  if (is_lenient_) return reached;
  return Indices(reached.begin(), reached.begin() + (steps <= reached.size() ? steps : 1));
}

// It needs an update if the count falls short without that one and those that its core makes later.
std::optional<WaitOrder::Indices> WaitOrder::ChooseUpdates(const WaitLog::Wait& wait, int64_t count,
                                                           const Indices& reached, bool has_values,
                                                           bool may_get_more) const {
  std::optional<Indices> all = may_get_more ? std::nullopt : std::optional(reached);
  if (!wait.has_value()) return all;
  if (Accepts(wait, count, !is_lenient_)) return has_values || !is_lenient_ ? Indices() : all;
  const Flag& flag = flags_.at(WordOf(wait));
  const int64_t least = static_cast<int32_t>(wait.word.least);
  const auto is_enough = [&](int64_t sum) {
    return Accepts(wait, sum, !is_lenient_) ||
           (count < least ? sum > least : sum < static_cast<int32_t>(wait.word.most));
  };
  // Updates that lead away from its value may come after the wait.
  const auto step_of = [&](size_t write) {
    return count < least ? std::max<int64_t>(flag.StepOf(write), 0)
                         : std::min<int64_t>(flag.StepOf(write), 0);
  };
  int64_t total = count;
  for (const size_t write : reached) total += step_of(write);
  if (!is_enough(total)) return all;
  if (is_lenient_ && !has_values) return reached;
  Indices needed;
  for (const size_t write : reached) {
    const WaitLog::Moment& own = log_.uses[write].at;
    int64_t rest = total;
    for (const size_t other : reached) {
      const WaitLog::Moment& at = log_.uses[other].at;
      const bool is_lost = at.task == own.task ? at.core == own.core && other >= write
                                               : IsComplete(own.task, tasks_.at(at.task).clock);
      if (is_lost) rest -= step_of(other);
    }
    if (!is_enough(rest)) needed.push_back(write);
  }
  return needed;
}

bool WaitOrder::Precedes(const WaitLog::Use& use, const WaitLog::Moment& later) const {
  return IsComplete(use.at.task, tasks_.at(later.task).clock) ||
         std::ranges::any_of(WaitsBefore(later),
                             [&](size_t wait) { return known_[wait] && Has(*known_[wait], use); });
}

bool WaitOrder::Precedes(const WaitLog::Use& use, const HostClock& clock) const {
  return IsComplete(use.at.task, clock) ||
         std::ranges::any_of(WaitsBefore(clock),
                             [&](size_t wait) { return known_[wait] && Has(*known_[wait], use); });
}

const Site* WaitOrder::FlagBetween(const WaitLog::Use& use, const WaitLog::Moment& later) const {
  const WaitLog::Use* flag = nullptr;
  for (const size_t wait : WaitsBefore(later)) {
    if (!known_[wait]) continue;
    for (const size_t write : known_[wait]->writes) {
      const WaitLog::Use& seen = log_.uses[write];
      if (tasks_.at(seen.at.task).agent == tasks_.at(use.at.task).agent &&
          seen.at.core == use.at.core && seen.site != use.site &&
          (flag == nullptr || &seen > flag)) {
        flag = &seen;
      }
    }
  }
  return flag == nullptr ? nullptr : flag->site;
}

void WaitOrder::Update(Memory& memory) const {
  for (const auto& [word, flag] : flags_) {
    const Contents contents = ContentsAfter(word, flag.writes);
    if (contents.accepted || contents.count != 0) {
      memory[word] = contents;
    } else {
      memory.erase(word);
    }
  }
}

}  // namespace npusan
