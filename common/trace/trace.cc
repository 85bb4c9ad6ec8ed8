#include "common/trace/trace.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/system/files.h"

namespace npusan {

absl::StatusOr<std::unique_ptr<Trace>> Trace::Open(const std::filesystem::path& path) {
  auto file = ReadFile(path);
  if (!file.ok()) return file.status();
  auto trace = Parse(*std::move(file));
  if (trace.ok()) return trace;
  return absl::Status(trace.status().code(),
                      absl::StrCat(path.string(), " ", trace.status().message()));
}

const KernelInfo& Trace::KernelOf(const HostCall& launch) const {
  static const KernelInfo unknown{"an unknown kernel"};
  const auto found = launch.list.empty() ? kernels.end() : kernels.find(launch.list[0]);
  return found == kernels.end() ? unknown : found->second;
}

std::span<const InstructionChunk> Trace::ChunksOf(uint64_t launch) const {
  const auto found = std::ranges::equal_range(chunks, launch, {}, &InstructionChunk::launch);
  return {found.begin(), found.end()};
}

void EventCursor::Start(std::span<const Site* const> sites,
                        std::span<const InstructionChunk> chunks) {
  sites_ = sites;
  chunks_ = chunks;
  next_chunk_ = 0;
  has_gap_ = false;
  decoder_.Start({});
}

bool EventCursor::StartChunk() {
  const bool has_more = next_chunk_ < chunks_.size();
  has_gap_ |= decoder_.malformed() || (has_more && chunks_[next_chunk_].number != next_chunk_);
  if (has_gap_ || !has_more) return false;
  decoder_.Start(chunks_[next_chunk_++].columns());
  return true;
}

}  // namespace npusan
