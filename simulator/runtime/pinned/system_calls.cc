// Stands before the C library's reads and writes of files, in a program that links the simulator.
// The system does not fault on a guarded page, so the guards must hear of these calls.
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cstdio>

#include "simulator/runtime/pinned/guards.h"

namespace {

constinit thread_local bool was_reached = false;

// This library may come after the C library, where nothing is next.
void* InCLibrary(const char* name) {
  void* next = dlsym(RTLD_NEXT, name);
  return next != nullptr ? next : dlsym(dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD), name);
}

void BeforeParts(const iovec* parts, int count, bool writes, const void* caller) {
  for (int i = 0; parts != nullptr && i < count; ++i) {
    npusan::simulator::BeforeSystemCall(parts[i].iov_base, parts[i].iov_len, writes, caller);
  }
}

}  // namespace

bool npusan::simulator::SeesSystemCalls() {
  was_reached = false;
  reinterpret_cast<decltype(&readv)>(dlsym(RTLD_DEFAULT, "readv"))(-1, nullptr, 0);
  return was_reached;
}

using npusan::simulator::BeforeSystemCall;

#define NPUSAN_CALLER __builtin_return_address(0)
#define NPUSAN_WRAP(Result, name, parameters, arguments, ...)                           \
  extern "C" [[gnu::visibility("default")]] Result name parameters {                    \
    static const auto next = reinterpret_cast<Result(*) parameters>(InCLibrary(#name)); \
    __VA_ARGS__;                                                                        \
    return next arguments;                                                              \
  }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
NPUSAN_WRAP(ssize_t, read, (int file, void* data, size_t bytes), (file, data, bytes),
            BeforeSystemCall(data, bytes, true, NPUSAN_CALLER))
NPUSAN_WRAP(ssize_t, write, (int file, const void* data, size_t bytes), (file, data, bytes),
            BeforeSystemCall(data, bytes, false, NPUSAN_CALLER))
NPUSAN_WRAP(ssize_t, pread, (int file, void* data, size_t bytes, off_t at), (file, data, bytes, at),
            BeforeSystemCall(data, bytes, true, NPUSAN_CALLER))
NPUSAN_WRAP(ssize_t, pwrite, (int file, const void* data, size_t bytes, off_t at),
            (file, data, bytes, at), BeforeSystemCall(data, bytes, false, NPUSAN_CALLER))
NPUSAN_WRAP(ssize_t, readv, (int file, const iovec* parts, int count), (file, parts, count),
            was_reached = true, BeforeParts(parts, count, true, NPUSAN_CALLER))
NPUSAN_WRAP(ssize_t, writev, (int file, const iovec* parts, int count), (file, parts, count),
            BeforeParts(parts, count, false, NPUSAN_CALLER))
NPUSAN_WRAP(size_t, fread, (void* data, size_t size, size_t count, FILE* file),
            (data, size, count, file), BeforeSystemCall(data, size* count, true, NPUSAN_CALLER))
NPUSAN_WRAP(size_t, fwrite, (const void* data, size_t size, size_t count, FILE* file),
            (data, size, count, file), BeforeSystemCall(data, size* count, false, NPUSAN_CALLER))
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
