#include "analyzer/replay/kernel/shortcut.h"

#include <algorithm>
#include <set>

namespace npusan {
namespace {

// Enters the parts of one launch into its history.
class Fold {
 public:
  Fold(Placer& placer, BlockShadows& shadows, LaunchHistory& history)
      : placer_(placer), shadows_(shadows), history_(history) {}

  bool Take(const LaunchPart& part, ScoutReport& report) {
    instructions += report.instructions;
    assumed_syncs += report.assumed_syncs;
    bounds_used |= report.bounds_used;
    first_block_ = part.blocks.first;
    if (report.handover != nullptr) handovers.push_back(std::move(report.handover));
    // Its pieces are in the tracks, where their rights are checked.
    const auto strays = [&](const Run& span, uint32_t) {
      return !ForEachPlaced(span, AccessKind::kRead,
                            [](const Run&, const Buffer&) { return true; });
    };
    return !report.spans.Any(strays) &&
           std::ranges::all_of(report.tracks, [&](auto& track) { return Take(track); });
  }

  uint64_t instructions = 0;
  uint64_t assumed_syncs = 0;
  uint32_t bounds_used = 0;
  std::vector<std::unique_ptr<Handover>> handovers;

 private:
  bool Take(ScoutReport::Track& track) {
    LaunchHistory::Origin origin = track.origin;
    const auto shadow_of = [&](const Buffer& block) {
      return track.needs_input ? shadows_.ShadowOf(block) : nullptr;
    };
    if (const Buffer* block = BlockOfAll(track.runs.hull(), origin.kind)) {
      Shadow* shadow = shadow_of(*block);
      if (shadow != nullptr && !shadow->IsSurelyDefined(track.runs.hull()) &&
          track.runs.Any(
              [&](const Run& run, uint32_t) { return !shadow->IsDefined(run.Bytes()); })) {
        return false;
      }
      origin.block = &Block::Of(*block);
      return history_.AddApart(origin, track.runs, first_block_);
    }
    return !track.runs.Any([&](const Run& whole, uint32_t core) {
      return !ForEachPlaced(whole, origin.kind, [&](const Run& run, const Buffer& block) {
        Shadow* shadow = shadow_of(block);
        origin.block = &Block::Of(block);
        return (shadow == nullptr || shadow->IsDefined(run.Bytes())) &&
               history_.AddApart(origin, run, core, first_block_);
      });
    });
  }

  // Null unless every access within `hull` is allowed, and has the same bounds.
  const Buffer* BlockOfAll(Range hull, AccessKind kind) {
    const Placer::Result result = placer_.Find(hull.begin, hull, kind);
    if (!result.is_uniform) return nullptr;
    bounds_used |= 1U << Index(result.placement.bound);
    return result.placement.block;
  }

  // A kernel may read its own arguments, which are in no block.
  bool IsInArguments(Range hull, AccessKind kind) {
    const Placer::Result result = placer_.Find(hull.begin, hull, kind);
    return result.placement.block == nullptr && result.placement.shift == 0 &&
           result.placement.fault == Placement::Fault::kNone && !result.violation &&
           !result.is_unchecked;
  }

  // Calls take(run, block) for the run, or else for each of its accesses that is in a block.
  template <typename Take>
  bool ForEachPlaced(const Run& run, AccessKind kind, Take&& take) {
    if (const Buffer* block = BlockOfAll(run.hull, kind)) return take(run, *block);
    for (uint32_t i = 0; i < run.count; ++i) {
      const Run access = run.Member(i);
      // It may stand for several accesses, so its bounds must hold for any start.
      const Buffer* block = BlockOfAll(access.hull, kind);
      if (block != nullptr ? !take(access, *block) : !IsInArguments(access.hull, kind))
        return false;
    }
    return true;
  }

  Placer& placer_;
  BlockShadows& shadows_;
  LaunchHistory& history_;
  uint32_t first_block_ = 0;
};

}  // namespace

bool Shortcut::TryRun(const Launch& launch, const KernelInfo& kernel, Placer& placer,
                      LaunchHistory& history) {
  if (context_.make_checkers == nullptr) return false;
  history.Start(launch, false);
  Fold fold(placer, shadows_, history);
  const auto take = [&](const LaunchPart& part, ScoutReport& report) {
    context_.ShowProgress(launch, static_cast<double>(part.blocks.end) / part.shape.blocks);
    // Only a trace with two calls of one number has a scout take another launch for this one.
    return part.kernel == &kernel && part.shape.blocks == launch.shape.blocks &&
           fold.Take(part, report);
  };
  if (!scouts_.Scout(kernel, context_.trace.IndexOf(launch.records), std::ref(take))) return false;
  for (const auto& track : history.tracks()) {
    Shadow* shadow = shadows_.ShadowOf(*track->origin.block);
    if (track->origin.kind == AccessKind::kRead || shadow == nullptr ||
        shadow->IsSurelyDefined(track->runs.hull())) {
      continue;
    }
    track->runs.ForEach([&](const Run& run, uint32_t) { shadow->Define(run.Bytes()); });
  }
  for (const auto& left : fold.handovers) {
    LeaveUndefined(*left, history);
    if (left->while_running != nullptr) left->while_running->AddTo(*context_.findings, launch);
  }
  for (const auto& left : fold.handovers) {
    if (left->at_end != nullptr) left->at_end->AddTo(*context_.findings, launch);
  }
  context_.coverage.instructions += fold.instructions;
  context_.coverage.assumed_syncs += fold.assumed_syncs;
  context_.coverage.CountBounds(fold.bounds_used);
  return true;
}

void Shortcut::LeaveUndefined(Handover& left, const LaunchHistory& history) {
  Origins& origins = shadows_.origins();
  for (const Origin& origin : left.origins.all()) origins.Adopt(origin);
  if (left.undefined.empty()) return;
  std::set<const Block*> done;
  for (const auto& track : history.tracks()) {
    const Block& block = *track->origin.block;
    Shadow* shadow = shadows_.ShadowOf(block);
    if (track->origin.kind == AccessKind::kRead || shadow == nullptr ||
        !done.insert(&block).second) {
      continue;
    }
    const auto is_before = [&](const Tagged& part) { return part.range.end <= block.range.begin; };
    for (auto part = std::ranges::partition_point(left.undefined, is_before);
         part != left.undefined.end() && part->range.begin < block.range.end; ++part) {
      shadow->Assign(Common(part->range, block.range), origins.Adopt(left.origins[part->tag]));
    }
  }
}

}  // namespace npusan
