// Stand-in for the bounds-checked C functions that host code calls.
#pragma once

// NOLINTBEGIN(modernize-*): C includes this too.
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef int errno_t;
#define EOK 0

static inline errno_t memmove_s(void* to, size_t capacity, const void* from, size_t n) {
  if (to == NULL || from == NULL) return EINVAL;
  if (n > capacity) return ERANGE;
  memmove(to, from, n);
  return EOK;
}

static inline errno_t memcpy_s(void* to, size_t capacity, const void* from, size_t n) {
  return memmove_s(to, capacity, from, n);
}

static inline errno_t memset_s(void* to, size_t capacity, int byte, size_t n) {
  if (to == NULL) return EINVAL;
  if (n > capacity) return ERANGE;
  memset(to, byte, n);
  return EOK;
}

static inline errno_t strncpy_s(char* to, size_t capacity, const char* from, size_t most) {
  if (to == NULL || from == NULL) return EINVAL;
  size_t n = 0;
  while (n < most && from[n] != 0) ++n;
  if (n >= capacity) return ERANGE;
  memcpy(to, from, n);
  to[n] = 0;
  return EOK;
}

static inline errno_t strcpy_s(char* to, size_t capacity, const char* from) {
  return strncpy_s(to, capacity, from, capacity);
}

// These give -1 if the text was cut.
static inline int vsnprintf_s(char* to, size_t capacity, size_t most, const char* format,
                              va_list values) {
  const size_t room = most < capacity ? most + 1 : capacity;
  const int length = vsnprintf(to, room, format, values);
  return length >= 0 && (size_t)length < room ? length : -1;
}

static inline int snprintf_s(char* to, size_t capacity, size_t most, const char* format, ...) {
  va_list values;
  va_start(values, format);
  const int length = vsnprintf_s(to, capacity, most, format, values);
  va_end(values);
  return length;
}

#define sprintf_s(to, capacity, ...) snprintf_s(to, capacity, capacity, __VA_ARGS__)
// NOLINTEND(modernize-*)
