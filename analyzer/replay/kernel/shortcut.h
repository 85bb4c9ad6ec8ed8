// Takes a launch from the reports of scouts. This checks what they assumed: that each GM access is
// allowed, that what it reads is defined, and that no two parts conflict. Any doubt leaves the
// launch to the full replay, so every finding in GM or between cores comes from there.
#pragma once

#include "analyzer/replay/kernel/scout_pool.h"

namespace npusan {

class Shortcut {
 public:
  explicit Shortcut(ReplayContext& context)
      : context_(context), shadows_(FindShadows(context.checkers)), scouts_(context) {}

  void Expect(const HostCall& launch) { scouts_.Expect(launch); }
  // Fills `history`. If it returns false, nothing else has changed.
  bool TryRun(const Launch& launch, const KernelInfo& kernel, Placer& placer,
              LaunchHistory& history);

 private:
  void LeaveUndefined(Handover& left, const LaunchHistory& history);

  ReplayContext& context_;
  BlockShadows& shadows_;
  ScoutPool scouts_;
};

}  // namespace npusan
