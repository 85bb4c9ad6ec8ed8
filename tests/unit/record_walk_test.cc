// Taking the turns of a loop all at once gives the same bytes as taking them one by one.
#include "recorder/collector/record_walk.h"

#include <gtest/gtest.h>

#include <random>

#include "common/trace/columns.h"

namespace npusan::recorder {
namespace {

// Loops whose operands step, wrap around or jump, and which may have a site twice, or a list.
std::vector<uint64_t> RandomLoops(std::mt19937& random) {
  std::vector<uint64_t> words;
  for (int loop = 0; loop < 12; ++loop) {
    std::vector<uint64_t> sites(1 + random() % 4);
    for (uint64_t& site : sites) site = random() % 12;
    const uint64_t step = random() % 2 * 4, wrap = 3 + random() % 300, start = random() % 2;
    for (uint64_t turn = 0, turns = random() % 4000; turn < turns; ++turn) {
      for (const uint64_t site : sites) {
        const uint64_t list = site == 0 ? 1 : 0;
        words.insert(words.end(), {std::bit_cast<uint64_t>(probes::RecordHeader{
                                       .frames = 1, .operands = 2, .list = list & 1}),
                                   site, start + turn * step,
                                   random() % 500 == 0 ? 7 : site % 2 * (turn % wrap)});
        words.insert(words.end(), list, turn);
      }
    }
  }
  return words;
}

// Counts in `taken` the records that were not added one by one.
std::string Encoded(std::span<const uint64_t> words, bool extrapolates, size_t& taken) {
  ColumnEncoder encoder;
  std::string bytes;
  const auto add = [&](probes::RecordHeader, auto frames, auto operands, auto list) {
    if (encoder.full()) bytes += encoder.Finish();
    encoder.Add(frames[0], operands, list);
  };
  const auto extrapolate = [&](size_t records, size_t turns) {
    turns = extrapolates ? encoder.Extrapolate(records, turns) : 0;
    taken += records * turns;
    return turns;
  };
  while (!words.empty()) {
    const auto page = words.first(std::min<size_t>(words.size(), probes::Page::kWords));
    words = words.subspan(page.size() - WalkRecords(page, add, extrapolate).size());
  }
  return bytes + encoder.Finish();
}

TEST(RecordWalk, ALoopTakenAtOnceIsEncodedAlike) {
  std::mt19937 random(1);
  size_t taken = 0;
  for (int round = 0; round < 20; ++round) {
    const std::vector<uint64_t> words = RandomLoops(random);
    ASSERT_TRUE(Encoded(words, true, taken) == Encoded(words, false, taken)) << "round " << round;
  }
  EXPECT_GT(taken, 50000U);
}

}  // namespace
}  // namespace npusan::recorder
