// An npusan plug-in that finds races between the pipes of one core, through the ordering query.
//
// For each site it keeps the epoch of the latest access to each range. Whatever races with an older
// access to that range races with the latest one too, so every pair of sites is still found.
#include <algorithm>
#include <map>
#include <tuple>

#include "analyzer/plugin.h"

namespace {

using namespace npusan;

constexpr Kind kPipeRace{"pipecheck", "pipe-race", Severity::kError};

bool NeedOrder(AccessKind a, AccessKind b) {
  return a != b || (a != AccessKind::kRead && a != AccessKind::kAtomic);
}

// Calls visit(access, bytes) for each range that an instruction touches within its bounds.
void ForEachRange(const Event& event, const auto& visit) {
  for (size_t i = 0; i < event.placements.size(); ++i) {
    if (event.placements[i].fault != Placement::Fault::kNone) continue;
    const Access& access = event.footprint->accesses[i];
    for (const Piece& piece : event.footprint->PiecesOf(access)) {
      piece.extent.ForEachRun([&](uint64_t address, uint64_t bytes) {
        visit(access, Range{address, address + bytes});
      });
    }
  }
}

class PipeShard : public Shard {
 public:
  explicit PipeShard(Findings& findings) : findings_(findings) {}

  void OnAccess(const Event& event) override {
    if (event.actor.lanes != 0) return;  // SIMT threads have no pipes.
    ForEachRange(event, [&](const Access& access, Range bytes) { Check(event, access, bytes); });
    ForEachRange(event, [&](const Access& access, Range bytes) {
      History& history = histories_[{event.site->id, access.space, access.kind}];
      history.site = event.site;
      history.widest = std::max(history.widest, bytes.size());
      history.latest[{bytes.begin, bytes.end}] = event.order->Now();
    });
  }

 private:
  struct History {
    const Site* site = nullptr;
    uint64_t widest = 0;
    std::map<std::pair<uint64_t, uint64_t>, Epoch> latest;  // By begin and end.
  };

  void Check(const Event& event, const Access& access, Range bytes) {
    for (const auto& [key, history] : histories_) {
      const auto [id, space, kind] = key;
      if (space != access.space || !NeedOrder(kind, access.kind)) continue;
      auto next =
          history.latest.lower_bound({bytes.begin - std::min(bytes.begin, history.widest), 0});
      for (; next != history.latest.end() && next->first.first < bytes.end; ++next) {
        const auto& [range, earlier] = *next;
        const Range shared{std::max(range.first, bytes.begin), std::min(range.second, bytes.end)};
        if (shared.begin >= shared.end || event.order->Follows(earlier, space, shared)) continue;
        Finding& finding = findings_.Report(kPipeRace, event.actor, history.site, event.site);
        if (!finding.is_new()) break;
        finding.message = Operation(*event.site) + " races with " + Operation(*history.site) +
                          " in " + std::string(NameOf(space));
        finding.Cite(Participle(kind), history.site);
        finding.Cite(Participle(access.kind), event.site);
        break;
      }
    }
  }

  Findings& findings_;
  std::map<std::tuple<uint32_t, Space, AccessKind>, History> histories_;  // By site first.
};

class Pipecheck : public Checker {
 public:
  explicit Pipecheck(Findings& findings) : findings_(findings) {}

  std::unique_ptr<Shard> StartCore(const Actor&) override {
    return std::make_unique<PipeShard>(findings_);
  }

 private:
  Findings& findings_;
};

std::unique_ptr<Checker> Make(Findings& findings, const Settings&) {
  return std::make_unique<Pipecheck>(findings);
}

}  // namespace

NPUSAN_PLUGIN({.name = "pipecheck",
               .help = "Races between the pipes of one core",
               .make = Make,
               .is_parallel = true})
