// Runs host code in a process of its own, so that a crash or a cache in one call does not reach the
// next, and keeps what that code logs.
#pragma once

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace npusan::host_code {

constexpr int kErrorLevel = 3;

// Returns the status of `wait`. `output` gets all that the work printed.
template <typename Work>
int Isolated(std::string& output, Work work) {
  constexpr rlimit kSeconds{20, 21}, kNoCore{0, 0};
  const int file = memfd_create("output", 0);
  fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    setrlimit(RLIMIT_CPU, &kSeconds);
    setrlimit(RLIMIT_CORE, &kNoCore);
    dup2(file, STDOUT_FILENO);
    dup2(file, STDERR_FILENO);
    setvbuf(stdout, nullptr, _IONBF, 0);
    const int status = work();
    fflush(nullptr);
    _exit(status);
  }
  int status = 1 << 8;
  waitpid(child, &status, 0);
  output.resize(lseek(file, 0, SEEK_END));
  output.resize(pread(file, output.data(), output.size(), 0));
  close(file);
  return status;
}

inline void Log(int level, const char* format, va_list arguments) {
  if ((level & 0xffff) != kErrorLevel) return;
  printf("\n[ERROR]");
  vprintf(format, arguments);
  printf("\n");
}

}  // namespace npusan::host_code

// These take the place of the installation's logging. The labels let them differ from its headers.
extern "C" {
int npusan_checks_level(int, int level) __asm__("CheckLogLevel");
int npusan_checks_level(int, int level) { return level == npusan::host_code::kErrorLevel; }
int npusan_checks_debug_level(int, int level) __asm__("AlogCheckDebugLevel");
int npusan_checks_debug_level(int, int level) { return level == npusan::host_code::kErrorLevel; }

void npusan_record(int, int level, const char* format, ...) __asm__("DlogRecord");
void npusan_record(int, int level, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  npusan::host_code::Log(level, format, arguments);
  va_end(arguments);
}

int npusan_record_debug(int, int, int level, const char* format, ...) __asm__("AlogRecord");
int npusan_record_debug(int, int, int level, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  npusan::host_code::Log(level, format, arguments);
  va_end(arguments);
  return 0;
}

// The stub of a function that nothing defines calls this.
void npusan_lacks(const char* name) {
  fprintf(stderr, "\n[ERROR]it calls %s, which neither its sources nor the installation define\n",
          name);
  _exit(1);
}
}
