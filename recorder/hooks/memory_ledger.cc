#include "recorder/hooks/memory_ledger.h"

#include <algorithm>

namespace npusan::recorder {
namespace {

template <typename Extents>
auto FirstEndingAfter(Extents& extents, uint64_t address) {
  const auto after = extents.upper_bound(address);
  return after != extents.begin() && std::prev(after)->second > address ? std::prev(after) : after;
}

}  // namespace

void MemoryLedger::Add(Extents& extents, uint64_t address, uint64_t bytes) {
  if (bytes == 0) return;
  extents.erase(FirstEndingAfter(extents, address), extents.lower_bound(address + bytes));
  extents[address] = address + bytes;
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

void MemoryLedger::Note(Call meaning, std::span<const uint64_t> operands,
                        std::span<const uint64_t> list) {
  const auto allocate = [&](Extents& extents, uint64_t address, uint64_t bytes) {
    if (bytes == 0) return;
    Add(extents, address, bytes);
    Write(address, bytes);
    unwritten_[address] = address + bytes;
  };
  switch (meaning) {
    case Call::aclrtMalloc:
    case Call::aclrtMallocAlign32:
    case Call::aclrtMemPoolMallocAsync:
      return allocate(allocations_, operands[0], operands[1]);
    case Call::aclrtMapMem:
      return Add(allocations_, operands[0], operands[1]);
    case Call::aclrtFree:
    case Call::aclrtFreeWithDevSync:
    case Call::aclrtMemPoolFreeAsync:
    case Call::aclrtUnmapMem:
      if (const auto freed = allocations_.extract(operands[0])) {
        regions_.erase(regions_.lower_bound(freed.key()), regions_.lower_bound(freed.mapped()));
      }
      return;
    case Call::__sanitizer_report_malloc:
      return Add(regions_, operands[0], operands[1]);
    case Call::__sanitizer_report_free:
      regions_.erase(operands[0]);
      return;
    case Call::mstxMemRegionsRegister:
      for (; list.size() >= 3; list = list.subspan(3)) Add(regions_, list[0], list[1]);
      return;
    case Call::mstxMemRegionsUnregister:
      for (const uint64_t address : list) regions_.erase(address);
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
  for (const Extents* extents : {&regions_, &allocations_}) {
    const auto found = FirstEndingAfter(*extents, address);
    if (found != extents->end() && found->first <= address) {
      return Extent{found->first, found->second};
    }
  }
  return std::nullopt;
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
