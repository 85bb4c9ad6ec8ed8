// The C library's ways to start a program. Each goes through Inheritance::StartProgram.
#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

#include "recorder/hooks/channel.h"

namespace npusan::recorder {
namespace {

using Words = char* const*;

// These are looked up at once, because dlsym is not safe after a fork.
struct Originals {
#define NPUSAN_ORIGINAL(name, ...) \
  decltype(__VA_ARGS__) name = reinterpret_cast<decltype(name)>(dlsym(RTLD_NEXT, #name))
  NPUSAN_ORIGINAL(execve, &::execve);
  NPUSAN_ORIGINAL(execvpe, &::execvpe);
  NPUSAN_ORIGINAL(fexecve, &::fexecve);
  NPUSAN_ORIGINAL(execveat, (int (*)(int, const char*, Words, Words, int)) nullptr);
  NPUSAN_ORIGINAL(posix_spawn, &::posix_spawn);
  NPUSAN_ORIGINAL(posix_spawnp, &::posix_spawnp);
  NPUSAN_ORIGINAL(system, &::system);
  NPUSAN_ORIGINAL(popen, &::popen);
};

const Originals& Original() {
  static const Originals originals;
  return originals;
}

// The program may clear its environment or change its user before it makes any call.
[[gnu::constructor]] void AttachAtLoad() {
  const int error = errno;
  Original();
  TheInheritance();
  errno = error;
}

int Start(const Startup& startup, auto start) {
  Inheritance* inheritance = TheInheritance();
  return inheritance == nullptr ? start(startup.environment)
                                : inheritance->StartProgram(startup, start);
}

int Exec(const char* file, bool searches_path, Words arguments, Words environment) {
  return Start({file, searches_path, false, environment}, [&](Words prepared) {
    return (searches_path ? Original().execvpe : Original().execve)(file, arguments, prepared);
  });
}

// For execl and its kin. An environment may follow the null pointer that ends the arguments.
int ExecList(const char* file, bool searches_path, bool has_environment, const char* first,
             va_list rest) {
  va_list counted;
  va_copy(counted, rest);
  size_t count = 1;
  for (const char* next = first; next != nullptr; next = va_arg(counted, char*)) ++count;
  va_end(counted);
  auto** arguments = static_cast<char**>(alloca(count * sizeof(char*)));
  arguments[0] = const_cast<char*>(first);
  for (size_t index = 1; index < count; ++index) arguments[index] = va_arg(rest, char*);
  return Exec(file, searches_path, arguments, has_environment ? va_arg(rest, Words) : environ);
}

int ExecAt(int descriptor, const char* name, Words environment, auto start) {
  char path[PATH_MAX];
  std::snprintf(path, sizeof path, "/proc/self/fd/%d%s%s", descriptor, *name == '\0' ? "" : "/",
                name);
  return Start({descriptor == AT_FDCWD || *name == '/' ? name : path, false, false, environment},
               start);
}

// system and popen pass on the process's own environment, so that is what changes.
void PrepareForShell() {
  Start({"/bin/sh", false, true, environ}, [](Words prepared) {
    for (; prepared != nullptr && *prepared != nullptr; ++prepared) {
      Words own = environ;
      while (own != nullptr && *own != nullptr && *own != *prepared) ++own;
      if (own != nullptr && *own != nullptr) continue;
      char* value = std::strchr(*prepared, '=');
      if (value == nullptr) continue;
      const std::string name(*prepared, value);
      setenv(name.c_str(), value + 1, 1);
    }
    return 0;
  });
}

}  // namespace
}  // namespace npusan::recorder

using namespace npusan::recorder;
#pragma GCC visibility push(default)
extern "C" {

int execve(const char* file, Words arguments, Words environment) noexcept {
  return Exec(file, false, arguments, environment);
}
int execvpe(const char* file, Words arguments, Words environment) noexcept {
  return Exec(file, true, arguments, environment);
}
int execv(const char* file, Words arguments) noexcept {
  return Exec(file, false, arguments, environ);
}
int execvp(const char* file, Words arguments) noexcept {
  return Exec(file, true, arguments, environ);
}

#define NPUSAN_EXEC_LIST(name, searches_path, has_environment)                      \
  int name(const char* file, const char* first, ...) noexcept {                     \
    va_list rest;                                                                   \
    va_start(rest, first);                                                          \
    const int result = ExecList(file, searches_path, has_environment, first, rest); \
    va_end(rest);                                                                   \
    return result;                                                                  \
  }
NPUSAN_EXEC_LIST(execl, false, false)
NPUSAN_EXEC_LIST(execlp, true, false)
NPUSAN_EXEC_LIST(execle, false, true)

int fexecve(int file, Words arguments, Words environment) noexcept {
  return ExecAt(file, "", environment,
                [&](Words prepared) { return Original().fexecve(file, arguments, prepared); });
}
int execveat(int folder, const char* name, Words arguments, Words environment, int flags) noexcept {
  return ExecAt(folder, name, environment, [&](Words prepared) {
    return Original().execveat(folder, name, arguments, prepared, flags);
  });
}

#define NPUSAN_SPAWN(name, searches_path)                                             \
  int name(pid_t* child, const char* file, const posix_spawn_file_actions_t* actions, \
           const posix_spawnattr_t* attributes, Words arguments, Words environment) { \
    return Start({file, searches_path, true, environment}, [&](Words prepared) {      \
      return Original().name(child, file, actions, attributes, arguments, prepared);  \
    });                                                                               \
  }
NPUSAN_SPAWN(posix_spawn, false)
NPUSAN_SPAWN(posix_spawnp, true)

int system(const char* command) {
  PrepareForShell();
  return Original().system(command);
}
FILE* popen(const char* command, const char* mode) {
  PrepareForShell();
  return Original().popen(command, mode);
}

}  // extern "C"
#pragma GCC visibility pop
