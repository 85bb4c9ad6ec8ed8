// Stand-in for the bounds-checked C functions that tiling code calls.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstring>

using errno_t = int;
#define EOK 0

inline errno_t memcpy_s(void* to, size_t capacity, const void* from, size_t n) {
  if (to == nullptr || from == nullptr) return EINVAL;
  if (n > capacity) return ERANGE;
  std::memcpy(to, from, n);
  return EOK;
}

inline errno_t memset_s(void* to, size_t capacity, int byte, size_t n) {
  if (to == nullptr) return EINVAL;
  if (n > capacity) return ERANGE;
  std::memset(to, byte, n);
  return EOK;
}

inline errno_t strcpy_s(char* to, size_t capacity, const char* from) {
  if (from == nullptr) return EINVAL;
  return memcpy_s(to, capacity, from, std::strlen(from) + 1);
}
