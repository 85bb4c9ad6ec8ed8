// All the memory that one core can reach, and the movement of data through footprints. Bytes
// outside it are skipped: they read as zero and ignore writes.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "common/isa/chip.h"
#include "common/isa/footprint.h"
#include "simulator/core/memory/deferred_writes.h"
#include "simulator/core/memory/global_memory.h"
#include "simulator/core/memory/lens.h"

namespace npusan::simulator {

using Bytes = std::span<const std::byte>;

// Whether an on-chip access is so far beyond every buffer, as after a negative count, that its
// instruction is only recorded. Its data might not fit into the host's memory.
inline bool IsRunaway(const Access& access) {
  return access.space != Space::kGm && access.data_bytes > (uint64_t{1} << 24);
}

class CoreMemory {
 public:
  CoreMemory(const Chip& chip, CoreKind kind, const GlobalMemory& global);

  // Call between launches, because blocks of GM come and go.
  void ForgetBlocks() { blocks_ = {}; }

  // The host address of a range, or null unless all of it exists.
  std::byte* Find(Space space, Range range);

  uint64_t capacity(Space space) const { return capacity_[Index(space)]; }

  // The data of an access, packed in footprint order. May use `buffer` to hold it.
  Bytes Read(const Footprint& footprint, const Access& access, std::vector<std::byte>& buffer);
  // Writes packed data and the footprint's padding. An atomic access combines as `registers` say.
  void Write(const Footprint& footprint, const Access& access, Bytes data,
             const Registers& registers);

  // While writes to GM are deferred, they take effect only at Commit().
  void Defer(bool defers) { defers_ = defers; }
  bool defers() const { return defers_; }
  const DeferredWrites& deferred() const { return deferred_; }
  // Whether an access to GM does the same then: a write that can wait, or a read of other bytes.
  bool CanDefer(const Footprint& footprint, const Access& access);
  bool CanDefer(Range range, bool writes);
  // Like Find, for a store to GM that the kernel's own code carries out.
  std::byte* FindForStore(Range range);
  void Commit();

  // The index of each sparse weight in L0B. It is read and written with its weight, so footprints
  // need no space for it.
  std::span<uint8_t> SparseIndices() {
    sparse_indices_.resize(capacity_[Index(Space::kL0B)]);
    return sparse_indices_;
  }

  Lens* lens = nullptr;  // If set, GM is read through it.

 private:
  // The addresses around `address` that exist, and what to add to get their host address.
  struct Window {
    Range range;
    uint64_t offset = 0;
    bool may_have_aliases = false;
  };
  Window WindowAt(Space space, uint64_t address);
  void Scatter(const Footprint& footprint, const Access& access, const std::byte* data);
  void Apply(const Footprint& footprint, const Access& access, Bytes data, Combination combination);

  const GlobalMemory& global_;
  std::array<uint64_t, kSpaceCount> capacity_{};
  std::array<std::vector<std::byte>, kSpaceCount> on_chip_;
  std::vector<uint8_t> sparse_indices_;
  std::array<Window, 8> blocks_{};  // Recently used blocks of GM.
  size_t next_block_ = 0;
  bool defers_ = false;
  DeferredWrites deferred_;
};

}  // namespace npusan::simulator
