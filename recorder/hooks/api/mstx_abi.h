// Our own declarations of what mstx clients pass.
#pragma once

#include <cstddef>
#include <cstdint>

namespace npusan::abi::mstx {

struct Range {  // mstxMemVirtualRangeDesc_t
  uint32_t device;
  const void* memory;
  uint64_t bytes;
};

struct Heap {  // mstxMemHeapDesc_t
  uint32_t usage;
  uint32_t type;
  const Range* range;
};

struct NewRegions {  // mstxMemRegionsRegisterBatch_t
  const void* heap;
  uint32_t type;
  size_t count;
  const Range* ranges;
  const void** handles;
};

struct Reference {  // mstxMemRegionRef_t
  uint32_t kind;
  const void* region;  // An address or a handle, which here are the same.
};

struct Permission {  // mstxMemPermissionsAssignRegionsDesc_t
  uint32_t flags;
  Reference reference;
};

template <typename Item>
struct Batch {  // mstxMemRegionsUnregisterBatch_t, mstxMemPermissionsAssignBatch_t
  size_t count;
  const Item* items;
};

using Function = void (*)();
using GetTable = int (*)(uint32_t module, Function*** table, unsigned* size);

}  // namespace npusan::abi::mstx
