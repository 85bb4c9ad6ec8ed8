#include "analyzer/checkers/racecheck/race_causes.h"

#include <algorithm>

#include "analyzer/checkers/simt_findings.h"
#include "analyzer/sync_wording.h"
#include "analyzer/text.h"
#include "analyzer/wording.h"

namespace npusan {

uint32_t RaceCauses::RankOf(const Conflict& conflict) {
  const auto [earlier, later] = conflict.root;
  if (earlier == nullptr)
    return conflict.later.actor.lanes != 0 && IsBeyondBarriers(conflict) ? 1 : 0;
  const bool is_root = earlier == conflict.earlier.site && later == conflict.later.site;
  return conflict.needs_full_barrier ? 3 : is_root ? 2 : 1;
}

void RaceCauses::AddInCore(const Conflict& conflict, Finding& finding) {
  const auto [earlier, later] = conflict.root;
  // Roots that have the same fix have the same cause.
  const std::string kernel = later->frames.empty() ? "" : later->frames.back().function;
  finding.cause =
      CauseNamed(Cat(kernel, Before(*earlier, *later), NameOf(earlier->instruction->pipe), ">",
                     NameOf(later->instruction->pipe)));
  const Dialect dialect = std::max(DialectOf(*earlier), DialectOf(*later));
  finding.fix =
      conflict.needs_full_barrier
          ? Cat("add ", BarrierCall(dialect, Pipe::kAll), " just before ", Before(*earlier, *later))
          : OrderPipes(conflict.earlier, conflict.later, conflict.space);
}

void RaceCauses::AddBehindSignal(const Conflict& conflict, Finding& finding) {
  finding.cause =
      CauseNamed(Cat("signal ", conflict.signal->place, conflict.follows_signal ? "<" : ">",
                     conflict.follows_signal ? conflict.earlier.site->place : 0));
  finding.fix = OrderBeforeSignal(conflict.earlier, *conflict.signal, conflict.follows_signal);
  finding.Cite("signalled too early", conflict.signal);
}

// A stream or the host that waits for a task has waited for all earlier ones of that task's stream,
// and all its own later work comes after that wait.
void RaceCauses::AddBetweenTasks(const Conflict& conflict, Finding& finding) {
  const Task& earlier = *conflict.earlier_task;
  const Task& later = *conflict.later_task;
  if (earlier.stream == nullptr || earlier.number == later.number) return;
  TaskRoot& root = task_roots_[{earlier.stream, later.stream, later.caller->process, finding.kind}];
  if (root.finding != nullptr && (earlier.number <= root.earlier || later.number == root.later)) {
    finding.cause = root.finding->cause;
    if (earlier.number <= root.earlier) return;
    finding.rank = root.finding->rank;
  } else {
    finding.cause = ++causes_;
  }
  ++finding.rank;
  root = {earlier.number, later.number, &finding};
}

void RaceCauses::AddInLaunch(const Touch& first, const Touch& second, Finding& finding) {
  in_launch_.push_back({first, second, &finding});
}

// One barrier orders all races whose first access is above it in the source, and whose second is
// below. So the race whose second access is highest is a root, and takes all that span its place.
// Cube and vector cores run different code, and there only races of one first access go together.
void RaceCauses::FinishLaunch() {
  const auto kinds = [](const LaunchRace& race) {
    const LaunchShape& shape = race.first.actor.launch->shape;
    return std::pair(shape.KindOf(race.first.actor.core), shape.KindOf(race.second.actor.core));
  };
  std::ranges::stable_sort(in_launch_, [](const LaunchRace& a, const LaunchRace& b) {
    return IsAbove(*a.second.site, *b.second.site);
  });
  for (const LaunchRace& root : in_launch_) {
    if (root.finding->cause != 0) continue;
    const Site& second = *root.second.site;
    const bool spans = kinds(root).first == kinds(root).second && IsAbove(*root.first.site, second);
    // In a loop, races that go back up span the end of its body.
    const bool goes_back =
        kinds(root).first == kinds(root).second && IsAbove(second, *root.first.site);
    const auto is_covered = [&](const LaunchRace& race) {
      const Site& first = *race.first.site;
      // A barrier just before a line also orders that line's executions.
      const bool repeats = first.place == second.place && race.second.site->place == second.place;
      return &first == root.first.site || repeats || (spans && IsAbove(first, second)) ||
             (goes_back && IsAbove(*race.second.site, first) &&
              IsAbove(*race.second.site, *root.first.site));
    };
    const uint64_t cause = ++causes_;
    Touch last = root.first;
    bool has_one_pipe = true;
    for (const LaunchRace& race : in_launch_) {
      if (race.finding->cause != 0 || race.finding->kind != root.finding->kind ||
          kinds(race) != kinds(root) || !is_covered(race)) {
        continue;
      }
      race.finding->cause = cause;
      has_one_pipe &= race.first.actor.pipe == root.first.actor.pipe;
      if (IsAbove(*last.site, *race.first.site)) last = race.first;
    }
    if (!has_one_pipe) last.actor.pipe = Pipe::kAll;
    root.finding->rank = 1;
    root.finding->fix =
        last.actor.lanes != 0 ? OrderThreads(last, root.second) : OrderCores(last, root.second);
  }
  in_launch_.clear();
}

}  // namespace npusan
