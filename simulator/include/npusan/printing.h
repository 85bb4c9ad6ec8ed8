// printf, assert and tensor dumps. Ascend C would write them to a ring buffer in GM; the rewriter
// sets those functions aside, and the ones here take their names.
#pragma once

#include <assert.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "printed_value.h"
#include "system_builtins.h"

namespace npusan::builtin {

#if defined(ASCENDC_DUMP) && ASCENDC_DUMP == 0
constexpr bool kPrints = false;
#else
constexpr bool kPrints = true;
#endif

#ifdef NPUSAN_HOST_PASS

template <typename... Values>
int Print(const char*, const char* format, Values... values) {
  return std::printf(format, values...);
}

template <typename... Values>
void PrintFailure(const char* head, const char* format, Values... values) {
  const abi::PrintedValue printed[] = {Printed(values)..., {}};
  __npusan_print(head, format, printed, sizeof...(values));
  std::abort();
}

#else

template <typename... Values>
int Print(const char* head, const char* format, Values... values) {
  if (!kPrints) return 0;
#ifdef __DAV_CUBE__
  const char* core = "AIC";
#else
  const char* core = "AIV";
#endif
  char start[128];
  std::snprintf(start, sizeof start, "[%s Block %d/%d] %s", core,
                int(get_block_idx() * get_subblockdim() + get_subblockid()),
                int(get_block_num() * get_subblockdim()), head);
  const abi::PrintedValue printed[] = {Printed(values)..., {}};
  return __npusan_print(start, format, printed, sizeof...(values));
}

template <typename... Values>
void PrintFailure(const char* head, const char* format, Values... values) {
  Print(head, format, values...);
}

#endif

constexpr char kFailedAssertion[] = "[ASSERT] %s:%u: %s: Assertion `%s' failed.%s";

// A shape that is announced applies to the next dump.
inline thread_local uint32_t next_shape[8];
inline thread_local uint32_t next_dimensions = 0;

}  // namespace npusan::builtin

// More specialized than the device's printf, so that host code gets the C library's.
template <typename First, typename... Rest>
int printf(const char* format, First&& first, Rest&&... rest) {
  return npusan::builtin::Print("", format, first, rest...);
}

// The compiler's own printf, which pto-isa uses.
namespace cce {
template <typename... Values>
void printf(const char* format, Values... values) {
  npusan::builtin::Print("", format, values...);
}
}  // namespace cce

// The device headers put printf and assert here and call them unqualified.
namespace __asc_aicore {

template <typename... Values>
void printf_impl(const char* format, Values... values) {
  npusan::builtin::Print("", format, values...);
}

template <typename... Values>
void printf_impl_assert(const char* format, Values... values) {
  npusan::builtin::PrintFailure("", format, values...);
}

template <typename... Values>
void printf_impl_assert_msg(const char* condition, const char* file, unsigned line,
                            const char* function, const char* format, Values... values) {
  npusan::builtin::PrintFailure(npusan::builtin::kFailedAssertion, format, file, line, function,
                                condition, " ", values...);
}

inline void asc_dump_shape_impl(uint32_t dimensions, const uint32_t* shape) {
  npusan::builtin::next_dimensions = dimensions < 8 ? dimensions : 8;
  for (uint32_t i = 0; i < npusan::builtin::next_dimensions; ++i) {
    npusan::builtin::next_shape[i] = shape[i];
  }
}

// As on the device, a dump waits for all pipes, and leaves nothing in the scalar cache.
template <auto kHardware, typename T, typename Pointer>
void asc_dump_impl(Pointer start, uint32_t label, uint32_t count, const uint32_t* shape,
                   uint32_t dimensions) {
  using namespace npusan::builtin;
  constexpr uint32_t kGm = 1, kUb = 6;
  constexpr uint32_t kSpaces[] = {kGm, kUb, 2, 3, 4, 5, 7, 8};  // By AscendC::Hardware.
  constexpr uint32_t kSpace = kSpaces[static_cast<int>(kHardware)];
#ifdef __DAV_CUBE__
  constexpr bool kIsOnThisCore = kSpace != kUb;
#else
  constexpr bool kIsOnThisCore = kSpace == kUb || kSpace == kGm;
#endif
  if (!kPrints || !kIsOnThisCore || count == 0) return;
  if (dimensions != 0) asc_dump_shape_impl(dimensions, shape);
  pipe_barrier(PIPE_ALL);
  if (kSpace == kGm) dcci((uint64_t*)nullptr, ENTIRE_DATA_CACHE, CACHELINE_OUT);
  const void* data = __npusan_access((uint64_t)start, count * sizeof(T), kSpace);
  const npusan::abi::DumpedTensor tensor{Printed(T{}), kSpace, label,           (uint64_t)start,
                                         data,         count,  next_dimensions, next_shape};
  __npusan_dump(&tensor);
  if (kSpace == kGm) dcci((uint64_t*)nullptr, ENTIRE_DATA_CACHE, CACHELINE_OUT);
  next_dimensions = 0;
}

}  // namespace __asc_aicore
using namespace __asc_aicore;

// With NDEBUG, the C library leaves this out.
extern "C" void __assert_fail(const char*, const char*, unsigned, const char*) noexcept;

// The device headers define their own __assert_fail, which would be ambiguous with the C
// library's. Theirs is renamed; this serves when they are absent.
template <typename = void>
NPUSAN_BUILTIN void npusan_assert_fail(const char* condition, const char* file, unsigned line,
                                       const char* function) {
#ifdef NPUSAN_HOST_PASS
  __assert_fail(condition, file, line, function);
#else
  npusan::builtin::Print(npusan::builtin::kFailedAssertion, "", file, line, function, condition,
                         "\n");
  trap();
#endif
}
#define __assert_fail npusan_assert_fail
