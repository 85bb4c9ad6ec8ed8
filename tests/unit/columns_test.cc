// The column codec gives back what it took, in about as many bits as that has.
#include "common/trace/columns.h"

#include <random>

#include "gtest/gtest.h"

namespace npusan {
namespace {

struct Event {
  uint32_t site;
  std::vector<uint64_t> operands;
  std::vector<uint64_t> list;
};

// One of each kind of column that the encoder tells apart.
uint64_t Operand(uint64_t kind, uint64_t row, std::mt19937_64& random) {
  switch (kind % 11) {
    case 0:
      return 7;
    case 1:
      return random() >> random() % 64;
    case 2:
      return 0x124000000000 - row * 8192;
    case 3:
      return 0x124000000000 + random() % 1000 * 25600;
    case 4:
      return std::array<uint64_t, 3>{5, ~uint64_t{0}, 0x7654321}[random() % 3];
    case 5:
      return random() & 0xff0000f0000ffc;
    case 6:
      return row / 10 * 1638400 + row % 10 * 2560;
    case 7:
      return random() % 40 * (random() % 2 + 1) * 0x10001 % 0xfff7;
    case 8:
      return random() % 8 != 0 ? 5 : random() % 30 * 0x9e3779b9 % 0xfff7;
    case 10:
      return 0x124000010000 + random() % 4096 * 0x30000 + random() % 16 * 256;
    default:
      return random();
  }
}

std::string Encoded(const std::vector<Event>& events) {
  ColumnEncoder encoder;
  for (const Event& event : events) encoder.Add(event.site, event.operands, event.list);
  return encoder.Finish();
}

TEST(ColumnsProperty, EventsComeBackAndDamageIsNeverReadPast) {
  std::mt19937_64 random(3);
  ColumnDecoder decoder;
  ColumnDecoder::Event decoded{};
  std::vector<Event> events;
  for (uint64_t round = 0; round < 600; ++round) {
    // Every other run is nearly the last one, of which the decoder reuses what it can.
    if (round % 2 == 0) events.assign(1 + random() % (round % 14 == 0 ? 1500 : 120), {});
    for (uint64_t row = 0; row < events.size(); ++row) {
      if (round % 2 != 0 && random() % 40 != 0) continue;
      Event& event = events[row] = {static_cast<uint32_t>((round % 3 == 0 ? row : random()) % 5)};
      for (uint32_t i = 0; i < event.site * 3; ++i) {
        event.operands.push_back(Operand(round / 2 + i, row, random));
      }
      const uint64_t length = event.site == 2 ? random() % 4 : event.site == 3 ? round / 2 % 70 : 0;
      for (uint64_t i = 0; i < length; ++i) event.list.push_back(Operand(round / 2, i, random));
    }
    std::string bytes = Encoded(events);
    decoder.Start(bytes);
    for (const auto& [site, operands, list] : events) {
      ASSERT_TRUE(decoder.Next(decoded)) << round;
      ASSERT_EQ(decoded.site, site);
      ASSERT_EQ(std::vector(decoded.operands, decoded.operands + decoded.operand_count), operands);
      ASSERT_EQ(std::vector(decoded.list.begin(), decoded.list.end()), list);
    }
    ASSERT_FALSE(decoder.Next(decoded) || decoder.malformed());
    if (round % 2 == 0) continue;
    decoder.Start(bytes.substr(0, 1 + random() % (bytes.size() - 1)));
    ASSERT_TRUE(decoder.malformed());
    bytes[random() % bytes.size()] = static_cast<char>(random());
    for (decoder.Start(bytes); decoder.Next(decoded);) {
    }
  }
}

TEST(Columns, TakeTheBitsOfTheirEntropy) {
  std::mt19937_64 random(5);
  const std::vector<std::pair<uint64_t, size_t>> bits_of_kind{{0, 0},  {2, 0}, {3, 10}, {4, 2},
                                                              {5, 22}, {7, 6}, {9, 64}, {10, 16}};
  for (const auto& [kind, bits] : bits_of_kind) {
    std::vector<Event> events;
    events.reserve(8000);
    for (uint64_t row = 0; row < 8000; ++row) events.push_back({0, {Operand(kind, row, random)}});
    EXPECT_LE(Encoded(events).size(), bits * 1000 + (kind == 7 ? 200 : 50)) << kind;
  }
}

}  // namespace
}  // namespace npusan
