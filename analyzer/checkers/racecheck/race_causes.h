// Gives races that lack the same order the same Finding::cause, and the fix that orders them all.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "analyzer/finding.h"

namespace npusan {

class RaceCauses {
 public:
  // The occurrence with the highest rank has the fix that covers the others.
  static uint32_t RankOf(const Conflict& conflict);

  // Call one of these when the finding is described.
  // Within one core, where replay has found the root.
  static void AddInCore(const Conflict& conflict, Finding& finding);
  // Between cores, where replay has found a signal that does not cover the earlier access.
  static void AddBehindSignal(const Conflict& conflict, Finding& finding);
  void AddBetweenTasks(const Conflict& conflict, Finding& finding);
  // Between cores, or between the threads of one block.
  void AddInLaunch(const Touch& first, const Touch& second, Finding& finding);
  void SetApart(Finding& finding) { finding.cause = ++causes_; }
  // Groups those of AddInLaunch() since the last call. Their launch must still be valid.
  void FinishLaunch();

 private:
  struct TaskRoot {
    uint32_t earlier;  // The numbers of its tasks.
    uint32_t later;
    Finding* finding;
  };
  struct LaunchRace {
    Touch first;
    Touch second;
    Finding* finding;
  };

  // The latest, by the earlier stream, the later stream or else the later process,
  // and the kind.
  std::map<std::tuple<const StreamState*, const StreamState*, uint32_t, const Kind*>, TaskRoot>
      task_roots_;
  std::vector<LaunchRace> in_launch_;
  uint64_t causes_ = 0;  // A copy in the speculative replay sees only races within a core.
};

}  // namespace npusan
