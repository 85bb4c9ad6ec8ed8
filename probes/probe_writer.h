// Appends one core's records to the page pool. Freestanding C++17.
#pragma once

#include "probes/page_pool.h"

namespace npusan::probes {

class ProbeWriter {
 public:
  // `pause` gives way for a moment while the collector is behind. `ring` wakes the collector.
  ProbeWriter(LaunchWords words, uint32_t core, void (*pause)(), void (*ring)(uint64_t (&)[4]))
      : pool_(words.pool != nullptr && words.pool->magic == kPoolMagic ? words.pool : nullptr),
        launch_(words.launch),
        core_(core),
        pause_(pause),
        ring_(ring) {}
  ProbeWriter(const ProbeWriter&) = delete;
  ProbeWriter& operator=(const ProbeWriter&) = delete;
  ~ProbeWriter() { HandOver(true); }

  bool recording() const { return pool_ != nullptr; }

  __attribute__((always_inline)) void Append(RecordHeader header, const uint64_t* frames,
                                             const uint64_t* operands, const uint64_t* list) {
    const uint32_t end = used_ + 1 + header.frames + header.operands + header.list;
    if (end > Page::kWords) return AppendAcrossPages(header, frames, operands, list);
    Page* page = page_;
    uint64_t* next = page->words + used_;
    PrefetchForWriting(next);
    ForEachWord(header, frames, operands, list, [&](uint64_t word) {
      // Records are too short to gain from the vector loops that compilers would make of this.
      __atomic_store_n(next++, word, __ATOMIC_RELAXED);
    });
    used_ = end;
    __atomic_store_n(&page->used, end, __ATOMIC_RELEASE);
  }

 private:
  // The collector's processor read the page last. Without this, each line would stall the core.
  static void PrefetchForWriting(const uint64_t* next) {
    const uintptr_t ahead = reinterpret_cast<uintptr_t>(next) + 1024;
#ifdef __x86_64__
    asm("prefetchw (%0)" : : "r"(ahead));  // The builtin gives this only with -mprfchw.
#else
    __builtin_prefetch(reinterpret_cast<void*>(ahead), 1);
#endif
  }

  template <typename Put>
  __attribute__((always_inline)) static void ForEachWord(RecordHeader header,
                                                         const uint64_t* frames,
                                                         const uint64_t* operands,
                                                         const uint64_t* list, Put put) {
    uint64_t first = 0;
    __builtin_memcpy(&first, &header, sizeof first);
    put(first);
    for (uint32_t i = 0; i < header.frames; ++i) put(frames[i]);
    for (uint32_t i = 0; i < header.operands; ++i) put(operands[i]);
    for (uint32_t i = 0; i < header.list; ++i) put(list[i]);
  }

  __attribute__((noinline)) void AppendAcrossPages(RecordHeader header, const uint64_t* frames,
                                                   const uint64_t* operands, const uint64_t* list) {
    ForEachWord(header, frames, operands, list, [this](uint64_t word) {
      if (used_ < Page::kWords || TakePage()) page_->words[used_++] = word;
    });
    if (page_ != nullptr) __atomic_store_n(&page_->used, used_, __ATOMIC_RELEASE);
  }

  void HandOver(bool is_last) {
    if (page_ == nullptr) return;
    page_->used = used_;
    page_->is_last = is_last ? 1 : 0;
    const uint32_t full = __atomic_add_fetch(&pool_->full_pages, 1, __ATOMIC_RELAXED);
    __atomic_store_n(&pool_->states[page_ - pool_->pages], kFull, __ATOMIC_RELEASE);
    page_ = nullptr;
    if (full >= (is_last ? PagePool::kFullToWakeAtEnd : PagePool::kFullToWake)) {
      ring_(pool_->doorbell);
    }
  }

  // Waits for a page, and gives up only if the collector has gone.
  bool TakePage() {
    HandOver(false);
    if (pool_ == nullptr) return false;
    if (pages_ != 0 && pool_->backlog() > PagePool::kFullToPause) pause_();
    for (; pool_->has_reader(); ring_(pool_->doorbell), pause_()) {
      if (pool_->backlog() > PagePool::kMostFull) continue;
      for (uint32_t index = 0; index < PagePool::kPages; ++index) {
        if (TryTake(index)) return true;
      }
    }
    pool_ = nullptr;
    return false;
  }

  bool TryTake(uint32_t index) {
    uint32_t state = __atomic_load_n(&pool_->states[index], __ATOMIC_RELAXED);
    if (state != kFree || !__atomic_compare_exchange_n(&pool_->states[index], &state, kFilling,
                                                       false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
      return false;
    }
    uint32_t seen = __atomic_load_n(&pool_->pages_ever_used, __ATOMIC_RELAXED);
    while (seen <= index &&
           !__atomic_compare_exchange_n(&pool_->pages_ever_used, &seen, index + 1, true,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
    page_ = &pool_->pages[index];
    page_->serial = __atomic_fetch_add(&pool_->pages_taken, 1, __ATOMIC_ACQ_REL);
    page_->launch = launch_;
    page_->core = core_;
    page_->number = pages_++;
    used_ = 0;
    return true;
  }

  PagePool* pool_;
  uint64_t launch_;
  uint32_t core_;
  void (*pause_)();
  void (*ring_)(uint64_t (&)[4]);
  Page* page_ = nullptr;
  uint32_t used_ = Page::kWords;
  uint32_t pages_ = 0;
};

}  // namespace npusan::probes
