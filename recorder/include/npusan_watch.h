/* Watches a range of device memory under `npusan record`. For C and C++, with nothing to link.
 * Without the recorder, both functions do nothing. */
#ifndef NPUSAN_WATCH_H
#define NPUSAN_WATCH_H

#include <dlfcn.h>
#include <stdint.h>

/* From now on the range is read before and after each operator on the current device, until it is
 * freed or unwatched. Reports, snapshots' files and `npusan diff` know it by `name`. */
static inline void npusan_watch(const void* memory, uint64_t bytes, const char* name) {
  void (*watch)(const void*, uint64_t, const char*);
  *(void**)&watch = dlsym(dlopen(0, RTLD_LAZY), "__sanitizer_watch");
  if (watch) watch(memory, bytes, name);
}

/* Ends the watches of npusan_watch() that start at `memory`. */
static inline void npusan_unwatch(const void* memory) {
  void (*unwatch)(const void*);
  *(void**)&unwatch = dlsym(dlopen(0, RTLD_LAZY), "__sanitizer_unwatch");
  if (unwatch) unwatch(memory);
}

#endif
