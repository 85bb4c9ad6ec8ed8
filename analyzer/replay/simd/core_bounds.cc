#include "analyzer/replay/simd/core_bounds.h"

#include "common/isa/footprint_builder.h"

namespace npusan {

void CoreBounds::Start(LaunchState& launch, CoreKind kind) {
  launch_ = &launch;
  tensors_.clear();
  for (size_t space = 0; space < kSpaceCount; ++space) {
    capacity_[space] = CapacityOf(*launch.context.trace.chip, kind, static_cast<Space>(space));
  }
}

void CoreBounds::AddTensor(const forms::Tensor& tensor) {
  // A call that issued nothing leaves its notes behind. The next call's start with its target.
  constexpr size_t kMostPerCall = 4;
  const bool same_target = !tensors_.empty() && tensors_[0].address == tensor.address &&
                           tensors_[0].is_target != 0 && tensor.is_target != 0 &&
                           tensors_.size() == 1;
  if (tensors_.size() == kMostPerCall || same_target) tensors_.clear();
  tensors_.push_back(tensor);
}

void CoreBounds::NarrowToTensor(const Access& access, Placement& placement) {
  std::optional<uint64_t> bytes;
  for (const forms::Tensor& tensor : tensors_) {
    if (tensor.address == access.address && tensor.space == Index(access.space) &&
        (tensor.is_target != 0) == access.writes()) {
      bytes = std::max(bytes.value_or(0), tensor.bytes);
    }
  }
  // A view that starts past its tensor's end has a size that wrapped around.
  constexpr uint64_t kWrapped = uint64_t{1} << 28;
  if (!bytes || !placement.bounds.Contains(access.address)) return;
  // The library gives out whole blocks.
  const uint64_t end = RoundUp(access.address + (*bytes >= kWrapped ? 0 : *bytes), kBlock);
  if (end > placement.bounds.end) return;
  launch_->bounds_used |= 1U << Index(Placement::Bound::kTensor);
  placement.bound = Placement::Bound::kTensor;
  placement.bounds = {access.address, end};
  if (access.hull.end > end) placement.fault = Placement::Fault::kOutOfBounds;
}

Placement CoreBounds::PlaceInGm(const Event& event, const Access& access,
                                SiteState::AccessState& last) {
  if (access.piece_count == 0) return {};
  const uint64_t start = access.hull.Contains(access.address) ? access.address : access.hull.begin;
  const Placer::Result result =
      launch_->placer.Place(start, {event.site, event.actor, access.kind, access.hull});
  launch_->bounds_used |= 1U << Index(result.placement.bound);
  if (result.is_uniform) {
    last.launch = launch_->launch.number;
    last.placement = result.placement;
  }
  return result.placement;
}

void CoreBounds::Shift(Event& event) {
  shifted_ = *event.footprint;
  ShiftFootprint(shifted_, event.placements);
  event.footprint = &shifted_;
}

}  // namespace npusan
