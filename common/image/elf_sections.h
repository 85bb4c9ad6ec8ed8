// The sections of a 64-bit ELF image in memory. Header only and free of libraries, because the hook
// library uses it too.
#pragma once

#include <elf.h>

#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <vector>

namespace npusan {

struct ElfSection {
  std::string_view name;
  std::string_view contents;  // Empty if the image is too short for them.
  Elf64_Shdr header;
};

// The zero-terminated string at `offset`, or none if that is outside the table.
inline std::string_view StringAt(std::string_view table, uint64_t offset) {
  if (offset >= table.size()) return {};
  return table.substr(offset, table.find('\0', offset) - offset);
}

// Empty if the image is not sound.
inline std::vector<ElfSection> SectionsOf(std::string_view image) {
  const auto part = [&](uint64_t offset, uint64_t size) {
    return offset <= image.size() && size <= image.size() - offset ? image.substr(offset, size)
                                                                   : std::string_view();
  };
  const auto read = [&]<typename T>(uint64_t offset, T& value) {
    const std::string_view bytes = part(offset, sizeof value);
    return bytes.copy(reinterpret_cast<char*>(&value), sizeof value) != 0;
  };
  Elf64_Ehdr header{};
  Elf64_Shdr section{};
  if (!read(0, header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
      !read(header.e_shoff + header.e_shstrndx * sizeof section, section)) {
    return {};
  }
  const std::string_view names = part(section.sh_offset, section.sh_size);
  std::vector<ElfSection> sections;
  for (uint32_t i = 0; i < header.e_shnum && read(header.e_shoff + i * sizeof section, section);
       ++i) {
    sections.push_back(
        {StringAt(names, section.sh_name), part(section.sh_offset, section.sh_size), section});
  }
  return sections;
}

inline std::optional<std::string_view> FindSection(std::string_view image, std::string_view name) {
  for (const ElfSection& section : SectionsOf(image)) {
    if (section.name == name) return section.contents;
  }
  return std::nullopt;
}

}  // namespace npusan
