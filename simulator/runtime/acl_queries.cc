// AscendCL and runtime calls that only convert a number or answer a question.
#include <cstdio>
#include <cstring>

#include "common/isa/chip.h"
#include "runtime/rt.h"
#include "simulator/chip/unsupported.h"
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
  const npusan::Chip chip = SimulatedChip();
  const std::pair<aclrtDevAttr, uint64_t> answers[] = {
      {ACL_DEV_ATTR_AICORE_CORE_NUM, chip.cube_cores},
      {ACL_DEV_ATTR_CUBE_CORE_NUM, chip.cube_cores},
      {ACL_DEV_ATTR_VECTOR_CORE_NUM, chip.vector_cores},
      {ACL_DEV_ATTR_UBUF_PER_VECTOR_CORE, chip.capacity[Index(npusan::Space::kUb)]},
      {ACL_DEV_ATTR_TOTAL_GLOBAL_MEM_SIZE, chip.gm_bytes},
      {ACL_DEV_ATTR_L2_CACHE_SIZE, chip.l2_bytes},
      {ACL_DEV_ATTR_IS_VIRTUAL, 0},
      {ACL_DEV_ATTR_NPU_ARCH, chip.architecture}};
  for (const auto& [question, answer] : answers) {
    if (question != attribute) continue;
    *value = answer;
    return ACL_SUCCESS;
  }
  npusan::simulator::ExitForLackOf("aclrtGetDeviceInfo for attribute " + std::to_string(attribute));
}

aclError aclGetDeviceCapability(uint32_t device, aclDeviceInfo question, int64_t* value) {
  switch (question) {
    case ACL_DEVICE_INFO_AI_CORE_NUM:
      return aclrtGetDeviceInfo(device, ACL_DEV_ATTR_AICORE_CORE_NUM, value);
    case ACL_DEVICE_INFO_VECTOR_CORE_NUM:
      return aclrtGetDeviceInfo(device, ACL_DEV_ATTR_VECTOR_CORE_NUM, value);
    case ACL_DEVICE_INFO_L2_SIZE:
      return aclrtGetDeviceInfo(device, ACL_DEV_ATTR_L2_CACHE_SIZE, value);
    default:
      return ACL_ERROR_INVALID_PARAM;
  }
}

// No limit can be set, so each is the chip's number of cores.
aclError aclrtGetDeviceResLimit(int32_t device, aclrtDevResLimitType type, uint32_t* value) {
  if (!npusan::simulator::IsDevice(device)) return ACL_ERROR_RT_INVALID_DEVICEID;
  return aclrtGetResInCurrentThread(type, value);
}

aclError aclrtGetStreamResLimit(aclrtStream stream, aclrtDevResLimitType type, uint32_t* value) {
  return Runtime::WithStream(stream,
                             [&](auto&, auto&) { return aclrtGetResInCurrentThread(type, value); });
}

aclError aclrtGetResInCurrentThread(aclrtDevResLimitType type, uint32_t* value) {
  if (value == nullptr) return ACL_ERROR_INVALID_PARAM;
  const npusan::Chip chip = SimulatedChip();
  *value = type == ACL_RT_DEV_RES_CUBE_CORE ? chip.cube_cores : chip.vector_cores;
  return ACL_SUCCESS;
}

aclError aclrtGetVersion(int32_t* major, int32_t* minor, int32_t* patch) {
  if (major == nullptr || minor == nullptr || patch == nullptr) return ACL_ERROR_INVALID_PARAM;
  *major = ACL_MAJOR_VERSION;
  *minor = ACL_MINOR_VERSION;
  *patch = ACL_PATCH_VERSION;
  return ACL_SUCCESS;
}

aclError aclrtStreamGetId(aclrtStream stream, int32_t* id) {
  if (id == nullptr) return ACL_ERROR_INVALID_PARAM;
  if (stream == nullptr) aclrtCtxGetCurrentDefaultStream(&stream);
  *id = static_cast<int32_t>(npusan::simulator::AddressOf(stream) / 16);
  return Runtime::WithStream(
      stream, [](auto&, auto&) { return ACL_SUCCESS; }, Runtime::Reach::kAnyContext);
}

aclError aclrtStreamGetFlags(aclrtStream handle, uint32_t* flags) {
  if (flags == nullptr) return ACL_ERROR_INVALID_PARAM;
  return Runtime::WithStream(handle, [flags](auto& stream, auto&) {
    *flags = stream.flags;
    return ACL_SUCCESS;
  });
}

size_t aclDataTypeSize(aclDataType type) {
  switch (type) {
    case ACL_DT_UNDEFINED:
    case ACL_STRING:
      return 0;
    case ACL_UINT1:
    case ACL_INT4:
    case ACL_BOOL:
    case ACL_INT8:
    case ACL_UINT8:
    case ACL_HIFLOAT8:
    case ACL_FLOAT8_E5M2:
    case ACL_FLOAT8_E4M3FN:
    case ACL_FLOAT8_E8M0:
      return 1;
    case ACL_FLOAT16:
    case ACL_BF16:
    case ACL_INT16:
    case ACL_UINT16:
      return 2;
    case ACL_FLOAT:
    case ACL_INT32:
    case ACL_UINT32:
    case ACL_COMPLEX32:
      return 4;
    case ACL_COMPLEX128:
      return 16;
    default:
      return 8;
  }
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

aclError aclrtPeekAtLastError(aclrtLastErrLevel level) { return aclrtGetLastError(level); }

// There is no timing model. The answer is not zero, because programs divide by it.
aclError aclrtEventElapsedTime(float* milliseconds, aclrtEvent start, aclrtEvent end) {
  if (milliseconds == nullptr) return ACL_ERROR_INVALID_PARAM;
  Runtime& runtime = Runtime::Get();
  const auto lock = runtime.Lock();
  for (aclrtEvent handle : {start, end}) {
    const auto event = npusan::simulator::Lookup(runtime.events, handle);
    if (event == nullptr)
      return handle == nullptr ? ACL_ERROR_INVALID_PARAM : ACL_ERROR_RT_INVALID_HANDLE;
    if (event->latest_is_done == nullptr) return ACL_ERROR_RT_INTERNAL_ERROR;
    if (!*event->latest_is_done) return ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID;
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

aclError aclrtGetHardwareSyncAddr(void** address) {
  uint32_t bytes = 0;
  return rtGetC2cCtrlAddr(reinterpret_cast<uint64_t*>(address), &bytes);
}

rtError_t rtGetSocVersion(char* name, uint32_t capacity) {
  if (name == nullptr || capacity <= std::strlen(npusan::simulator::kSocName)) {
    return ACL_ERROR_RT_PARAM_INVALID;
  }
  std::snprintf(name, capacity, "%s", npusan::simulator::kSocName);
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
