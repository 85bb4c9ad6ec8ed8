// Finds the runtime's own functions behind the hooks.
#pragma once

#include <atomic>

namespace npusan::recorder {

// Null if no loaded library has it. Never loads one.
void* FindOriginal(const char* name);

// A failure is not remembered, because the runtime may be loaded later.
inline void* FindOriginal(const char* name, std::atomic<void*>& remembered) {
  void* function = remembered.load(std::memory_order_relaxed);
  if (function == nullptr)
    remembered.store(function = FindOriginal(name), std::memory_order_relaxed);
  return function;
}

}  // namespace npusan::recorder
