// The launch that --capture-launch saves. The hooks find the memory that it can reach and send
// that, and the collector writes the case.
#pragma once

#include <optional>

#include "common/host/kernel_arguments.h"

namespace npusan::recorder {

struct CapturedLaunch {
  // Blocks up to this size may be tables of addresses.
  static constexpr uint64_t kLargestTable = 1 << 16;
  static constexpr uint64_t kNone = UINT64_MAX;

  // The numbers of a kCaseLaunch message start with these.
  struct Head {
    uint64_t blocks, cubes, vectors;
    uint64_t has_tiling_key, tiling_key;
    uint64_t auto_sync;  // Or kNone.
    uint64_t symbol_bytes, parameters;
  };

  // Device memory that the launch can reach. A kCaseBlock message starts with it.
  struct Block {
    uint64_t begin, end;
    uint64_t argument = kNone;  // The first that points to its start.
    uint64_t is_workspace = 0;
  };

  // Calls visit(offset, word) for the words that could be addresses.
  static void ForEachWord(std::string_view bytes, auto visit) {
    for (size_t at = 0; bytes.size() <= kLargestTable && at + 8 <= bytes.size(); at += 8) {
      uint64_t word = 0;
      bytes.copy(reinterpret_cast<char*>(&word), sizeof word, at);
      visit(at, word);
    }
  }

  std::string_view BytesOf(size_t parameter) const {
    const auto [offset, size] = parameters[parameter];
    return std::string_view(arguments.bytes)
        .substr(std::min<size_t>(offset, arguments.bytes.size()), size);
  }

  // 0 unless the parameter is one word.
  uint64_t AddressIn(size_t parameter) const {
    uint64_t word = 0;
    const std::string_view bytes = BytesOf(parameter);
    if (bytes.size() == sizeof word) bytes.copy(reinterpret_cast<char*>(&word), sizeof word);
    return word;
  }

  std::optional<std::string_view> InlineDataOf(size_t parameter) const {
    const auto found = std::ranges::find(arguments.placeholders, parameters[parameter].first,
                                         &abi::Placeholder::address_offset);
    if (found == arguments.placeholders.end()) return std::nullopt;
    return arguments.DataOf(*found);
  }

  // Its index, or kNone.
  uint64_t BlockAt(uint64_t address) const {
    const auto found = std::ranges::find_if(
        blocks, [&](const Block& block) { return block.begin <= address && address < block.end; });
    return found == blocks.end() ? kNone : found - blocks.begin();
  }

  KernelArguments arguments;
  std::vector<std::pair<uint32_t, uint32_t>> parameters;  // The offset and the size of each.
  std::vector<Block> blocks;
};

}  // namespace npusan::recorder
