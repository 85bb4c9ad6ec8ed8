#include "analyzer/replay/kernel/speculation.h"

#include <algorithm>
#include <set>

#include "analyzer/replay/definedness/definedness.h"
#include "analyzer/replay/launch/fallback.h"

namespace npusan {
namespace {

// Checks what the slices of one launch assumed, and enters their accesses into its history.
class Validator {
 public:
  Validator(Placer& placer, Definedness& definedness, LaunchHistory& history)
      : placer_(placer), definedness_(definedness), history_(history) {}

  // Returns the cause of a fallback, or null.
  const char* Take(const Slice& slice, SliceResult& result) {
    instructions += result.instructions;
    assumed_syncs += result.assumed_syncs;
    bounds_used |= result.bounds_used;
    first_block_ = slice.blocks.first;
    if (result.effects != nullptr) effects.push_back(std::move(result.effects));
    argument_ = 0;
    // Its pieces are in the tracks, where their rights are checked.
    const auto strays = [&](const Run& span, uint32_t) {
      return !ForEachPlaced(span, AccessKind::kRead,
                            [](const Run&, const Buffer&) { return true; });
    };
    const bool holds = !result.spans.Any(strays) &&
                       std::ranges::all_of(result.tracks, [&](auto& track) { return Take(track); });
    return holds ? nullptr : cause_;
  }

  uint64_t instructions = 0;
  uint64_t assumed_syncs = 0;
  uint32_t bounds_used = 0;
  std::vector<std::unique_ptr<SliceEffects>> effects;

 private:
  bool Take(SliceResult::Track& track) {
    LaunchHistory::Origin origin = track.origin;
    argument_ = origin.site->argument;
    const auto shadow_of = [&](const Buffer& block) {
      return track.needs_input ? definedness_.ShadowOf(block) : nullptr;
    };
    if (const Buffer* block = BlockOfAll(track.runs.hull(), origin.kind)) {
      Shadow* shadow = shadow_of(*block);
      if (shadow != nullptr && !shadow->IsSurelyDefined(track.runs.hull()) &&
          track.runs.Any(
              [&](const Run& run, uint32_t) { return !shadow->IsDefined(run.Bytes()); })) {
        return Fail(fallback::kUndefinedBytes);
      }
      origin.block = &Block::Of(*block);
      return history_.AddApart(origin, track.runs, first_block_) || Fail(fallback::kConflict);
    }
    return !track.runs.Any([&](const Run& whole, uint32_t core) {
      return !ForEachPlaced(whole, origin.kind, [&](const Run& run, const Buffer& block) {
        Shadow* shadow = shadow_of(block);
        origin.block = &Block::Of(block);
        if (shadow != nullptr && !shadow->IsDefined(run.Bytes()))
          return Fail(fallback::kUndefinedBytes);
        return history_.AddApart(origin, run, core, first_block_) || Fail(fallback::kConflict);
      });
    });
  }

  bool Fail(const char* cause) {
    cause_ = cause;
    return false;
  }

  // Null unless every access within `hull` is allowed, and has the same bounds.
  const Buffer* BlockOfAll(Range hull, AccessKind kind) {
    const Placer::Result result = placer_.Find(hull.begin, hull, kind, argument_);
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
  Definedness& definedness_;
  LaunchHistory& history_;
  uint32_t first_block_ = 0;
  uint32_t argument_ = 0;                  // Of the site whose accesses are being placed.
  const char* cause_ = fallback::kBounds;  // Unless another check failed.
};

}  // namespace

const char* Speculation::TryRun(const Launch& launch, const KernelInfo& kernel, Placer& placer,
                                LaunchHistory& history) {
  if (context_.make_checkers == nullptr) return fallback::kSerialChecker;
  Definedness& definedness = *context_.definedness;
  history.Start(launch, false);
  Validator validator(placer, definedness, history);
  const auto take = [&](const Slice& slice, SliceResult& result) {
    context_.ShowProgress(launch, static_cast<double>(slice.blocks.end) / slice.shape.blocks);
    // Only a trace with two calls of one number has the pool take another launch for this one.
    const bool is_own = slice.kernel == &kernel && slice.shape.blocks == launch.shape.blocks;
    return is_own ? validator.Take(slice, result) : fallback::kNoSlices;
  };
  const auto index = context_.trace.IndexOf(launch.records);
  if (const char* cause = pool_.ForEachSlice(kernel, index, std::ref(take))) return cause;
  for (const auto& track : history.tracks()) {
    Shadow* shadow = definedness.ShadowOf(*track->origin.block);
    if (track->origin.kind == AccessKind::kRead || shadow == nullptr ||
        shadow->IsSurelyDefined(track->runs.hull())) {
      continue;
    }
    track->runs.ForEach([&](const Run& run, uint32_t) { shadow->Define(run.Bytes()); });
  }
  for (const auto& left : validator.effects) {
    LeaveUndefined(*left, history);
    if (left->while_running != nullptr) left->while_running->AddTo(*context_.findings, launch);
  }
  for (const auto& left : validator.effects) {
    if (left->at_end != nullptr) left->at_end->AddTo(*context_.findings, launch);
  }
  context_.coverage.instructions += validator.instructions;
  context_.coverage.assumed_syncs += validator.assumed_syncs;
  context_.coverage.CountBounds(validator.bounds_used);
  return nullptr;
}

void Speculation::LeaveUndefined(SliceEffects& left, const LaunchHistory& history) {
  Origins& origins = context_.definedness->origins();
  for (const Origin& origin : left.origins.all()) origins.Adopt(origin);
  if (left.undefined.empty()) return;
  std::set<const Block*> done;
  for (const auto& track : history.tracks()) {
    const Block& block = *track->origin.block;
    Shadow* shadow = context_.definedness->ShadowOf(block);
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
