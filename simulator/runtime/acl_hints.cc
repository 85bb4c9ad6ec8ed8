// AscendCL calls about time, caches and profiling. The simulator has none of these, and a program's
// results are the same without them.
#include <functional>
#include <string_view>

#include "acl/acl_prof.h"
#include "simulator/chip/unsupported.h"
#include "simulator/runtime/runtime.h"

using npusan::simulator::Runtime;

namespace {

aclError CheckStream(aclrtStream stream) {
  return Runtime::WithStream(stream, [](auto&, auto&) { return ACL_SUCCESS; });
}

// What stands for the profiler's objects, which hold nothing.
template <typename T>
T* Token() {
  static char token;
  return reinterpret_cast<T*>(&token);
}

}  // namespace

// A limit chosen for the device would be too short for the simulator.
aclError aclrtSetOpWaitTimeout(uint32_t) { return ACL_SUCCESS; }
aclError aclrtSetOpExecuteTimeOut(uint32_t) { return ACL_SUCCESS; }
aclError aclrtSetOpExecuteTimeOutWithMs(uint32_t) { return ACL_SUCCESS; }
aclError aclrtSetOpExecuteTimeOutV2(uint64_t limit, uint64_t* granted) {
  if (granted == nullptr) return ACL_ERROR_INVALID_PARAM;
  *granted = limit;
  return ACL_SUCCESS;
}

// Invalidating can drop data, which would go unseen.
aclError aclrtCmoAsync(void*, size_t, aclrtCmoType type, aclrtStream stream) {
  if (type == ACL_RT_CMO_TYPE_INVALID) {
    npusan::simulator::ExitForLackOf("aclrtCmoAsync with ACL_RT_CMO_TYPE_INVALID");
  }
  return CheckStream(stream);
}

aclError aclprofInit(const char*, size_t) { return ACL_SUCCESS; }
aclError aclprofFinalize() { return ACL_SUCCESS; }
aclError aclprofSetConfig(aclprofConfigType, const char*, size_t) { return ACL_SUCCESS; }
aclprofConfig* aclprofCreateConfig(uint32_t*, uint32_t, aclprofAicoreMetrics,
                                   const aclprofAicoreEvents*, uint64_t) {
  return Token<aclprofConfig>();
}
aclError aclprofDestroyConfig(const aclprofConfig*) { return ACL_SUCCESS; }
aclError aclprofStart(const aclprofConfig*) { return ACL_SUCCESS; }
aclError aclprofStop(const aclprofConfig*) { return ACL_SUCCESS; }

void* aclprofCreateStamp() { return Token<void>(); }
void aclprofDestroyStamp(void*) {}
aclError aclprofSetStampTraceMessage(void*, const char*, uint32_t) { return ACL_SUCCESS; }
aclError aclprofMark(void*) { return ACL_SUCCESS; }
aclError aclprofMarkEx(const char*, size_t, aclrtStream stream) { return CheckStream(stream); }
aclError aclprofPush(void*) { return ACL_SUCCESS; }
aclError aclprofPop() { return ACL_SUCCESS; }
aclError aclprofRangePushEx(aclprofEventAttributes*) { return ACL_SUCCESS; }
aclError aclprofRangePop() { return ACL_SUCCESS; }
uint64_t aclprofStr2Id(const char* text) {
  return text == nullptr ? 0 : std::hash<std::string_view>()(text);
}
