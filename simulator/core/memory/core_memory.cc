#include "simulator/core/memory/core_memory.h"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <utility>

#include "simulator/core/memory/image_variables.h"
#include "simulator/core/numbers/numbers.h"

namespace npusan::simulator {
namespace {

constexpr uint64_t kMostDeferredBytes = 1 << 20;  // Of one write.

// A memmove that stays inline for a fixed size.
template <uint64_t kBytes>
void MoveBytes(void* to, const void* from, uint64_t bytes) {
  if constexpr (kBytes == 0) {
    std::memmove(to, from, bytes);
  } else {
    std::array<std::byte, kBytes> held;
    std::memcpy(&held, from, kBytes);
    std::memcpy(to, &held, kBytes);
  }
}

// Copies the runs of the innermost `top` levels into packed data, or out of it if that is const.
// kRun is the length of a run, or 0 to take it from the box.
template <uint64_t kRun, typename Byte>
Byte* CopyRuns(const Box& box, uint32_t top, uint64_t host, Byte* packed) {
  const uint64_t run = kRun != 0 ? kRun : box.run;
  const Box::Level level = top == 0 ? Box::Level{1, 0} : box.levels[top - 1];
  if (top > 1) {
    for (uint64_t i = 0; i < level.count; ++i, host += level.stride) {
      packed = CopyRuns<kRun>(box, top - 1, host, packed);
    }
    return packed;
  }
  for (uint64_t i = 0; i < level.count; ++i, host += level.stride, packed += run) {
    if constexpr (std::is_const_v<Byte>) {
      MoveBytes<kRun>(reinterpret_cast<void*>(host), packed, run);
    } else {
      MoveBytes<kRun>(packed, reinterpret_cast<const void*>(host), run);
    }
  }
  return packed;
}

// Moves all data of an access, unless its pieces alternate or reach outside `bounds`. Transposes
// and fractals have short runs, where a call of memmove for each would dominate.
template <typename Byte>
bool CopyPieces(std::span<const Piece> pieces, Range bounds, uint64_t offset, Byte* packed) {
  for (const Piece& piece : pieces) {
    const Range hull = piece.extent.hull();
    if (piece.interleaved || hull.empty() || !bounds.Contains(hull)) return false;
  }
  for (const auto& [box, extent, content, interleaved, is_echo] : pieces) {
    if (content != Content::kData) continue;
    const auto copy = box.run == 1    ? CopyRuns<1, Byte>
                      : box.run == 2  ? CopyRuns<2, Byte>
                      : box.run == 4  ? CopyRuns<4, Byte>
                      : box.run == 32 ? CopyRuns<32, Byte>
                      : box.run == 64 ? CopyRuns<64, Byte>
                                      : CopyRuns<0, Byte>;
    packed = copy(box, box.depth, box.base + offset, packed);
  }
  return true;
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
    capacity_[index] = CapacityOf(chip, kind, space);
    const uint64_t banks = space == Space::kFixpipe ? kFixpipeBanks : 1;
    on_chip_[index].resize(capacity_[index] * banks + kCacheLineBytes);
  }
}

CoreMemory::Window CoreMemory::WindowAt(Space space, uint64_t address) {
  if (space == Space::kGm) {
    for (const Window& block : blocks_) {
      if (block.range.Contains(address)) return block;
    }
    const Range block = global_.Find(address);
    if (block.empty()) return {ImageVariableAt(address)};
    return blocks_[next_block_++ % blocks_.size()] = {block, 0, global_.MayHaveAliases(block)};
  }
  const uint64_t capacity = capacity_[Index(space)];
  const uint64_t bank = space == Space::kFixpipe ? address / kFixpipeBankStride % kFixpipeBanks : 0;
  const uint64_t first = bank * kFixpipeBankStride;
  // Blocks that straddle the host's cache lines take longer to move.
  const auto allocated = reinterpret_cast<uint64_t>(on_chip_[Index(space)].data());
  const uint64_t start = allocated + -allocated % kCacheLineBytes;
  return {{first, first + capacity}, start + bank * capacity - first};
}

std::byte* CoreMemory::Find(Space space, Range range) {
  const Window window = WindowAt(space, range.begin);
  if (range.empty() || !window.range.Contains(range)) return nullptr;
  return reinterpret_cast<std::byte*>(range.begin + window.offset);
}

Bytes CoreMemory::Read(const Footprint& footprint, const Access& access,
                       std::vector<std::byte>& buffer) {
  const Window window = WindowAt(access.space, access.hull.begin);
  const auto at = [&](uint64_t address) {
    return reinterpret_cast<const std::byte*>(address + window.offset);
  };
  const bool inside = !access.hull.empty() && window.range.Contains(access.hull);
  if (lens != nullptr && access.space == Space::kGm && inside &&
      access.data_bytes <= kMostPolledBytes) {
    buffer.resize(access.data_bytes);
    std::byte* next = buffer.data();
    footprint.ForEachDataRun(access, [&](uint64_t address, uint64_t bytes) {
      lens->Read({address, address + bytes}, std::exchange(next, next + bytes));
    });
    return buffer;
  }
  if (inside && access.piece_count == 1 && footprint.PiecesOf(access)[0].box.depth == 0) {
    return {at(access.hull.begin), access.data_bytes};
  }
  buffer.resize(access.data_bytes);
  if (CopyPieces(footprint.PiecesOf(access), window.range, window.offset, buffer.data()))
    return buffer;
  if (!inside) std::ranges::fill(buffer, std::byte{0});
  std::byte* next = buffer.data();
  footprint.ForEachDataRun(access, [&](uint64_t address, uint64_t bytes) {
    const Range part = Clip({address, address + bytes}, window.range);
    if (!part.empty()) std::memcpy(next + (part.begin - address), at(part.begin), part.size());
    next += bytes;
  });
  return buffer;
}

void CoreMemory::Scatter(const Footprint& footprint, const Access& access, const std::byte* data) {
  const Window window = WindowAt(access.space, access.hull.begin);
  const auto at = [&](uint64_t address) {
    return reinterpret_cast<std::byte*>(address + window.offset);
  };
  if (lens != nullptr && lens->in_trial() && access.space == Space::kGm) {
    if (!window.range.Contains(access.hull)) return;
    return footprint.ForEachDataRun(access, [&](uint64_t address, uint64_t bytes) {
      lens->Write({address, address + bytes}, std::exchange(data, data + bytes));
    });
  }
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
  if (CopyPieces(footprint.PiecesOf(access), window.range, window.offset, data)) return;
  footprint.ForEachDataRun(access, [&](uint64_t address, uint64_t bytes) {
    const Range part = Clip({address, address + bytes}, window.range);
    if (!part.empty()) std::memmove(at(part.begin), data + (part.begin - address), part.size());
    data += bytes;
  });
}

void CoreMemory::Write(const Footprint& footprint, const Access& access, Bytes data,
                       const Registers& registers) {
  std::vector<std::byte> longer;
  Combination combination;
  if (data.size() < access.data_bytes) {  // Operands of types that do not go together.
    longer.assign(data.begin(), data.end());
    longer.resize(access.data_bytes);
    data = longer;
  } else if (access.kind == AccessKind::kAtomic) {
    combination = {registers.atomic_type(), registers.atomic_operation()};
  }
  data = data.first(access.data_bytes);
  if (!defers_ || access.space != Space::kGm) return Apply(footprint, access, data, combination);
  const uint64_t block = WindowAt(Space::kGm, access.hull.begin).range.begin;
  std::ranges::copy(data, deferred_.Add(block, footprint, access, combination));
}

void CoreMemory::Apply(const Footprint& footprint, const Access& access, Bytes data,
                       Combination combination) {
  if (combination.type == Type::kNone) return Scatter(footprint, access, data.data());
  static std::mutex between_streams;
  const std::lock_guard lock(between_streams);
  std::vector<std::byte> old, result;
  (IsFloat(combination.type) ? Combine<float>
                             : Combine<int64_t>)(combination.type, combination.operation,
                                                 Read(footprint, access, old), data, result);
  Scatter(footprint, access, result.data());
}

bool CoreMemory::CanDefer(Range range, bool writes) {
  if (!writes) return !deferred_.Overlaps(Box::Of(range));
  return range.size() <= kMostDeferredBytes && !WindowAt(Space::kGm, range.begin).may_have_aliases;
}

bool CoreMemory::CanDefer(const Footprint& footprint, const Access& access) {
  if (access.space != Space::kGm) return true;
  if (access.writes()) {
    return access.kind != AccessKind::kUpdate && access.piece_count != 0 &&
           CanDefer({access.hull.begin, access.hull.begin + access.data_bytes}, true);
  }
  return std::ranges::none_of(footprint.PiecesOf(access),
                              [&](const Piece& piece) { return deferred_.Overlaps(piece.extent); });
}

std::byte* CoreMemory::FindForStore(Range range) {
  const Range block = WindowAt(Space::kGm, range.begin).range;
  if (range.empty() || !block.Contains(range)) return nullptr;
  return defers_ ? deferred_.Add(block.begin, range) : reinterpret_cast<std::byte*>(range.begin);
}

void CoreMemory::Commit() {
  deferred_.Drain([this](const Footprint& footprint, const auto& write, Bytes data) {
    if (write.access.piece_count != 0)
      return Apply(footprint, write.access, data, write.combination);
    std::memcpy(reinterpret_cast<void*>(write.access.hull.begin), data.data(), data.size());
  });
}

}  // namespace npusan::simulator
