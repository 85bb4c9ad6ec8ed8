#include "analyzer/replay/simd/core_bounds.h"

#include "common/isa/footprint_builder.h"
#include "common/trace/limits.h"

namespace npusan {
namespace {

// A view that starts past its tensor's end has a size that wrapped around.
constexpr uint64_t kWrapped = uint64_t{1} << 28;

bool BelongsTo(const forms::View& view, const Access& access) {
  return access.operand >= 0
             ? view.operand == static_cast<uint64_t>(access.operand)
             : view.operand == (access.writes() ? kIndirectTarget : kIndirectSource) &&
                   view.start == access.address;
}

// A tensor that lies at a fixed address, or was put together by hand, may leave its size out.
bool HasSize(const forms::View& view, const CoreBuffers::Entry* entry) {
  if (entry == nullptr) return view.bytes != 0 && view.bytes < kWrapped;
  return entry->origin != BufferKind::kFixed || !entry->range.empty();
}

Range BoundsOf(const forms::View& view, const CoreBuffers::Entry* entry, Range hull) {
  Range bounds{view.address, (view.address + view.bytes) & UINT32_MAX};
  if (entry == nullptr) return {std::min(bounds.begin, hull.begin), bounds.end};
  // SetSize can make a fixed tensor longer, but it cannot give a buffer more bytes.
  if (entry->origin != BufferKind::kFixed) bounds.end = std::min(bounds.end, entry->range.end);
  // A view does not say where the tensor that it is part of begins.
  if (bounds.empty() || bounds.end == entry->range.end || hull.begin < bounds.begin ||
      bounds.begin < entry->range.begin) {
    bounds.begin = std::min(entry->range.begin, bounds.end);
  }
  return bounds;
}

// Copies move whole blocks, so kernels round their lengths up. A scalar load has no such excuse.
bool ReadsTail(const Event& event, const Access& access, const Placement& placement) {
  const Range bounds = Shifted(placement.bounds, -placement.shift);
  return placement.fault == Placement::Fault::kOutOfBounds && !access.writes() &&
         event.effect != Effect::kScalar &&
         (placement.block != nullptr || placement.bound == Placement::Bound::kTensor) &&
         bounds.Contains(access.hull.begin) &&
         access.hull.end - bounds.begin <= RoundUp(bounds.size(), kBlock) &&
         access.runs <= limits::kRunsOfAccess;
}

}  // namespace

void CoreBounds::Start(LaunchState& launch, CoreKind kind) {
  launch_ = &launch;
  tensors_.clear();
  view_count_ = 0;
  buffers_.Start(launch.context);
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
  if (!bytes || !placement.bounds.Contains(access.address)) return;
  Narrow({access.address, access.address + (*bytes >= kWrapped ? 0 : *bytes)}, access, placement);
}

void CoreBounds::NarrowToView(const Event& event, const Access& access, Placement& placement) {
  const std::span views(views_.data(), view_count_);
  const auto view =
      std::ranges::find_if(views, [&](const forms::View& one) { return BelongsTo(one, access); });
  // Addresses in the fixpipe buffer also name its banks.
  if (view == views.end() || access.piece_count == 0 || access.space == Space::kFixpipe) return;
  CoreBuffers::Entry* entry = buffers_.Find(view->buffer);
  // A program may take the address of a tensor for one in another memory.
  if (entry != nullptr && entry->space != access.space) return;
  if (!buffers_.Admit(event, access, *view, entry)) {
    placement.fault = Placement::Fault::kReported;
    return;
  }
  if (!HasSize(*view, entry)) return;
  Range bounds = BoundsOf(*view, entry, access.hull);
  // A comparison ignores the mask, so even the library lets it read the rest of its last repeat.
  if (access.hull.end > bounds.end && !access.writes() && bounds.Contains(access.address) &&
      event.instruction.info->name.starts_with("vcmp")) {
    bounds.end = access.address + RoundUp(bounds.end - access.address, 8 * kBlock);
  }
  Narrow(bounds, access, placement);
  if (placement.bound == Placement::Bound::kTensor) placement.buffer = entry;
}

void CoreBounds::Narrow(Range bounds, const Access& access, Placement& placement) {
  // The library gives out whole blocks.
  bounds.end = RoundUp(bounds.end, kBlock);
  if (bounds.end > placement.bounds.end) return;
  launch_->bounds_used |= 1U << Index(Placement::Bound::kTensor);
  placement.bound = Placement::Bound::kTensor;
  placement.bounds = bounds;
  if (!bounds.Contains(access.hull)) placement.fault = Placement::Fault::kOutOfBounds;
}

Placement CoreBounds::PlaceInGm(const Event& event, const Access& access,
                                SiteState::AccessState& last) {
  if (access.piece_count == 0) return {};
  // The simulator notes the variable of the kernel's image that an instruction reads.
  for (const forms::Tensor& variable : tensors_) {
    Placement placement{Placement::Bound::kTensor, {}, RangeAt(variable.address, variable.bytes)};
    if (variable.space != Index(Space::kGm) || !placement.bounds.Contains(access.hull.begin))
      continue;
    if (!placement.bounds.Contains(access.hull)) placement.fault = Placement::Fault::kOutOfBounds;
    if (ReadsTail(event, access, placement)) placement.fault = Placement::Fault::kReadsTail;
    return placement;
  }
  const uint64_t start = access.hull.Contains(access.address) ? access.address : access.hull.begin;
  Placer::Result result =
      launch_->placer.Place(start, {event.site, event.actor, access.kind, access.hull});
  launch_->bounds_used |= 1U << Index(result.placement.bound);
  if (result.is_uniform) {
    last.launch = launch_->launch.number;
    last.placement = result.placement;
  }
  if (ReadsTail(event, access, result.placement)) {
    result.placement.fault = Placement::Fault::kReadsTail;
  }
  return result.placement;
}

void CoreBounds::Shift(Event& event) {
  shifted_ = *event.footprint;
  ShiftFootprint(shifted_, event.placements);
  event.footprint = &shifted_;
}

}  // namespace npusan
