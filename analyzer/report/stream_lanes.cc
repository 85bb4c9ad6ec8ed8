#include "analyzer/report/stream_lanes.h"

#include <algorithm>

#include "analyzer/text.h"
#include "analyzer/wording.h"
#include "common/host/launch_facts.h"

namespace npusan {
namespace {

// How much synchronization is drawn before the first fault, and from there to the last.
constexpr size_t kBefore = 3;
constexpr size_t kBetween = 10;

// These are drawn even where they wait for nothing, because that may be the fault.
constexpr std::array kWaits{Call::aclrtSynchronizeDevice,
                            Call::aclrtSynchronizeStream,
                            Call::aclrtSynchronizeStreamWithTimeout,
                            Call::aclrtSynchronizeEvent,
                            Call::aclrtStreamWaitEvent,
                            Call::aclrtStreamWaitEventWithFlag,
                            Call::aclrtWaitAndResetNotify};

}  // namespace

StreamLog::Entry& StreamLog::EntryOf(const HostCall& call) {
  // A task may be submitted when its call returns, after later calls have begun.
  const auto found = std::ranges::lower_bound(entries_, call.index, {}, &Entry::call);
  if (found != entries_.end() && found->call == call.index) return *found;
  return *entries_.insert(
      found, {call.index, false, call.entry_number(), call.site, {call.process, call.thread}});
}

void StreamLog::Follow(const HostEvent& event) {
  const HostCall& call = event.call;
  event.Match(
      [&](const HostEvent::Called&) {
        if (call.status() == 0 && std::ranges::count(kWaits, call.meaning) != 0) {
          EntryOf(call).synchronizes = true;
        }
      },
      [&](const HostEvent::Submitted& task) { EntryOf(call).stream = task.stream; },
      [&](const HostEvent::Copied&) { EntryOf(call); },
      [&](const HostEvent::Recorded&) { EntryOf(call).synchronizes = true; },
      [&](const HostEvent::Waited& edge) { edges_[{call.index, edge.after}] = edge.stream; });
}

const StreamLog::Entry* StreamLog::Find(const Site* site, uint32_t last) const {
  for (auto it = std::ranges::upper_bound(entries_, last, {}, &Entry::call);
       it != entries_.begin();) {
    if ((--it)->site == site) return &*it;
  }
  return nullptr;
}

std::map<uint32_t, uint32_t> StreamLog::Draw(const std::map<uint32_t, std::string>& faults,
                                             Lanes& lanes) const {
  const auto at = [&](uint32_t call) {
    return std::ranges::lower_bound(entries_, call, {}, &Entry::call);
  };
  std::map<uint32_t, const Entry*> chosen;
  const auto choose = [&](uint32_t from, uint32_t to, size_t most) {
    for (auto it = at(to), first = at(from); it != first && most > 0;) {
      --it;
      if (it->synchronizes && chosen.emplace(it->call, &*it).second) --most;
    }
  };
  choose(0, faults.begin()->first, kBefore);
  choose(faults.begin()->first, faults.rbegin()->first, kBetween);
  for (const auto& [call, text] : faults) chosen.emplace(call, &*at(call));

  std::map<const StreamState*, size_t> streams;
  std::map<std::pair<uint32_t, uint32_t>, size_t> threads;
  std::map<uint32_t, uint32_t> steps;
  for (const auto& [call, entry] : chosen) {
    const size_t number =
        entry->stream != nullptr
            ? streams.try_emplace(entry->stream, streams.size() + 1).first->second
            : threads.try_emplace(entry->thread, threads.size() + 1).first->second;
    const std::string lane = entry->stream != nullptr ? Cat("stream ", number)
                             : number == 1            ? "host"
                                                      : Cat("host thread ", number);
    const bool at_fault = faults.contains(call);
    steps[call] = lanes.Add(lane, at_fault ? faults.at(call) : std::string(entry->site->name()),
                            Where(*entry->site), at_fault);
  }
  for (const auto& [wait, step] : steps) {
    if (faults.contains(wait)) continue;
    for (auto edge = edges_.lower_bound({wait, 0});
         edge != edges_.end() && edge->first.first == wait; ++edge) {
      // A wait for a whole stream also comes after the last of its tasks that is drawn.
      const uint32_t after = edge->first.second;
      const auto from = std::find_if(chosen.rbegin(), chosen.rend(), [&](const auto& one) {
        return one.first == after ||
               (one.first < after && edge->second != nullptr && one.second->stream == edge->second);
      });
      if (from != chosen.rend() && from->first != wait)
        lanes.edges.push_back({steps[from->first], step});
    }
  }
  return steps;
}

Lanes StreamLog::DrawRace(const Conflict& conflict) const {
  std::map<uint32_t, std::string> faults;
  for (const auto& [touch, task] : {std::pair(&conflict.earlier, conflict.earlier_task),
                                    std::pair(&conflict.later, conflict.later_task)}) {
    // A task of a graph is drawn where it was captured.
    const Launch* launch = touch->actor.launch;
    const Entry* entry = nullptr;
    if (launch == nullptr) {
      entry = Find(touch->site, task != nullptr ? task->call_index : kNoCall);
    } else if (const auto found = std::ranges::lower_bound(
                   entries_, launch->records % ExecutionOf(0, 1), {}, &Entry::entry_number);
               found != entries_.end()) {
      entry = &*found;
    }
    if (entry == nullptr) return {};
    faults[entry->call] = Cat(launch != nullptr ? launch->kernel : touch->site->name(), " ",
                              Verb(touch->kind), " ", NameOf(conflict.space));
  }
  Lanes lanes;
  if (faults.size() < 2) return lanes;
  std::map<uint32_t, uint32_t> steps = Draw(faults, lanes);
  lanes.edges.push_back({steps[faults.begin()->first], steps[faults.rbegin()->first], true});
  return lanes;
}

Lanes StreamLog::DrawDeadlock(std::span<const BlockedWait> waits) const {
  std::map<uint32_t, std::string> faults;
  const auto add = [&](const Site* site, std::string_view text) {
    const Entry* entry = Find(site, kNoCall);
    if (entry != nullptr) faults[entry->call] = Cat(site->name(), text);
    return entry;
  };
  std::vector<std::pair<const Entry*, const Entry*>> missing;
  for (const BlockedWait& wait : waits) {
    if (const Entry* entry = add(wait.site, " never ends")) {
      missing.emplace_back(add(wait.held_set, " never runs"), entry);
    }
  }
  Lanes lanes;
  if (faults.empty()) return lanes;
  std::map<uint32_t, uint32_t> steps = Draw(faults, lanes);
  for (const auto& [record, wait] : missing) {
    if (record == nullptr && wait != missing.front().second) continue;
    const uint32_t from = record != nullptr ? steps[record->call]
                                            : lanes.Add("other streams", "nothing records it", "");
    lanes.edges.push_back({from, steps[wait->call], true});
  }
  return lanes;
}

}  // namespace npusan
