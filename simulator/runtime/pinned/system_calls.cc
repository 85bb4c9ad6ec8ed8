// Stands before some calls of the C library, in a program that links the simulator. The system does
// not fault on a guarded page, so the guards must hear of reads and writes of files. They also need
// their signals to arrive.
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>

#include "simulator/runtime/pinned/guards.h"

namespace {

using npusan::simulator::SystemCallBuffer;

constinit thread_local bool was_reached = false;
// A sanitizer sets its handlers before the rest of this library may run.
constinit std::atomic<bool> has_started;

// This library may come after the C library, where nothing is next. `found` takes the place of a
// guarded static, whose lock a sanitizer cannot serve while it starts.
void* InCLibrary(const char* name, std::atomic<void*>& found) {
  void* next = found;
  if (next != nullptr) return next;
  next = dlsym(RTLD_NEXT, name);
  return found = next != nullptr ? next : dlsym(dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD), name);
}

// `call` returns how many items of `unit` bytes it moved. `ahead` bytes come before these parts.
template <typename Call>
auto Transfer(const iovec* parts, int count, size_t unit, bool writes, const void* caller,
              Call call, size_t ahead = 0) -> decltype(call()) {
  if (parts == nullptr || count <= 0) return call();
  const SystemCallBuffer buffer(parts->iov_base, parts->iov_len);
  const auto items =
      Transfer(parts + 1, count - 1, unit, writes, caller, call, ahead + parts->iov_len);
  if (items > 0 && items * unit > ahead) {
    const size_t bytes = std::min<size_t>(items * unit - ahead, parts->iov_len);
    npusan::simulator::NoteSystemAccess(parts->iov_base, bytes, writes, caller);
  }
  return items;
}

// A fault kills a thread that blocks it, so no program gains from that.
const sigset_t* WithoutFaults(int how, const sigset_t* signals, sigset_t&& copy = {}) {
  if (signals == nullptr || how == SIG_UNBLOCK) return signals;
  copy = *signals;
  sigdelset(&copy, SIGSEGV);
  sigdelset(&copy, SIGTRAP);
  return &copy;
}

// The program's handler must not get the faults of guards. The next copy puts ours in front again.
void BeforeNewHandler(int number) {
  if (has_started && (number == SIGSEGV || number == SIGTRAP)) npusan::simulator::UnguardAll();
}

}  // namespace

bool npusan::simulator::SeesSystemCalls() {
  has_started = true;
  was_reached = false;
  reinterpret_cast<decltype(&readv)>(dlsym(RTLD_DEFAULT, "readv"))(-1, nullptr, 0);
  return was_reached;
}

#define NPUSAN_WRAP(Result, name, parameters, ...)                                      \
  extern "C" [[gnu::visibility("default")]] Result name parameters {                    \
    static constinit std::atomic<void*> found;                                          \
    const auto next = reinterpret_cast<Result(*) parameters>(InCLibrary(#name, found)); \
    __VA_ARGS__;                                                                        \
  }
#define NPUSAN_TRANSFER(parts, count, unit, writes, arguments) \
  Transfer(parts, count, unit, writes, __builtin_return_address(0), [&] { return next arguments; })
#define NPUSAN_BUFFER(name, writes, parameters, arguments)                                 \
  NPUSAN_WRAP(ssize_t, name, parameters, const iovec part{const_cast<void*>(data), bytes}; \
              return NPUSAN_TRANSFER(&part, 1, 1, writes, arguments))
#define NPUSAN_ITEMS(name, writes, Data)                                        \
  NPUSAN_WRAP(size_t, name, (Data data, size_t size, size_t count, FILE* file), \
              const iovec part{const_cast<void*>(data), size * count};          \
              return NPUSAN_TRANSFER(&part, 1, size, writes, (data, size, count, file)))

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-redundant-casting)
// clang-format off
NPUSAN_BUFFER(read, true, (int file, void* data, size_t bytes), (file, data, bytes))
NPUSAN_BUFFER(write, false, (int file, const void* data, size_t bytes), (file, data, bytes))
NPUSAN_BUFFER(pread, true, (int file, void* data, size_t bytes, off_t at), (file, data, bytes, at))
NPUSAN_BUFFER(pread64, true, (int file, void* data, size_t bytes, off64_t at),
              (file, data, bytes, at))
NPUSAN_BUFFER(pwrite, false, (int file, const void* data, size_t bytes, off_t at),
              (file, data, bytes, at))
NPUSAN_BUFFER(pwrite64, false, (int file, const void* data, size_t bytes, off64_t at),
              (file, data, bytes, at))
NPUSAN_BUFFER(recv, true, (int file, void* data, size_t bytes, int flags),
              (file, data, bytes, flags))
NPUSAN_BUFFER(send, false, (int file, const void* data, size_t bytes, int flags),
              (file, data, bytes, flags))
NPUSAN_BUFFER(recvfrom, true,
              (int file, void* data, size_t bytes, int flags, sockaddr* peer, socklen_t* length),
              (file, data, bytes, flags, peer, length))
NPUSAN_BUFFER(sendto, false,
              (int file, const void* data, size_t bytes, int flags, const sockaddr* peer,
               socklen_t length), (file, data, bytes, flags, peer, length))
NPUSAN_ITEMS(fread, true, void*)
NPUSAN_ITEMS(fwrite, false, const void*)
NPUSAN_WRAP(ssize_t, readv, (int file, const iovec* parts, int count),
            was_reached = true; return NPUSAN_TRANSFER(parts, count, 1, true, (file, parts, count)))
NPUSAN_WRAP(ssize_t, writev, (int file, const iovec* parts, int count),
            return NPUSAN_TRANSFER(parts, count, 1, false, (file, parts, count)))
NPUSAN_WRAP(int, pthread_sigmask, (int how, const sigset_t* signals, sigset_t* earlier),
            return next(how, WithoutFaults(how, signals), earlier))
NPUSAN_WRAP(int, sigprocmask, (int how, const sigset_t* signals, sigset_t* earlier),
            return next(how, WithoutFaults(how, signals), earlier))
NPUSAN_WRAP(sighandler_t, signal, (int number, sighandler_t handler),
            BeforeNewHandler(number); return next(number, handler))
NPUSAN_WRAP(int, sigaction, (int number, const struct sigaction* action, struct sigaction* earlier),
            if (action != nullptr) BeforeNewHandler(number); return next(number, action, earlier))
// clang-format on
// NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-redundant-casting)
