// What a kernel image built by `npusan cc` says about itself, in a section of its ELF. Header only
// and free of libraries, because the hook library uses it too.
#pragma once

#include <cstdint>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "common/image/elf_sections.h"

namespace npusan {

inline bool IsUnder(std::string_view file, const std::vector<std::string>& roots) {
  for (const std::string& root : roots) {
    if (file.starts_with(root + '/')) return true;
  }
  return false;
}

// Whether a source file belongs to the system or lies under one of `roots`.
inline bool IsLibraryFile(std::string_view file, const std::vector<std::string>& roots) {
  return IsUnder(file, roots) || file.starts_with("/usr/include/") || file.starts_with("/usr/lib/");
}

// The section of a kernel image that holds the functions which are declared noinline.
constexpr char kNoinlineSection[] = ".npusan.noinline";

// As text, one fact to a line, each starting with its keyword.
struct Manifest {
  struct Kernel {
    std::string name;
    uint32_t cubes_per_block = 0;
    uint32_t vectors_per_block = 0;
    uint32_t argument_bytes = 0;
    std::vector<std::pair<uint32_t, uint32_t>> parameters;  // Offset and size.
    bool has_probes = true;
    bool has_batch_mode = false;

    // As the rest of a line.
    friend std::ostream& operator<<(std::ostream& out, const Kernel& kernel) {
      out << kernel.name << ' ' << kernel.cubes_per_block << ' ' << kernel.vectors_per_block << ' '
          << kernel.argument_bytes << ' '
          << (kernel.has_probes ? 1 : 0) + (kernel.has_batch_mode ? 2 : 0);
      for (const auto& [offset, size] : kernel.parameters) out << ' ' << offset << ' ' << size;
      return out;
    }
    friend std::istream& operator>>(std::istream& in, Kernel& kernel) {
      uint32_t flags = 0;
      in >> kernel.name >> kernel.cubes_per_block >> kernel.vectors_per_block >>
          kernel.argument_bytes >> flags;
      kernel.has_probes = (flags & 1) != 0;
      kernel.has_batch_mode = (flags & 2) != 0;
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
  std::vector<std::string> tensor_roots;  // Those with the tensor interface that it was built with.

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
    for (const std::string& root : tensor_roots) out << "tensors " << root << '\n';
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
      if (keyword == "tensors" && !rest.empty()) manifest.tensor_roots.push_back(rest.substr(1));
    }
    return manifest;
  }
};

}  // namespace npusan
