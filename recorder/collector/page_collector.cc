#include "recorder/collector/page_collector.h"

#include <algorithm>
#include <atomic>
#include <bit>

#include "common/host/launch_facts.h"
#include "common/isa/instruction.h"

namespace npusan::recorder {

using probes::Page;
using probes::PagePool;

bool PageCollector::Find(bool is_end) {
  found_.clear();
  // A core hands over a page before it takes the next. So the scan finds all that came before any
  // page that had been taken by now, also in earlier executions of a graph.
  const uint64_t taken = std::atomic_ref(pool_.pages_taken).load();
  const uint32_t used = std::min(std::atomic_ref(pool_.pages_ever_used).load(), PagePool::kPages);
  for (uint32_t index = 0; index < used; ++index) {
    const uint32_t state = std::atomic_ref(pool_.states[index]).load(std::memory_order_acquire);
    Page& page = pool_.pages[index];
    const bool is_ready = state == probes::kFull || (is_end && state == probes::kFilling &&
                                                     std::atomic_ref(page.used).load() != 0);
    if (is_ready && page.serial < taken) found_.push_back(&page);
  }
  std::ranges::sort(found_, {}, &Page::serial);
  return !found_.empty();
}

void PageCollector::Take() {
  for (Page* page : found_) {
    const auto [stream, is_new] = streams_.try_emplace({page->launch, page->core});
    if (is_new) {
      stream->second.execution = ExecutionOf(
          page->launch, kernels_.MayRepeat(page->launch) ? executions_[stream->first]++ : 0);
    }
    TakePage(*page, stream->second);
    if (page->is_last != 0) {
      writer_.AddInstructions(stream->second.execution, page->core, stream->second.chunks,
                              stream->second.events);
      streams_.erase(stream);
    }
    const std::atomic_ref state(pool_.states[page - pool_.pages]);
    if (state.load() != probes::kFull) continue;
    page->used = page->is_last = 0;
    --std::atomic_ref(pool_.full_pages);
    state.store(probes::kFree, std::memory_order_release);
  }
}

uint32_t PageCollector::LookUp(ProbedImage& image, uint64_t header,
                               std::span<const uint64_t> frames, RecentSite& recent) {
  saw_nan_check_ |= std::bit_cast<probes::RecordHeader>(header).op == Index(Op::npusan_nan_check);
  std::array<uint64_t, 64> key{header};
  std::ranges::copy(frames, key.begin() + 1);
  const uint32_t site = image.SiteOf({key.data(), 1 + frames.size()}, writer_);
  if (frames.size() <= RecentSite::kMostFrames) {
    recent = {&image, header, site};
    std::ranges::copy(frames, recent.frames.begin());
  }
  return site;
}

inline uint32_t PageCollector::SiteOf(ProbedImage& image, uint64_t header,
                                      std::span<const uint64_t> frames) {
  uint64_t hash = header;
  for (const uint64_t frame : frames) hash = hash * 9 + frame;
  RecentSite& recent = recent_sites_[hash * 0x9e3779b97f4a7c15 >> (64 - kRecentBits)];
  // The header holds the number of frames.
  bool is_same = recent.header == header && recent.image == &image;
  for (size_t i = 0; is_same && i < frames.size(); ++i) is_same = recent.frames[i] == frames[i];
  return is_same ? recent.site : LookUp(image, header, frames, recent);
}

void PageCollector::TakePage(const Page& page, CoreStream& stream) {
  ProbedImage* image = kernels_.ImageOfLaunch(page.launch);
  if (image == nullptr) return;
  std::span<const uint64_t> rest(page.words, std::min(page.used, Page::kWords));
  if (!stream.unread.empty()) {
    stream.unread.insert(stream.unread.end(), rest.begin(), rest.end());
    rest = stream.unread;
  }
  while (!rest.empty()) {
    auto header = std::bit_cast<probes::RecordHeader>(rest[0]);
    const size_t operands_at = 1 + header.frames;
    const size_t list_at = operands_at + header.operands;
    const size_t end = list_at + header.list;
    if (end > rest.size()) break;
    header.list = 0;
    stream.events.Add(
        SiteOf(*image, std::bit_cast<uint64_t>(header), rest.subspan(1, header.frames)),
        rest.subspan(operands_at, header.operands), rest.subspan(list_at, end - list_at));
    if (stream.events.full()) {
      writer_.AddInstructions(stream.execution, page.core, stream.chunks++, stream.events);
    }
    rest = rest.subspan(end);
  }
  stream.unread = std::vector(rest.begin(), rest.end());
}

void PageCollector::Finish() {
  for (auto& [key, stream] : streams_) {
    writer_.AddInstructions(stream.execution, key.second, stream.chunks, stream.events);
  }
  streams_.clear();
}

}  // namespace npusan::recorder
