#include "analyzer/replay/simt/simt_knowledge.h"

#include <algorithm>

namespace npusan {
namespace {

constexpr uint32_t kAllWarps = kMostThreads / kWarpSize;

uint32_t KeyOf(uint32_t block, uint32_t warp) { return block * 2 * kAllWarps + warp; }

// The bits of `key` above `bit`.
uint32_t Above(uint32_t key, uint32_t bit) { return key & ~(2 * bit - 1); }

}  // namespace

struct KnownAccesses::Node {
  uint32_t prefix;  // What all its keys share.
  uint32_t bit;     // The highest in which they differ. 0 in a leaf.
};

struct KnownAccesses::Leaf : Node {
  LaneTimes times;
};

struct KnownAccesses::Branch : Node {
  std::array<Tree, 2> sides;
};

KnownAccesses KnownAccesses::OfBlock(uint32_t block, uint32_t time) {
  LaneTimes times;
  times.fill(time);
  return OfWarp(block, kAllWarps, times);
}

KnownAccesses KnownAccesses::OfWarp(uint32_t block, uint32_t warp, const LaneTimes& times) {
  KnownAccesses knowledge;
  knowledge.root_ = std::make_shared<Leaf>(Leaf{{KeyOf(block, warp), 0}, times});
  return knowledge;
}

bool KnownAccesses::LookUp(const ThreadTime& access) const {
  const auto has = [&](uint32_t key) {
    const Node* node = root_.get();
    while (node->bit != 0) {
      node = static_cast<const Branch*>(node)->sides[(key & node->bit) != 0 ? 1 : 0].get();
    }
    return node->prefix == key && static_cast<const Leaf*>(node)->times[access.lane] >= access.time;
  };
  return has(KeyOf(access.block, kAllWarps)) || has(KeyOf(access.block, access.warp));
}

KnownAccesses::Tree KnownAccesses::Union(const Tree& a, const Tree& b) {
  if (a == b || a == nullptr) return b;
  if (a->bit < b->bit) return Union(b, a);
  if (a->bit == 0 && a->prefix == b->prefix) {
    const LaneTimes& ours = static_cast<const Leaf&>(*a).times;
    const LaneTimes& theirs = static_cast<const Leaf&>(*b).times;
    Leaf both{*a};
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
      both.times[lane] = std::max(ours[lane], theirs[lane]);
    }
    return both.times == ours ? a : both.times == theirs ? b : std::make_shared<Leaf>(both);
  }
  if (a->bit == 0 || Above(b->prefix, a->bit) != a->prefix) {
    const uint32_t bit = std::bit_floor(a->prefix ^ b->prefix);
    const bool a_is_low = (a->prefix & bit) == 0;
    return std::make_shared<Branch>(
        Branch{{Above(a->prefix, bit), bit}, {a_is_low ? a : b, a_is_low ? b : a}});
  }
  const auto& ours = static_cast<const Branch&>(*a).sides;
  std::array<Tree, 2> sides;
  if (a->bit == b->bit) {
    const auto& theirs = static_cast<const Branch&>(*b).sides;
    sides = {Union(ours[0], theirs[0]), Union(ours[1], theirs[1])};
    if (sides == theirs) return b;
  } else if ((b->prefix & a->bit) == 0) {
    sides = {Union(ours[0], b), ours[1]};
  } else {
    sides = {ours[0], Union(ours[1], b)};
  }
  return sides == ours ? a : std::make_shared<Branch>(Branch{*a, std::move(sides)});
}

}  // namespace npusan
