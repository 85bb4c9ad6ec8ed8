// What the ELF of a device binary says about its kernels. A pure function of its bytes, whatever
// they are. Header only and free of libraries, because the hook library uses it too.
#pragma once

#include <algorithm>
#include <map>
#include <string>

#include "common/image/elf_sections.h"

namespace npusan {

// The vendor's compiler adds this section with --cce-enable-sanitizer.
constexpr char kFileMappingSection[] = ".init_array_sanitizer_file_mapping";

// One word of a kernel's arguments, as its metadata describes it.
struct Parameter {
  enum Kind : uint16_t {
    kTensor = 1,
    kInput,
    kOutput,
    kWorkspace,
    kPeerContext = 6,
    kTiling,
    kSyncAddress = 11,
    kShape,
  };
  enum Level : uint16_t { kDirect = 1, kList, kListWithShapes, kShapePlaceholder };

  Kind kind;
  Level level;
  uint64_t bytes;
};

// The cores of one block. Both are 0 while unknown.
struct BlockCores {
  uint32_t cubes = 0;
  uint32_t vectors = 0;

  bool known() const { return cubes + vectors != 0; }
};

struct DeviceKernel {
  uint64_t entry = 0;  // Its offset in the loaded image. Of the cube's half, if it has one.
  BlockCores cores;
  std::vector<Parameter> parameters;
  // In an instrumented kernel, the last parameter that the metadata lists is the probes' buffer.
  std::optional<uint32_t> buffer_offset;
  std::optional<uint64_t> listed_key;  // Its tiling key, which its symbol then need not end in.
  bool has_batch_mode = false;
};

struct DeviceImage {
  bool has_vendor_probes = false;
  uint64_t loaded_bytes = 0;  // From the image's start to the end of its last allocated section.
  std::map<std::string, DeviceKernel, std::less<>> kernels;
  std::map<uint64_t, std::string> files;  // By the id that the probes' records give.
};

// The two halves of a mixed kernel have one name in the runtime's calls.
inline std::string_view WithoutHalf(std::string_view symbol) {
  const bool is_half = symbol.ends_with("_mix_aic") || symbol.ends_with("_mix_aiv");
  return symbol.substr(0, symbol.size() - (is_half ? 8 : 0));
}

namespace device_image {

// Takes numbers off the front of some bytes. What is missing counts as 0.
struct Reader {
  std::string_view rest;

  std::string_view Take(size_t count) {
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(taken.size());
    return taken;
  }
  uint64_t BigEndian(size_t count) {
    uint64_t value = 0;
    for (const unsigned char byte : Take(count)) value = value << 8 | byte;
    return value;
  }
  uint64_t LittleEndian(size_t count) {
    uint64_t value = 0;
    Take(count).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }
};

// These entries are big-endian, and their lengths count words.
inline std::vector<Parameter> ReadParameters(Reader entries) {
  constexpr uint64_t kArgument = 5;
  std::vector<Parameter> parameters;
  while (!entries.rest.empty()) {
    const uint64_t type = entries.BigEndian(2);
    Reader words{entries.Take(8 * entries.BigEndian(2))};
    if (type != kArgument) continue;
    const uint64_t first = words.BigEndian(8);
    parameters.push_back({static_cast<Parameter::Kind>(first & 0xffff),
                          static_cast<Parameter::Level>(first >> 16 & 0xffff), words.BigEndian(8)});
  }
  return parameters;
}

inline BlockCores CoresOfType(uint64_t type) {
  constexpr uint64_t kCube = 2, kVector = 3, kCubeFallback = 6, kVectorFallback = 7;
  return {type == kCube || type == kCubeFallback, type == kVector || type == kVectorFallback};
}

// A kernel's section is a run of entries, each with a type and a length.
inline void ReadMetadata(Reader section, DeviceKernel& kernel) {
  enum Type : uint8_t {
    kKernelType = 1,
    kRatio = 3,
    kArguments = 4,
    kTilingKey = 14,
    kParameterPlace = 17,
    kScheduleMode = 18,
  };
  while (!section.rest.empty()) {
    const uint64_t type = section.LittleEndian(2);
    Reader entry{section.Take(section.LittleEndian(2))};
    if (type == kKernelType && !kernel.cores.known()) {
      kernel.cores = CoresOfType(entry.LittleEndian(4));
    } else if (type == kRatio) {
      const BlockCores ratio{static_cast<uint32_t>(entry.LittleEndian(2)),
                             static_cast<uint32_t>(entry.LittleEndian(2))};
      if (ratio.known() && ratio.cubes <= 1 && ratio.vectors <= 2) kernel.cores = ratio;
    } else if (type == kArguments && kernel.parameters.empty()) {
      kernel.parameters = ReadParameters(entry);
    } else if (type == kTilingKey) {
      const bool is_in_use = (entry.LittleEndian(4) & 0xff) == 0;
      if (is_in_use) kernel.listed_key = entry.LittleEndian(8);
    } else if (type == kScheduleMode) {
      kernel.has_batch_mode = entry.LittleEndian(4) == 1;
    } else if (type == kParameterPlace) {
      entry.Take(8);
      kernel.buffer_offset =
          std::max<uint32_t>(kernel.buffer_offset.value_or(0), entry.LittleEndian(4));
    }
  }
}

// Each file is optional padding, a zero-terminated path and an unaligned id.
inline void ReadFileMapping(Reader section, std::map<uint64_t, std::string>& files) {
  for (;;) {
    section.Take(section.rest.find_first_not_of('\0'));
    const std::string_view path = section.Take(section.rest.find('\0'));
    if (section.Take(1).empty() || section.rest.size() < sizeof(uint64_t)) return;
    files.emplace(section.LittleEndian(8), path);
  }
}

}  // namespace device_image

inline DeviceImage ParseDeviceImage(std::string_view elf) {
  DeviceImage image;
  std::map<std::string_view, std::string_view> sections;
  for (const ElfSection& section : SectionsOf(elf)) {
    sections.emplace(section.name, section.contents);
    if ((section.header.sh_flags & SHF_ALLOC) != 0) {
      image.loaded_bytes =
          std::max(image.loaded_bytes, section.header.sh_addr + section.header.sh_size);
    }
  }
  image.has_vendor_probes = sections.contains(kFileMappingSection);
  device_image::ReadFileMapping({sections[kFileMappingSection]}, image.files);
  std::map<std::string_view, BlockCores> halves;
  const std::string_view symbols = sections[".symtab"];
  for (size_t at = 0; at + sizeof(Elf64_Sym) <= symbols.size(); at += sizeof(Elf64_Sym)) {
    Elf64_Sym symbol;
    std::memcpy(&symbol, &symbols[at], sizeof symbol);
    const std::string_view name = StringAt(sections[".strtab"], symbol.st_name);
    if (symbol.st_info != ELF64_ST_INFO(STB_GLOBAL, STT_FUNC) || name.empty() ||
        ELF64_ST_VISIBILITY(symbol.st_other) == STV_HIDDEN) {
      continue;
    }
    DeviceKernel& kernel = image.kernels[std::string(WithoutHalf(name))];
    BlockCores& present = halves[WithoutHalf(name)];
    if (present.cubes == 0) kernel.entry = symbol.st_value;
    if (name.ends_with("_mix_aic")) present.cubes = 1;
    if (name.ends_with("_mix_aiv")) present.vectors = 1;
    const auto metadata = sections.find(".ascend.meta." + std::string(name));
    if (metadata != sections.end()) device_image::ReadMetadata({metadata->second}, kernel);
  }
  for (auto& [name, kernel] : image.kernels) {
    if (!image.has_vendor_probes) kernel.buffer_offset.reset();
    const BlockCores present = halves[name];
    if (present.cubes != 0 && present.vectors != 0) {
      if (kernel.cores.cubes == 0 || kernel.cores.vectors == 0) kernel.cores = {1, 2};
    } else if (present.known()) {
      kernel.cores = present;
    }
  }
  return image;
}

}  // namespace npusan
