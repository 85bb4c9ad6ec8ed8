// The happens-before order of the host and its streams.
//
// The host is one agent. Its threads and processes synchronize in ways that no hook sees, so calls
// count as ordered whenever one returned before the other began.
//
// Each stream is an agent with a vector clock. A task is replayed when it is submitted, unless a
// wait ahead of it in its stream has not ended. Then the task is held, with the host's clock of
// that moment, until something ends the wait. So every task is replayed after all that happen
// before it, and the first held task of a stream is always a wait. What is still held at the end is
// a deadlock.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <set>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "analyzer/replay/host/order/publish.h"

namespace npusan {

// For each agent, the number of its last complete task. All agents share one numbering.
class HostClock {
 public:
  uint32_t operator[](uint32_t agent) const {
    return agent < entries_.size() ? entries_[agent] : 0;
  }
  void Set(uint32_t agent, uint32_t number) {
    if (agent >= entries_.size()) entries_.resize(agent + 1);
    entries_[agent] = number;
  }
  void Join(const HostClock& other) {
    if (other.entries_.size() > entries_.size()) entries_.resize(other.entries_.size());
    for (size_t i = 0; i < other.entries_.size(); ++i) {
      entries_[i] = std::max(entries_[i], other.entries_[i]);
    }
  }

 private:
  absl::InlinedVector<uint32_t, 8> entries_;
};

struct Agent {
  uint32_t id = 0;
  HostClock clock;
};

// A point in a stream that others can wait for.
struct Marker {
  bool reached = false;
  HostClock clock;
  uint32_t stream = 0;
  uint32_t record = kNoCall;  // The call that set it, if it is that of an event or a notify.
};

// What a call waits for. It is taken when the call begins, and orders the host when it returns.
struct Awaited {
  HostClock clock;
  std::vector<std::shared_ptr<const Marker>> markers;  // Not reached when the call began.
  absl::InlinedVector<HostEvent::Waited, 2> edges;

  void Add(const std::shared_ptr<const Marker>& marker) {
    marker->reached ? clock.Join(marker->clock) : markers.push_back(marker);
  }
};

// Holds back the later tasks of a stream.
struct StreamWait {
  const Site* site = nullptr;
  const void* object = nullptr;  // What it waits for, as Submit names it.
  // If the wait is over, orders the agent after what ended it and returns true.
  std::function<bool(Agent&)> try_pass;
  // A weaker reason for the end of the wait, which is tried once the wait is known to be over.
  std::function<bool(Agent&)> try_explain;
  bool is_shared = false;     // Another process may end it.
  bool is_on_memory = false;  // Any write may end it, so it may end without a sign in the trace.
};

class StreamOrder {
 public:
  using StreamId = uint32_t;
  struct Deadlock {
    std::vector<BlockedWait> waits;  // The likely cause first.
    const Caller* caller = nullptr;  // These two are of that one.
    uint32_t call = kNoCall;
  };

  explicit StreamOrder(const ReplayContext& context) : context_(context) {}

  Agent& host() { return host_; }
  StreamId AddStream();
  // Lets a new stream take the place of this one in the clocks, if the host is ordered after it.
  // Returns whether it is.
  bool RemoveStream(StreamId stream);
  bool IsHeld(StreamId stream) const { return !streams_[stream].held.empty(); }
  bool AnyIsHeld() const { return !blocked_.empty(); }

  // Runs work(agent) as soon as all before it in the stream has run, usually at once. `released` is
  // the object of the waits that it ends, and `site` is where.
  template <typename Work>
  void Submit(StreamId id, Work&& work, const void* released = nullptr,
              const Site* site = nullptr) {
    Queue& stream = streams_[id];
    if (!stream.held.empty()) {
      stream.held.push_back({host_.clock, std::forward<Work>(work), {site, released}});
      return;
    }
    stream.agent.clock.Join(host_.clock);
    work(stream.agent);
    Resume();
  }
  void SubmitWait(StreamId stream, StreamWait wait);
  void SubmitWait(StreamId stream, std::shared_ptr<const Marker> marker, const Site* site);
  // Holds the stream until the host finds it past this point, and then orders it after all tasks
  // that have run. So only the races that this wait could order are lost.
  void SubmitUnknownWait(StreamId stream, const Site* site);
  // Sets `marker` when the stream gets there.
  void SubmitMark(StreamId stream, std::shared_ptr<Marker> marker, const HostCall* record);
  std::shared_ptr<Marker> Mark(StreamId stream, const HostCall* record = nullptr);
  // Runs what is no longer held back.
  void Resume() {
    if (!blocked_.empty()) RunReleased();
  }
  // Forgets the tasks that are still held.
  void Abort(StreamId stream);

  void Await(StreamId stream, Awaited& awaited);
  // Orders a clock after all tasks that have run.
  void JoinAll(HostClock& clock) const;
  // Whether something that the trace does not show may end waits, so that none is a deadlock.
  bool may_lack_releases() const { return may_lack_releases_; }
  void NoteUnseenReleases() { may_lack_releases_ = true; }
  // A host call has waited with success, so the waits ahead of it have ended. Returns one that
  // nothing in the trace ended, if there is one.
  const Site* Complete(const Awaited& awaited);
  // A host call has waited in vain. Returns whether a blocked stream explains that.
  bool GiveUp(const Awaited& awaited);

  // Ends the waits on memory that the host never found blocked. Returns the waits that remain. If
  // the program `was_stopped`, more calls might have ended a wait, so it counts only in a cycle or
  // if the host was stuck behind it.
  Deadlock Finish(bool was_stopped);

 private:
  struct HeldTask {
    HostClock submitted;
    std::function<void(Agent&)> work;  // Null for a wait.
    StreamWait wait;                   // For work, only the site and the object.
    const Caller* caller = nullptr;
    uint32_t call = kNoCall;
    bool host_gave_up = false;
  };
  struct Queue {
    Agent agent;
    std::deque<HeldTask> held;  // The first is a wait.
  };
  // The streams that wait for each other, starting from one.
  struct Chain {
    std::vector<StreamId> streams;
    bool is_cycle = false;
  };

  void RunReleased();
  void Pass(StreamId stream);
  bool ExplainSomeWait(bool is_at_end);
  // The held task that would end the wait of `stream`, and the stream that holds it.
  std::pair<const HeldTask*, StreamId> ReleaseOf(StreamId stream) const;
  Chain ChainFrom(StreamId stream) const;
  Deadlock WaitsOf(const std::vector<StreamId>& stuck) const;

  const ReplayContext& context_;
  Agent host_;
  std::deque<Queue> streams_;
  std::vector<StreamId> spare_;
  std::set<StreamId> blocked_;
  Deadlock aborted_;
  bool may_lack_releases_ = false;
};

}  // namespace npusan
