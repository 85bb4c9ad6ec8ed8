#include "common/trace/chunk_index.h"

#include <tuple>

namespace npusan {

std::vector<InstructionChunk> ChunksIn(std::span<const IndexEntry> entries) {
  size_t count = 0;
  for (const IndexEntry& entry : entries) count += entry.cores;
  std::vector<InstructionChunk> chunks;
  chunks.reserve(count);
  for (const IndexEntry& entry : entries) {
    for (uint32_t i = 0; i < entry.cores; ++i) {
      InstructionChunk& chunk = chunks.emplace_back(entry.first);
      chunk.core += i;
      chunk.offset += i;
    }
  }
  const auto key = [](const InstructionChunk& chunk) {
    return std::tuple(chunk.launch, chunk.core, chunk.number);
  };
  if (!std::ranges::is_sorted(chunks, {}, key)) std::ranges::stable_sort(chunks, {}, key);
  return chunks;
}

}  // namespace npusan
