#include "analyzer/replay/simt/simt_reader.h"

#include <algorithm>

#include "common/isa/scalar_forms.h"

namespace npusan {

bool BlockReader::Start(LaunchState& launch, const Instruction& first, InstructionCursor& cursor) {
  if (first.info == nullptr || first.op() != Op::npusan_simt_begin) return false;
  launch_ = &launch;
  cursor_ = &cursor;
  recent_.fill({});
  begin_ = first.As<forms::SimtBegin>();
  const auto volume = [](double x, double y, double z) { return x * y * z; };
  const double threads = volume(begin_.block_x, begin_.block_y, begin_.block_z);
  if (threads < 1 || threads > kMostThreads ||
      volume(begin_.grid_x, begin_.grid_y, begin_.grid_z) != launch.launch.shape.blocks) {
    return false;
  }
  threads_ = static_cast<uint32_t>(threads);
  arrays_.clear();
  for (size_t i = 0; i + 1 < first.list.size(); i += 2) {
    if (first.list[i + 1] >> kUbSlotBits != 0) return false;
    arrays_.push_back({Buffer::Kind::kUbArray, RangeAt(first.list[i], first.list[i + 1])});
  }
  return true;
}

const Site* BlockReader::Next(Instruction& instruction) {
  const Site* site = cursor_->Next(instruction);
  if (site == nullptr || instruction.info == nullptr) return nullptr;
  const Op op = instruction.op();
  if ((op < Op::npusan_simt_endless_poll || op > Op::npusan_simt_fence) && !IsScalarNote(op))
    return site;
  const auto [warp, lanes] = instruction.As<forms::Warp>();
  const bool has_threads = warp <= (threads_ - 1) / kWarpSize && lanes != 0 &&
                           (lanes & ~uint64_t{LanesOfWarp(warp, threads_)}) == 0;
  return has_threads && (!IsWarpAccess(op) || access_.Decode(instruction)) ? site : nullptr;
}

Placer::Result BlockReader::Place(Range range) const {
  if (access_.space() == Space::kGm) return launch_->placer.Find(range.begin, range, access_.kind);
  const auto array = std::ranges::min_element(arrays_, {}, [&](const Buffer& other) {
    return std::min(other.range.begin - range.begin, range.begin - other.range.begin);
  });
  if (array == arrays_.end()) return {{.fault = Placement::Fault::kOutOfBounds}};
  const bool fits = !range.empty() && array->range.Contains(range);
  return {.placement = {Placement::Bound::kAllocation,
                        fits ? Placement::Fault::kNone : Placement::Fault::kOutOfBounds,
                        array->range, nullptr, &*array},
          .is_uniform = fits};
}

const Placer::Result& BlockReader::PlaceWhole(const Site& site) {
  auto& [last_site, result] = recent_[site.id % recent_.size()];
  const bool is_in_gm = result.placement.block != nullptr;
  if (last_site != &site || !result.is_uniform || access_.hull.empty() ||
      is_in_gm != (access_.space() == Space::kGm) ||
      !result.placement.bounds.Contains(access_.hull)) {
    last_site = &site;
    result = Place(access_.hull);
  }
  return result;
}

std::span<const BlockReader::Group> BlockReader::Split() {
  groups_.clear();
  const auto is_aligned = [&](uint64_t address) { return address % access_.form.alignment == 0; };
  access_.ForEach([&](uint32_t lane, uint64_t address) {
    const Placer::Result result = Place(RangeAt(address, access_.form.bytes));
    const Placement& own = result.placement;
    address += own.shift;
    auto group = std::ranges::find_if(groups_, [&](const Group& other) {
      const Placement& theirs = other.result.placement;
      return theirs.fault == own.fault && theirs.buffer == own.buffer &&
             theirs.block == own.block && theirs.bounds == own.bounds &&
             theirs.shift == own.shift &&
             is_aligned(other.access.addresses[0]) == is_aligned(address);
    });
    if (group == groups_.end()) {
      group = groups_.insert(group, {access_, result});
      group->access.form.lanes = group->access.count = 0;
    }
    group->access.form.lanes |= 1U << lane;
    group->access.addresses[group->access.count++] = address;
  });
  for (Group& group : groups_) {
    group.access.form.address = group.access.addresses[0];
    group.access.form.row = 0;
    group.access.Measure();
  }
  return groups_;
}

}  // namespace npusan
