#include "common/trace/instruction_cursor.h"

#include "common/trace/bundle.h"

namespace npusan {

void ChunkReader::Stop() {
  decoder_.Start({});
  tape_.Clear();
  unread_ = {};
  has_bad_bundle_ = false;
}

void ChunkReader::Start(const InstructionChunk& chunk) {
  Stop();
  const std::string_view contents = chunk.item->Contents();
  if (!chunk.is_bundled) return decoder_.Start(contents.substr(chunk.offset, chunk.bytes));
  has_bad_bundle_ = contents.empty();
  if (has_bad_bundle_) return;
  const std::string_view words = TapeInBundle(contents, chunk.offset);
  words.copy(reinterpret_cast<char*>(tape_.Extend(words.size() / sizeof(uint64_t))), words.size());
  unread_ = tape_.words();
}

void EventCursor::Start(std::span<const Site* const> sites,
                        std::span<const InstructionChunk> chunks) {
  sites_ = sites;
  chunks_ = chunks;
  next_chunk_ = 0;
  has_gap_ = false;
  reader_.Stop();
}

bool EventCursor::StartChunk() {
  const bool has_more = next_chunk_ < chunks_.size();
  has_gap_ |= reader_.malformed() || (has_more && chunks_[next_chunk_].number != next_chunk_);
  if (has_gap_ || !has_more) return false;
  reader_.Start(chunks_[next_chunk_++]);
  return true;
}

}  // namespace npusan
