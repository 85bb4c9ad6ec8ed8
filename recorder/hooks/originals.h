// Finds the runtime's own functions behind the hooks.
#pragma once

#include <atomic>
#include <initializer_list>
#include <span>
#include <string_view>

#include "common/host/abi.h"

namespace npusan::recorder {

// The next definition after the hooks', or else that of one of these libraries. Null if no loaded
// library has it. Never loads one.
void* FindIn(std::initializer_list<const char*> libraries, const char* name);
// Among the layers of the runtime.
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

inline int32_t CurrentDevice() {
  int32_t device = 0;
  aclrtGetDevice({&device});
  return device;
}

// Empty if the runtime cannot tell.
inline std::string_view ChipName() {
  const void* name = aclrtGetSocName();
  return name == nullptr ? "" : static_cast<const char*>(name);
}

// Fills all of `bytes`.
inline bool CopyToHost(std::span<char> bytes, const void* source) {
  constexpr uint32_t kToHost = 2;
  const RelaxedCapture relaxed;
  return bytes.empty() ||
         aclrtMemcpy(bytes.data(), bytes.size(), source, bytes.size(), kToHost) == 0;
}

}  // namespace runtime
}  // namespace npusan::recorder
