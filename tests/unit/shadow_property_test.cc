// Boxes, shadows and access histories against single bytes.
#include <random>
#include <set>

#include "analyzer/replay/definedness/shadow.h"
#include "analyzer/replay/history/access_history.h"
#include "gtest/gtest.h"

namespace npusan {
namespace {

using ByteSet = std::set<uint64_t>;

ByteSet BytesOf(const Box& box) {
  ByteSet bytes;
  box.ForEachRun([&](uint64_t address, uint64_t size) {
    for (uint64_t i = 0; i < size; ++i) bytes.insert(address + i);
  });
  return bytes;
}

// Few distinct numbers, so that boxes often touch, nest and share strides.
Box RandomBox(std::mt19937& random) {
  Box box{1000 + random() % 12 * 2, 1 + random() % 4};
  for (uint32_t depth = random() % 4; depth > 0; --depth) {
    constexpr std::array<int64_t, 8> kStrides{0, 2, 4, 6, 8, 16, 24, -8};
    box = box.Repeated(1 + random() % 3, kStrides[random() % kStrides.size()]);
  }
  return box;
}

TEST(BoxProperty, SetOperationsMatchSingleBytes) {
  std::mt19937 random(1);
  int joins = 0;
  for (int round = 0; round < 20000; ++round) {
    const Box raw = RandomBox(random), a = raw.Normalized(), b = RandomBox(random).Normalized();
    const ByteSet in_a = BytesOf(a), in_b = BytesOf(b);
    ASSERT_EQ(in_a, BytesOf(raw));
    ASSERT_EQ(a.hull(), (Range{*in_a.begin(), *in_a.rbegin() + 1}));
    ByteSet either = in_a;
    either.insert(in_b.begin(), in_b.end());
    const auto shared = Overlap(a, b);
    ASSERT_EQ(shared.has_value(), either.size() < in_a.size() + in_b.size());
    for (const uint64_t byte : BytesOf(Box::Of(shared.value_or(Range())))) {
      ASSERT_TRUE(in_a.contains(byte) && in_b.contains(byte));
    }
    if (const auto joined = Joined(a, b, round % 2 == 0)) {
      ASSERT_EQ(BytesOf(*joined), either);
      ++joins;
    }
    if (a.bytes() == in_a.size()) {
      const Range bounds = b.hull();
      ASSERT_EQ(BytesOutside(a, bounds),
                std::ranges::count_if(in_a, [&](uint64_t byte) { return !bounds.Contains(byte); }));
    }
  }
  EXPECT_GT(joins, 1000);
}

TEST(ShadowProperty, MatchesAnArrayOfTags) {
  std::mt19937 random(2);
  for (int round = 0; round < 1000; ++round) {
    Shadow shadow;
    std::vector<Tag> tags(1400, kUnwritten);
    for (int step = 0; step < 30; ++step) {
      const Box box = RandomBox(random).Normalized().Shifted(random() % 3 * 40);
      const Range hull = box.hull();
      switch (random() % 5) {
        case 0:
          ASSERT_EQ(shadow.IsDefined(box), std::ranges::all_of(BytesOf(box), [&](uint64_t byte) {
                      return tags[byte] == kDefined;
                    }));
          break;
        case 1: {
          const Tag tag = 2 + random() % 2;
          shadow.Assign(hull, tag);
          std::fill(&tags[hull.begin], &tags[hull.end], tag);
          break;
        }
        case 2: {
          std::vector<Tagged> parts;
          shadow.AppendUndefined(hull, 0, parts);
          std::vector<Tag> got(hull.size(), kDefined);
          for (const auto& [range, tag] : parts) std::fill_n(&got[range.begin], range.size(), tag);
          ASSERT_EQ(got, std::vector(&tags[hull.begin], &tags[hull.end]));
          break;
        }
        default:
          shadow.Define(box);
          for (const uint64_t byte : BytesOf(box)) tags[byte] = kDefined;
      }
    }
  }
}

TEST(ShadowProperty, ThousandsOfScatteredRangesAreAllKept) {
  std::mt19937 random(2);
  for (const uint64_t slots : {3000, 100000}) {
    Shadow shadow;
    std::vector<bool> is_defined(slots);
    for (int i = 0; i < 30000; ++i) {
      const uint64_t slot = random() % slots;
      is_defined[slot] = i % 9000 != 0;
      const Range range{slot * 4, slot * 4 + 4};
      is_defined[slot] ? shadow.Define(Box::Of(range)) : shadow.Assign(range, kUnwritten);
    }
    for (uint64_t slot = 0; slot < slots; ++slot) {
      ASSERT_EQ(shadow.IsDefined({slot * 4, 4}), is_defined[slot]) << slot;
    }
  }
}

// Long enough for the log to be compacted, merged, and searched through its grid.
TEST(HistoryProperty, FindsWhatAnArrayOfLatestNumbersFinds) {
  std::mt19937 random(4);
  for (int round = 0; round < 24; ++round) {
    const uint64_t room = round % 2 == 0 ? 300 : 200000;
    std::vector<uint32_t> latest(room + 8000);
    AccessHistory history;
    Track& track = history.AddTrack(nullptr, 0, AccessKind::kWrite);
    RunIndex index;
    index.merges = true;
    const auto random_box = [&] {
      const Box box = random() % 8 == 0 ? Box{1000, 1 + random() % 5000} : RandomBox(random);
      return box.Shifted(random() % room).Normalized();
    };
    Box box = random_box();
    for (uint32_t number = 1; number <= 1500; ++number) {
      box =
          round % 3 == 0 && random() % 50 != 0 && box.base < room ? box.Shifted(40) : random_box();
      const std::vector pieces{Piece(box, Content::kData)};
      round % 4 == 1 && number % 5 == 0 ? history.Record(track, pieces, box.hull(), number)
                                        : history.Record(track, box, box.hull(), number);
      index.Insert({box, number}, 0);
      box.ForEachRun([&](uint64_t at, uint64_t bytes) { std::fill_n(&latest[at], bytes, number); });
      if (number % 7 != 0) continue;
      const Box sought = random_box();
      const uint32_t known = number - random() % (1 + random() % number);
      bool is_there = false;
      sought.ForEachRun([&](uint64_t at, uint64_t bytes) {
        is_there |= *std::max_element(&latest[at], &latest[at + bytes]) > known;
      });
      ASSERT_EQ(track.Find(known, sought, sought.hull()).has_value(), is_there) << round;
      ASSERT_EQ(track.MayHold(known, sought.hull()) || !is_there, true) << round;
      const auto overlaps = [&](const npusan::Run& run, uint32_t) {
        return run.OverlapAfter(known, sought, sought.hull()).has_value();
      };
      ASSERT_EQ(index.Any(sought.hull(), overlaps), is_there) << round;
    }
  }
}

}  // namespace
}  // namespace npusan
