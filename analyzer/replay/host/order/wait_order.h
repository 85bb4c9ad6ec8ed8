// The order that waits on flags give between tasks.
//
// A wait needs nothing if its word already holds a value that will do. Otherwise it needs the first
// write that stores such a value, or the updates without which a count stays too low, out of the
// writes that do not depend on it. Where that leaves a choice, or the trace lacks the values, a
// strict order takes the likeliest write and a lenient one takes all.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "analyzer/replay/host/order/stream_order.h"
#include "analyzer/replay/launch/wait_log.h"

namespace npusan {

class WaitOrder {
 public:
  struct TaskStart {
    uint32_t agent;
    HostClock clock;  // Without the task itself.
  };
  using Tasks = std::map<uint32_t, TaskStart>;
  using Word = std::pair<const Buffer*, uint64_t>;
  // What a word is known to hold.
  struct Contents {
    std::optional<int32_t> accepted;  // Its value, or the least that a wait took there.
    int64_t count = 0;
  };
  using Memory = std::map<Word, Contents>;

  // `memory` is as the tasks before these left it.
  WaitOrder(const WaitLog& log, const Tasks& tasks, const Memory& memory, bool is_lenient);

  // `use` may be one that the log lacks, if it has no core.
  bool Precedes(const WaitLog::Use& use, const WaitLog::Moment& later) const;
  bool Precedes(const WaitLog::Use& use, const HostClock& clock) const;
  // A write by the agent of `use` that `later` has waited for.
  const Site* FlagBetween(const WaitLog::Use& use, const WaitLog::Moment& later) const;
  // Enters what all tasks have left in the words that were waited for.
  void Update(Memory& memory) const;

 private:
  struct Known {
    void Join(const Known& other);

    HostClock tasks;
    std::map<uint32_t, View> launches;  // Those that are not complete.
    std::set<size_t> writes;            // That were seen, and that no clock covers.
  };
  struct Flag {
    // An update whose values are unknown is taken to add 1.
    int64_t StepOf(size_t update) const;

    std::vector<size_t> writes;
    // These are by write. The second has what waits have shown, where the first has nothing.
    std::map<size_t, WaitLog::Change> changes;
    std::map<size_t, Contents> after;
    std::optional<int32_t> first_count;  // What the first update found there.
  };
  using Indices = std::vector<size_t>;

  // The latest waits that come before a place.
  Indices WaitsBefore(const HostClock& clock) const;
  Indices WaitsBefore(const WaitLog::Moment& at) const;
  bool IsReached(const WaitLog::Moment& at) const;
  bool IsComplete(uint32_t task, const HostClock& clock) const;
  bool Has(const Known& known, const WaitLog::Use& use) const;
  void Learn(const WaitLog::Moment& at, Known& known) const;

  void FindWrites();
  void FindChanges(uint64_t address, Flag& flag) const;
  // Puts each write after those that it has waited for.
  Indices InCausalOrder(Indices writes) const;
  void PassAll();
  bool TryPass(size_t index, bool must);
  // These three choose from the writes that have been `reached`, and give nothing if more are to
  // come.
  std::optional<Indices> ChooseByValue(const WaitLog::Wait& wait, const Indices& reached,
                                       bool may_get_more) const;
  std::optional<Indices> ChooseStores(const WaitLog::Wait& wait, int64_t count,
                                      const Indices& reached, size_t to_come) const;
  std::optional<Indices> ChooseUpdates(const WaitLog::Wait& wait, int64_t count,
                                       const Indices& reached, bool has_values,
                                       bool may_get_more) const;
  Contents ContentsAfter(const Word& word, const Indices& writes) const;

  const WaitLog& log_;
  const Tasks& tasks_;
  Memory memory_;
  bool is_lenient_;
  std::map<Word, Flag> flags_;
  // By agent, task and core.
  std::map<uint32_t, std::map<uint32_t, std::map<uint32_t, Indices>>> waits_;
  std::vector<std::optional<Known>> known_;  // After each wait that has passed.
  std::vector<size_t> ranks_;                // The order in which they have, from 1.
  size_t passed_ = 0;
};

}  // namespace npusan
