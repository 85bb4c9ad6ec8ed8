// Finds races between SIMT threads in one memory: a block's UB, or the parts of GM that a launch
// may use in conflicting ways.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analyzer/replay/context.h"
#include "analyzer/replay/simt/simt_order.h"

namespace npusan {

// Each 4-byte word has four lists of marks, newest first: its writes, its plain reads, its volatile
// reads and its atomics. A mark is one thread's access. A new access is checked against the lists
// that it may conflict with, and then marked.
//
// The invariant is that if a future access races with any past access to a byte, then a race on
// that byte has been reported, or the future access also races with a mark that is kept. So the
// first race on each byte is found, though not every later one.
class ThreadRaces {
 public:
  // Forgets all accesses.
  void Start(const ReplayContext& context, const Launch& launch);
  void Clear();

  // Call once for a record, and then Check for each of its lanes in order.
  void Open(const Site& site, const WarpAccess& access, const Buffer* buffer,
            const ThreadOrder& order);
  void Check(uint32_t lane, uint64_t address, Strength strength);

 private:
  enum List : uint8_t { kWrites, kReads, kWatches, kAtomics, kLists };
  struct Record {
    const Site* site;
    uint32_t time;
    uint16_t block;
    uint8_t warp;
  };
  // One thread's access to some bytes of a word.
  struct Mark {
    uint32_t older;
    uint32_t record;
    uint8_t lane : 5;
    uint8_t strength : 3;
    uint8_t bytes;  // A bit for each.
    // All threads of the block before this one know of it and of the older ones. 0 for none.
    uint16_t known_to;

    uint64_t position() const { return uint64_t{record} * kWarpSize + lane; }
  };
  using Word = std::array<uint32_t, kLists>;  // The newest mark of each list, or 0.
  static constexpr uint64_t kPageWords = 256;
  using Page = std::array<Word, kPageWords>;

  Word& WordAt(uint64_t index);
  void CheckWord(uint64_t index, const Mark& now);
  void CheckList(Word& word, List list, uint64_t index, const Mark& now,
                 std::optional<uint64_t>& last_seen);
  ThreadTime TimeOf(const Mark& mark) const {
    const Record& record = records_[mark.record];
    return {record.block, record.warp, mark.lane, record.time};
  }
  bool Knows(const Mark& now, const Mark& earlier) const {
    const ThreadTime time = TimeOf(earlier);
    return order_->AllKnow(time) || order_->ThreadKnows(warp_, now.lane, time);
  }
  uint64_t LastSeen(const Word& word, const Mark& now) const;
  bool ComesFirst(const Record& now, const Record& earlier) const;
  void Report(const Mark& earlier, const Mark& now, uint64_t index);

  const ReplayContext* context_ = nullptr;
  const Launch* launch_ = nullptr;
  // Of the open record.
  const ThreadOrder* order_ = nullptr;
  const Buffer* buffer_ = nullptr;
  Space space_ = Space::kNone;
  uint32_t warp_ = 0;
  uint64_t bytes_ = 0;

  absl::flat_hash_map<std::pair<const Site*, const Site*>, bool> comes_first_;
  std::vector<Record> records_;
  std::vector<Mark> marks_;  // The first is not used.
  uint32_t free_ = 0;
  absl::flat_hash_map<uint64_t, Page*> pages_;
  std::vector<std::unique_ptr<Page>> storage_;
  std::array<std::pair<uint64_t, Page*>, 64> recent_pages_{};
};

}  // namespace npusan
