// Checks calls.def and our layouts against the headers of a CANN installation. It is only compiled,
// and only when NPUSAN_CANN_INCLUDE names those headers' folders.
#if NPUSAN_HAS_CANN
#define RT_RUNTIME_DISABLE_DEPRECATED_WARNINGS
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#include "common/host/abi.h"
#include "recorder/hooks/api/mstx_abi.h"

// A function that this release lacks resolves to one of these, which the vendor's would hide.
namespace absent {
struct Absent {};
#define NPUSAN_CALL(id, name, ...) constexpr Absent name;
#define NPUSAN_ALIAS NPUSAN_CALL
#define NPUSAN_ANNOTATION(...)
#include "common/host/calls.def"
}  // namespace absent

#include <acl/acl.h>
#include <runtime/rt.h>
#if __has_include(<rts/rts.h>)
#include <rts/rts.h>
#endif
#if __has_include(<rt_external.h>)
#include <rt_external.h>
#endif
#if __has_include(<adump_pub.h>)
#include <adump_pub.h>
#endif
#if __has_include(<ms_tools_ext.h>)
#include <ms_tools_ext.h>
#endif

// A qualified name looks here only if the global namespace has no such declaration.
using namespace absent;

namespace npusan::abi {
namespace {

// What a parameter is passed as.
template <typename T>
auto Unwrapped() {
  if constexpr (std::is_reference_v<T>) {
    return static_cast<std::remove_reference_t<T>*>(nullptr);
  } else if constexpr (requires(T wrapper) { wrapper.value; }) {
    return T().value;
  } else {
    return T();
  }
}

// Signs and names may differ. Where the hooks follow a pointer, what it points to must agree too.
template <typename OurParameter, typename TheirParameter>
constexpr bool IsAlike() {
  using Ours = decltype(Unwrapped<OurParameter>());
  using Theirs = decltype(Unwrapped<TheirParameter>());
  if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    using OurTarget = std::remove_pointer_t<Ours>;
    using TheirTarget = std::remove_pointer_t<Theirs>;
    if constexpr (std::is_void_v<OurTarget> || std::is_void_v<TheirTarget>) {
      return true;
    } else {
      return sizeof(OurTarget) == sizeof(TheirTarget);
    }
  } else {
    return sizeof(Ours) == sizeof(Theirs) && std::is_pointer_v<Ours> == std::is_pointer_v<Theirs> &&
           std::is_class_v<Ours> == std::is_class_v<Theirs> && !std::is_floating_point_v<Theirs>;
  }
}

template <typename OurResult, typename... Ours>
struct Signature {
  // Takes the overload with as many parameters. The C++ headers add others for convenience.
  template <typename TheirResult, typename... Theirs>
    requires(sizeof...(Theirs) == sizeof...(Ours))
  static constexpr bool Fits(TheirResult (*)(Theirs...)) {
    return sizeof(OurResult) == sizeof(TheirResult) && (IsAlike<Ours, Theirs>() && ...);
  }
  static constexpr bool Fits(Absent) { return true; }
};

template <typename OurResult, typename... Ours>
Signature<OurResult, Ours...> SignatureOf(OurResult (*)(Ours...));

#define NPUSAN_CALL(id, name, role, parameters, ...)                                               \
  static_assert(                                                                                   \
      decltype(SignatureOf(static_cast<Result<Call::name>(*) parameters>(nullptr)))::Fits(::name), \
      #name " differs");
#define NPUSAN_ALIAS NPUSAN_CALL
#define NPUSAN_ANNOTATION(...)
#include "common/host/calls.def"

#define NPUSAN_FIELD(Ours, ours, Theirs, theirs) \
  static_assert(sizeof(Ours) == sizeof(Theirs) && offsetof(Ours, ours) == offsetof(Theirs, theirs))

NPUSAN_FIELD(Location, type, aclrtMemLocation, type);
NPUSAN_FIELD(PhysicalProperties, location, aclrtPhysicalMemProp, location);
NPUSAN_FIELD(AccessDescription, location, aclrtMemAccessDesc, location);
NPUSAN_FIELD(DeviceBinary, data, rtDevBinary_t, data);
NPUSAN_FIELD(DeviceBinary, bytes, rtDevBinary_t, length);
NPUSAN_FIELD(Placeholder, data_offset, aclrtPlaceHolderInfo, dataOffset);
NPUSAN_FIELD(Placeholder, data_offset, rtHostInputInfo_t, dataOffset);
NPUSAN_FIELD(ArgumentBlock, placeholders, rtArgsEx_t, hostInputInfoPtr);
NPUSAN_FIELD(ArgumentBlock, bytes, rtArgsEx_t, argsSize);
NPUSAN_FIELD(ArgumentBlock, tiling.address_offset, rtArgsEx_t, tilingAddrOffset);
NPUSAN_FIELD(ArgumentBlock, tiling.data_offset, rtArgsEx_t, tilingDataOffset);
NPUSAN_FIELD(ArgumentBlock, placeholder_count, rtArgsEx_t, hostInputInfoNum);
NPUSAN_FIELD(ArgumentBlock, has_tiling, rtArgsEx_t, hasTiling);
NPUSAN_FIELD(ArgumentBlock, is_on_device, rtArgsEx_t, isNoNeedH2DCopy);
NPUSAN_FIELD(SizeTable, index, rtArgsSizeInfo_t, atomicIndex);
NPUSAN_FIELD(CpuKernelNames, kernel, rtKernelLaunchNames_t, kernelName);
NPUSAN_FIELD(RandomTask, result, aclrtRandomNumTaskInfo, randomResultAddr);
NPUSAN_FIELD(RandomTask, count, aclrtRandomNumTaskInfo, randomNum);
NPUSAN_FIELD(CountInfo, clears, aclrtCntNotifyWaitInfo, isClear);
NPUSAN_FIELD(Attribute, value, aclrtLaunchKernelAttr, value);
NPUSAN_FIELD(Attribute, value, aclrtBinaryLoadOption, value);
NPUSAN_FIELD(Attributes, count, aclrtLaunchKernelCfg, numAttrs);
static_assert(offsetof(TaskConfig, schedule_mode) == offsetof(rtTaskCfgInfo_t, schemMode));

static_assert(Unsupported<Call::aclInit>() == ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
static_assert(AclCopyKind(RT_MEMCPY_DEVICE_TO_HOST) == ACL_MEMCPY_DEVICE_TO_HOST &&
              AclCopyKind(RT_MEMCPY_ADDR_DEVICE_TO_DEVICE) == ACL_MEMCPY_DEVICE_TO_DEVICE &&
              AclCopyKind(RT_MEMCPY_HOST_TO_DEVICE_EX) == ACL_MEMCPY_HOST_TO_DEVICE &&
              AclCopyKind(RT_MEMCPY_DEVICE_TO_HOST_EX) == ACL_MEMCPY_DEVICE_TO_HOST);

#if __has_include(<ms_tools_ext.h>)
NPUSAN_FIELD(mstx::Range, memory, mstxMemVirtualRangeDesc_t, ptr);
NPUSAN_FIELD(mstx::Range, bytes, mstxMemVirtualRangeDesc_t, size);
NPUSAN_FIELD(mstx::Heap, range, mstxMemHeapDesc_t, typeSpecificDesc);
NPUSAN_FIELD(mstx::NewRegions, count, mstxMemRegionsRegisterBatch_t, regionCount);
NPUSAN_FIELD(mstx::NewRegions, ranges, mstxMemRegionsRegisterBatch_t, regionDescArray);
NPUSAN_FIELD(mstx::NewRegions, handles, mstxMemRegionsRegisterBatch_t, regionHandleArrayOut);
NPUSAN_FIELD(mstx::Reference, region, mstxMemRegionRef_t, pointer);
NPUSAN_FIELD(mstx::Permission, reference, mstxMemPermissionsAssignRegionsDesc_t, region);
NPUSAN_FIELD(mstx::Batch<mstx::Reference>, items, mstxMemRegionsUnregisterBatch_t, refArray);
NPUSAN_FIELD(mstx::Batch<mstx::Permission>, items, mstxMemPermissionsAssignBatch_t,
             regionDescArray);
#endif

}  // namespace
}  // namespace npusan::abi
#endif
