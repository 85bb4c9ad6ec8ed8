// The tool's side of mstx, by which programs describe their pools and phases.
#include <algorithm>
#include <utility>

#include "recorder/hooks/api/mstx_abi.h"
#include "recorder/hooks/process_state.h"
#include "recorder/hooks/recording.h"

namespace npusan::recorder {
namespace {

using namespace abi::mstx;

#define NPUSAN_CALLER __builtin_return_address(0)

// A domain's handle is one more than its index.
struct Domains {
  struct Domain {
    std::string name;
    bool is_announced = false;
  };
  std::vector<Domain> all;

  void AfterFork() {
    for (Domain& domain : all) domain.is_announced = false;
  }
};

// Records the domain's creation once in each process: PyTorch creates its own anew for each tensor.
// Returns whether the domain is an allocator's.
bool Announce(uint64_t handle, const void* caller) {
  std::string name;
  {
    const Locked<Domains> domains;
    if (handle == 0 || handle > domains->all.size()) return false;
    Domains::Domain& domain = domains->all[handle - 1];
    if (std::exchange(domain.is_announced, true)) return IsAllocatorDomain(domain.name);
    name = domain.name;
  }
  Annotate(Call::mstxDomainCreateA, caller, {}, handle, Text{name.c_str()});
  return IsAllocatorDomain(name);
}

uint64_t CreateDomain(const char* name) {
  if (name == nullptr) return 0;
  uint64_t handle = 0;
  {
    const Locked<Domains> domains;
    handle =
        1 + (std::ranges::find(domains->all, name, &Domains::Domain::name) - domains->all.begin());
    if (handle > domains->all.size()) domains->all.push_back({name});
  }
  Announce(handle, NPUSAN_CALLER);
  return handle;
}

void DestroyDomain(uint64_t handle) {
  Annotate(Call::mstxDomainDestroy, NPUSAN_CALLER, {}, handle);
  const Locked<Domains> domains;
  if (handle != 0 && handle <= domains->all.size()) domains->all[handle - 1].is_announced = false;
}

uint64_t Start(const void* caller, uint64_t domain, const char* message, void* stream) {
  static constinit std::atomic<uint64_t> ranges;
  const uint64_t range = ++ranges;
  Announce(domain, caller);
  Annotate(Call::mstxDomainRangeStartA, caller, {}, domain, Text{message}, stream, range);
  return range;
}

void Mark(const char* message, void* stream) {
  Annotate(Call::mstxDomainMarkA, NPUSAN_CALLER, {}, 0, Text{message}, stream);
}
uint64_t StartRange(const char* message, void* stream) {
  return Start(NPUSAN_CALLER, 0, message, stream);
}
void EndRange(uint64_t range) { Annotate(Call::mstxDomainRangeEnd, NPUSAN_CALLER, {}, 0, range); }

void DomainMark(uint64_t domain, const char* message, void* stream) {
  Announce(domain, NPUSAN_CALLER);
  Annotate(Call::mstxDomainMarkA, NPUSAN_CALLER, {}, domain, Text{message}, stream);
}
uint64_t DomainStartRange(uint64_t domain, const char* message, void* stream) {
  return Start(NPUSAN_CALLER, domain, message, stream);
}
void DomainEndRange(uint64_t domain, uint64_t range) {
  Annotate(Call::mstxDomainRangeEnd, NPUSAN_CALLER, {}, domain, range);
}

// Programs describe their memory only to the tool that they know to check it.
void GetToolId(uint64_t* tool) {
  constexpr uint64_t kSanitizer = 0x1002;
  if (tool != nullptr) *tool = kSanitizer;
}

// PyTorch leaves the usage and the type uninitialized, and each has only one value anyway.
const void* RegisterHeap(uint64_t domain, const Heap* heap) {
  if (heap == nullptr || heap->range == nullptr) return nullptr;
  const Range& range = *heap->range;
  Announce(domain, NPUSAN_CALLER);
  Annotate(Call::mstxMemHeapRegister, NPUSAN_CALLER, {}, domain, range.memory, range.bytes,
           range.device);
  return range.memory;
}

void UnregisterHeap(uint64_t domain, const void* heap) {
  Announce(domain, NPUSAN_CALLER);
  Annotate(Call::mstxMemHeapUnregister, NPUSAN_CALLER, {}, domain, heap);
}

void RegisterRegions(uint64_t domain, const NewRegions* batch) {
  if (batch == nullptr || batch->ranges == nullptr) return;
  // An allocator sets only the count and the ranges. The rest is whatever its stack held.
  const bool is_whole = !Announce(domain, NPUSAN_CALLER);
  std::vector<uint64_t> list;
  for (size_t i = 0; i < batch->count; ++i) {
    const Range& range = batch->ranges[i];
    list.insert(list.end(), {reinterpret_cast<uint64_t>(range.memory), range.bytes, range.device});
    if (is_whole && batch->handles != nullptr) batch->handles[i] = range.memory;
  }
  Annotate(Call::mstxMemRegionsRegister, NPUSAN_CALLER, std::move(list), domain,
           is_whole ? batch->heap : nullptr);
}

void UnregisterRegions(uint64_t domain, const Batch<Reference>* batch) {
  if (batch == nullptr || batch->items == nullptr) return;
  Announce(domain, NPUSAN_CALLER);
  std::vector<uint64_t> list;
  for (const Reference& reference : std::span(batch->items, batch->count)) {
    list.push_back(reinterpret_cast<uint64_t>(reference.region));
  }
  Annotate(Call::mstxMemRegionsUnregister, NPUSAN_CALLER, std::move(list), domain);
}

void AssignPermissions(uint64_t domain, const Batch<Permission>* batch) {
  if (batch == nullptr || batch->items == nullptr) return;
  Announce(domain, NPUSAN_CALLER);
  std::vector<uint64_t> list;
  for (const Permission& permission : std::span(batch->items, batch->count)) {
    list.insert(list.end(),
                {reinterpret_cast<uint64_t>(permission.reference.region), permission.flags});
  }
  Annotate(Call::mstxMemPermissionsAssign, NPUSAN_CALLER, std::move(list), domain);
}

// Fills a module's entries from id 1 on. An older client has fewer modules and shorter tables.
template <typename... Functions>
void Fill(GetTable get_table, uint32_t module, Functions*... functions) {
  Function** table = nullptr;
  unsigned size = 0, id = 0;
  if (get_table(module, &table, &size) != 0 || table == nullptr) return;
  for (const Function function : {reinterpret_cast<Function>(functions)...}) {
    ++id;
    if (id < size && table[id] != nullptr) *table[id] = function;
  }
}

}  // namespace

// Each library that has an mstx client calls this once.
extern "C" __attribute__((visibility("default"))) int InitInjectionMstx(GetTable get_table) {
  if (get_table == nullptr) return 1;
  Fill(get_table, 1, Mark, StartRange, EndRange, GetToolId);
  Fill(get_table, 2, CreateDomain, DestroyDomain, DomainMark, DomainStartRange, DomainEndRange);
  Fill(get_table, 3, RegisterHeap, UnregisterHeap, RegisterRegions, UnregisterRegions,
       AssignPermissions);
  return 0;
}

}  // namespace npusan::recorder
