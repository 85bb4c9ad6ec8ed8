#include "analyzer/replay/simt/simt_survey.h"

#include <algorithm>

namespace npusan {
namespace {

void AddOldReads(const WarpAccess& access, absl::flat_hash_set<uint64_t>& addresses) {
  if (access.unseen_writes() == 0) return;
  addresses.insert(access.addresses.begin(), access.addresses.begin() + access.count);
}

}  // namespace

bool ByteSet::Add(uint64_t address, uint64_t bytes) {
  uint64_t repeated = 0;
  while (bytes != 0) {
    const uint64_t index = address / 64, count = std::min(bytes, 64 - address % 64);
    if (index / kPageWords != last_number_) {
      last_number_ = index / kPageWords;
      std::unique_ptr<Page>& page = pages_[last_number_];
      if (page == nullptr) page = std::make_unique<Page>();
      last_ = page.get();
    }
    const uint64_t bits = UINT64_MAX >> (64 - count) << address % 64;
    uint64_t& word = (*last_)[index % kPageWords];
    repeated |= word & bits;
    word |= bits;
    address += count;
    bytes -= count;
  }
  return repeated != 0;
}

bool ByteSet::Overlaps(const ByteSet& other) const {
  uint64_t shared = 0;
  for (const auto& [number, page] : pages_) {
    const auto theirs = other.pages_.find(number);
    if (theirs == other.pages_.end()) continue;
    for (size_t i = 0; i < kPageWords; ++i) shared |= (*page)[i] & (*theirs->second)[i];
  }
  return shared != 0;
}

std::vector<Range> ByteSet::Ranges() const {
  std::vector<std::pair<uint64_t, const Page*>> sorted;
  sorted.reserve(pages_.size());
  for (const auto& [number, page] : pages_) sorted.emplace_back(number, page.get());
  std::ranges::sort(sorted);
  std::vector<Range> ranges;
  for (const auto& [number, page] : sorted) {
    for (uint64_t i = 0; i < kPageWords; ++i) {
      for (uint64_t bits = (*page)[i]; bits != 0; bits &= bits + (bits & -bits)) {
        const int first = std::countr_zero(bits);
        const uint64_t begin = (number * kPageWords + i) * 64 + first;
        if (ranges.empty() || ranges.back().end != begin) ranges.push_back({begin, begin});
        ranges.back().end += std::countr_one(bits >> first);
      }
    }
  }
  return ranges;
}

void SimtSurvey::Add(uint32_t block, BlockReader& reader, bool is_alone) {
  summarizes_ |= is_alone;
  ub_phases_.resize(block + 1);
  std::vector<bool>& phases = ub_phases_[block];
  phases.push_back(false);
  bool has_ub = false;
  AccessKind ub_kind = AccessKind::kRead;
  uint32_t arrived = 0;
  Instruction instruction;
  while (const Site* site = reader.Next(instruction)) {
    if (instruction.op() == Op::npusan_simt_end) return;
    if (instruction.op() == Op::npusan_simt_barrier) {
      arrived += std::popcount(instruction.As<forms::Warp>().lanes);
      if (arrived < reader.threads()) continue;
      arrived = 0;
      has_ub = false;
      phases.push_back(false);
    } else if (IsWarpAccess(instruction.op()) && reader.access().space() == Space::kUb) {
      const AccessKind kind = reader.access().kind;
      if (NeedOrder(has_ub ? ub_kind : kind, kind)) phases.back() = true;
      has_ub = true;
      ub_kind = kind;
      AddOldReads(reader.access(), old_in_ub_);
    } else if (IsWarpAccess(instruction.op())) {
      reader.ForEachGroup(*site, [&](const WarpAccess& access, const Placer::Result& result) {
        const Placement& placement = result.placement;
        if (placement.block != nullptr && placement.fault == Placement::Fault::kNone) {
          AddToGm(*site, access, *placement.block);
          AddOldReads(access, old_in_gm_);
        }
      });
    }
  }
}

void SimtSurvey::AddToGm(const Site& site, const WarpAccess& access, const Buffer& block) {
  Track*& track = by_origin_[{&site, &block}];
  if (track == nullptr) {
    track = tracks_.emplace_back(std::make_unique<Track>()).get();
    track->origin = {&Block::Of(block), &site, access.kind, Pipe::kVector};
  }
  const uint64_t run =
      access.form.row != 0 && access.form.stride == access.form.bytes ? access.form.row : 1;
  bool repeats = false;
  for (uint32_t i = 0; i < access.count; i += run) {
    repeats |= track->bytes.Add(access.addresses[i], run * access.form.bytes);
  }
  track->may_race |= repeats && access.kind == AccessKind::kWrite;
}

void SimtSurvey::Finish(LaunchHistory& history) {
  for (size_t i = 0; i < tracks_.size(); ++i) {
    Track& track = *tracks_[i];
    for (size_t j = 0; j < i; ++j) {
      Track& other = *tracks_[j];
      if (other.origin.block == track.origin.block &&
          NeedOrder(other.origin.kind, track.origin.kind) && other.bytes.Overlaps(track.bytes)) {
        other.may_race = track.may_race = true;
      }
    }
    if (!summarizes_) continue;
    // Seen from outside, the launch is one instruction of no particular core.
    std::optional<Run> run;
    for (const Range range : track.bytes.Ranges()) {
      if (run && run->TryExtend(Box::Of(range), 1)) continue;
      if (run) history.Add(track.origin, *run, Actor::kNoCore, {});
      run.emplace(Box::Of(range), 1);
    }
    history.Add(track.origin, *run, Actor::kNoCore, {});
  }
}

}  // namespace npusan
