// A memory pool that reports its blocks through mstx, as a framework's allocator does.
#pragma once

#include <map>

#include "acl/acl.h"
#include "mstx/ms_tools_ext.h"

class Pool {
 public:
  explicit Pool(size_t bytes) : domain_(mstxDomainCreateA("activations")) {
    aclrtMalloc(reinterpret_cast<void**>(&base_), bytes, ACL_MEM_MALLOC_HUGE_FIRST);
    const mstxMemVirtualRangeDesc_t range{0, base_, bytes};
    const mstxMemHeapDesc_t heap{MSTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR,
                                 MSTX_MEM_TYPE_VIRTUAL_ADDRESS, &range};
    heap_ = mstxMemHeapRegister(domain_, &heap);
  }
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() {
    mstxMemHeapUnregister(domain_, heap_);
    aclrtFree(base_);
  }

  // The first gap that is large enough.
  float* Take(size_t bytes) {
    char* start = base_;
    for (const auto& [block, size] : blocks_) {
      if (start + bytes <= block) break;
      start = block + size;
    }
    blocks_[start] = bytes;
    const mstxMemVirtualRangeDesc_t range{0, start, bytes};
    const mstxMemRegionsRegisterBatch_t batch{heap_, MSTX_MEM_TYPE_VIRTUAL_ADDRESS, 1, &range,
                                              nullptr};
    mstxMemRegionsRegister(domain_, &batch);
    return reinterpret_cast<float*>(start);
  }

  void Give(float* block) {
    blocks_.erase(reinterpret_cast<char*>(block));
    const mstxMemRegionRef_t region{MSTX_MEM_REGION_REF_TYPE_POINTER, {block}};
    const mstxMemRegionsUnregisterBatch_t batch{1, &region};
    mstxMemRegionsUnregister(domain_, &batch);
  }

 private:
  mstxDomainHandle_t domain_;
  mstxMemHeapHandle_t heap_;
  char* base_ = nullptr;
  std::map<char*, size_t> blocks_;
};
