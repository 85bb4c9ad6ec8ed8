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

// A buffer's capacity follows its pointer. Each conversion is scanned alone, with a width that
// fits.
static inline int sscanf_s(const char* text, const char* format, ...) {
  va_list values;
  va_start(values, format);
  int count = 0, used = 0;
  for (const char* start = format; (format = strchr(format, '%')) != NULL && used >= 0;) {
    const char* digits = ++format;
    char* kind = NULL;
    unsigned long width = strtoul(digits + (*digits == '*'), &kind, 10);
    const char* end = kind + strspn(kind, "hlLjzt");
    if (*end == '[') end = strchr(end + (end[1] == '^' ? 3 : 2), ']');
    if (end == NULL || *end == 0) break;
    format = end + 1;
    if (*digits == '*' || *end == '%') continue;
    void* to = va_arg(values, void*);
    if (strchr("s]c", *end) != NULL) {
      const unsigned capacity = va_arg(values, unsigned), ending = *end != 'c';
      if (capacity <= ending) break;
      if (width == 0 ? ending != 0 : width > capacity - ending) width = capacity - ending;
    }
    char one[256];
    if (sprintf_s(one, sizeof one, "%.*s%.0lu%.*s%%n", (int)(digits - start), start, width,
                  (int)(format - kind), kind) < 0) {
      break;
    }
    used = -1;
    if (sscanf(text, one, to, &used) == 1) ++count;
    if (used >= 0) text += used;
    start = format;
  }
  va_end(values);
  return count > 0 ? count : -1;
}
// NOLINTEND(modernize-*)
