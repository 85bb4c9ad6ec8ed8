// What a kernel's generated entry calls. `npusan cc` puts this after the source in the device
// passes, where it sees whichever Ascend C headers the source included.
#pragma once

namespace AscendC {
// Loses to the function of Ascend C, if that is there.
template <typename... None>
void clearWorkspace(uint8_t*, None...) {}
}  // namespace AscendC

NPUSAN_HOOK __attribute__((nodebug)) void __npusan_enter() {
  ::block_idx = ::get_block_idx();
  ::block_num = ::get_block_num();
}

NPUSAN_HOOK __attribute__((nodebug)) void __npusan_set_workspace(uint8_t* workspace) {
  __set_kfc_workspace_addr(workspace);
}

// Has a frame of its own, because the entry's is not reported.
NPUSAN_HOOK __attribute__((noinline)) void __npusan_clear_workspace(uint8_t* workspace) {
  AscendC::clearWorkspace(workspace);
}

// Takes the place of the C library's printf in device code.
NPUSAN_HOOK int __npusan_print_text(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char text[4096];
  std::vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  return npusan::builtin::Print("", "%s", text);
}
