// Gives each access of a core's instruction the tightest bounds known.
#pragma once

#include <vector>

#include "analyzer/replay/launch/launch_state.h"
#include "analyzer/replay/simd/core_buffers.h"

namespace npusan {

class CoreBounds {
 public:
  void Start(LaunchState& launch, CoreKind kind);

  // These take a note of the tensor behind an operand of the next instruction. The first is what
  // Ascend C reports itself, and the second is what the simulator has followed.
  void AddTensor(const forms::Tensor& tensor);
  void AddView(const forms::View& view) {
    if (view_count_ < views_.size()) views_[view_count_++] = view;
  }
  CoreBuffers& buffers() { return buffers_; }
  const CoreBuffers& buffers() const { return buffers_; }

  // Sets the event's placements. Where it goes through an alias, also moves its footprint to the
  // addresses that all aliases share. Both are valid until the next call.
  void Place(Event& event, SiteState& site) {
    const Footprint& footprint = *event.footprint;
    const bool is_scalar = event.effect == Effect::kScalar;
    bool is_shifted = false;
    const size_t count = footprint.accesses.size();
    if (placements_.size() < count) placements_.resize(count);
    for (size_t i = 0; i < count; ++i) {
      const Access& access = footprint.accesses[i];
      SiteState::AccessState& last = site.accesses[i];
      if (access.space != Space::kGm) {
        PlaceOnChip(access, placements_[i]);
        if (!tensors_.empty() && !is_scalar) NarrowToTensor(access, placements_[i]);
        if (view_count_ != 0) NarrowToView(event, access, placements_[i]);
      } else if (last.launch == launch_->launch.number && !access.hull.empty() &&
                 last.placement.bounds.Contains(access.hull)) {
        placements_[i] = last.placement;
      } else {
        placements_[i] = PlaceInGm(event, access, last);
        is_shifted |= placements_[i].shift != 0;
      }
    }
    if (!is_scalar) tensors_.clear();
    view_count_ = 0;
    event.placements = {placements_.data(), count};
    if (is_shifted) Shift(event);
  }

 private:
  void PlaceOnChip(const Access& access, Placement& placement) const {
    const uint64_t bank =
        access.space == Space::kFixpipe ? access.address / kFixpipeBankStride % kFixpipeBanks : 0;
    const uint64_t first = bank * kFixpipeBankStride;
    placement = {Placement::Bound::kCapacity, {}, {first, first + capacity_[Index(access.space)]}};
    if (access.piece_count != 0 &&
        (access.hull.empty() || !placement.bounds.Contains(access.hull))) {
      placement.fault = Placement::Fault::kOutOfBounds;
    }
  }
  void NarrowToTensor(const Access& access, Placement& placement);
  void NarrowToView(const Event& event, const Access& access, Placement& placement);
  void Narrow(Range bounds, const Access& access, Placement& placement);
  Placement PlaceInGm(const Event& event, const Access& access, SiteState::AccessState& last);
  void Shift(Event& event);

  LaunchState* launch_ = nullptr;
  std::array<uint64_t, kSpaceCount> capacity_{};
  std::vector<forms::Tensor> tensors_;
  std::array<forms::View, 8> views_{};
  size_t view_count_ = 0;
  CoreBuffers buffers_;
  std::vector<Placement> placements_;
  Footprint shifted_;
};

}  // namespace npusan
