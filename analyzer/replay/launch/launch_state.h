// What the cores of the launch that is being replayed share.
#pragma once

#include <stdexcept>
#include <vector>

#include "analyzer/replay/launch/annotated_sync.h"
#include "analyzer/replay/launch/launch_history.h"
#include "analyzer/replay/launch/polled_writes.h"
#include "analyzer/replay/launch/scalar_cache.h"
#include "analyzer/replay/launch/signal_counters.h"
#include "analyzer/replay/launch/site_states.h"
#include "analyzer/replay/launch/wait_log.h"
#include "analyzer/replay/memory/placer.h"
#include "analyzer/text.h"
#include "common/isa/core_flags.h"
#include "common/trace/limits.h"

namespace npusan {

struct LaunchState {
  ReplayContext& context;
  const Launch& launch;
  const KernelInfo& kernel;
  Placer& placer;
  SiteStates& sites;
  LaunchHistory& history;
  bool is_partial = false;  // Some of its blocks are not replayed here.

  CoreFlags<Signal> flags{launch.shape};
  SignalCounters counters{launch.shape};
  PolledWrites polled{};
  WaitLog* wait_log = nullptr;      // If its accesses belong there.
  bool has_waited_outside = false;  // For a flag that another task may have raised.
  AnnotatedSync annotations{launch.shape};
  CachedStores cached_stores{};
  std::vector<uint32_t> woken;  // Cores that may be able to go on.
  uint32_t bounds_used = 0;     // A bit for each Placement::Bound.

  // Its Task::number. The speculative replay has no tasks.
  uint32_t task() const {
    return context.task_order == nullptr ? 0 : context.task_order->Now().task;
  }
};

// The simulator names the cause in the list, if the kernel did not call trap() itself.
inline std::string CauseOfTrap(const Instruction& trap) {
  return trap.list.empty() ? "its trap" : std::string(trap.list.begin(), trap.list.end());
}

// Refuses the trace if the cores that have started and not finished hold too much.
inline void RequireRoomForCores(size_t bytes) {
  if (bytes <= limits::kUnfinishedCoresBytes) return;
  throw std::length_error(Cat("the unfinished cores of a launch need ", bytes,
                              " bytes; the limit is ", limits::kUnfinishedCoresBytes));
}

}  // namespace npusan
