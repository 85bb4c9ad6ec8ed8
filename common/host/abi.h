// The parameter types of calls.def: our own declarations of what the runtime's functions take.
#pragma once

#include <cstddef>
#include <cstdint>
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

}  // namespace npusan::abi
