// Places the GM accesses of one task: finds their block, their tightest bounds and their rights.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "analyzer/replay/context.h"
#include "analyzer/replay/memory/memory_map.h"

namespace npusan {

// What a task was given when it was submitted.
struct TaskMemory {
  // What an argument pointed to then.
  struct Pin {
    std::shared_ptr<const Block> block;
    std::optional<Region> region;
  };

  absl::InlinedVector<Argument, 4> arguments;
  bool has_sizes = false;
  bool has_peer_context = false;  // It reaches the windows of other ranks.
  bool has_inline_data = false;   // It reads arguments at an address that the host never sees.
  bool has_tables = false;        // It may reach tensors that are not among its arguments.
  // It runs later than it was submitted, in a graph or behind a wait. By then allocators have
  // moved on, so its pins count and not the regions of the map.
  bool is_deferred = false;
  std::vector<Pin> pins;
  Range argument_block;  // The device's copy of its arguments, if the probes saw where.

  void Defer(const MemoryMap& memory);
  bool PointsInto(Range range) const;
};

// The tightest region that holds `address`, a live one if there is any.
const Region* RegionAt(const Block& block, uint64_t address);

class Placer {
 public:
  struct Result {
    Placement placement;  // Has neither a block nor a fault if it is unchecked.
    std::optional<Violation> violation;
    // Any access of the same kind within the bounds has the same result.
    bool is_uniform = false;
    bool is_unchecked = false;
  };

  // Rights bind only kernels, so other tasks give no device.
  Placer(ReplayContext& context, const MemoryMap& memory, const TaskMemory& reach,
         std::optional<uint32_t> device = std::nullopt)
      : context_(context),
        memory_(memory),
        reach_(reach),
        device_(device.value_or(kUnknownDevice)),
        has_rights_(device.has_value()) {}

  // Reports a violation, and counts an unchecked access. What the result points to is valid as
  // long as this is.
  Result Place(uint64_t start, const Touch& touch);
  // The same, but it tells nobody. `argument` is as in a Site.
  Result Find(uint64_t start, Range hull, AccessKind kind, uint32_t argument = 0);

  // The part of `block` that a kernel may reach through `argument`.
  Range ExtentOf(const Argument& argument, const Block& block) const;
  // The region that `address` was in when the task was submitted.
  const Region* RegionOf(const Block& block, uint64_t address) const;

 private:
  const Block* BlockOf(uint64_t address) const;
  // The allocation of the argument that an access came from, if it has strayed into `reached`.
  const Block* BlockThatWasLeft(const Block& reached, uint64_t start, uint32_t position) const;
  std::optional<Range> InputThatMayReach(Range hull, AccessKind kind, Range storage) const;
  Result FindOutside(uint64_t start, Range hull, AccessKind kind);
  void NarrowToRegion(const Block& block, uint64_t start, Placement& placement) const;
  bool NarrowToTensor(const Block& block, uint64_t start, Placement& placement) const;
  void NarrowToArgument(const Block& block, uint64_t start, uint32_t position,
                        Placement& placement) const;
  void FollowMapping(const Block& view, uint64_t start, Range hull, AccessKind kind,
                     Result& result);
  void CheckDevice(uint32_t owner, const Buffer& buffer, Result& result) const;
  void Shift(Placement& placement, uint64_t shift);

  ReplayContext& context_;
  const MemoryMap& memory_;
  const TaskMemory& reach_;
  uint32_t device_;
  bool has_rights_;
  std::map<std::pair<const Buffer*, uint64_t>, Buffer> shifted_;
};

// Moves the GM accesses of `footprint` by the shifts of their placements.
void ShiftFootprint(Footprint& footprint, std::span<const Placement> placements);

}  // namespace npusan
