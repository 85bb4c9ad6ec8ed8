#include "recorder/hooks/capture/memory_ledger.h"

#include <algorithm>

#include "common/host/memory_calls.h"

namespace npusan::recorder {
namespace {

// The layers that are no mstx domain.
constexpr uint64_t kAllocated = UINT64_MAX, kReported = UINT64_MAX - 1;

template <typename Extents>
auto FirstEndingAfter(Extents& extents, uint64_t address) {
  const auto after = extents.upper_bound(address);
  return after != extents.begin() && std::prev(after)->second > address ? std::prev(after) : after;
}

bool IsDeviceBlock(MemoryKind kind) {
  return kind == MemoryKind::kDevice || kind == MemoryKind::kStreamOrdered;
}

uint64_t EndOf(uint64_t address, uint64_t bytes) {
  return address + std::min(bytes, UINT64_MAX - address);
}

}  // namespace

void MemoryLedger::Add(uint64_t layer, uint64_t address, uint64_t bytes) {
  if (bytes == 0) return;
  Extents& blocks = layers_[layer];
  blocks.erase(blocks.lower_bound(address), blocks.lower_bound(EndOf(address, bytes)));
  blocks[address] = EndOf(address, bytes);
  Remember(address, bytes);
}

void MemoryLedger::Release(uint64_t layer, uint64_t address, std::vector<Extent>& released) {
  const auto block = layers_[layer].extract(address);
  if (block.empty()) return;
  released.push_back({address, block.mapped()});
  if (layer != kAllocated) return;
  for (auto& [id, regions] : layers_) {
    regions.erase(regions.lower_bound(address), regions.lower_bound(block.mapped()));
  }
}

void MemoryLedger::Remember(uint64_t address, uint64_t bytes) {
  constexpr uint64_t kMargin = 2 << 20;
  if (address == 0) return;
  Extent near{address - std::min(address, kMargin), EndOf(EndOf(address, bytes), kMargin)};
  auto it = FirstEndingAfter(ever_had_, near.begin);
  if (it != ever_had_.end() && it->first <= near.begin && near.end <= it->second) return;
  for (; it != ever_had_.end() && it->first <= near.end; it = ever_had_.erase(it)) {
    near = {std::min(near.begin, it->first), std::max(near.end, it->second)};
  }
  ever_had_[near.begin] = near.end;
}

void MemoryLedger::Write(uint64_t address, uint64_t bytes) {
  const uint64_t end = address + bytes;
  for (auto it = FirstEndingAfter(unwritten_, address);
       bytes != 0 && it != unwritten_.end() && it->first < end;) {
    const Extent old{it->first, it->second};
    it = unwritten_.erase(it);
    if (old.begin < address) unwritten_[old.begin] = address;
    if (old.end > end) unwritten_[end] = old.end;
  }
}

std::vector<Extent> MemoryLedger::Note(Call meaning, std::span<const uint64_t> operands,
                                       std::span<const uint64_t> list) {
  // For memory whose size the call does not give.
  constexpr uint64_t kWholeDevice = uint64_t{128} << 30;
  using namespace calls;
  const TypedCall call{meaning, operands, list};
  std::vector<Extent> released;
  if (const auto block = AllocationOf(call); block && IsDeviceBlock(block->kind)) {
    Add(kAllocated, block->address, block->bytes);
  } else if (block && block->kind != MemoryKind::kPhysical) {
    Remember(block->address, block->bytes);
  } else if (const auto freed = DeallocationOf(call); freed && IsDeviceBlock(freed->kind)) {
    Release(kAllocated, freed->address, released);
  }
  // clang-format off
  call.Match(
      [&](mstxMemRegionsRegister row) { call.ForEachItem<RegionItem>([&](RegionItem item) { Add(row.domain, item.memory, item.bytes); }); },
      [&](mstxMemRegionsUnregister row) { for (const uint64_t address : list) Release(row.domain, address, released); },
      [&](aclrtMapMem row) { Add(kAllocated, row.memory, row.bytes); },
      [&](aclrtUnmapMem row) { Release(kAllocated, row.memory, released); },
      [&](__sanitizer_report_malloc row) { Add(kReported, row.memory, row.bytes); },
      [&](__sanitizer_report_free row) { Release(kReported, row.memory, released); },
      [&](aclrtHostRegister row) { Remember(row.device_address, row.bytes), Remember(row.memory, row.bytes); },
      [&](aclrtHostRegisterV2 row) { Remember(row.memory, row.bytes); },
      [&](aclrtReserveMemAddress row) { Remember(row.memory, row.bytes); },
      [&](__sanitizer_watch row) { Remember(row.memory, row.bytes); },
      [&](mstxMemHeapRegister row) { Remember(row.memory, row.bytes); },
      [&](aclrtHostGetDevicePointer row) { Remember(row.device_address, kWholeDevice); },
      [&](aclrtIpcMemImportByKey row) { Remember(row.memory, kWholeDevice); });
  // clang-format on
  return released;
}

void MemoryLedger::NoteWrites(Call meaning, std::span<const uint64_t> operands,
                              std::span<const uint64_t> list) {
  const TypedCall call{meaning, operands, list};
  if (const auto block = AllocationOf(call); block && IsDeviceBlock(block->kind)) {
    Write(block->address, block->bytes);
    if (block->bytes != 0) unwritten_[block->address] = block->address + block->bytes;
  }
  ForEachCopy(call, [&](const Copy& copy) {
    const auto [address, width, height, pitch] = copy.target;
    for (uint64_t row = 0; row < height && width != 0; ++row) Write(address + row * pitch, width);
  });
  if (const auto row = call.As<calls::aclrtIpcMemGetExportKey>()) Write(row->memory, row->bytes);
  switch (meaning) {
    // Which bytes these write is not known here, and a case must not raise a false alarm.
    case Call::aclrtLaunchKernelWithHostArgs:
    case Call::aclmdlRIExecute:
    case Call::aclmdlRIExecuteAsync:
    case Call::rtGeneralCtrl:
    case Call::aclrtRandomNumAsync:
    case Call::aclrtMemcpyAsyncWithDesc:
    case Call::aclrtMemcpyAsyncWithOffset:
    case Call::rtFusionLaunch:
    case Call::rtFftsPlusTaskLaunch:
    case Call::rtFftsPlusTaskLaunchWithFlag:
    case Call::rtLaunchKernelByFuncHandle:
    case Call::rtLaunchKernelByFuncHandleV2:
    case Call::rtsLaunchKernelWithConfig:
    case Call::rtsLaunchKernelWithDevArgs:
      return unwritten_.clear();
    default:
      return;
  }
}

std::optional<Extent> MemoryLedger::Find(uint64_t address) const {
  std::optional<Extent> smallest;
  for (const auto& [layer, blocks] : layers_) {
    const auto found = FirstEndingAfter(blocks, address);
    if (found == blocks.end() || found->first > address) continue;
    if (!smallest || found->second - found->first < smallest->end - smallest->begin) {
      smallest = {found->first, found->second};
    }
  }
  return smallest;
}

bool MemoryLedger::MayBeAddress(uint64_t word) const {
  const auto found = FirstEndingAfter(ever_had_, word);
  return found != ever_had_.end() && found->first <= word;
}

std::vector<Extent> MemoryLedger::Unwritten(Extent within) const {
  std::vector<Extent> parts;
  for (auto it = FirstEndingAfter(unwritten_, within.begin);
       it != unwritten_.end() && it->first < within.end; ++it) {
    parts.push_back({std::max(it->first, within.begin), std::min(it->second, within.end)});
  }
  return parts;
}

}  // namespace npusan::recorder
