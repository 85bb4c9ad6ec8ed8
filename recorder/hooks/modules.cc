#include "recorder/hooks/modules.h"

#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <string>

#include "recorder/hooks/channel.h"

namespace npusan::recorder {
namespace {

constinit std::atomic<const char*> framework;

void NoteFramework(std::string_view path) {
  const std::string_view file = path.substr(path.rfind('/') + 1);
  const char* uncached = std::getenv("PYTORCH_NO_NPU_MEMORY_CACHING");
  if (file == "libtorch_npu.so" && (uncached == nullptr || std::string_view(uncached) != "1")) {
    framework = "PyTorch";
  } else if (file.starts_with("libmindspore_ascend.so")) {
    framework = "MindSpore";
  }
}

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
  NoteFramework(module->dlpi_name);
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

}  // namespace

bool SendModulesIfChanged(uint64_t& version) {
  const uint64_t sent = version;
  dl_iterate_phdr(
      [](dl_phdr_info* module, size_t, void* out) {
        *static_cast<uint64_t*>(out) = module->dlpi_adds + module->dlpi_subs;
        return 1;
      },
      &version);
  if (version == sent) return false;
  Send(MessageHeader::kForgetModules, {});
  dl_iterate_phdr(SendModule, nullptr);
  return true;
}

const char* PoolingFramework() { return framework.load(std::memory_order_relaxed); }

}  // namespace npusan::recorder
