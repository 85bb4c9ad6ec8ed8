// Reads the instructions of a core from the chunks that hold them.
#pragma once

#include <span>

#include "common/trace/chunk_index.h"
#include "common/trace/site.h"
#include "common/trace/tape.h"
#include "common/vendor/lowering.h"

namespace npusan {

// Reads the events of one chunk.
class ChunkReader {
 public:
  void Start(const InstructionChunk& chunk);
  void Stop();
  // The event is valid until the next call. False at the end, or if the chunk is malformed.
  [[gnu::always_inline]] bool Next(ColumnDecoder::Event& event) {
    return decoder_.Next(event) || Tape::Take(unread_, event);
  }

  bool malformed() const { return decoder_.malformed() || has_bad_bundle_; }
  size_t bytes_held() const { return decoder_.bytes_held() + tape_.words().size_bytes(); }

 private:
  ColumnDecoder decoder_;
  Tape tape_;
  std::span<const uint64_t> unread_;
  bool has_bad_bundle_ = false;
};

// Reads one core's events as they are stored.
class EventCursor {
 public:
  void Start(std::span<const Site* const> sites, std::span<const InstructionChunk> chunks);

  // Null at the end. `event` is valid until the next call.
  [[gnu::always_inline]] const Site* Next(ColumnDecoder::Event& event) {
    while (!reader_.Next(event)) {
      if (!StartChunk()) return nullptr;
    }
    const Site* site = event.site < sites_.size() ? sites_[event.site] : nullptr;
    if (site == nullptr || site->operand_count != event.operand_count) {
      has_gap_ = true;
      return nullptr;
    }
    return site;
  }

  // Reading ended early, at a missing or malformed chunk.
  bool has_gap() const { return has_gap_; }
  size_t bytes_held() const { return reader_.bytes_held(); }

 private:
  bool StartChunk();

  std::span<const Site* const> sites_;
  std::span<const InstructionChunk> chunks_;
  size_t next_chunk_ = 0;
  ChunkReader reader_;
  bool has_gap_ = false;
};

// Reads one core's instructions in program order. Records of the vendor's are lowered on the way.
class InstructionCursor {
 public:
  void Start(std::span<const Site* const> sites, std::span<const InstructionChunk> chunks) {
    events_.Start(sites, chunks);
    is_lowering_ = false;
  }

  // Null at the end. `instruction` is valid until the next call, and its `info` is null if this
  // version does not know it.
  const Site* Next(Instruction& instruction) {
    if (is_lowering_) return lowering_.Next(events_, instruction);
    ColumnDecoder::Event event;
    const Site* site = events_.Next(event);
    if (site == nullptr) return nullptr;
    if (site->record != nullptr) [[unlikely]] {
      is_lowering_ = true;
      lowering_.Start(*site, event.operands);
      return lowering_.Next(events_, instruction);
    }
    instruction = {site->instruction, site->types, event.operands, event.list};
    return site;
  }

  bool has_gap() const { return events_.has_gap(); }
  size_t bytes_held() const { return events_.bytes_held(); }

 private:
  EventCursor events_;
  bool is_lowering_ = false;
  vendor::Lowering lowering_;
};

}  // namespace npusan
