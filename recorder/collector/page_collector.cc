#include "recorder/collector/page_collector.h"

#include <algorithm>
#include <atomic>
#include <bit>

#include "common/host/launch_facts.h"
#include "common/isa/instruction.h"
#include "recorder/collector/record_walk.h"

namespace npusan::recorder {

using probes::Page;
using probes::PagePool;

namespace {

// A short core's records are over before the processor has learned to fetch ahead.
void Prefetch(const Page& page) {
  constexpr uint32_t kMostWords = 256, kLineWords = 8;
  for (uint32_t at = 0; at < std::min(page.used, kMostWords); at += kLineWords) {
    __builtin_prefetch(&page.words[at]);
  }
}

}  // namespace

void PageCollector::Find(bool is_end) {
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
    if (is_ready && page.serial < taken) found_.emplace_back(page.serial, &page);
  }
  std::ranges::sort(found_);
}

PageCollector::CoreStream& PageCollector::StreamOf(const Page& page) {
  const Key key{page.launch, page.core};
  if (const auto found = streams_.find(key); found != streams_.end()) return found->second;
  if (!spare_streams_.empty()) {
    spare_streams_.back().key() = key;
    streams_.insert(std::move(spare_streams_.back()));
    spare_streams_.pop_back();
  }
  CoreStream& stream = streams_.try_emplace(key, writer_).first->second;
  const uint64_t execution = kernels_.MayRepeat(page.launch) ? executions_[key]++ : 0;
  stream.events.Start(ExecutionOf(page.launch, execution), page.core);
  stream.image = kernels_.ImageOfLaunch(page.launch);
  stream.unread.clear();
  return stream;
}

void PageCollector::Take() {
  for (size_t index = 0; index < found_.size(); ++index) {
    Page* page = found_[index].second;
    if (index + 1 < found_.size()) Prefetch(*found_[index + 1].second);
    CoreStream& stream = StreamOf(*page);
    if (stream.image != nullptr) {
      TakeWords({page->words, std::min(page->used, Page::kWords)}, stream);
    }
    if (page->is_last != 0) {
      stream.events.Finish();
      spare_streams_.push_back(streams_.extract({page->launch, page->core}));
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
  const uint32_t site = image.SiteOf({key.data(), 1 + frames.size()});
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

void PageCollector::TakeWords(std::span<const uint64_t> words, CoreStream& stream) {
  std::vector<uint64_t>& unread = stream.unread;
  if (!unread.empty()) {
    const auto rest = words.first(std::min(words.size(), WordsOfRecord(unread[0]) - unread.size()));
    unread.insert(unread.end(), rest.begin(), rest.end());
    if (!TakeRecords(unread, stream).empty()) return;
    words = words.subspan(rest.size());
  }
  words = TakeRecords(words, stream);
  unread.assign(words.begin(), words.end());
}

std::span<const uint64_t> PageCollector::TakeRecords(std::span<const uint64_t> words,
                                                     CoreStream& stream) {
  const auto add = [&](probes::RecordHeader header, auto frames, auto operands, auto list) {
    header.list = 0;
    stream.events.Add(SiteOf(*stream.image, std::bit_cast<uint64_t>(header), frames), operands,
                      list);
  };
  return WalkRecords(words, add, [&](size_t records, size_t turns) {
    return stream.events.Extrapolate(records, turns);
  });
}

void PageCollector::Finish() {
  for (auto& [key, stream] : streams_) stream.events.Finish();
  streams_.clear();
}

}  // namespace npusan::recorder
