#include "analyzer/checkers/watch/mappings.h"

namespace npusan {

void Mappings::Advance(size_t end) {
  for (; now_ < end; ++now_) {
    const HostCall& call = trace_.calls()[now_];
    if (call.site->call != nullptr && call.status() == 0) Follow(call);
  }
}

void Mappings::Follow(const HostCall& call) {
  const auto own = [&](size_t argument) { return Own(call.process, call[argument]); };
  const auto share = [&](uint64_t key, Exported otherwise) {
    const Exported exported = exported_.try_emplace(key, otherwise).first->second;
    shared_.insert(exported.memory);
    return exported;
  };
  const auto add = [&](uint64_t bytes, size_t memory, uint64_t offset) {
    views_[own(0)] = {{call[0], call[0] + bytes}, memory, offset};
  };
  switch (call.site->call->call) {
    case Call::aclrtMallocPhysical:
      physical_[own(0)] = now_;
      return;
    case Call::aclrtMemExportToShareableHandle:
      share(call[3], {physical_.try_emplace(own(0), now_).first->second});
      return;
    case Call::aclrtMemImportFromShareableHandle:
      physical_[own(2)] = share(call[0], {now_}).memory;
      return;
    case Call::aclrtMapMem:
      return add(call[1], physical_.try_emplace(own(3), now_).first->second, call[2]);
    case Call::aclrtIpcMemGetExportKey:
      return add(call[1], share(call[2], {now_, call[1]}).memory, 0);
    case Call::aclrtIpcMemImportByKey: {
      const Exported exported = share(call[1], {now_});
      return add(exported.bytes, exported.memory, 0);
    }
    case Call::aclrtUnmapMem:
    case Call::aclrtFree:
    case Call::aclrtFreeWithDevSync:
    case Call::rtIpcCloseMemory:
      views_.erase(own(0));
      return;
    default:
      return;
  }
}

const Mappings::View* Mappings::ViewAt(uint32_t process, uint64_t address) const {
  const auto after = views_.upper_bound({process, address});
  if (after == views_.begin()) return nullptr;
  const auto& [start, view] = *std::prev(after);
  return start.first == process && view.range.Contains(address) ? &view : nullptr;
}

std::vector<uint64_t> Mappings::AddressesOf(uint32_t process, uint64_t address) const {
  const View* known = ViewAt(process, address);
  if (known == nullptr) return {address};
  const uint64_t offset = address - known->range.begin + known->offset;
  std::vector<uint64_t> addresses;
  for (const auto& [start, view] : views_) {
    if (start.first == process && view.memory == known->memory &&
        offset - view.offset < view.range.size()) {
      addresses.push_back(view.range.begin + offset - view.offset);
    }
  }
  return addresses;
}

bool Mappings::IsShared(uint32_t process, uint64_t address) const {
  const View* view = ViewAt(process, address);
  return view != nullptr && shared_.contains(view->memory);
}

}  // namespace npusan
