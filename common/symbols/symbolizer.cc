#include "common/symbols/symbolizer.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <utility>

namespace npusan {
namespace {

// Finds the innermost of some nested address ranges. libdw's own look-ups need .debug_aranges,
// which clang does not write.
class RangeIndex {
 public:
  struct Entry {
    uint64_t begin;
    uint64_t end;
    size_t value;
    uint64_t reach = 0;  // The highest end up to here.
  };

  // Add outer ranges before those inside them.
  void Add(uint64_t begin, uint64_t end, size_t value) { entries_.push_back({begin, end, value}); }
  // The linker leaves dropped code at 0, where a device's code starts too. So a range there counts
  // only if is_real(end). Returns whether all do.
  bool AddRangesOf(Dwarf_Die* die, size_t value, auto is_real) {
    bool all_are_real = true;
    Dwarf_Addr base = 0, begin = 0, end = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &begin, &end)) > 0;) {
      if (begin != 0 || is_real(end)) {
        Add(begin, end, value);
      } else {
        all_are_real = false;
      }
    }
    return all_are_real;
  }
  void Sort() {
    std::ranges::stable_sort(entries_, {}, &Entry::begin);
    for (uint64_t reach = 0; Entry & entry : entries_)
      entry.reach = reach = std::max(reach, entry.end);
  }

  std::optional<size_t> Find(uint64_t address) const {
    for (auto it = std::ranges::upper_bound(entries_, address, {}, &Entry::begin);
         it != entries_.begin() && address < std::prev(it)->reach;) {
      if (address < (--it)->end) return it->value;
    }
    return std::nullopt;
  }

  const std::vector<Entry>& entries() const { return entries_; }

 private:
  std::vector<Entry> entries_;
};

// A function or an inlined call.
struct Scope {
  Dwarf_Die die;
  std::optional<size_t> caller;
};

struct Unit {
  Dwarf_Die die;
  uint64_t bytes_at_zero = 0;  // The size of the function at address 0, if there is one.
  bool indexed = false;
  std::vector<Scope> scopes;
  RangeIndex index;
};

void CollectScopes(Dwarf_Die* parent, std::optional<size_t> caller, Unit& unit) {
  Dwarf_Die die;
  for (int status = dwarf_child(parent, &die); status == 0; status = dwarf_siblingof(&die, &die)) {
    const int tag = dwarf_tag(&die);
    std::optional<size_t> inner = caller;
    if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) {
      inner = unit.scopes.size();
      unit.scopes.push_back({die, tag == DW_TAG_subprogram ? std::nullopt : caller});
      const auto is_real = [&](uint64_t end) {
        return tag == DW_TAG_subprogram ? end == unit.bytes_at_zero : end <= unit.bytes_at_zero;
      };
      if (!unit.index.AddRangesOf(&die, *inner, is_real) && tag == DW_TAG_subprogram) continue;
    }
    CollectScopes(&die, inner, unit);
  }
}

void IndexOnce(Unit& unit) {
  if (std::exchange(unit.indexed, true)) return;
  CollectScopes(&unit.die, std::nullopt, unit);
  unit.index.Sort();
}

uint32_t Number(Dwarf_Die* die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(die, name, &attribute), &value);
  return value;
}

std::string Text(Dwarf_Die* die, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
  return text == nullptr ? "" : text;
}

std::string FullPath(Unit& unit, const char* file) {
  if (file == nullptr) return "";
  return (std::filesystem::path(Text(&unit.die, DW_AT_comp_dir)) / file).lexically_normal();
}

}  // namespace

struct Symbolizer::State {
  ~State() {
    dwarf_end(dwarf);
    elf_end(elf);
  }

  void Load() {
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
      LoadSymbols(section);
    }
    symbol_index.Sort();
    dwarf = dwarf_begin_elf(elf, DWARF_C_READ, nullptr);
    Dwarf_Die die;
    for (Dwarf_CU* at = nullptr;
         dwarf_get_units(dwarf, at, &at, nullptr, nullptr, &die, nullptr) == 0;) {
      unit_index.AddRangesOf(&die, units.size(), [&](uint64_t end) {
        return bytes_at_zero != 0 && end >= bytes_at_zero;
      });
      units.push_back({die, bytes_at_zero});
    }
    unit_index.Sort();
  }

  void LoadSymbols(Elf_Scn* section) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr ||
        (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM)) {
      return;
    }
    Elf_Data* data = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
      const char* name = elf_strptr(elf, header.sh_link, symbol.st_name);
      if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || name == nullptr) continue;
      symbol_index.Add(symbol.st_value, symbol.st_value + symbol.st_size, symbols.size());
      symbols.push_back(name);
      if (symbol.st_value == 0 && symbol.st_shndx != SHN_UNDEF) bytes_at_zero = symbol.st_size;
    }
  }

  std::string image;
  Elf* elf = nullptr;
  Dwarf* dwarf = nullptr;
  std::vector<Unit> units;
  RangeIndex unit_index;
  std::vector<const char*> symbols;
  RangeIndex symbol_index;
  uint64_t bytes_at_zero = 0;
};

Symbolizer Symbolizer::ForFile(const std::string& path) {
  elf_version(EV_CURRENT);
  auto state = std::make_unique<State>();
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  state->elf = elf_begin(file, ELF_C_READ_MMAP, nullptr);
  // A program may load more libraries than the collector may have files open.
  elf_cntl(state->elf, ELF_C_FDREAD);
  if (file >= 0) close(file);
  return Symbolizer(std::move(state));
}

Symbolizer Symbolizer::ForImage(std::string image) {
  elf_version(EV_CURRENT);
  auto state = std::make_unique<State>();
  state->image = std::move(image);
  state->elf = elf_memory(state->image.data(), state->image.size());
  return Symbolizer(std::move(state));
}

Symbolizer::Symbolizer(std::unique_ptr<State> state) : state_(std::move(state)) {
  if (state_->elf != nullptr) state_->Load();
}

Symbolizer::Symbolizer(Symbolizer&&) noexcept = default;
Symbolizer::~Symbolizer() = default;

std::string_view Symbolizer::SectionOf(uint64_t address) const {
  size_t names = 0;
  if (elf_getshdrstrndx(state_->elf, &names) != 0) return "";
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(state_->elf, section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) != nullptr && (header.sh_flags & SHF_ALLOC) != 0 &&
        address - header.sh_addr < header.sh_size) {
      const char* name = elf_strptr(state_->elf, names, header.sh_name);
      return name == nullptr ? "" : name;
    }
  }
  return "";
}

std::string Symbolizer::BuildId() const {
  const void* id = nullptr;
  const ssize_t size = state_->elf == nullptr ? 0 : dwelf_elf_gnu_build_id(state_->elf, &id);
  return size > 0 ? std::string(static_cast<const char*>(id), size) : "";
}

std::map<std::string, uint64_t, std::less<>> Symbolizer::FindCodeOf(std::string_view text) {
  std::map<std::string, uint64_t, std::less<>> found;
  for (Unit& unit : state_->units) {
    IndexOnce(unit);
    for (const RangeIndex::Entry& range : unit.index.entries()) {
      if (Text(&unit.scopes[range.value].die, DW_AT_name).find(text) == std::string::npos) continue;
      const auto symbol = state_->symbol_index.Find(range.begin);
      found.emplace(symbol ? state_->symbols[*symbol] : "", range.begin);
    }
  }
  return found;
}

std::set<std::string> Symbolizer::SourceFiles() {
  std::set<std::string> names;
  for (Unit& unit : state_->units) {
    Dwarf_Files* files = nullptr;
    size_t count = 0;
    if (dwarf_getsrcfiles(&unit.die, &files, &count) != 0) continue;
    for (size_t i = 0; i < count; ++i) {
      names.insert(FullPath(unit, dwarf_filesrc(files, i, nullptr, nullptr)));
    }
  }
  return names;
}

std::map<std::string, uint64_t, std::less<>> Symbolizer::FindCodeAt(
    const std::set<std::pair<std::string, uint32_t>>& lines) {
  std::map<std::string, uint64_t, std::less<>> found;
  for (Unit& unit : state_->units) {
    Dwarf_Lines* rows = nullptr;
    size_t count = 0;
    if (lines.empty() || dwarf_getsrclines(&unit.die, &rows, &count) != 0) continue;
    for (size_t i = 0; i < count; ++i) {
      Dwarf_Addr address = 0;
      dwarf_lineaddr(dwarf_onesrcline(rows, i), &address);
      const auto symbol = state_->symbol_index.Find(address);
      if (!symbol || found.contains(state_->symbols[*symbol])) continue;
      for (const SourceFrame& frame : Resolve(address + 1)) {
        if (lines.contains({frame.file, frame.line}))
          found.emplace(state_->symbols[*symbol], address);
      }
    }
  }
  return found;
}

std::vector<SourceFrame> Symbolizer::Resolve(uint64_t return_address) {
  const uint64_t address = return_address - 1;
  std::vector<SourceFrame> frames(1);
  if (const auto found = state_->unit_index.Find(address)) {
    Unit& unit = state_->units[*found];
    IndexOnce(unit);
    if (Dwarf_Line* row = dwarf_getsrc_die(&unit.die, address)) {
      int line = 0, column = 0;
      dwarf_lineno(row, &line);
      dwarf_linecol(row, &column);
      frames[0] = {"", FullPath(unit, dwarf_linesrc(row, nullptr, nullptr)),
                   static_cast<uint32_t>(line), static_cast<uint32_t>(column)};
    }
    Dwarf_Files* files = nullptr;
    dwarf_getsrcfiles(&unit.die, &files, nullptr);
    for (auto at = unit.index.Find(address); at; at = unit.scopes[*at].caller) {
      Dwarf_Die* die = &unit.scopes[*at].die;
      frames.back().function = Text(die, DW_AT_name);
      if (dwarf_tag(die) != DW_TAG_inlined_subroutine) break;
      const char* file = dwarf_filesrc(files, Number(die, DW_AT_call_file), nullptr, nullptr);
      frames.push_back(
          {"", FullPath(unit, file), Number(die, DW_AT_call_line), Number(die, DW_AT_call_column)});
    }
  }
  // Line tables alone leave out functions that have nothing inlined into them.
  const auto symbol = state_->symbol_index.Find(address);
  if (symbol && frames.back().function.empty()) {
    frames.back().function = Demangled(state_->symbols[*symbol]);
  }
  return frames;
}

}  // namespace npusan
