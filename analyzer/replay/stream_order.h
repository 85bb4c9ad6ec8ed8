// The happens-before order of the host and its streams.
//
// The host is one agent. Its threads and processes synchronize in ways that no hook sees, so calls
// count as ordered whenever one returned before the other began.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <set>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "analyzer/event.h"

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
};

class StreamOrder {
 public:
  using StreamId = uint32_t;
  using Work = std::function<void(Agent&)>;

  Agent& host() { return host_; }
  StreamId AddStream();

  // Tasks run as soon as all before them in their stream have, usually at once.
  void Submit(StreamId stream, Work work);
  void SubmitWait(StreamId stream, std::shared_ptr<const Marker> marker, const Site* site);
  // Sets `marker` when the stream gets there.
  void SubmitMark(StreamId stream, std::shared_ptr<Marker> marker);
  std::shared_ptr<Marker> Mark(StreamId stream);

  // The waits that nothing has released.
  std::vector<BlockedWait> BlockedWaits() const;

 private:
  struct Task {
    HostClock submitted;
    Work work;
    std::shared_ptr<const Marker> awaited;
    const Site* site = nullptr;
  };
  struct Stream {
    Agent agent;
    std::deque<Task> held;
  };

  void Add(StreamId id, Task task);
  static bool TryRun(Stream& stream, const Task& task);

  Agent host_;
  std::deque<Stream> streams_;
  std::set<StreamId> blocked_;
};

}  // namespace npusan
