// What a kernel image built by `npusan cc` says about itself, in a section of its ELF. Header only
// and free of libraries, because the hook library uses it too.
#pragma once

#include <elf.h>

#include <cstdint>
#include <cstring>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace npusan {

// The contents of a section of a 64-bit ELF image, if the image is sound and has it.
inline std::optional<std::string_view> FindSection(std::string_view image, std::string_view name) {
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
    return std::nullopt;
  }
  const std::string_view names = part(section.sh_offset, section.sh_size);
  for (uint32_t i = 0; i < header.e_shnum && read(header.e_shoff + i * sizeof section, section);
       ++i) {
    if (section.sh_name >= names.size()) continue;
    const std::string_view rest = names.substr(section.sh_name);
    if (rest.substr(0, rest.find('\0')) == name) return part(section.sh_offset, section.sh_size);
  }
  return std::nullopt;
}

// Whether a source file belongs to the system or lies under one of `roots`.
inline bool IsLibraryFile(std::string_view file, const std::vector<std::string>& roots) {
  for (const std::string& root : roots) {
    if (file.starts_with(root + '/')) return true;
  }
  return file.starts_with("/usr/include/") || file.starts_with("/usr/lib/");
}

// As text, one fact to a line, each starting with its keyword.
struct Manifest {
  struct Kernel {
    std::string name;
    uint32_t cubes_per_block = 0;
    uint32_t vectors_per_block = 0;
    uint32_t argument_bytes = 0;
    std::vector<std::pair<uint32_t, uint32_t>> parameters;  // Offset and size.

    // As the rest of a line.
    friend std::ostream& operator<<(std::ostream& out, const Kernel& kernel) {
      out << kernel.name << ' ' << kernel.cubes_per_block << ' ' << kernel.vectors_per_block << ' '
          << kernel.argument_bytes;
      for (const auto& [offset, size] : kernel.parameters) out << ' ' << offset << ' ' << size;
      return out;
    }
    friend std::istream& operator>>(std::istream& in, Kernel& kernel) {
      in >> kernel.name >> kernel.cubes_per_block >> kernel.vectors_per_block >>
          kernel.argument_bytes;
      kernel.parameters.clear();
      for (uint32_t offset = 0, size = 0; in.peek() == ' ' && in >> offset >> size;) {
        kernel.parameters.emplace_back(offset, size);
      }
      return in;
    }
  };

  std::vector<Kernel> kernels;
  bool auto_sync = false;  // The vendor's compiler would have added synchronization.
  std::vector<std::string> library_roots;  // Folders whose frames a report folds.

  const Kernel* Find(std::string_view name) const {
    for (const Kernel& kernel : kernels) {
      if (kernel.name == name) return &kernel;
    }
    return nullptr;
  }

  std::string ToText() const {
    std::ostringstream out;
    out << "auto-sync " << auto_sync << '\n';
    for (const std::string& root : library_roots) out << "library " << root << '\n';
    for (const Kernel& kernel : kernels) out << "kernel " << kernel << '\n';
    return out.str();
  }

  static Manifest FromText(std::string_view text) {
    Manifest manifest;
    std::istringstream in{std::string(text)};
    for (std::string keyword, rest; in >> keyword;) {
      if (keyword == "auto-sync") in >> manifest.auto_sync;
      if (keyword == "kernel") in >> manifest.kernels.emplace_back();
      std::getline(in, rest);
      if (keyword == "library" && !rest.empty()) manifest.library_roots.push_back(rest.substr(1));
    }
    return manifest;
  }
};

}  // namespace npusan
