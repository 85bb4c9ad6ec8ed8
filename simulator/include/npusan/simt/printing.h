// printf, assert and clock for SIMT threads. The host keeps the C library's.
#pragma once

#include <cassert>
#include <cstdio>
#include <ctime>

#include "../printed_value.h"

NPUSAN_BUILTIN void __trap() { __npusan_simt_trap(); }

#ifdef NPUSAN_DEVICE_PASS

// More specialized than the C library's, which cannot take a half.
template <typename First, typename... Rest>
int printf(const char* format, First&& first, Rest&&... rest) {
  using npusan::builtin::Printed;
  const npusan::abi::PrintedValue values[] = {Printed(first), Printed(rest)...};
  return __npusan_print("", format, values, 1 + sizeof...(rest));
}

NPUSAN_BUILTIN void npusan_assert_fail(const char* condition, const char* file, unsigned line,
                                       const char* function) {
  printf("[ASSERT] %s:%u: %s: Assertion `%s' failed.\n", file, line, function, condition);
  __trap();
}
#define __assert_fail npusan_assert_fail

// The C library's declaration stands, so the symbol is what changes.
extern "C" inline clock_t clock() noexcept { return static_cast<clock_t>(__npusan_simt_clock()); }

#endif

#define ascendc_assert(condition, ...) assert(condition)
