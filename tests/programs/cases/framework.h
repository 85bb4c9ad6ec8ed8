// The calls that torch_npu and HCCL make, for the programs about frameworks.
#pragma once

#include <cstring>

#include "host_case.h"
#include "mstx/ms_tools_ext.h"
#include "runtime/rt.h"

// Hands out tiles, and reports them to mstx.
class Allocator {
 public:
  static constexpr size_t kSegmentBytes = 2 << 20;

  // An expandable segment: physical memory that is mapped into a reservation, and kept for good.
  Allocator() {
    const aclrtPhysicalMemProp properties{ACL_MEM_HANDLE_TYPE_NONE,
                                          ACL_MEM_ALLOCATION_TYPE_PINNED,
                                          ACL_HBM_MEM_HUGE,
                                          {0, ACL_MEM_LOCATION_TYPE_DEVICE}};
    Require(aclrtReserveMemAddress(&segment_, 4 * kSegmentBytes, 0, nullptr, 1));
    for (size_t at = 0; at < 2 * kSegmentBytes; at += kSegmentBytes) {
      aclrtDrvMemHandle physical = nullptr;
      Require(aclrtMallocPhysical(&physical, kSegmentBytes, &properties, 0));
      Require(aclrtMapMem(At(at), kSegmentBytes, 0, physical, 0));
    }
  }

  char* Take(size_t offset, size_t bytes = kTile) {
    const mstxMemVirtualRangeDesc_t range{0, At(offset), bytes};
    const mstxMemRegionsRegisterBatch_t batch{nullptr, {}, 1, &range, nullptr};
    mstxMemRegionsRegister(domain_, &batch);
    return At(offset);
  }

  void GiveBack(void* tensor) {
    const mstxMemRegionRef_t region{MSTX_MEM_REGION_REF_TYPE_POINTER, {tensor}};
    const mstxMemRegionsUnregisterBatch_t batch{1, &region};
    mstxMemRegionsUnregister(domain_, &batch);
  }

 private:
  char* At(size_t offset) const { return static_cast<char*>(segment_) + offset; }

  void* segment_ = nullptr;
  mstxDomainHandle_t domain_ = mstxDomainCreateA("ptaCaching");
};

__global__ __vector__ void Layer(__gm__ void* in, __gm__ void* out) {
  Load(UB_FLOATS(0), in, kTile);
  SYNC(MTE2, MTE3);
  Store(out, UB_FLOATS(0), kTile);
}

template <typename Calls>
aclmdlRI Capture(aclrtStream stream, Calls calls) {
  aclmdlRI graph = nullptr;
  Require(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
  calls();
  Require(aclmdlRICaptureEnd(stream, &graph));
  return graph;
}

// A launch in a graph that waits for its update.
class UpdatedLaunch {
 public:
  UpdatedLaunch() { Require(aclrtCreateEventWithFlag(&updated_, ACL_EVENT_EXTERNAL)); }

  template <typename Launch>
  void Store(aclrtStream stream, Launch launch) {
    Require(aclrtStreamWaitEvent(stream, updated_));
    Require(aclrtResetEvent(updated_, stream));
    Require(aclmdlRICaptureTaskGrpBegin(stream));
    launch();
    Require(aclmdlRICaptureTaskGrpEnd(stream, &group_));
  }

  template <typename Launch>
  void Update(aclrtStream stream, Launch launch) {
    Require(aclmdlRICaptureTaskUpdateBegin(stream, group_));
    launch();
    Require(aclmdlRICaptureTaskUpdateEnd(stream));
    Require(aclrtRecordEvent(updated_, stream));
  }

 private:
  aclrtEvent updated_ = nullptr;
  aclrtTaskGrp group_ = nullptr;
};

struct CollectiveArguments {
  void* data;
  uint64_t notify;
};

extern "C" [[gnu::visibility("default")]] uint32_t CollectiveKernel(void* arguments) {
  auto* notify = reinterpret_cast<int64_t*>(static_cast<CollectiveArguments*>(arguments)->notify);
  __atomic_store_n(notify, 1, __ATOMIC_SEQ_CST);
  return 0;
}

// A collective that runs on the AI CPU, and records a notify from there when it is done.
class Communicator {
 public:
  Communicator() {
    Require(aclrtCreateNotify(&ready_, 0));
    Require(aclrtCreateNotify(&done_, 0));
    char key[65] = {};
    Require(aclrtNotifyGetExportKey(done_, key, sizeof key, 0));
  }

  void AllReduce(void* data, aclrtStream stream) {
    aclmdlRICaptureStatus status{};
    aclmdlRI graph = nullptr;
    Require(aclmdlRICaptureGetInfo(stream, &status, &graph));
    if (status == ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE) Require(rtStreamAddToModel(own_, graph));
    Require(aclrtRecordNotify(ready_, stream));
    Require(aclrtWaitAndResetNotify(ready_, own_, 0));
    CollectiveArguments arguments{data};
    Require(rtGetNotifyAddress(done_, &arguments.notify));
    const rtArgsEx_t block{&arguments, nullptr, sizeof arguments};
    Require(rtCpuKernelLaunchWithFlag("", "CollectiveKernel", 1, &block, nullptr, own_, 0));
    Require(aclrtWaitAndResetNotify(done_, stream, 0));
  }

 private:
  Stream own_;
  aclrtNotify ready_ = nullptr;
  aclrtNotify done_ = nullptr;
};

// Draws normal floats. As the operator library does, it may name their count by its address.
inline void DrawNormal(void* result, uint64_t count, const void* count_on_device, void* counter,
                       aclrtStream stream) {
  const auto parameter = [](auto value, bool is_address = false) {
    aclrtRandomParaInfo info{is_address, {}, sizeof value};
    std::memcpy(info.valueOrAddr, &value, sizeof value);
    return info;
  };
  aclrtRandomNumTaskInfo task{ACL_FLOAT, {ACL_RT_RANDOM_NUM_FUNC_TYPE_NORMAL_DIS}};
  task.randomNumFuncParaInfo.paramInfo.normalDisInfo = {parameter(0.0f), parameter(1.0f)};
  task.randomResultAddr = result;
  task.randomCounterAddr = counter;
  task.randomSeed = parameter(uint64_t{7});
  task.randomNum = count_on_device != nullptr ? parameter(count_on_device, true) : parameter(count);
  Require(aclrtRandomNumAsync(&task, stream, nullptr));
}
