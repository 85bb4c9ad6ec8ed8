#include "simulator/core/polls/experiments.h"

#include <algorithm>
#include <cstring>
#include <map>

namespace npusan::simulator {
namespace {

constexpr uint32_t kFewDeeds = 24, kManyDeeds = 4096;
// A read ahead of its loop is this close to it.
constexpr uint32_t kStepsAheadOfLoop = 48;
// A loop that gives up sooner than this does not wait.
constexpr uint32_t kTurnsToClassify = 16;
constexpr uint64_t kWordBytes = 4;
// Of the writes of one core that a wait needs, the earlier ones follow from these.
constexpr size_t kMostWritesOfCore = 64;

uint64_t GranuleOf(Range part) { return part.begin / kGranuleBytes * kGranuleBytes; }

bool IsZero(Range part, const Granule& bytes) {
  return std::ranges::all_of(std::span(bytes).subspan(part.begin % kGranuleBytes, part.size()),
                             [](std::byte byte) { return byte == std::byte{0}; });
}

Lens::Supposition Holding(Range part, const Granule& contents) {
  return [=](uint64_t granule, Granule& bytes) {
    const uint64_t offset = part.begin - granule;
    if (granule == GranuleOf(part)) std::memcpy(&bytes[offset], &contents[offset], part.size());
  };
}

Lens::Supposition Filling(Range part, uint32_t word) {
  Granule contents{};
  for (uint64_t at = part.begin; at < part.end; at += kWordBytes) {
    std::memcpy(&contents[at % kGranuleBytes], &word, std::min(kWordBytes, part.end - at));
  }
  return Holding(part, contents);
}

}  // namespace

std::vector<size_t> Experiments::News(const Reader& reader, const Box& extent) {
  std::vector<size_t> news;
  std::vector<Range> replaced;  // By a write that the core has made or follows.
  for (const size_t index : reader.log.Find(extent)) {
    const WriteLog::Write& write = reader.log[index];
    const Range hull = write.extent.hull();
    const Range shared{std::max(hull.begin, extent.base), std::min(hull.end, extent.hull().end)};
    if (std::ranges::any_of(replaced, [&](Range range) { return range.Contains(shared); }))
      continue;
    if (write.id.core != reader.core && !reader.followed.contains(index)) {
      if (write.changed()) news.push_back(index);
    } else if (!write.atomic && write.extent.depth == 0) {
      if (shared == extent.hull()) break;
      replaced.push_back(shared);
    }
  }
  std::ranges::reverse(news);
  return news;
}

Lens::Supposition Experiments::Without(size_t index) const {
  return [index, reader = reader_](uint64_t granule, Granule& bytes) {
    reader.log.Undo(granule, bytes, index, [&](size_t other) {
      const WriteLog::Write& write = reader.log[other];
      return write.id.core != reader.core &&
             (write.id.core == reader.log[index].id.core || write.horizon > index);
    });
  };
}

Lens::Supposition Experiments::WithoutNews() const {
  return [reader = reader_](uint64_t granule, Granule& bytes) {
    const std::vector<size_t> news = News(reader, {granule, kGranuleBytes});
    if (news.empty()) return;
    reader.log.Undo(granule, bytes, news.front(),
                    [&](size_t index) { return std::ranges::binary_search(news, index); });
  };
}

// What was written before the launch, or from outside it, can only be guessed at.
Lens::Supposition Experiments::Guessing(const Box& extent, Guess guess) {
  return [=](uint64_t granule, Granule& bytes) {
    const std::optional<Range> part = Overlap(extent, {granule, kGranuleBytes});
    if (!part) return;
    for (uint64_t at = part->begin; at < part->end; at += kWordBytes) {
      const uint64_t size = std::min(kWordBytes, part->end - at);
      uint32_t word = 0;
      std::memcpy(&word, &bytes[at - granule], size);
      word = guess == Guess::kOneLess   ? std::max(word, 1U) - 1
             : guess == Guess::kAllBits ? ~0U
             : guess == Guess::kOne     ? 1
                                        : 0;
      std::memcpy(&bytes[at - granule], &word, size);
    }
  };
}

void Experiments::Classify(bool is_thorough) {
  const auto run = [&](const Lens::Supposition* supposition) {
    return run_({.supposition = supposition,
                 .turns = kTurnsToClassify,
                 .steps_outside_loops = kStepsAheadOfLoop,
                 .ends_at_bulk = !is_thorough});
  };
  const Trial real = run(nullptr);
  const auto circle = real.FindCircle();
  site_.spins |= circle && circle->is_endless;
  const auto shows_wait = [&](const Trial& other) {
    std::span<const Step> turn = other.FindWaitingTurn(real);
    if (turn.empty()) turn = real.FindWaitingTurn(other);
    for (const Step& step : turn) {
      site_.waiting.insert(step.site);
      site_.refreshes_cache |= step.kind == Step::Kind::kFlush;
      site_.waits = site_.spins = true;
    }
    return site_.waits;
  };
  if (read_.extent.empty()) return;
  bool decides = false;
  for (const Guess guess : {Guess::kZero, Guess::kOne, Guess::kAllBits}) {
    const Lens::Supposition supposition = Guessing(read_.extent, guess);
    const Trial other = run(&supposition);
    if (shows_wait(other)) return;
    decides |= !other.TakesTheSameSteps(real);
  }
  // A wait for a change shows only with the old value, and one for any of several flags only when
  // all of them are missing.
  for (const Lens::Supposition& supposition :
       {WithoutNews(), Guessing({0, UINT64_MAX}, Guess::kZero),
        Guessing(read_.extent, Guess::kOneLess)}) {
    if (decides && shows_wait(run(&supposition))) return;
  }
}

Trial Experiments::Try(const Lens::Supposition* supposition, uint32_t deeds) {
  return run_({.supposition = supposition, .waiting = &site_.waiting, .deeds = deeds});
}

bool Experiments::Matters(const Lens::Supposition& supposition, bool is_thorough) {
  const auto differs = [&](const Trial& real, uint32_t deeds) {
    const Trial other = Try(&supposition, deeds);
    if (!real.GoesOnUnlike(other)) return false;
    outcome_.undecided = std::min(outcome_.undecided, real.InstructionsBeforeDecision(&other));
    return true;
  };
  if (differs(*real_, kFewDeeds)) return true;
  if (!is_thorough || !real_->is_cut_short()) return false;
  if (!far_) far_ = Try(nullptr, kManyDeeds);
  return differs(*far_, kManyDeeds);
}

// To do without one of them is to do without the later ones, so those that it needs come first.
void Experiments::NeedWritesOfOneCore(std::span<const size_t> writes) {
  const auto matters = [&](size_t index) { return Matters(Without(index), true); };
  size_t count = writes.size();
  if (!matters(writes.back())) {
    const std::span<const size_t> rest = writes.first(count - 1);
    if (rest.empty() || !matters(rest.front())) return;
    count = std::ranges::partition_point(rest.subspan(1), matters) - rest.begin();
  }
  // The core acts on the first of them sooner than on the last.
  if (count > 1) matters(writes.front());
  // The flag may have had a good value before, and lost it.
  const size_t last = writes[count - 1];
  if (const WriteLog::Write& write = reader_.log[last]; !write.atomic) {
    const std::vector<size_t> news = News(reader_, write.extent);
    const auto found = std::ranges::lower_bound(news, last);
    if (found != news.begin() && Overlap(reader_.log[found[-1]].extent, read_.extent)) {
      const size_t spoiler = found[-1];
      const auto both = [first = Without(last), second = Without(spoiler)](uint64_t granule,
                                                                           Granule& bytes) {
        first(granule, bytes);
        second(granule, bytes);
      };
      if (!Matters(both, true)) return outcome_.needs.writes.push_back({last, spoiler});
    }
  }
  for (const size_t index : writes.first(count).last(std::min(count, kMostWritesOfCore))) {
    outcome_.needs.writes.push_back({index});
  }
}

// Tries the values around the one that the word holds, and around those that its loop compares.
void Experiments::FindBounds(Needs::Outside& word) {
  constexpr int64_t kMostCounted = 1 << 20, kSmall = 32;
  const int64_t value = word.least;
  if (std::abs(value) > kMostCounted) return;
  const auto does = [&](int64_t number) {
    return !Matters(Filling(word.bytes, static_cast<uint32_t>(number)), false);
  };
  std::map<int64_t, bool> tried{{value, true}};
  std::vector<int64_t> numbers{INT32_MIN, -1, 0, 1, value - 1, value + 1, value + 2, INT32_MAX};
  for (const int64_t compared : real_->compared) {
    if (std::abs(compared) > kMostCounted) continue;
    numbers.insert(numbers.end(), {compared - 1, compared, compared + 1});
  }
  for (const int64_t number : numbers) {
    if (!tried.contains(number)) tried[number] = does(number);
  }
  const auto edge = [&](const auto& from, const auto& end) {
    const auto refused = std::find_if(from, end, [](const auto& one) { return !one.second; });
    int64_t good = std::prev(refused)->first;
    for (int64_t bad = refused == end ? good : refused->first; std::abs(good - bad) > 1;) {
      const int64_t middle = (good + bad) / 2;
      (does(middle) ? good : bad) = middle;
    }
    return static_cast<int32_t>(good);
  };
  word.most = edge(tried.find(value), tried.end());
  word.least = edge(std::make_reverse_iterator(tried.upper_bound(value)), tried.rend());
  const auto is_other = [&](const auto& one) {
    return one.second && one.first >= 0 && (one.first < word.least || one.first > word.most);
  };
  if (std::ranges::none_of(tried, is_other)) return;
  word.small = 0;
  for (int64_t number = 0; number < kSmall; ++number)
    *word.small |= (does(number) ? 1U : 0U) << number;
}

bool Experiments::MattersOutside(Range part) {
  const bool is_zero = IsZero(part, reader_.lens.Seen(GranuleOf(part)));
  const auto refused = reader_.refused.find(GranuleOf(part));
  const auto matters = [&](uint32_t number) { return Matters(Filling(part, number), false); };
  return Matters(Filling(part, is_zero ? 1 : 0), !is_zero) ||
         (refused != reader_.refused.end() && Matters(Holding(part, refused->second), false)) ||
         (!is_zero && Matters(Guessing(Box::Of(part), Guess::kOneLess), false)) ||
         matters(UINT32_MAX) || matters(INT32_MAX) || std::ranges::any_of(real_->compared, matters);
}

std::vector<Needs::Outside> Experiments::WordsOf(Range part, bool with_zeros) const {
  std::vector<Needs::Outside> words;
  for (uint64_t at = part.begin; at < part.end; at += kWordBytes) {
    Needs::Outside word{{at, std::min(at + kWordBytes, part.end)}};
    std::memcpy(&word.least, &reader_.lens.Seen(GranuleOf(part))[at % kGranuleBytes],
                word.bytes.size());
    word.most = word.least;
    if (word.least != 0 || with_zeros) words.push_back(word);
  }
  return words;
}

// Each word may have a writer of its own.
void Experiments::NeedOutside(Range part) {
  if (!MattersOutside(part)) return;
  const bool is_zero = IsZero(part, reader_.lens.Seen(GranuleOf(part)));
  const std::vector<Needs::Outside> words = WordsOf(part, is_zero);
  std::vector<Needs::Outside>& needed = outcome_.needs.outside;
  const size_t before = needed.size();
  for (Needs::Outside word : words) {
    if (words.size() > 1 && !MattersOutside(word.bytes)) continue;
    FindBounds(word);
    needed.push_back(word);
  }
  if (is_zero && needed.size() == before) needed.push_back({part});
}

std::vector<Range> Experiments::UnexplainedParts() const {
  std::vector<Range> parts;
  read_.extent.ForEachRun([&](uint64_t address, uint64_t bytes) {
    ForEachGranule({address, address + bytes}, [&](uint64_t granule, Range part) {
      if (!reader_.log.Explains(part, reader_.lens.Seen(granule))) parts.push_back(part);
    });
  });
  return parts;
}

// Whether a core that sees this once, and never again, ends up as if it had never seen it.
bool Experiments::Remembers(const Needs& seen) {
  const Lens::Supposition without = [&, news = WithoutNews()](uint64_t granule, Granule& bytes) {
    if (Overlap(read_.extent, {granule, kGranuleBytes})) news(granule, bytes);
    for (const Needs::Outside& outside : seen.outside) {
      if (GranuleOf(outside.bytes) == granule) Holding(outside.bytes, {})(granule, bytes);
    }
  };
  const auto state = [&](bool sees_once) {
    return run_(
               {.supposition = &without, .spares_first_read = sees_once, .waiting = &site_.waiting})
        .state;
  };
  return state(true) != state(false);
}

Experiments::Outcome Experiments::FindNeeds() {
  real_ = Try(nullptr, kFewDeeds);
  const std::vector<size_t> news = News(reader_, read_.extent);
  outcome_.is_stuck = real_->is_stuck();
  if (outcome_.is_stuck) {
    for (const size_t index : news) outcome_.unused.writes.push_back({index});
    for (const Range part : UnexplainedParts()) {
      std::ranges::copy(WordsOf(part, false), std::back_inserter(outcome_.unused.outside));
    }
    if (!outcome_.unused.empty() && Remembers(outcome_.unused)) {
      std::swap(outcome_.needs, outcome_.unused);
    }
  } else {
    std::map<uint32_t, std::vector<size_t>> by_core;
    for (const size_t index : news) by_core[reader_.log[index].id.core].push_back(index);
    for (const auto& [core, writes] : by_core) NeedWritesOfOneCore(writes);
    for (const Range part : UnexplainedParts()) NeedOutside(part);
  }
  outcome_.undecided = std::min(outcome_.undecided, real_->InstructionsBeforeDecision(nullptr));
  size_t count = 0;
  for (const Step& step : real_->steps().subspan(1)) {
    if (!step.is_instruction()) continue;
    outcome_.next_reads.insert(step.key);
    outcome_.reaches_gm_early |= count++ < outcome_.undecided && step.kind == Step::Kind::kGlobal &&
                                 !site_.waiting.contains(step.site);
  }
  return std::move(outcome_);
}

}  // namespace npusan::simulator
