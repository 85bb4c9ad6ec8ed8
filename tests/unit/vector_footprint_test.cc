// The bytes that vector instructions touch, and which overlaps of their operands are illegal.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>

#include "common/isa/operand_overlap.h"
#include "common/isa/vector_forms.h"

namespace npusan {
namespace {

using ByteSet = std::set<uint64_t>;
using Words = std::vector<uint64_t>;

constexpr Types kFloats{Type::kF32, Type::kF32, Type::kF32};
constexpr Types kHalves{Type::kF16, Type::kF16, Type::kF16};
constexpr uint64_t kDst = 0x10000;
constexpr uint64_t kSrc0 = 0x20000;
constexpr uint64_t kSrc1 = 0x28000;

// `count` runs of `bytes`, `stride` apart.
ByteSet Runs(uint64_t base, uint64_t bytes, uint64_t count = 1, uint64_t stride = 0) {
  ByteSet set;
  for (uint64_t i = 0; i < count * bytes; ++i) set.insert(base + i / bytes * stride + i % bytes);
  return set;
}

ByteSet operator+(ByteSet a, const ByteSet& b) {
  a.insert(b.begin(), b.end());
  return a;
}

class VectorFootprint : public testing::Test {
 protected:
  void MaskBits(uint64_t low, uint64_t high = 0) {
    registers_.Set(Register::kControl, 0);
    registers_.Set(Register::kMaskLow, low);
    registers_.Set(Register::kMaskHigh, high);
  }
  void MaskCount(uint64_t count) {
    MaskBits(count);
    registers_.Set(Register::kControl, uint64_t{1} << 56);
  }

  void Issue(Op op, Types types, Words operands, Words list = {}) {
    operands_ = std::move(operands);
    list_ = std::move(list);
    const InstructionInfo* info = FindInstruction(Index(op));
    operands_.resize(info->operands.size());
    instruction_ = {info, types, operands_.data(), list_};
    ComputeFootprint(instruction_, registers_, footprint_);
  }

  const Access& At(size_t index) const { return footprint_.accesses.at(index); }

  // As the checkers see them.
  ByteSet Touched(size_t index) const {
    ByteSet set;
    for (const Piece& piece : footprint_.PiecesOf(At(index))) {
      piece.extent.ForEachRun([&](uint64_t base, uint64_t bytes) { set.merge(Runs(base, bytes)); });
    }
    return set;
  }
  // As data moves.
  Words Visited(size_t index) const {
    Words addresses;
    footprint_.ForEachDataRun(At(index), [&](uint64_t base, uint64_t bytes) {
      for (uint64_t i = 0; i < bytes; ++i) addresses.push_back(base + i);
    });
    return addresses;
  }

  bool Overlaps(Op op, Types types, Words operands, Words list = {}) {
    Issue(op, types, std::move(operands), std::move(list));
    return IllegalOperandOverlap(instruction_, footprint_, registers_).has_value();
  }

  // Picks a mask, and returns the enabled lanes of each repeat of 64.
  std::vector<Words> RandomLanes(std::mt19937_64& random, uint64_t repeats) {
    const uint64_t kind = random() % 3;
    const uint64_t count = 1 + random() % 300;
    const uint64_t mask = kind == 0 ? ~uint64_t{0} >> random() % 64 : random() | 1;
    kind == 2 ? MaskCount(count) : MaskBits(mask);
    std::vector<Words> lanes(kind == 2 ? (count + 63) / 64 : repeats);
    for (uint64_t i = 0; i < 64 * lanes.size(); ++i) {
      if (kind == 2 ? i < count : (mask >> i % 64 & 1) != 0) lanes[i / 64].push_back(i % 64);
    }
    return lanes;
  }

  Registers registers_;
  Words operands_;
  Words list_;
  Instruction instruction_;
  Footprint footprint_;
};

// Appends the bytes of some lanes of one repeat, straight from the definition.
void AppendLanes(Words& bytes, const Words& lanes, uint64_t start, uint64_t element,
                 uint64_t block_stride) {
  for (const uint64_t lane : lanes) {
    for (uint64_t byte = lane * element; byte < (lane + 1) * element; ++byte) {
      bytes.push_back(start + byte / 32 * block_stride * 32 + byte % 32);
    }
  }
}

TEST_F(VectorFootprint, LanesFollowTheDefinitionForAnyMaskAndStrides) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 300; ++round) {
    const uint64_t repeats = 1 + random() % 4;
    const std::vector<Words> lanes = RandomLanes(random, repeats);
    const Words strides{1 + random() % 3, random() % 4, random() % 12, random() % 12};
    Issue(Op::vconv_f322f16, {},
          {kDst, kSrc0, repeats, strides[0], strides[1], strides[2], strides[3]});
    for (size_t side = 0; side < 2; ++side) {
      Words expected;
      for (uint64_t repeat = 0; repeat < lanes.size(); ++repeat) {
        AppendLanes(expected, lanes[repeat], operands_[side] + 32 * repeat * strides[2 + side],
                    2 << side, strides[side]);
      }
      ASSERT_EQ(Visited(side), expected) << "round " << round;
      ASSERT_EQ(Touched(side), ByteSet(expected.begin(), expected.end())) << "round " << round;
    }
  }
}

TEST_F(VectorFootprint, NoRepeatOrNoLaneTouchesNothing) {
  for (const InstructionInfo& info : AllInstructions()) {
    if (std::ranges::count(info.operands, "repeats", &Operand::name) == 0) continue;
    if (info.pipe != Pipe::kVector) continue;
    Issue(info.op, kHalves, {});
    EXPECT_TRUE(footprint_.accesses.empty()) << info.name;
  }
  MaskCount(0);
  Issue(Op::vadd, kFloats, {kDst, kSrc0, kSrc1, 5, 1, 1, 1, 8, 8, 8});
  EXPECT_TRUE(footprint_.accesses.empty());
}

// A damaged trace can pair any operands, types and list.
TEST_F(VectorFootprint, ArbitraryOperandsGiveAConsistentFootprint) {
  std::mt19937_64 random(3);
  for (const InstructionInfo& info : AllInstructions()) {
    if (info.pipe != Pipe::kVector || !info.touches_memory()) continue;
    for (int round = 0; round < 30; ++round) {
      RandomLanes(random, 1);
      Words operands(kMaxOperands);
      for (uint64_t& operand : operands) operand = random() % 4;
      const auto type = static_cast<Type>(random() % kTypeCount);
      Overlaps(info.op, {type, type, type}, operands, Words(random() % 3, 5));
      for (size_t i = 0; i < footprint_.accesses.size(); ++i) {
        ASSERT_NE(At(i).alignment, 0U) << info.name;
        uint64_t moved = 0;
        footprint_.ForEachDataRun(At(i), [&](uint64_t base, uint64_t bytes) {
          moved += At(i).hull.Contains(Range{base, base + bytes}) ? bytes : 0;
        });
        ASSERT_EQ(moved, At(i).data_bytes) << info.name;
      }
    }
  }
}

TEST_F(VectorFootprint, ACountMayExceedAnyRepeatOperand) {
  MaskCount(64 * 40000 + 1);
  Issue(Op::vector_dup, kFloats, {kDst, 0, 1, 1, 1, 8});
  EXPECT_EQ(At(0).hull, (Range{kDst, kDst + 256 * 40000 + 4}));
}

TEST_F(VectorFootprint, AFillOfHalvesKeepsItsWholeAddress) {
  Issue(Op::vector_dup, kHalves, {kSrc1, 0, 1, 1, 1, 8});
  EXPECT_EQ(Touched(0), Runs(kSrc1, 256));
}

TEST_F(VectorFootprint, MultiplyAddReadsAndWritesItsTarget) {
  for (const Op op : {Op::vmla, Op::vmadd, Op::vmaddrelu, Op::vaxpy}) {
    Issue(op, kFloats, {kDst, kSrc0, kSrc1, 1, 1, 1, 1, 8, 8, 8});
    EXPECT_EQ(At(0).kind, AccessKind::kUpdate);
  }
}

TEST_F(VectorFootprint, NibblesAndQuantizedBytesTakePartOfABlock) {
  Issue(Op::vconv_f162s4, {}, {kDst, kSrc0, 2, 1, 1, 2, 8});
  EXPECT_EQ(Touched(0), Runs(kDst, 128));
  registers_.Set(Register::kDeqScale, kSrc1 / 32);
  Issue(Op::vconv_vdeqs162b8h, {}, {kDst, kSrc0, 1, 1, 1, 8, 8});
  EXPECT_EQ(Touched(0), Runs(kDst + 16, 16, 8, 32));
  EXPECT_EQ(Touched(2), Runs(kSrc1, 128));
  EXPECT_EQ(At(2).use, Use::kAdjusts);
}

TEST_F(VectorFootprint, AReductionMasksItsSourceAndNotItsResults) {
  MaskBits(0xf0);
  Issue(Op::vcmax, kFloats, {kDst, kSrc0, 3, 2, 1, 8, forms::kValueIndex});
  EXPECT_EQ(Touched(0), Runs(kDst, 8, 3, 16));
  EXPECT_EQ(Touched(1), Runs(kSrc0 + 16, 16, 3, 256));
  EXPECT_EQ(At(0).alignment, 8U);
  EXPECT_EQ(footprint_.groups, std::vector<uint32_t>{4});
  Issue(Op::vcadd, kFloats, {kDst, kSrc0, 3, 1, 1, 8, 1});
  ASSERT_EQ(footprint_.accesses.size(), 1U);
  EXPECT_FALSE(At(0).writes());
}

TEST_F(VectorFootprint, AMaskedBlockHasNoResult) {
  MaskBits(0x0007'0000'0000'ffff);
  Issue(Op::vcgadd, kHalves, {kDst, kSrc0, 2, 1, 1, 8});
  EXPECT_EQ(Touched(0), Runs(kDst, 2, 2, 6) + Runs(kDst + 16, 2, 2, 6));
  EXPECT_EQ(At(0).alignment, 16U);
  EXPECT_EQ(footprint_.groups, (std::vector<uint32_t>{16, 3}));
}

TEST_F(VectorFootprint, AComparisonPacksItsBitsAndIgnoresTheMask) {
  MaskBits(1);
  Issue(Op::vcmpv_lt, {Type::kU8, Type::kF32, Type::kF32},
        {kDst, kSrc0, kSrc1, 3, 1, 1, 1, 8, 8, 8});
  EXPECT_EQ(Touched(0), Runs(kDst, 24));
  EXPECT_EQ(At(0).element_bits, 1);
  EXPECT_EQ(Touched(2), Runs(kSrc1, 768));
}

TEST_F(VectorFootprint, ASelectReadsTheBitStringThatARegisterNames) {
  MaskCount(130);
  Issue(Op::vsel, kFloats, {kDst, kSrc0, kSrc1, 1, 1, 1, 1, 8, 8, 8, forms::kAddressInRegister},
        {4096});
  EXPECT_EQ(Touched(3), Runs(4096, 17));
  EXPECT_EQ(At(3).use, Use::kAdjusts);
}

TEST_F(VectorFootprint, ACompactionWritesOnlyWhatItKeeps) {
  MaskCount(70);
  Issue(Op::vreducev2, kFloats, {kDst, kSrc0, kSrc1, 2, 1, 0, 16, 1}, {5});
  EXPECT_EQ(Touched(0), Runs(kDst, 20));
  EXPECT_EQ(Touched(1), Runs(kSrc0, 280, 2, 512));
  EXPECT_EQ(Touched(2), Runs(kSrc1, 9, 2, 32));
  Issue(Op::vreducev2, kFloats, {kDst, kSrc0, kSrc1, 2, 1, 5, 16, 1});
  EXPECT_EQ(Touched(0), Runs(kDst, 2 * 17 * 4));
  EXPECT_EQ(footprint_.accesses.size(), 2U);
}

TEST_F(VectorFootprint, AGatherIsOneAccessForEachOperand) {
  MaskBits(0b1011);
  Issue(Op::vgather, {Type::kU16, Type::kU32}, {kDst, kSrc0, kSrc1, 8, 1}, {10ULL << 32 | 10, 7});
  ASSERT_EQ(footprint_.accesses.size(), 3U);
  EXPECT_EQ(Touched(0), Runs(kDst, 4) + Runs(kDst + 6, 2));
  EXPECT_EQ(Touched(1), Runs(kSrc1 + 10, 2) + Runs(kSrc1 + 7, 2));
  EXPECT_NE(At(1).address % At(1).alignment, 0U);
  EXPECT_EQ(Touched(2), Runs(kSrc0, 8) + Runs(kSrc0 + 12, 4));
  EXPECT_EQ(At(2).use, Use::kDecides);
}

TEST_F(VectorFootprint, ATransposeKeepsWideStridesAndShiftsASingleRepeat) {
  for (uint64_t word = 0; word < 16; ++word) {
    const uint64_t row = (word < 8 ? kDst : kSrc0) + word % 8 * 64;
    registers_.Set(static_cast<Register>(Index(Register::kRowAddresses) + word),
                   (row + 32) << 32 | row);
  }
  Issue(Op::scatter_vnchwconv_b16, {}, {0, 2, 2, 300, 16});
  EXPECT_EQ(Touched(0), Runs(kDst, 512, 2, 300 * 32));
  EXPECT_EQ(Touched(1), Runs(kSrc0, 1024));
  Issue(Op::scatter_vnchwconv_b8, {}, {0, 2, 1, 300, 0, 1, 0});
  EXPECT_EQ(Touched(0), Runs(kDst + 300 * 32 + 16, 16, 16, 32));
  EXPECT_EQ(Touched(1), Runs(kSrc0, 16, 16, 32));
}

TEST_F(VectorFootprint, AStoppedMergeTouchesOnlyWhatItConsumed) {
  Issue(Op::vmrgsort4, kFloats, {kDst, kSrc0, kSrc1, 0, 0, 0x0020'0020'0020'0020, 0x1301},
        {0x0003'0020});
  ASSERT_EQ(footprint_.accesses.size(), 3U);
  EXPECT_EQ(Touched(0), Runs(kDst, 35 * 8));
  EXPECT_EQ(Touched(2), Runs(kSrc1, 3 * 8));
}

TEST_F(VectorFootprint, WorkingInPlaceIsLegal) {
  EXPECT_FALSE(Overlaps(Op::vadd, kFloats, {kDst, kDst, kDst, 9, 1, 1, 1, 8, 8, 8}));
  EXPECT_FALSE(Overlaps(Op::vconv_f322f16, {}, {kDst, kDst, 9, 1, 1, 4, 8}));
  EXPECT_FALSE(Overlaps(Op::vmax, kFloats, {kDst, kDst, kDst + 32, 8, 1, 2, 2, 8, 16, 16}));
  EXPECT_FALSE(Overlaps(Op::vcadd, kFloats, {kDst, kDst, 9, 1, 1, 8}));
  EXPECT_FALSE(Overlaps(Op::vadd, kFloats, {kDst, kSrc0, kDst, 9, 1, 1, 1, 0, 8, 0}));
  EXPECT_FALSE(Overlaps(Op::vmla, kFloats, {kDst, kSrc0, kSrc1, 9, 1, 1, 1, 0, 8, 8}));
}

TEST_F(VectorFootprint, ReadingAnEarlierRepeatOrAShiftedTargetIsIllegal) {
  EXPECT_TRUE(Overlaps(Op::vabs, kFloats, {kDst + 256, kDst, 2, 1, 1, 8, 8}));
  EXPECT_TRUE(Overlaps(Op::vabs, kFloats, {kDst, kDst + 32, 1, 1, 1, 8, 8}));
  EXPECT_TRUE(Overlaps(Op::vconv_f162f32, {}, {kDst, kDst, 2, 1, 1, 8, 4}));
  EXPECT_TRUE(Overlaps(Op::vdiv, kFloats, {kDst, kSrc0, kDst, 2, 1, 1, 1, 0, 8, 0}));
  EXPECT_TRUE(Overlaps(Op::vmrgsort4, kFloats, {kDst, kSrc0, kDst, 0, 0, 0x0004'0004, 0x301}));
}

TEST_F(VectorFootprint, OverlapAgreesWithAByteByByteModel) {
  std::mt19937_64 random(2);
  int illegal = 0;
  for (int round = 0; round < 600; ++round) {
    const uint64_t repeats = 1 + random() % 4;
    const std::vector<Words> lanes = RandomLanes(random, repeats);
    const Words form{kDst + random() % 3 * 256, kDst + random() % 5 * 128, repeats,
                     1 + random() % 2,          1 + random() % 2,          random() % 5 * 4,
                     random() % 5 * 4};
    bool expected = false;
    ByteSet written;
    for (uint64_t repeat = 0; repeat < lanes.size(); ++repeat) {
      Words target, source;
      AppendLanes(target, lanes[repeat], form[0] + 32 * repeat * form[5], 4, form[3]);
      AppendLanes(source, lanes[repeat], form[1] + 32 * repeat * form[6], 4, form[4]);
      const uint64_t distance = source[0] - target[0];
      const auto is_shifted = [&](uint64_t to, uint64_t from) { return from - to == distance; };
      if (distance != 0 && std::ranges::equal(target, source, is_shifted)) {
        written.insert(target.begin(), target.end());
      }
      expected |=
          std::ranges::any_of(source, [&](uint64_t byte) { return written.contains(byte); });
      written.insert(target.begin(), target.end());
    }
    ASSERT_EQ(Overlaps(Op::vabs, kFloats, form), expected) << "round " << round;
    illegal += expected ? 1 : 0;
  }
  EXPECT_GT(illegal, 100);
  EXPECT_LT(illegal, 550);
}

}  // namespace
}  // namespace npusan
