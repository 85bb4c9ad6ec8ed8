#include "simulator/core/core_memory.h"

#include <algorithm>
#include <cstring>
#include <mutex>

#include "simulator/core/numbers.h"

namespace npusan::simulator {
namespace {

// Transposes move single elements, where a call of memmove would dominate.
void CopyRun(std::byte* to, const std::byte* from, uint64_t bytes) {
  if (bytes == 2) {
    std::memmove(to, from, 2);
  } else if (bytes == 4) {
    std::memmove(to, from, 4);
  } else if (bytes == 32) {
    std::memmove(to, from, 32);
  } else {
    std::memmove(to, from, bytes);
  }
}

Range Clip(Range range, Range bounds) {
  return {std::max(range.begin, bounds.begin), std::min(range.end, bounds.end)};
}

template <typename Number>
void Combine(Type type, AtomicOperation operation, Bytes old, Bytes data,
             std::vector<std::byte>& result) {
  std::vector<Number> a, b;
  Unpack(type, old, a);
  Unpack(type, data, b);
  for (size_t i = 0; i < a.size(); ++i) {
    a[i] = operation == AtomicOperation::kAdd   ? a[i] + b[i]
           : operation == AtomicOperation::kMax ? std::max(a[i], b[i])
                                                : std::min(a[i], b[i]);
  }
  Pack(type, a, result);
  result.insert(result.end(), data.begin() + result.size(), data.end());
}

}  // namespace

CoreMemory::CoreMemory(const Chip& chip, CoreKind kind, const GlobalMemory& global)
    : global_(global) {
  for (size_t index = Index(Space::kL1); index < kSpaceCount; ++index) {
    const auto space = static_cast<Space>(index);
    capacity_[index] = HasSpace(kind, space) ? chip.capacity[index] : 0;
    on_chip_[index].resize(capacity_[index] * (space == Space::kFixpipe ? kFixpipeBanks : 1));
  }
}

CoreMemory::Window CoreMemory::WindowAt(Space space, uint64_t address) {
  if (space == Space::kGm) {
    for (const Range& block : blocks_) {
      if (block.Contains(address)) return {block};
    }
    return {blocks_[next_block_++ % blocks_.size()] = global_.Find(address)};
  }
  const uint64_t capacity = capacity_[Index(space)];
  const uint64_t bank = space == Space::kFixpipe ? address / kFixpipeBankStride % kFixpipeBanks : 0;
  const uint64_t first = bank * kFixpipeBankStride;
  return {{first, first + capacity},
          reinterpret_cast<uint64_t>(on_chip_[Index(space)].data()) + bank * capacity - first};
}

std::byte* CoreMemory::Find(Space space, Range range) {
  const Window window = WindowAt(space, range.begin);
  if (range.empty() || !window.range.Contains(range)) return nullptr;
  return reinterpret_cast<std::byte*>(range.begin + window.offset);
}

Bytes CoreMemory::Read(const Footprint& footprint, const Access& access,
                       std::vector<std::byte>& buffer) {
  if (IsRunaway(access)) return {};
  const Window window = WindowAt(access.space, access.hull.begin);
  const auto at = [&](uint64_t address) {
    return reinterpret_cast<const std::byte*>(address + window.offset);
  };
  const bool inside = !access.hull.empty() && window.range.Contains(access.hull);
  if (inside && access.piece_count == 1 && footprint.PiecesOf(access)[0].box.depth == 0) {
    return {at(access.hull.begin), access.data_bytes};
  }
  buffer.resize(access.data_bytes);
  if (!inside) std::ranges::fill(buffer, std::byte{0});
  std::byte* next = buffer.data();
  footprint.ForEachDataRun(access, [&](uint64_t address, uint64_t bytes) {
    if (inside) {
      CopyRun(next, at(address), bytes);
    } else if (const Range part = Clip({address, address + bytes}, window.range); !part.empty()) {
      CopyRun(next + (part.begin - address), at(part.begin), part.size());
    }
    next += bytes;
  });
  return buffer;
}

void CoreMemory::Scatter(const Footprint& footprint, const Access& access, const std::byte* data) {
  const Window window = WindowAt(access.space, access.hull.begin);
  const auto at = [&](uint64_t address) {
    return reinterpret_cast<std::byte*>(address + window.offset);
  };
  const uint64_t element = std::max(access.element_bits / 8, 1);
  for (const Piece& piece : footprint.PiecesOf(access)) {
    if (piece.content != Content::kPadding) continue;
    piece.box.ForEachRun([&](uint64_t address, uint64_t bytes) {
      const Range part = Clip({address, address + bytes}, window.range);
      for (uint64_t byte = part.begin; byte < part.end; ++byte) {
        *at(byte) = static_cast<std::byte>(footprint.padding >> byte % element * 8);
      }
    });
  }
  footprint.ForEachDataRun(access, [&](uint64_t address, uint64_t bytes) {
    const Range part = Clip({address, address + bytes}, window.range);
    if (!part.empty()) CopyRun(at(part.begin), data + (part.begin - address), part.size());
    data += bytes;
  });
}

void CoreMemory::Write(const Footprint& footprint, const Access& access, Bytes data,
                       const Registers& registers) {
  if (IsRunaway(access)) return;
  std::vector<std::byte> old, result;
  if (data.size() < access.data_bytes) {  // Operands of types that do not go together.
    old.assign(data.begin(), data.end());
    old.resize(access.data_bytes);
    return Scatter(footprint, access, old.data());
  }
  if (access.kind != AccessKind::kAtomic) return Scatter(footprint, access, data.data());
  static std::mutex between_streams;
  const std::lock_guard lock(between_streams);
  const Type type = registers.atomic_type();
  (IsFloat(type) ? Combine<float> : Combine<int64_t>)(type, registers.atomic_operation(),
                                                      Read(footprint, access, old),
                                                      data.first(access.data_bytes), result);
  Scatter(footprint, access, result.data());
}

}  // namespace npusan::simulator
