// The parameter types of calls.def: our own declarations of what the runtime's functions take.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>

#include "common/host/calls.h"

namespace npusan::abi {

// Each of these is passed as its one member, and says how that is recorded.
template <typename T>
struct Out {
  T* value;
};
struct Text {
  const char* value;
};
struct Key {
  const char* value;
};
struct OutKey {
  char* value;
};
struct NumericKey {
  uint64_t value;
};
struct OutNumericKey {
  uint64_t* value;
};

struct EventKey {  // aclrtIpcEventHandle
  char bytes[64];
};

struct OutEventKey {
  EventKey* value;
};

struct Dim3 {  // dim3
  uint32_t x, y, z;

  uint32_t count() const { return x * y * z; }
};

struct Location {  // aclrtMemLocation
  uint32_t id;
  uint32_t type;
};

struct PhysicalProperties {  // aclrtPhysicalMemProp
  uint32_t kinds[3];
  Location location;
  uint64_t reserved;
};

struct AccessDescription {  // aclrtMemAccessDesc
  uint32_t flags;
  Location location;
  uint8_t reserved[12];
};

struct DeviceBinary {  // rtDevBinary_t
  uint32_t magic;
  uint32_t version;
  const void* data;
  uint64_t bytes;
};

// The runtime stores the device's address of the data in the word at `address_offset`.
struct Placeholder {  // aclrtPlaceHolderInfo, rtHostInputInfo_t
  uint32_t address_offset;
  uint32_t data_offset;
};

struct ArgumentBlock {  // rtArgsEx_t
  void* data;
  Placeholder* placeholders;
  uint32_t bytes;
  Placeholder tiling;
  uint16_t placeholder_count;
  uint8_t has_tiling;
  uint8_t is_on_device;
  uint8_t reserved[4];
};

struct SizeTable {  // rtArgsSizeInfo_t
  const uint64_t* words;
  uint32_t index;
};

struct CpuKernelNames {  // rtKernelLaunchNames_t
  const char* library;
  const char* kernel;
  const char* operation;
};

struct Condition {  // aclmdlRICondTaskParams
  void* handle;
  uint32_t type;
  uint32_t count;
  void** models;
};

struct CountInfo {  // aclrtCntNotifyWaitInfo. That of a record has only the first two.
  uint32_t mode;
  uint32_t value;
  uint32_t timeout;
  uint8_t clears;
};

struct RandomTask {  // aclrtRandomNumTaskInfo
  struct Number {
    uint8_t is_address;
    uint8_t value[8];
    uint8_t bytes;
    uint8_t reserved[6];
  };

  uint32_t type;
  uint32_t distribution;  // 0 is a dropout mask, which has a bit for each number.
  Number parameters[2];
  void* table;
  void* result;
  void* counter;
  Number seed;
  Number count;
  uint8_t reserved[8];
};

// An entry of a launch's configuration, or an option for the loading of a binary.
struct Attribute {  // aclrtLaunchKernelAttr, aclrtBinaryLoadOption
  uint32_t id;
  uint8_t value[16];
};
struct Attributes {  // aclrtLaunchKernelCfg, aclrtBinaryLoadOptions
  const Attribute* items;
  size_t count;
};

struct TaskConfig {  // The start of rtTaskCfgInfo_t.
  uint8_t quality;
  uint8_t partition;
  uint8_t schedule_mode;
};

// What a row's function returns: a status, but for these.
template <Call kCall>
using Result =
    std::conditional_t<kCall == Call::aclrtGetSocName || kCall == Call::aclrtCreateBinary ||
                           kCall == Call::AdumpGetDFXInfoAddrForDynamic,
                       void*, int32_t>;

// The answer for a function that the runtime lacks.
template <Call kCall>
constexpr Result<kCall> Unsupported() {
  if constexpr (std::is_pointer_v<Result<kCall>>) {
    return nullptr;
  } else {
    return 207000;
  }
}

// The two layers number the kinds of copy alike only up to 3.
constexpr uint32_t AclCopyKind(uint32_t rt_kind) {
  constexpr uint32_t kToDevice = 1, kToHost = 2, kOnDevice = 3, kByAddress = 4;
  return rt_kind <= 3   ? rt_kind
         : rt_kind == 5 ? kOnDevice
         : rt_kind == 6 ? kToDevice
         : rt_kind == 7 ? kToHost
                        : kByAddress;
}

// From an rtDataType_t to an aclDataType.
constexpr uint32_t AclTypeOfReduce(uint32_t rt_type) {
  constexpr uint32_t kTypes[] = {0, 1, 6, 29, 2, 3, 27, UINT32_MAX, 4, 7, 8};
  return rt_type < std::size(kTypes) ? kTypes[rt_type] : UINT32_MAX;
}

}  // namespace npusan::abi
