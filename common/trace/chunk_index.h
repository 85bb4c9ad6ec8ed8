// Where the instructions of each launch and core are.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "common/trace/packed_store.h"

namespace npusan {

struct InstructionChunk {
  uint64_t launch;
  uint32_t core;
  uint32_t number;
  const PackedStore::Item* item;  // A frame or a bundle.
  uint32_t offset;                // Of its columns in a frame, or its row in a bundle.
  uint32_t bytes;                 // Of its columns in a frame.
  bool is_bundled;
};

// One chunk, or those of cores that follow each other in a launch and in a bundle.
struct IndexEntry {
  InstructionChunk first;
  uint32_t cores = 1;
  uint32_t events = 0;
};

// By launch, core and number.
std::vector<InstructionChunk> ChunksIn(std::span<const IndexEntry> entries);

// The chunks of the first core of `chunks`, which it takes off them.
inline std::span<const InstructionChunk> TakeCore(std::span<const InstructionChunk>& chunks) {
  const auto end = std::ranges::upper_bound(chunks, chunks[0].core, {}, &InstructionChunk::core);
  const std::span own(chunks.begin(), end);
  chunks = chunks.subspan(own.size());
  return own;
}

}  // namespace npusan
