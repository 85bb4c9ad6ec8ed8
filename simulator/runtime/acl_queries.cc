// AscendCL and runtime calls that only convert a number or answer a question.
#include "acl/acl_queries.h"

#include <cstring>

#include "common/isa/chip.h"
#include "runtime/rt.h"
#include "simulator/core/numbers/numbers.h"
#include "simulator/runtime/runtime.h"

using npusan::simulator::Runtime;

namespace {

npusan::Chip SimulatedChip() { return *npusan::FindChip(npusan::simulator::kSocName); }

}  // namespace

float aclFloat16ToFloat(aclFloat16 value) {
  std::vector<float> numbers;
  npusan::simulator::Unpack(npusan::Type::kF16, std::as_bytes(std::span(&value, 1)), numbers);
  return numbers[0];
}

aclFloat16 aclFloatToFloat16(float value) {
  std::vector<std::byte> packed;
  npusan::simulator::Pack(npusan::Type::kF16, std::span<const float>(&value, 1), packed);
  aclFloat16 bits = 0;
  std::memcpy(&bits, packed.data(), sizeof bits);
  return bits;
}

aclError aclrtGetDeviceInfo(uint32_t device, aclrtDevAttr attribute, int64_t* value) {
  if (value == nullptr) return ACL_ERROR_INVALID_PARAM;
  if (!npusan::simulator::IsDevice(device)) return ACL_ERROR_RT_INVALID_DEVICEID;
  switch (attribute) {
    case ACL_DEV_ATTR_AICORE_CORE_NUM:
    case ACL_DEV_ATTR_CUBE_CORE_NUM:
      *value = SimulatedChip().cube_cores;
      return ACL_SUCCESS;
    case ACL_DEV_ATTR_VECTOR_CORE_NUM:
      *value = SimulatedChip().vector_cores;
      return ACL_SUCCESS;
    case ACL_DEV_ATTR_UBUF_PER_VECTOR_CORE:
      *value = SimulatedChip().capacity[Index(npusan::Space::kUb)];
      return ACL_SUCCESS;
  }
  return ACL_ERROR_INVALID_PARAM;
}

aclError aclGetDeviceCapability(uint32_t device, aclDeviceInfo question, int64_t* value) {
  switch (question) {
    case ACL_DEVICE_INFO_AI_CORE_NUM:
      return aclrtGetDeviceInfo(device, ACL_DEV_ATTR_AICORE_CORE_NUM, value);
    case ACL_DEVICE_INFO_VECTOR_CORE_NUM:
      return aclrtGetDeviceInfo(device, ACL_DEV_ATTR_VECTOR_CORE_NUM, value);
  }
  return ACL_ERROR_INVALID_PARAM;
}

aclError aclrtGetRunMode(aclrtRunMode* mode) {
  if (mode == nullptr) return ACL_ERROR_INVALID_PARAM;
  *mode = ACL_HOST;
  return ACL_SUCCESS;
}

// The simulator returns each error from the call that meets it, and keeps none for later.
aclError aclrtGetLastError(aclrtLastErrLevel level) {
  return level == ACL_RT_THREAD_LEVEL ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM;
}

// There is no timing model. The answer is not zero, because programs divide by it.
aclError aclrtEventElapsedTime(float* milliseconds, aclrtEvent start, aclrtEvent end) {
  if (milliseconds == nullptr) return ACL_ERROR_INVALID_PARAM;
  Runtime& runtime = Runtime::Get();
  const auto lock = runtime.Lock();
  for (aclrtEvent handle : {start, end}) {
    const auto event = npusan::simulator::Lookup(runtime.events, handle);
    if (event == nullptr) return ACL_ERROR_INVALID_PARAM;
    const auto& done = event->latest_is_done;
    if (done == nullptr || !*done) return ACL_ERROR_RT_PARAM_INVALID;
  }
  *milliseconds = 1;
  return ACL_SUCCESS;
}

// Cross-core flags are not kept in memory here, so the address only has to be other than zero.
rtError_t rtGetC2cCtrlAddr(uint64_t* address, uint32_t* bytes) {
  if (address == nullptr || bytes == nullptr) return ACL_ERROR_RT_PARAM_INVALID;
  *address = 0x1000;
  *bytes = 32;
  return RT_ERROR_NONE;
}

rtError_t rtGetAiCoreCount(uint32_t* count) {
  if (count == nullptr) return ACL_ERROR_RT_PARAM_INVALID;
  *count = SimulatedChip().cube_cores;
  return RT_ERROR_NONE;
}

rtError_t rtGetL2CacheOffset(uint32_t device, uint64_t* offset) {
  if (offset == nullptr) return ACL_ERROR_RT_PARAM_INVALID;
  *offset = 0;
  return npusan::simulator::IsDevice(device) ? RT_ERROR_NONE : ACL_ERROR_RT_INVALID_DEVICEID;
}
