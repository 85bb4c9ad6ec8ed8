// Finds the runtime's own functions behind the hooks.
#pragma once

#include <atomic>
#include <span>

#include "common/host/abi.h"

namespace npusan::recorder {

// Null if no loaded library has it. Never loads one.
void* FindOriginal(const char* name);

// A failure is not remembered, because the runtime may be loaded later.
inline void* FindOriginal(const char* name, std::atomic<void*>& remembered) {
  void* function = remembered.load(std::memory_order_relaxed);
  if (function == nullptr) {
    remembered.store(function = FindOriginal(name), std::memory_order_relaxed);
  }
  return function;
}

// For the recorder's own calls. It makes them inside a hook, so none is recorded.
namespace runtime {

using namespace abi;

#define NPUSAN_CALL(id, name, role, parameters, arguments, ...)                               \
  inline Result<Call::name> name parameters {                                                 \
    static constinit std::atomic<void*> remembered;                                           \
    const auto original = reinterpret_cast<decltype(&name)>(FindOriginal(#name, remembered)); \
    return original == nullptr ? Unsupported<Call::name>() : original arguments;              \
  }
#define NPUSAN_ALIAS(...)
#define NPUSAN_ANNOTATION(...)
#include "common/host/calls.def"

// While this exists, the thread's calls do not break a capture.
class RelaxedCapture {
 public:
  RelaxedCapture() { aclmdlRICaptureThreadExchangeMode({&mode_}); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { aclmdlRICaptureThreadExchangeMode({&mode_}); }

 private:
  uint32_t mode_ = 2;
};

// Fills all of `bytes`.
inline bool CopyToHost(std::span<char> bytes, const void* source) {
  constexpr uint32_t kToHost = 2;
  const RelaxedCapture relaxed;
  return bytes.empty() ||
         aclrtMemcpy(bytes.data(), bytes.size(), source, bytes.size(), kToHost) == 0;
}

}  // namespace runtime
}  // namespace npusan::recorder
