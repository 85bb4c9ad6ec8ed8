// What replay remembers of each instruction site, to spare work on its next execution.
#pragma once

#include <memory>
#include <vector>

#include "analyzer/event.h"
#include "common/trace/trace.h"

namespace npusan {

struct SiteState {
  struct AccessState {
    uint32_t slot = 0;    // Dense among all accesses of all sites.
    uint32_t launch = 0;  // In which `placement` was found.
    Placement placement;
  };

  FootprintCache footprint;
  std::vector<AccessState> accesses;
};

class SiteStates {
 public:
  explicit SiteStates(const Trace& trace)
      : states_(trace.sites.size()), architecture_(BuiltFor(trace)) {}

  const Architecture& architecture() const { return architecture_; }

  SiteState& Of(const Site& site) {
    SiteState* state = states_[site.id].get();
    return state != nullptr ? *state : Add(site);
  }

  void Reserve(SiteState& state, size_t accesses) {
    while (state.accesses.size() < accesses) state.accesses.push_back({slots_++});
  }

 private:
  // One program can hold kernels of two architectures. Then the simulator names the SIMT kernels'
  // chip, but the pipes of the other kernels follow the rules that those were built for.
  static const Architecture& BuiltFor(const Trace& trace) {
    const Architecture& own = ArchitectureOf(trace.chip.value_or(Chip()));
    const Architecture& usual = ArchitectureOf(Chip());
    for (const Site* site : trace.sites) {
      if (site == nullptr || site->instruction == nullptr) continue;
      const uint32_t id = Index(site->instruction->op);
      if (usual.Has(id, site->types) && !own.Has(id, site->types)) return usual;
    }
    return own;
  }

  [[gnu::noinline]] SiteState& Add(const Site& site) {
    return *(states_[site.id] = std::make_unique<SiteState>());
  }

  std::vector<std::unique_ptr<SiteState>> states_;
  const Architecture& architecture_;
  uint32_t slots_ = 0;
};

}  // namespace npusan
