// What the libFuzzer targets share. docs/testing.md says how to run them.
#pragma once

#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

// Defines the target, whose body sees `input`.
#define NPUSAN_FUZZ_TARGET(input)                                           \
  static void Fuzz(std::string_view input);                                 \
  extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) { \
    npusan::fuzz::LimitProcessorTime(npusan::fuzz::kMostSeconds);           \
    Fuzz({reinterpret_cast<const char*>(data), size});                      \
    npusan::fuzz::LimitProcessorTime(0);                                    \
    return 0;                                                               \
  }                                                                         \
  static void Fuzz(std::string_view input)

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

namespace npusan::fuzz {

// For one input. The instrumented code is over ten times as slow as the product.
constexpr int kMostSeconds = 10;

// libFuzzer's own limit is of wall time, which a busy machine would exceed. 0 lifts the limit.
inline void LimitProcessorTime(int seconds) {
  std::signal(SIGPROF, [](int) { std::abort(); });
  const itimerval limit{.it_value = {.tv_sec = seconds}};
  setitimer(ITIMER_PROF, &limit, nullptr);
}

// libFuzzer's own mutation, which knows what the code has compared the input with.
inline void MutateBytes(std::string& bytes) {
  constexpr size_t kMostGrowth = 64;
  const size_t size = bytes.size();
  bytes.resize(size + kMostGrowth);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), size, bytes.size()));
}

// Ends a custom mutator. The input stays as it is if `mutant` does not fit.
inline size_t Replace(uint8_t* data, size_t size, size_t most, std::string_view mutant) {
  return mutant.size() <= most ? mutant.copy(reinterpret_cast<char*>(data), most) : size;
}

inline void Require(bool holds, const char* property) {
  if (holds) return;
  std::fprintf(stderr, "This must hold, and does not: %s\n", property);
  std::abort();
}

// The path of a file in memory, which holds `contents` until the next call.
inline std::string AsFile(std::string_view contents) {
  static const int file = memfd_create("input", MFD_CLOEXEC);
  const auto size = static_cast<ssize_t>(contents.size());
  Require(ftruncate(file, size) == 0 && pwrite(file, contents.data(), size, 0) == size,
          "the input is written");
  return "/proc/self/fd/" + std::to_string(file);
}

}  // namespace npusan::fuzz
