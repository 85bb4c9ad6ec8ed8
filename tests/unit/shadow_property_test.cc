// Boxes, shadows and the column codec against sets of single bytes and plain lists.
#include <random>
#include <set>

#include "analyzer/checkers/shadow.h"
#include "common/trace/columns.h"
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

TEST(ColumnsProperty, EventsComeBackAndDamageIsNeverReadPast) {
  std::mt19937_64 random(3);
  for (int round = 0; round < 300; ++round) {
    ColumnEncoder encoder;
    std::vector<std::tuple<uint32_t, std::vector<uint64_t>, std::vector<uint64_t>>> events(
        1 + random() % 50);
    for (auto& [site, operands, list] : events) {
      site = random() % 5 * 1000;
      for (uint32_t i = 0; i < site / 1000 * 3; ++i)
        operands.push_back(i % 3 == 0 ? 7 : random() >> random() % 64);
      list.resize(site == 2000 ? random() % 4 : 0, random());
      encoder.Add(site, operands, list);
    }
    const std::string bytes = encoder.Finish();
    ColumnDecoder decoder;
    ColumnDecoder::Event event{};
    decoder.Start(bytes);
    for (const auto& [site, operands, list] : events) {
      ASSERT_TRUE(decoder.Next(event));
      ASSERT_EQ(event.site, site);
      ASSERT_EQ(std::vector(event.operands, event.operands + event.operand_count), operands);
      ASSERT_EQ(std::vector(event.list.begin(), event.list.end()), list);
    }
    ASSERT_FALSE(decoder.Next(event) || decoder.malformed());
    const std::string cut = bytes.substr(0, 1 + random() % (bytes.size() - 1));
    for (decoder.Start(cut); decoder.Next(event);) {
    }
    ASSERT_TRUE(decoder.malformed());
  }
}

}  // namespace
}  // namespace npusan
