#include "simulator/core/memory/image_variables.h"

#include <elf.h>

#include <cstring>
#include <map>
#include <mutex>

#include "common/image/elf_sections.h"

namespace npusan::simulator {
namespace {

struct Variables {
  std::mutex mutex;
  std::map<uint64_t, uint64_t> ends;  // By start.

  // An image may outlive the static objects.
  static Variables& Get() {
    static Variables& variables = *new Variables;
    return variables;
  }
};

}  // namespace

void AddImageVariables(std::string_view elf, Range image) {
  const std::string_view table = FindSection(elf, ".symtab").value_or("");
  const std::lock_guard lock(Variables::Get().mutex);
  for (size_t at = 0; at + sizeof(Elf64_Sym) <= table.size(); at += sizeof(Elf64_Sym)) {
    Elf64_Sym symbol;
    std::memcpy(&symbol, &table[at], sizeof symbol);
    const uint64_t start = image.begin + symbol.st_value;
    const Range bytes{start, start + symbol.st_size};
    if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT && !bytes.empty() && image.Contains(bytes)) {
      Variables::Get().ends[bytes.begin] = bytes.end;
    }
  }
}

void RemoveImageVariables(Range image) {
  auto& [mutex, ends] = Variables::Get();
  const std::lock_guard lock(mutex);
  ends.erase(ends.lower_bound(image.begin), ends.lower_bound(image.end));
}

Range ImageVariableAt(uint64_t address) {
  auto& [mutex, ends] = Variables::Get();
  const std::lock_guard lock(mutex);
  const auto after = ends.upper_bound(address);
  if (after == ends.begin() || std::prev(after)->second <= address) return {};
  return {std::prev(after)->first, std::prev(after)->second};
}

}  // namespace npusan::simulator
