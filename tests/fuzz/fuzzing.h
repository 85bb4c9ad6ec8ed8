// What the libFuzzer targets share. docs/testing.md says how to run them.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

// Defines the target, whose body sees `input`.
#define NPUSAN_FUZZ_TARGET(input)                                           \
  static void Fuzz(std::string_view input);                                 \
  extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) { \
    Fuzz({reinterpret_cast<const char*>(data), size});                      \
    return 0;                                                               \
  }                                                                         \
  static void Fuzz(std::string_view input)

namespace npusan::fuzz {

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
