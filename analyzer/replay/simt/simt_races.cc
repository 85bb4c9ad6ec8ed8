#include "analyzer/replay/simt/simt_races.h"

#include <algorithm>

#include "analyzer/wording.h"

namespace npusan {
namespace {

using enum Strength;

constexpr uint64_t kWordBytes = 4;

constexpr uint32_t SetOf(std::initializer_list<Strength> strengths) {
  uint32_t set = 0;
  for (const Strength strength : strengths) set |= 1U << Index(strength);
  return set;
}

bool Has(uint32_t set, uint32_t strength) { return (set >> strength & 1) != 0; }

constexpr uint32_t kAll = 0xff;
constexpr uint32_t kUpdates = SetOf({kAtomic, kBlindAtomic});
constexpr uint32_t kStores = SetOf({kWrite, kVolatileWrite, kFlagWrite});
// An observer sees a word's latest value, and an observable store is visible to observers at once.
constexpr uint32_t kObservers = SetOf({kVolatileRead, kPoll, kAtomic});
constexpr uint32_t kObservable = SetOf({kVolatileWrite, kFlagWrite}) | kUpdates;

// The conflict matrix. Each row has the strengths that an access of one strength needs an order
// with, and the matrix is symmetric. Two reads never conflict, and a plain write conflicts with
// everything. The pairs that threads use to synchronize are exempt: atomics with each other, a
// volatile read or an atomic with a flag's store, and a poll with anything but a plain write.
constexpr std::array<uint32_t, 8> kConflicts{
    /* kRead */ kStores | kUpdates,
    /* kVolatileRead */ SetOf({kWrite, kVolatileWrite}),
    /* kPoll */ SetOf({kWrite}),
    /* kWrite */ kAll,
    /* kVolatileWrite */ kAll & ~SetOf({kPoll}),
    /* kFlagWrite */ kStores | SetOf({kRead}),
    /* kAtomic */ SetOf({kRead, kWrite, kVolatileWrite}),
    /* kBlindAtomic */ SetOf({kRead, kWrite, kVolatileWrite})};
// The strengths in each of a word's lists, and the list of each strength.
constexpr std::array<uint32_t, 4> kMembers{kStores, SetOf({kRead}), SetOf({kVolatileRead, kPoll}),
                                           kUpdates};
constexpr std::array<uint8_t, 8> kListOf{1, 2, 2, 0, 0, 0, 3, 3};

AccessKind KindOf(uint32_t strength) {
  return Has(kUpdates, strength)  ? AccessKind::kAtomic
         : Has(kStores, strength) ? AccessKind::kWrite
                                  : AccessKind::kRead;
}

}  // namespace

void ThreadRaces::Start(const ReplayContext& context, const Launch& launch) {
  context_ = &context;
  launch_ = &launch;
  Clear();
}

void ThreadRaces::Clear() {
  if (records_.empty() && !marks_.empty()) return;
  records_.clear();
  marks_.resize(1);
  free_ = 0;
  pages_.clear();
  recent_pages_ = {};
}

void ThreadRaces::Open(const Site& site, const WarpAccess& access, const Buffer* buffer,
                       const ThreadOrder& order) {
  order_ = &order;
  buffer_ = buffer;
  space_ = access.space();
  warp_ = access.form.warp;
  bytes_ = access.form.bytes;
  records_.push_back(
      {&site, order.time(), static_cast<uint16_t>(order.block()), static_cast<uint8_t>(warp_)});
}

inline ThreadRaces::Word& ThreadRaces::WordAt(uint64_t index) {
  const uint64_t number = index / kPageWords;
  auto& [recent_number, page] = recent_pages_[(number ^ number >> 14) % recent_pages_.size()];
  if (recent_number != number || page == nullptr) {
    Page*& found = pages_[number];
    if (found == nullptr) {
      if (storage_.size() < pages_.size()) storage_.emplace_back(new Page);
      found = storage_[pages_.size() - 1].get();
      *found = {};
    }
    recent_number = number;
    page = found;
  }
  return (*page)[index % kPageWords];
}

inline void ThreadRaces::CheckWord(uint64_t index, const Mark& now) {
  Word& word = WordAt(index);
  std::optional<uint64_t> last_seen;
  // Checking these stores drops the marks of observers, so LastSeen() must look at those first.
  if ((word[kWatches] | word[kAtomics]) != 0 &&
      Has(SetOf({kWrite, kVolatileWrite}), now.strength)) {
    last_seen = LastSeen(word, now);
  }
  for (uint8_t list = 0; list < kLists; ++list) {
    if (word[list] != 0 && (kConflicts[now.strength] & kMembers[list]) != 0) {
      CheckList(word, static_cast<List>(list), index, now, last_seen);
    }
  }
  uint32_t& newest = word[kListOf[now.strength]];
  Mark mark = now;
  mark.older = newest;
  // A thread that repeats itself needs one mark, unless others may have learned from the old one.
  if (const Mark& old = marks_[newest]; newest != 0 && old.lane == now.lane &&
                                        old.bytes == now.bytes && old.strength == now.strength &&
                                        !Has(kObservers, now.strength)) {
    const Record &then = records_[old.record], &open = records_.back();
    if (then.site == open.site && then.block == open.block && then.warp == open.warp) {
      mark.older = old.older;
      marks_[newest] = mark;
      return;
    }
  }
  if (free_ != 0) {
    newest = std::exchange(free_, marks_[free_].older);
    marks_[newest] = mark;
  } else {
    newest = marks_.size();
    marks_.push_back(mark);
  }
}

void ThreadRaces::Check(uint32_t lane, uint64_t address, Strength strength) {
  Mark now{0, static_cast<uint32_t>(records_.size() - 1), static_cast<uint8_t>(lane),
           static_cast<uint8_t>(strength)};
  for (const uint64_t end = address + bytes_; address < end;) {
    const uint64_t offset = address % kWordBytes;
    const uint64_t count = std::min(kWordBytes - offset, end - address);
    now.bytes = ((1U << count) - 1) << offset;
    CheckWord(address / kWordBytes, now);
    address += count;
  }
}

// The position of the newest observer of the word that the thread is ordered after. The observable
// stores before that position were seen by the observer, and so are complete.
uint64_t ThreadRaces::LastSeen(const Word& word, const Mark& now) const {
  uint64_t last = 0;
  for (const List list : {kAtomics, kWatches}) {
    for (uint32_t at = word[list]; at != 0 && marks_[at].position() > last; at = marks_[at].older) {
      const Mark& mark = marks_[at];
      if (Has(kObservers, mark.strength) && (now.bytes & ~mark.bytes) == 0 && Knows(now, mark)) {
        last = mark.position();
      }
    }
  }
  return last;
}

// Reports the marks of one list that race with `now`, and drops the bytes of those that `now` makes
// redundant. A plain write stands in for every older access to its bytes. Another store stands in
// for the stores of its strength that it follows, and a volatile one for its thread's volatile
// reads. The walk ends early at a mark that the whole block is known to follow.
void ThreadRaces::CheckList(Word& word, List list, uint64_t index, const Mark& now,
                            std::optional<uint64_t>& last_seen) {
  const bool overwrites = now.strength == Index(kWrite);
  const uint16_t block_mark = order_->block() + 1;
  bool all_know = true;
  const Site* raced = nullptr;
  for (uint32_t* link = &word[list]; *link != 0;) {
    Mark& mark = marks_[*link];
    if (mark.known_to == block_mark && !overwrites) break;
    const ThreadTime time = TimeOf(mark);
    const bool is_common = order_->AllKnow(time);
    const bool is_known = is_common || order_->ThreadKnows(warp_, now.lane, time);
    all_know &= is_common;
    bool is_spent = overwrites;
    if (!is_known && (mark.bytes & now.bytes) != 0 &&
        Has(kConflicts[now.strength], mark.strength)) {
      const bool is_observable = Has(kObservable, mark.strength);
      if (is_observable && !last_seen) last_seen = LastSeen(word, now);
      if (!is_observable || mark.position() >= *last_seen) {
        Report(mark, now, index);
        // One mark of a site is enough to find that others race with it too.
        is_spent |= std::exchange(raced, records_[mark.record].site) == records_[mark.record].site;
      }
    } else if (is_known && Has(kStores, now.strength) && list == kWrites) {
      is_spent |= mark.strength == now.strength;
    } else if (is_known && list == kWatches && now.strength == Index(kVolatileWrite)) {
      is_spent |= time.block == order_->block() && time.warp == warp_ && time.lane == now.lane &&
                  mark.strength == Index(kVolatileRead);
    } else if (is_known && !overwrites && mark.strength == Index(kAtomic) &&
               (now.bytes & ~mark.bytes) == 0) {
      return;  // It saw all older ones.
    }
    if (is_spent) mark.bytes &= ~now.bytes;
    if (mark.bytes == 0) {
      const uint32_t spent = std::exchange(*link, mark.older);
      mark.older = std::exchange(free_, spent);
    } else {
      link = &mark.older;
    }
  }
  if (all_know && word[list] != 0) marks_[word[list]].known_to = block_mark;
}

// Warps are replayed one after another, which says nothing of where a barrier belongs. This tells
// whether the site of `now` comes before that of `earlier` in the program, from what their two
// warps have run since the block's last barrier, or failing that from the source.
bool ThreadRaces::ComesFirst(const Record& now, const Record& earlier) const {
  bool now_ran_both = false;
  for (auto record = records_.rbegin(); record != records_.rend() && record->block == now.block &&
                                        record->time > order_->last_barrier();
       ++record) {
    if (record->warp == earlier.warp && record->site == now.site && record->time < earlier.time) {
      return true;
    }
    now_ran_both |= record->warp == now.warp && record->site == earlier.site;
  }
  return !now_ran_both && IsAbove(*now.site, *earlier.site);
}

void ThreadRaces::Report(const Mark& earlier, const Mark& now, uint64_t index) {
  const unsigned shared = earlier.bytes & now.bytes;
  const Range bytes{index * kWordBytes + std::countr_zero(shared),
                    index * kWordBytes + std::bit_width(shared)};
  const auto touch = [&](const Mark& mark) {
    const Record& record = records_[mark.record];
    return Touch{record.site,
                 {launch_, record.block, Pipe::kVector, record.warp, 1U << mark.lane},
                 KindOf(mark.strength),
                 bytes};
  };
  Conflict conflict{Conflict::Kind::kRace, touch(earlier), touch(now), space_, bytes, buffer_};
  const Record &then = records_[earlier.record], &open = records_[now.record];
  conflict.is_in_program_order = then.block == open.block;
  if (then.block == open.block && then.warp != open.warp && then.site != open.site) {
    const auto [entry, is_new] = comes_first_.try_emplace({open.site, then.site});
    if (is_new) entry->second = ComesFirst(open, then);
    if (entry->second) std::swap(conflict.earlier, conflict.later);
  }
  context_->Tell(&Checker::OnConflict, conflict);
}

}  // namespace npusan
