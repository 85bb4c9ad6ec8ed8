#include "recorder/hooks/capture/memory_ledger.h"

#include <algorithm>

namespace npusan::recorder {
namespace {

// The layers that are no mstx domain.
constexpr uint64_t kAllocated = UINT64_MAX, kReported = UINT64_MAX - 1;

template <typename Extents>
auto FirstEndingAfter(Extents& extents, uint64_t address) {
  const auto after = extents.upper_bound(address);
  return after != extents.begin() && std::prev(after)->second > address ? std::prev(after) : after;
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
  std::vector<Extent> released;
  // clang-format off
  switch (meaning) {
    case Call::aclrtMalloc:
    case Call::aclrtMallocAlign32:
    case Call::aclrtMemPoolMallocAsync:
    case Call::aclrtMapMem: Add(kAllocated, operands[0], operands[1]); break;
    case Call::aclrtFree:
    case Call::aclrtFreeWithDevSync:
    case Call::aclrtMemPoolFreeAsync:
    case Call::aclrtUnmapMem: Release(kAllocated, operands[0], released); break;
    case Call::__sanitizer_report_malloc: Add(kReported, operands[0], operands[1]); break;
    case Call::__sanitizer_report_free: Release(kReported, operands[0], released); break;
    case Call::mstxMemRegionsRegister:
      for (; list.size() >= 3; list = list.subspan(3)) Add(operands[0], list[0], list[1]);
      break;
    case Call::mstxMemRegionsUnregister:
      for (const uint64_t address : list) Release(operands[0], address, released);
      break;
    case Call::aclrtHostRegister: Remember(operands[3], operands[1]); [[fallthrough]];
    case Call::aclrtHostRegisterV2:
    case Call::aclrtMallocHost:
    case Call::aclrtMemAllocManaged:
    case Call::aclrtReserveMemAddress:
    case Call::__sanitizer_watch: Remember(operands[0], operands[1]); break;
    case Call::mstxMemHeapRegister: Remember(operands[1], operands[2]); break;
    case Call::aclrtGetSymbolAddress: Remember(operands[1], list[0]); break;
    case Call::aclrtCtxGetFloatOverflowAddr: Remember(operands[0], 0); break;
    case Call::aclrtHostGetDevicePointer: Remember(operands[1], kWholeDevice); break;
    case Call::aclrtIpcMemImportByKey: Remember(operands[0], kWholeDevice); break;
    default: break;
  }
  // clang-format on
  return released;
}

void MemoryLedger::NoteWrites(Call meaning, std::span<const uint64_t> operands,
                              std::span<const uint64_t> list) {
  switch (meaning) {
    case Call::aclrtMalloc:
    case Call::aclrtMallocAlign32:
    case Call::aclrtMemPoolMallocAsync:
      Write(operands[0], operands[1]);
      if (operands[1] != 0) unwritten_[operands[0]] = operands[0] + operands[1];
      return;
    case Call::aclrtMemcpy:
    case Call::aclrtMemcpyAsync:
    case Call::aclrtMemset:
    case Call::aclrtMemsetAsync:
      return Write(operands[0], operands[3]);
    case Call::aclrtMemcpy2d:
    case Call::aclrtMemcpy2dAsync:
      return Write(operands[0], operands[1] * operands[5]);
    case Call::aclrtMemcpyBatch:
    case Call::aclrtMemcpyBatchAsync:
      for (; list.size() >= 3; list = list.subspan(3)) Write(list[0], list[2]);
      return;
    case Call::aclrtValueWrite:
      return Write(operands[0], sizeof(uint64_t));
    case Call::aclrtIpcMemGetExportKey:
      return Write(operands[0], operands[1]);
    // Which bytes these write is not known here, and a case must not raise a false alarm.
    case Call::aclrtLaunchKernelWithHostArgs:
    case Call::aclmdlRIExecute:
    case Call::aclmdlRIExecuteAsync:
    case Call::aclrtReduceAsync:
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
