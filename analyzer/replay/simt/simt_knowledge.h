// A set of SIMT accesses that are known to be complete, as threads hand it to each other through
// fences and flags. It never changes, so that thousands of threads can share most of one.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "common/isa/simt_forms.h"

namespace npusan {

// A block numbers its records from 1, and those numbers are its times.
struct ThreadTime {
  uint32_t block;
  uint32_t warp;
  uint32_t lane;
  uint32_t time;
};

using LaneTimes = std::array<uint32_t, kWarpSize>;

class KnownAccesses {
 public:
  KnownAccesses() = default;
  // What all threads of a block, or the lanes of one warp, did up to some time.
  static KnownAccesses OfBlock(uint32_t block, uint32_t time);
  static KnownAccesses OfWarp(uint32_t block, uint32_t warp, const LaneTimes& times);

  bool empty() const { return root_ == nullptr; }
  bool Has(const ThreadTime& access) const { return root_ != nullptr && LookUp(access); }
  void Join(const KnownAccesses& other) {
    if (other.root_ != nullptr && other.root_ != root_) root_ = Union(root_, other.root_);
  }
  // Equal sets may still differ in this.
  bool IsSameAs(const KnownAccesses& other) const { return root_ == other.root_; }

 private:
  // A Patricia tree by block and warp. A union takes over whole subtrees of its sides.
  struct Node;
  struct Leaf;
  struct Branch;
  using Tree = std::shared_ptr<const Node>;

  static Tree Union(const Tree& a, const Tree& b);
  bool LookUp(const ThreadTime& access) const;

  Tree root_;
};

}  // namespace npusan
