// Appends one core's records to the page pool. Freestanding C++17.
#pragma once

#include "probes/page_pool.h"

namespace npusan::probes {

class ProbeWriter {
 public:
  // `pause` gives way for a moment while the pool is full. `ring` wakes the collector.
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

  void Append(RecordHeader header, const uint64_t* frames, const uint64_t* operands,
              const uint64_t* list) {
    uint64_t first = 0;
    __builtin_memcpy(&first, &header, sizeof first);
    Put(&first, 1);
    Put(frames, header.frames);
    Put(operands, header.operands);
    Put(list, header.list);
    if (page_ != nullptr) __atomic_store_n(&page_->used, used_, __ATOMIC_RELEASE);
  }

 private:
  void Put(const uint64_t* words, uint32_t count) {
    if (count >= Page::kWords - used_) return PutAcrossPages(words, count);
    uint64_t* next = page_->words + used_;
    used_ += count;
    for (uint32_t i = 0; i < count; ++i) next[i] = words[i];
  }

  __attribute__((noinline)) void PutAcrossPages(const uint64_t* words, uint32_t count) {
    for (uint32_t i = 0; i < count; ++i) {
      if (used_ == Page::kWords && !TakePage()) return;
      page_->words[used_++] = words[i];
    }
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
    for (; pool_ != nullptr && pool_->has_reader(); ring_(pool_->doorbell), pause_()) {
      if (__atomic_load_n(&pool_->full_pages, __ATOMIC_RELAXED) > PagePool::kMostFull) continue;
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
