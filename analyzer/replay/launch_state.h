// What the cores of the launch that is being replayed share.
#pragma once

#include <deque>

#include "analyzer/replay/launch_history.h"
#include "analyzer/replay/site_states.h"
#include "common/isa/core_flags.h"

namespace npusan {

// What a signal between cores carries.
struct Signal {
  View view;
  const Site* site = nullptr;  // Of the first sender of its round.
  uint32_t sender = 0;

  void Join(const Signal& other) { view.Join(other.view); }
};

struct LaunchState {
  ReplayContext& context;
  const Launch& launch;
  const KernelInfo& kernel;
  std::span<const uint64_t> pointers;  // Among its arguments.
  MemoryMap& memory;
  SiteStates& sites;
  LaunchHistory& history;

  CoreFlags<Signal> flags{launch.shape};
  std::vector<uint32_t> woken;  // Cores that may be able to go on.
  uint32_t bounds_used = 0;     // A bit for each Placement::Bound.
};

}  // namespace npusan
