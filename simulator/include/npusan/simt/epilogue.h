// What the plugin's own code calls. `npusan cc` puts this after the source in the device passes.
#pragma once

#include <cstdarg>

NPUSAN_HOOK __attribute__((nodebug)) void __npusan_enter() {}

// Takes the place of the C library's printf in device code.
NPUSAN_HOOK int __npusan_print_text(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int bytes = std::vprintf(format, arguments);
  va_end(arguments);
  return bytes;
}
