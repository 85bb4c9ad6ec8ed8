#include "analyzer/report/core_lanes.h"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "analyzer/text.h"
#include "analyzer/wording.h"
#include "common/isa/core_flags.h"
#include "common/isa/pipe_queues.h"

namespace npusan {
namespace {

using Entry = CoreLog::Entry;

constexpr size_t kLogged = 512;
// How much synchronization is drawn before a fault, and between the two sides of a race.
constexpr size_t kBefore = 4;
constexpr size_t kBetween = 12;

PipeFlag PipeFlagOf(const Entry& entry) {
  return PipeFlag::Of({entry.site->instruction, {}, entry.operands.data()});
}

CoreFlag CoreFlagOf(const Entry& signal) {
  const Instruction instruction{signal.site->instruction, {}, signal.operands.data()};
  return CoreFlag::Of(instruction.As<forms::CoreSignal>());
}

bool IsPipeFlag(const Entry& entry) {
  return entry.op() == Op::set_flag || entry.op() == Op::wait_flag;
}

std::string PipeLane(Pipe pipe) {
  return pipe == Pipe::kAll ? "all pipes" : Cat("pipe ", NameOf(pipe));
}

std::string TextOf(const Entry& entry) {
  if (IsPipeFlag(entry)) {
    const PipeFlag flag = PipeFlagOf(entry);
    return Cat(entry.op() == Op::set_flag ? "set " : "wait ", NameOf(flag.from), " to ",
               NameOf(flag.to), " flag ", +flag.id);
  }
  if (entry.op() == Op::ffts_cross_core_sync) {
    return Cat("signal flag ", CoreFlagOf(entry).id, " from ", NameOf(entry.pipe));
  }
  if (entry.op() == Op::wait_flag_dev) return Cat("wait for flag ", entry.operands[0]);
  return std::string(entry.site->name());
}

// Collects steps in any order, and joins each wait to what released it in the replay.
class Drawing {
 public:
  struct Item {
    Entry entry;
    Actor actor;
    std::string lane;
    std::string text;
    bool at_fault = false;
  };

  size_t Add(Item item) {
    items_.push_back(std::move(item));
    return items_.size() - 1;
  }
  void Missing(size_t from, size_t to) { missing_.emplace_back(from, to); }

  // The last `most` of the entries that are synchronization and pass `wanted`.
  void AddSync(const std::deque<Entry>& entries, const Actor& actor, size_t most,
               const std::function<bool(const Entry&)>& wanted, const std::string& lane = "") {
    size_t found = 0;
    for (auto it = entries.rbegin(); it != entries.rend() && found < most; ++it) {
      if (!it->is_sync() || !wanted(*it)) continue;
      Add({*it, actor, lane.empty() ? PipeLane(it->pipe) : lane, TextOf(*it)});
      ++found;
    }
  }

  Lanes Finish() const {
    std::multimap<uint64_t, size_t> order;
    for (size_t i = 0; i < items_.size(); ++i) order.emplace(items_[i].entry.time, i);
    Lanes lanes;
    std::vector<uint32_t> steps(items_.size());
    std::map<std::pair<uint32_t, uint64_t>, uint32_t> sync_steps;  // By core and record.
    for (const auto& [time, index] : order) {
      const Item& item = items_[index];
      steps[index] =
          lanes.Add(item.lane, item.text, item.entry.site == nullptr ? "" : Where(*item.entry.site),
                    item.at_fault);
      if (item.at_fault || item.entry.site == nullptr) continue;
      sync_steps[{item.actor.core, item.entry.record}] = steps[index];
    }
    for (const auto& [time, index] : order) {
      for (const SyncEdge::End& set : items_[index].entry.released_by) {
        const auto source = sync_steps.find({set.core, set.record});
        if (source != sync_steps.end()) lanes.edges.push_back({source->second, steps[index]});
      }
    }
    for (const auto& [from, to] : missing_) lanes.edges.push_back({steps[from], steps[to], true});
    return lanes;
  }

 private:
  std::vector<Item> items_;
  std::vector<std::pair<size_t, size_t>> missing_;
};

std::string TextOf(const Touch& touch, Space space) {
  return Cat(Operation(*touch.site), " ", Verb(touch.kind), " ", NameOf(space));
}

}  // namespace

void CoreLog::Add(const Event& event) {
  // A wait for other cores is logged when it starts, and has ended by the next instruction.
  if (!entries_.empty() && entries_.back().op() == Op::wait_flag_dev) {
    entries_.back().time = meetings_.back().time = ++clock_;
  }
  Entry& entry = entries_.emplace_back(
      Entry{event.site, event.actor.pipe, ++clock_, event.behind_wait, event.record});
  if (event.footprint == nullptr) {
    std::copy_n(event.instruction.operands,
                std::min(entry.operands.size(), event.instruction.info->operands.size()),
                entry.operands.begin());
  } else {
    const auto& accesses = event.footprint->accesses;
    for (size_t i = 0; i < std::min(entry.hulls.size(), accesses.size()); ++i) {
      entry.hulls[i] = accesses[i].hull;
    }
  }
  if (entry.op() == Op::wait_flag_dev || entry.op() == Op::ffts_cross_core_sync) {
    meetings_.push_back(entry);
  }
  for (auto* log : {&entries_, &meetings_}) {
    if (log->size() > kLogged) log->pop_front();
  }
}

void CoreLog::Add(const SyncEdge& edge) {
  const bool is_between_cores = !meetings_.empty() && meetings_.back().record == edge.wait.record;
  // An edge from a core's own signal would only clutter the drawing.
  if (is_between_cores && edge.set.core == edge.wait.core) return;
  std::deque<Entry>& log = is_between_cores ? meetings_ : entries_;
  const auto wait = std::ranges::find(log.rbegin(), log.rend(), edge.wait.record, &Entry::record);
  if (wait != log.rend()) wait->released_by.push_back(edge.set);
}

uint64_t CoreLog::TimeOf(const Site* site, Range bytes) const {
  uint64_t last_run = 0;
  for (auto it = entries_.rbegin(); it != entries_.rend(); ++it) {
    if (it->site != site) continue;
    if (std::ranges::any_of(it->hulls, [&](Range hull) { return hull.Overlaps(bytes); })) {
      return it->time;
    }
    last_run = std::max(last_run, it->time);
  }
  return last_run;
}

uint64_t CoreLog::TimeOfStall(const Site* site) const {
  uint64_t time = 1;
  for (auto it = entries_.rbegin(); it != entries_.rend(); ++it) {
    if (it->site == site) time = it->time;
    if (it->is_sync() && !it->behind_wait) break;
  }
  return time;
}

Lanes DrawPipeRace(const CoreLog& log, const Conflict& conflict) {
  const Touch& earlier = conflict.earlier;
  const Touch& later = conflict.later;
  const uint64_t start = log.TimeOf(earlier.site, conflict.bytes);
  Drawing drawing;
  const auto add = [&](const Touch& touch, uint64_t time) {
    return drawing.Add({{touch.site, touch.actor.pipe, time},
                        touch.actor,
                        PipeLane(touch.actor.pipe),
                        TextOf(touch, conflict.space),
                        true});
  };
  const size_t first = add(earlier, start);
  drawing.Missing(first, add(later, log.now()));
  const auto concerns = [&](Pipe pipe) {
    return pipe == earlier.actor.pipe || pipe == later.actor.pipe || pipe == Pipe::kAll;
  };
  const auto is_related = [&](const Entry& entry) {
    if (!IsPipeFlag(entry)) return concerns(entry.pipe);
    const PipeFlag flag = PipeFlagOf(entry);
    return concerns(flag.from) || concerns(flag.to);
  };
  drawing.AddSync(log.entries(), later.actor, kBefore,
                  [&](const Entry& entry) { return entry.time < start && is_related(entry); });
  drawing.AddSync(log.entries(), later.actor, kBetween,
                  [&](const Entry& entry) { return entry.time > start && is_related(entry); });
  return drawing.Finish();
}

Lanes DrawCoreRace(const CoreLog& earlier, const CoreLog& later, const Conflict& conflict) {
  Drawing drawing;
  const auto add = [&](const Touch& touch, const CoreLog& log) {
    const std::string lane = CoreName(*touch.actor.launch, touch.actor.core);
    const uint64_t time = log.TimeOf(touch.site, conflict.bytes);
    drawing.AddSync(
        log.meetings(), touch.actor, kBefore, [&](const Entry& entry) { return entry.time < time; },
        lane);
    // The first few that follow are those that could have ordered it.
    const auto next = std::ranges::upper_bound(log.meetings(), time, {}, &Entry::time);
    const uint64_t end = log.meetings().end() - next > static_cast<ptrdiff_t>(kBefore)
                             ? next[kBefore].time
                             : UINT64_MAX;
    drawing.AddSync(
        log.meetings(), touch.actor, kBefore,
        [&](const Entry& entry) { return entry.time > time && entry.time < end; }, lane);
    return drawing.Add({{touch.site, touch.actor.pipe, time},
                        touch.actor,
                        lane,
                        Cat(TextOf(touch, conflict.space), " on ", NameOf(touch.actor.pipe)),
                        true});
  };
  const size_t first = add(conflict.earlier, earlier);
  drawing.Missing(first, add(conflict.later, later));
  return drawing.Finish();
}

Lanes DrawThreadRace(const Conflict& conflict) {
  Lanes lanes;
  for (const Touch* touch : {&conflict.earlier, &conflict.later}) {
    const Actor& actor = touch->actor;
    const std::string lane = actor.lanes == 0
                                 ? Cat("block ", actor.core)
                                 : Cat("block ", actor.core, ", thread ",
                                       actor.warp * 32 + std::countr_zero(actor.lanes));
    lanes.Add(lane, TextOf(*touch, conflict.space), Where(*touch->site), true);
  }
  lanes.edges.push_back({0, 1, true});
  return lanes;
}

Lanes DrawDeadlock(std::span<const BlockedWait> waits,
                   const std::function<const CoreLog&(const Actor&)>& log_of) {
  constexpr size_t kMostWaits = 4;
  constexpr uint64_t kLast = UINT64_MAX - 1;
  Drawing drawing;
  std::set<std::pair<const Site*, Pipe>> drawn;
  for (const BlockedWait& wait : waits) {
    const bool is_between_cores = wait.site->instruction->op == Op::wait_flag_dev;
    const bool is_other_core = wait.actor.core != waits.front().actor.core;
    if (drawn.size() == kMostWaits || (is_other_core && !is_between_cores)) continue;
    if (!drawn.emplace(wait.site, wait.actor.pipe).second) continue;
    const Launch& launch = *wait.actor.launch;
    const CoreLog& log = log_of(wait.actor);
    const uint64_t time = is_between_cores ? log.TimeOf(wait.site, {}) : log.TimeOfStall(wait.site);
    const auto is_before = [&](const Entry& entry) { return entry.time < time; };
    Drawing::Item blocked{{wait.site, wait.actor.pipe, time},
                          wait.actor,
                          PipeLane(wait.actor.pipe),
                          Cat("waits forever for flag ", wait.flag),
                          true};
    Drawing::Item release{{wait.held_set, wait.from, time - 1}, wait.actor};
    if (is_between_cores) {
      blocked.lane = CoreName(launch, wait.actor.core);
      blocked.entry.time = kLast + 1;
      drawing.AddSync(log.meetings(), wait.actor, kBefore, is_before, blocked.lane);
      release.lane =
          wait.missing_cores.empty() ? "other cores" : CoreName(launch, wait.missing_cores[0]);
      release.text = Cat("never signals flag ", wait.flag);
      release.entry.time = kLast;
    } else if (wait.site->instruction->op == Op::npusan_endless_poll) {
      blocked.lane = CoreName(launch, wait.actor.core);
      blocked.text = "polls GM forever";
      release.lane = "other cores";
      release.text = "never write the value";
    } else if (wait.site->instruction->touches_memory()) {
      const bool reads = wait.actor.pipe == Pipe::kFix;
      blocked.text = "waits forever for unit flags";
      release.lane = PipeLane(reads ? Pipe::kMatrix : Pipe::kFix);
      release.text = reads ? "never sets them" : "never clears them";
    } else {
      if (drawn.size() == 1) drawing.AddSync(log.entries(), wait.actor, kBefore, is_before);
      release.lane = PipeLane(wait.from);
      release.text = Cat("never sets flag ", wait.flag);
      if (wait.held_set != nullptr) {
        release.text = Cat("never reaches set of flag ", wait.flag);
        release.entry.time = kLast;
        release.at_fault = true;
      }
    }
    const size_t source = drawing.Add(release);
    drawing.Missing(source, drawing.Add(blocked));
  }
  return drawing.Finish();
}

}  // namespace npusan
