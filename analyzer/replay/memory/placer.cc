#include "analyzer/replay/memory/placer.h"

#include <algorithm>

namespace npusan {
namespace {

using Bound = Placement::Bound;
using Fault = Placement::Fault;

void CheckRights(const Rights& rights, AccessKind kind, const Buffer& buffer,
                 Placer::Result& result) {
  if (kind != AccessKind::kRead && !rights.may_write) {
    result.violation = {Violation::Cause::kNotWritable, {}, &buffer, rights.set};
  } else if (kind != AccessKind::kWrite && !rights.may_read) {
    result.violation = {Violation::Cause::kNotReadable, {}, &buffer, rights.set};
  }
}

void CheckRegionRights(const Block& block, Range hull, AccessKind kind, Placer::Result& result) {
  for (const RegionLayer& layer : block.layers) {
    const Region* region = Holding(layer.regions, hull.begin);
    if (region != nullptr && region->freed == nullptr) {
      CheckRights(region->rights, kind, *region, result);
    }
  }
}

}  // namespace

void TaskMemory::Defer(const MemoryMap& memory) {
  is_deferred = true;
  for (const Argument& argument : arguments) {
    const Block* block = memory.LiveBlockAt(argument.address);
    if (block == nullptr || block->is_stream_ordered) continue;
    const Region* region = RegionAt(*block, argument.address);
    pins.push_back(
        {memory.Share(*block), region == nullptr ? std::nullopt : std::optional(*region)});
  }
}

bool TaskMemory::PointsInto(Range range) const {
  return std::ranges::any_of(
      arguments, [&](const Argument& argument) { return range.Contains(argument.address); });
}

const Region* RegionAt(const Block& block, uint64_t address) {
  const auto rank = [](const Region& region) {
    return std::pair(region.freed != nullptr, region.range.size());
  };
  const Region* best = nullptr;
  for (const RegionLayer& layer : block.layers) {
    const Region* region = Holding(layer.regions, address);
    if (region != nullptr && (best == nullptr || rank(*region) < rank(*best))) best = region;
  }
  return best;
}

const Block* Placer::BlockOf(uint64_t address) const {
  // A freed block counts even if its addresses have been given out again.
  for (const TaskMemory::Pin& pin : reach_.pins) {
    if (pin.block->freed != nullptr && pin.block->range.Contains(address)) return pin.block.get();
  }
  return memory_.BlockAt(address);
}

const Region* Placer::RegionOf(const Block& block, uint64_t address) const {
  if (!reach_.is_deferred) return RegionAt(block, address);
  for (const TaskMemory::Pin& pin : reach_.pins) {
    if (pin.region && pin.region->range.Contains(address)) return &*pin.region;
  }
  return nullptr;
}

Range Placer::ExtentOf(const Argument& argument, const Block& block) const {
  if (argument.bytes) return Common(RangeAt(argument.address, *argument.bytes), block.range);
  const Region* region = RegionOf(block, argument.address);
  return region != nullptr ? region->range : block.range;
}

Placer::Result Placer::Place(uint64_t start, const Touch& touch) {
  Result result = Find(start, touch.hull, touch.kind, touch.site->argument);
  if (result.violation && has_rights_ && result.placement.fault == Fault::kNone) {
    result.violation->touch = touch;
    context_.Tell(&Checker::OnViolation, *result.violation);
  }
  if (!result.is_unchecked) return result;
  ++context_.coverage.unchecked_accesses;
  const Block* block = memory_.BlockAt(start);
  if (block != nullptr && touch.kind != AccessKind::kRead) {
    block->ForEachBacking(touch.hull, [&](const Block& backing, Range part) {
      context_.Tell(&Checker::OnUnseenWrite, backing, part);
    });
  }
  return result;
}

Placer::Result Placer::Find(uint64_t start, Range hull, AccessKind kind, uint32_t argument) {
  if (!hull.empty() && reach_.argument_block.Contains(hull)) return {};
  const Block* block = BlockOf(start);
  if (block == nullptr) return FindOutside(start, hull, kind);
  if (const Block* own = BlockThatWasLeft(*block, start, argument)) {
    return {{Bound::kAllocation, Fault::kOutOfBounds, own->range, nullptr, own}};
  }
  const bool is_freed = block->freed != nullptr;
  if (is_freed && (memory_.IsInWindow(start) ||
                   (reach_.has_peer_context && !reach_.PointsInto(block->range)))) {
    return {.is_unchecked = true};
  }
  Result result{{Bound::kAllocation, {}, block->range, is_freed ? nullptr : block, block}};
  Placement& placement = result.placement;
  // Copying or clearing a whole pool is no overrun of its first region.
  if (!block->layers.empty() && hull != block->range) NarrowToRegion(*block, start, placement);
  const Placement outer = placement;
  const bool holds_for_all =
      !reach_.has_sizes || is_freed || NarrowToTensor(*block, start, placement);
  if (argument != 0 && !is_freed && (reach_.has_sizes || !block->layers.empty())) {
    NarrowToArgument(*block, start, argument, placement);
  }
  if (placement.bound == Bound::kTensor && !placement.bounds.Contains(hull) &&
      outer.buffer->freed == nullptr && outer.bounds.Contains(hull)) {
    if (const auto input = InputThatMayReach(hull, kind, outer.bounds)) {
      result.violation = {Violation::Cause::kPastInput, {}, outer.buffer, nullptr, 0, *input};
      placement = outer;
    }
  }
  if (placement.buffer->freed != nullptr) {
    placement.fault = Fault::kFreed;
  } else if (hull.empty() || !placement.bounds.Contains(hull)) {
    placement.fault = Fault::kOutOfBounds;
  } else {
    CheckRights(block->rights, kind, *block, result);
    CheckRegionRights(*block, hull, kind, result);
    if (!block->is_view) CheckDevice(block->device, *block, result);
  }
  if (block->is_view && !is_freed) FollowMapping(*block, start, hull, kind, result);
  // In a pool, the block's own bounds say nothing about the next access.
  const bool is_innermost = block->layers.size() == (placement.buffer != block ? 1 : 0);
  const auto was_freed_here = [&](const TaskMemory::Pin& pin) {
    return pin.block->freed != nullptr && pin.block->range.Overlaps(placement.bounds);
  };
  result.is_uniform = is_innermost && holds_for_all && !block->is_view &&
                      placement.fault == Fault::kNone && !result.violation &&
                      std::ranges::none_of(reach_.pins, was_freed_here);
  return result;
}

// The size of an input counts the elements of its view, so one with strides reaches further. It may
// be written if it is an output too.
std::optional<Range> Placer::InputThatMayReach(Range hull, AccessKind kind, Range storage) const {
  constexpr uint64_t kBlockBytes = 32;
  std::optional<Range> nearest;
  for (const Argument& input : reach_.arguments) {
    if (input.role != Argument::Role::kInput || !input.bytes || input.address > hull.begin ||
        !storage.Contains(input.address)) {
      continue;
    }
    const auto is_same_output = [&](const Argument& other) {
      return other.role == Argument::Role::kOutput && other.address == input.address;
    };
    if ((kind == AccessKind::kRead || std::ranges::any_of(reach_.arguments, is_same_output)) &&
        (!nearest || input.address > nearest->begin)) {
      nearest = RangeAt(input.address, *input.bytes);
    }
  }
  // A copy that only rounds its length up has a finding of its own.
  const bool reads_tail = nearest && kind == AccessKind::kRead && hull.size() % kBlockBytes == 0 &&
                          hull.begin < nearest->end && hull.end - nearest->end < kBlockBytes;
  return reads_tail ? std::nullopt : nearest;
}

// Only mappings and the windows of other ranks lie at distances that a program can count on.
const Block* Placer::BlockThatWasLeft(const Block& reached, uint64_t start,
                                      uint32_t position) const {
  if (position == 0 || reached.is_view || reach_.has_peer_context) return nullptr;
  const auto argument = std::ranges::find(reach_.arguments, position, &Argument::position);
  if (argument == reach_.arguments.end() || reached.range.Contains(argument->address)) {
    return nullptr;
  }
  const Block* own = BlockOf(argument->address);
  const bool is_plain = own != nullptr && own->freed == nullptr && !own->is_view &&
                        own->device == reached.device && !memory_.IsInWindow(start);
  return is_plain ? own : nullptr;
}

Placer::Result Placer::FindOutside(uint64_t start, Range hull, AccessKind kind) {
  const uint64_t alias = memory_.cache_alias_offset;
  if (alias != 0 && BlockOf(start - alias) != nullptr) {
    Result result = Find(start - alias, Shifted(hull, -alias), kind);
    result.placement.shift -= alias;
    result.is_uniform = false;
    return result;
  }
  if (reach_.has_peer_context || memory_.IsInWindow(start)) return {.is_unchecked = true};
  const Block* near = memory_.Nearest(start);
  if (reach_.has_inline_data && kind == AccessKind::kRead &&
      (near == nullptr || !reach_.PointsInto(near->range))) {
    return {};
  }
  if (near == nullptr) return {{.fault = Fault::kOutOfBounds}};
  return {{Bound::kAllocation, Fault::kOutOfBounds, near->range, nullptr, near}};
}

// A part of a pool that no region covers is in bounds only if an argument points there.
void Placer::NarrowToRegion(const Block& block, uint64_t start, Placement& placement) const {
  const Region* region = RegionOf(block, start);
  if (region == nullptr && !reach_.is_deferred) {
    for (const RegionLayer& layer : block.layers) {
      if (layer.live == 0) continue;
      const auto after = layer.regions.upper_bound(start);
      const Region* before = after == layer.regions.begin() ? nullptr : &std::prev(after)->second;
      if (reach_.PointsInto({before == nullptr ? block.range.begin : before->range.end,
                             after == layer.regions.end() ? block.range.end : after->first})) {
        return;
      }
      const Region* near = before != nullptr ? before : &after->second;
      if (near->freed == nullptr && near->is_pooled) region = near;
    }
  }
  if (region != nullptr) placement = {Bound::kRegion, {}, region->range, &block, region};
}

// Tensors may overlap, so the one that reaches furthest counts. An access that starts in none has
// strayed from the nearest, unless a pointer of unknown reach leads into the same buffer. Returns
// false if other starts within the same bounds would get tighter ones.
bool Placer::NarrowToTensor(const Block& block, uint64_t start, Placement& placement) const {
  std::optional<Range> best;
  for (const Argument& argument : reach_.arguments) {
    if (!placement.bounds.Contains(argument.address)) continue;
    if (!argument.bytes) return true;
    const Range tensor = ExtentOf(argument, block);
    const auto rank = [&](Range range) {
      return range.begin <= start ? std::pair(1, range.end) : std::pair(0, ~range.begin);
    };
    if (!best || rank(tensor) > rank(*best)) best = tensor;
  }
  if (!best || !placement.bounds.Contains(*best)) return !best;
  if (!best->Contains(start) && reach_.has_tables) return false;
  placement.bound = Bound::kTensor;
  placement.bounds = *best;
  return true;
}

// An access that starts outside the tensor that it came from has strayed, wherever it lands.
void Placer::NarrowToArgument(const Block& block, uint64_t start, uint32_t position,
                              Placement& placement) const {
  const auto argument = std::ranges::find(reach_.arguments, position, &Argument::position);
  if (argument == reach_.arguments.end() || !block.range.Contains(argument->address)) return;
  const Range own = ExtentOf(*argument, block);
  if (own.Contains(start)) return;
  if (argument->bytes) {
    placement = {Bound::kTensor, {}, own, &block, &block};
    return;
  }
  // Regions may nest, and a pointer to the start of one is also a pointer into those around it.
  const auto holds_both = [&](const RegionLayer& layer) {
    const Region* region = Holding(layer.regions, start);
    return region != nullptr && region->freed == nullptr &&
           region->range.Contains(argument->address);
  };
  const Region* region = RegionOf(block, argument->address);
  if (region == nullptr || region->freed != nullptr || !region->is_pooled ||
      std::ranges::any_of(block.layers, holds_both)) {
    return;
  }
  placement = {Bound::kRegion, {}, own, &block, region};
}

void Placer::FollowMapping(const Block& view, uint64_t start, Range hull, AccessKind kind,
                           Result& result) {
  Placement& placement = result.placement;
  placement.block = nullptr;
  const Mapping* first = Holding(view.mappings, start);
  if (first == nullptr) {
    if (placement.fault != Fault::kNone) return;
    const auto after = view.mappings.upper_bound(start);
    const Mapping* near = after == view.mappings.begin() ? nullptr : &std::prev(after)->second;
    placement =
        near == nullptr || near->freed != nullptr
            ? Placement{.fault = Fault::kOutOfBounds}
            : Placement{Bound::kAllocation, Fault::kOutOfBounds, near->range, nullptr, near};
    return;
  }
  if (placement.buffer == &view) placement.buffer = first;
  // An access may run through several mappings, if they leave no hole.
  Range mapped{hull.begin, hull.begin};
  bool is_one_piece = true;
  for (auto it = FirstEndingAfter(view.mappings, hull.begin);
       placement.fault == Fault::kNone && mapped.end < hull.end; ++it) {
    if (it == view.mappings.end() || it->first > mapped.end) {
      placement.fault = Fault::kOutOfBounds;
      placement.bound = Bound::kAllocation;
      placement.buffer = mapped.empty() ? first : &std::prev(it)->second;
      placement.bounds = Span(mapped, placement.buffer->range);
      break;
    }
    const Mapping& mapping = it->second;
    if (mapping.freed != nullptr) {
      placement = {Bound::kAllocation, Fault::kFreed, mapping.range, nullptr, &mapping};
      return;
    }
    const auto rights = mapping.rights.find(device_);
    rights != mapping.rights.end() ? CheckRights(rights->second, kind, mapping, result)
                                   : CheckDevice(mapping.device, mapping, result);
    is_one_piece &= mapping.to_backing == first->to_backing;
    mapped.end = mapping.range.end;
  }
  const Block& backing = *first->backing;
  if (first->freed != nullptr) return;
  if (!is_one_piece && placement.fault == Fault::kNone) {
    result.is_unchecked = true;
    return;
  }
  Shift(placement, first->to_backing);
  if (backing.freed == nullptr) {
    placement.block = &backing;
  } else {
    placement.fault = Fault::kFreed;
    placement.buffer = &backing;
  }
}

void Placer::CheckDevice(uint32_t owner, const Buffer& buffer, Result& result) const {
  if (owner != device_ && owner != kUnknownDevice && device_ != kUnknownDevice &&
      !memory_.peers.contains({device_, owner})) {
    result.violation = {Violation::Cause::kOtherDevice, {}, &buffer, nullptr, owner};
  }
}

void Placer::Shift(Placement& placement, uint64_t shift) {
  Buffer& buffer = shifted_[{placement.buffer, shift}] = *placement.buffer;
  buffer.range = Shifted(buffer.range, shift);
  buffer.shift = placement.shift = shift;
  placement.buffer = &buffer;
  placement.bounds = Shifted(placement.bounds, shift);
}

void ShiftFootprint(Footprint& footprint, std::span<const Placement> placements) {
  for (size_t i = 0; i < placements.size(); ++i) {
    const uint64_t shift = placements[i].shift;
    Access& access = footprint.accesses[i];
    access.address += shift;
    access.hull = Shifted(access.hull, shift);
    for (uint32_t piece = 0; piece < access.piece_count; ++piece) {
      footprint.pieces[access.first_piece + piece].box.base += shift;
      footprint.pieces[access.first_piece + piece].extent.base += shift;
    }
  }
}

}  // namespace npusan
