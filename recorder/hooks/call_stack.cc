#include "recorder/hooks/call_stack.h"

#include <link.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <string>

#include "recorder/hooks/channel.h"

namespace npusan::recorder {
namespace {

std::string_view BuildIdIn(const char* notes, uint64_t bytes) {
  const auto padded = [](uint64_t size) { return (size + 3) / 4 * 4; };
  for (uint64_t at = 0; at + sizeof(Elf64_Nhdr) <= bytes;) {
    const auto& note = *reinterpret_cast<const Elf64_Nhdr*>(notes + at);
    at += sizeof note + padded(note.n_namesz);
    if (note.n_type == NT_GNU_BUILD_ID && at + note.n_descsz <= bytes) {
      return {notes + at, note.n_descsz};
    }
    at += padded(note.n_descsz);
  }
  return {};
}

int SendModule(dl_phdr_info* module, size_t, void*) {
  uint64_t first = UINT64_MAX, last = 0;
  std::string bytes;
  for (const Elf64_Phdr& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    const uint64_t start = module->dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_LOAD) {
      first = std::min(first, start);
      last = std::max(last, start + segment.p_memsz);
    } else if (segment.p_type == PT_NOTE && bytes.empty()) {
      bytes = BuildIdIn(reinterpret_cast<const char*>(start), segment.p_memsz);
    }
  }
  const std::array<uint64_t, 4> numbers{module->dlpi_addr, first, last, bytes.size()};
  std::array<char, PATH_MAX> path{};
  if (realpath(module->dlpi_name[0] == '\0' ? "/proc/self/exe" : module->dlpi_name, path.data())) {
    Send(MessageHeader::kModule, {numbers}, bytes + path.data());
  }
  return 0;
}

void SendModulesIfChanged() {
  uint64_t version = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* module, size_t, void* out) {
        *static_cast<uint64_t*>(out) = module->dlpi_adds + module->dlpi_subs;
        return 1;
      },
      &version);
  if (version == ModulesVersionSent()) return;
  Send(MessageHeader::kForgetModules, {});
  dl_iterate_phdr(SendModule, nullptr);
  ModulesVersionSent() = version;
}

struct Walk {
  uint64_t first;
  StackBuffer& buffer;
  size_t count = 0;
};

}  // namespace

std::span<const uint64_t> CaptureStack(const void* return_address, StackBuffer& buffer) {
  SendModulesIfChanged();
  Walk walk{reinterpret_cast<uint64_t>(return_address), buffer};
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* state) {
        auto& walk = *static_cast<Walk*>(state);
        const uint64_t address = _Unwind_GetIP(context);
        if (address != 0 && (walk.count > 0 || address == walk.first)) {
          walk.buffer[walk.count++] = address;
        }
        return walk.count < walk.buffer.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &walk);
  return {buffer.data(), walk.count};
}

}  // namespace npusan::recorder
