#include "analyzer/report/stream_lanes.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "analyzer/text.h"
#include "analyzer/views/signals.h"
#include "analyzer/wording.h"

namespace npusan {
namespace {

// How much synchronization is drawn before the first fault, and from there to the last.
constexpr size_t kBefore = 3;
constexpr size_t kBetween = 10;

// The role of a call that orders work: a wait of the host may also be for a stream or a device.
Signal::Role RoleOf(const HostCall& call) {
  if (call.site->call == nullptr || call.status() != 0) return Signal::kNone;
  const Call id = call.site->call->call;
  const bool synchronizes = id == Call::aclrtSynchronizeDevice ||
                            id == Call::aclrtSynchronizeStream ||
                            id == Call::aclrtSynchronizeStreamWithTimeout;
  return synchronizes ? Signal::kHostWait : Signal::Of(call).role;
}

// A handle, and the process in which it means something.
using Handle = std::optional<std::pair<uint32_t, uint64_t>>;

Handle StreamOf(const HostCall& call) {
  if (call.site->call == nullptr) return std::nullopt;
  const auto& names = call.site->call->arguments;
  const size_t index = std::ranges::find(names, "stream") - names.begin();
  return index == names.size() ? Handle() : std::pair(call.process, call[index]);
}

Handle EventOf(const HostCall& call) {
  const Signal signal = Signal::Of(call);
  return signal.role == Signal::kNone ? Handle() : std::pair(call.process, signal.handle);
}

class Drawing {
 public:
  explicit Drawing(const Trace& trace) : calls_(trace.calls()) {}

  // The call at `site` that is nearest to position `near`, an earlier one if there is any.
  std::optional<size_t> Find(const Site* site, size_t near) const {
    for (size_t i = std::min(near, calls_.size()); i-- > 0;) {
      if (calls_[i].site == site) return i;
    }
    for (size_t i = near; i < calls_.size(); ++i) {
      if (calls_[i].site == site) return i;
    }
    return std::nullopt;
  }

  std::optional<size_t> FindLaunch(const Launch& launch) const {
    size_t end = 0;
    for (uint32_t seen = 0; end < calls_.size() && seen < launch.number; ++end) {
      seen += calls_[end].is_launch() ? 1 : 0;
    }
    return Find(launch.site, end);
  }

  // Draws the calls at fault, which have a text each, and the synchronization around them.
  void Draw(const std::map<size_t, std::pair<std::string, const Site*>>& faults) {
    std::set<size_t> chosen;
    const auto choose = [&](size_t begin, size_t end, size_t most) {
      for (size_t i = end; i-- > begin && most > 0;) {
        if (RoleOf(calls_[i]) != Signal::kNone && chosen.insert(i).second) --most;
      }
    };
    choose(0, faults.begin()->first, kBefore);
    choose(faults.begin()->first, faults.rbegin()->first, kBetween);
    for (const auto& [position, fault] : faults) chosen.insert(position);
    for (const size_t position : chosen) {
      const HostCall& call = calls_[position];
      const auto fault = faults.find(position);
      const bool at_fault = fault != faults.end();
      const uint32_t step =
          lanes.Add(LaneOf(call), at_fault ? fault->second.first : std::string(call.site->name()),
                    Where(at_fault ? *fault->second.second : *call.site), at_fault);
      steps[position] = step;
      Connect(call, step, at_fault);
    }
  }

  Lanes lanes;
  std::map<size_t, uint32_t> steps;  // By the position of their calls.

 private:
  std::string LaneOf(const HostCall& call) {
    const Handle stream = RoleOf(call) == Signal::kHostWait ? Handle() : StreamOf(call);
    if (!stream) {
      const size_t number =
          threads_.try_emplace({call.process, call.thread}, threads_.size() + 1).first->second;
      return number == 1 ? "host" : Cat("host thread ", number);
    }
    return Cat("stream ", streams_.try_emplace(stream, streams_.size() + 1).first->second);
  }

  void Connect(const HostCall& call, uint32_t step, bool at_fault) {
    const Signal::Role role = RoleOf(call);
    const Handle stream = StreamOf(call);
    const Handle event = EventOf(call);
    if (role == Signal::kRecord) {
      records_[event] = step;
    } else if (event && records_.contains(event) && !at_fault) {
      lanes.edges.push_back({records_[event], step});
    } else if (role == Signal::kHostWait && !event && !at_fault) {
      for (const auto& [other, last] : last_steps_) {
        if (stream ? other == stream : other->first == call.process) {
          lanes.edges.push_back({last, step});
        }
      }
    }
    if (stream && role != Signal::kHostWait) last_steps_[stream] = step;
  }

  const std::vector<HostCall>& calls_;
  std::map<Handle, size_t> streams_;
  std::map<std::pair<uint32_t, uint32_t>, size_t> threads_;
  std::map<Handle, uint32_t> records_;
  std::map<Handle, uint32_t> last_steps_;
};

}  // namespace

Lanes DrawStreamRace(const Trace& trace, const Conflict& conflict) {
  Drawing drawing(trace);
  const std::array sides{&conflict.earlier, &conflict.later};
  std::array<std::optional<size_t>, 2> calls;
  for (size_t i = 0; i < 2; ++i) {
    if (sides[i]->actor.launch != nullptr) calls[i] = drawing.FindLaunch(*sides[i]->actor.launch);
  }
  if (!calls[0]) calls[0] = drawing.Find(sides[0]->site, calls[1].value_or(0));
  if (!calls[1] && calls[0]) {
    const auto next = std::ranges::find(trace.calls().begin() + *calls[0] + 1, trace.calls().end(),
                                        sides[1]->site, &HostCall::site);
    calls[1] = next != trace.calls().end() ? next - trace.calls().begin()
                                           : drawing.Find(sides[1]->site, *calls[0]);
  }
  if (!calls[0] || !calls[1] || calls[0] == calls[1]) return {};
  std::map<size_t, std::pair<std::string, const Site*>> faults;
  for (size_t i = 0; i < 2; ++i) {
    const Touch& touch = *sides[i];
    const Launch* launch = touch.actor.launch;
    faults[*calls[i]] = {Cat(launch != nullptr ? launch->kernel : touch.site->name(), " ",
                             Verb(touch.kind), " ", NameOf(conflict.space)),
                         launch != nullptr ? launch->site : touch.site};
  }
  drawing.Draw(faults);
  drawing.lanes.edges.push_back(
      {drawing.steps[faults.begin()->first], drawing.steps[faults.rbegin()->first], true});
  return drawing.lanes;
}

Lanes DrawStreamDeadlock(const Trace& trace, std::span<const BlockedWait> waits) {
  Drawing drawing(trace);
  std::map<size_t, std::pair<std::string, const Site*>> faults;
  const auto add = [&](const Site* site, std::string_view text) {
    const std::optional<size_t> call = drawing.Find(site, trace.calls().size());
    if (call) faults[*call] = {Cat(site->name(), text), site};
    return call;
  };
  std::vector<std::pair<std::optional<size_t>, size_t>> missing;
  for (const BlockedWait& wait : waits) {
    if (const auto call = add(wait.site, " never ends")) {
      missing.emplace_back(add(wait.held_set, " never runs"), *call);
    }
  }
  if (faults.empty()) return {};
  drawing.Draw(faults);
  for (const auto& [record, wait] : missing) {
    if (!record && wait != missing.front().second) continue;
    const uint32_t from = record ? drawing.steps[*record]
                                 : drawing.lanes.Add("other streams", "nothing records it", "");
    drawing.lanes.edges.push_back({from, drawing.steps[wait], true});
  }
  return drawing.lanes;
}

}  // namespace npusan
