// Reads the records of one SIMT block, and gives its accesses their bounds.
#pragma once

#include <optional>
#include <vector>

#include "analyzer/replay/launch/launch_state.h"
#include "common/isa/simt_forms.h"

namespace npusan {

inline bool IsWarpAccess(Op op) {
  return op == Op::npusan_simt_load || op == Op::npusan_simt_store || op == Op::npusan_simt_atomic;
}

class BlockReader {
 public:
  // False unless `first`, which the cursor has just given, begins a stretch.
  bool Start(LaunchState& launch, const Instruction& first, InstructionCursor& cursor);

  const forms::SimtBegin& begin() const { return begin_; }
  uint32_t threads() const { return threads_; }
  size_t bytes_held() const { return arrays_.size() * sizeof(Buffer); }

  // Null at the end, and at a record that makes no sense.
  const Site* Next(Instruction& instruction);

  // The last access that Next gave.
  const WarpAccess& access() const { return access_; }
  // Calls visit(access, result) for each group of its lanes that share their
  // bounds and their faults. That is nearly always one group.
  template <typename Visit>
  void ForEachGroup(const Site& site, Visit&& visit) {
    const Placer::Result& whole = PlaceWhole(site);
    if (whole.placement.fault == Placement::Fault::kNone && whole.placement.shift == 0 &&
        !whole.is_unchecked && access_.address_bits % access_.form.alignment == 0) {
      return visit(access_, whole);
    }
    for (const Group& group : Split()) visit(group.access, group.result);
  }

 private:
  struct Group {
    WarpAccess access;
    Placer::Result result;
  };

  const Placer::Result& PlaceWhole(const Site& site);
  Placer::Result Place(Range range) const;
  std::span<const Group> Split();

  LaunchState* launch_ = nullptr;
  InstructionCursor* cursor_ = nullptr;
  forms::SimtBegin begin_{};
  uint32_t threads_ = 0;
  std::vector<Buffer> arrays_;  // By address.
  WarpAccess access_;
  std::array<std::pair<const Site*, Placer::Result>, 16> recent_{};
  std::vector<Group> groups_;
};

}  // namespace npusan
