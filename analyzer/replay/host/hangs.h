// Says where each process was when a program ended in a wait, or was stopped with launches pending.
// That is no proof of a deadlock, so these are among the reasons why a check is incomplete.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "analyzer/replay/context.h"
#include "analyzer/replay/host/order/stream_order.h"

namespace npusan {

class Hangs {
 public:
  explicit Hangs(ReplayContext& context) : context_(context) {}

  // Sees every call ahead of the replay.
  void Survey(const HostCall& call);
  // `agent` has just run a launch of the call with that entry number.
  void NoteLaunch(uint64_t entry_number, uint32_t launch, const Task& task, const Agent& agent);
  void NoteBlocked(const HostCall& call, const Awaited& awaited);
  // `callers` are by process.
  void Report(const Agent& host, const std::map<uint32_t, const Caller*>& callers);

 private:
  struct Launched {
    uint64_t entry_number;
    uint32_t launch;
    uint32_t agent;
    uint32_t task;
  };
  struct Progress {
    const Site* last_call = nullptr;
    std::vector<Launched> launches;
    std::vector<std::pair<const Site*, HostClock>> blocked;
    // The first unfinished launch of each stream, if the recorder could ask the device.
    std::optional<std::set<uint64_t>> pending;
  };

  // Those of the process's launches that may be unfinished, within `awaited` if that is given.
  std::string DescribePending(const Progress& process, const Agent& host,
                              const HostClock* awaited) const;
  std::string Describe(uint32_t number) const;

  ReplayContext& context_;
  std::map<uint32_t, Progress> processes_;
  bool has_hang_ = false;
};

}  // namespace npusan
