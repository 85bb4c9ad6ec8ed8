// Footprints of copies and of the cube unit, against formulas that go one byte at a time.
#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

#include "common/isa/cube_forms.h"
#include "common/isa/footprint.h"
#include "common/isa/move_forms.h"

namespace npusan {
namespace {

using Addresses = std::set<uint64_t>;
using Sources = std::map<uint64_t, uint64_t>;  // For each byte of the target, where it comes from.

constexpr uint64_t kPadding = ~uint64_t{0};
constexpr uint64_t kGlobal = 0x7000'0000'0000;
constexpr Types kHalves{Type::kF16, Type::kF16};
constexpr Types kHalfProduct{Type::kF32, Type::kF16, Type::kF16};
constexpr Types kIntegerProduct{Type::kS32, Type::kS8, Type::kS8};

Addresses Runs(uint64_t first, uint64_t bytes, uint64_t count = 1, uint64_t stride = 0) {
  Addresses addresses;
  for (uint64_t i = 0; i < count * bytes; ++i)
    addresses.insert(first + i / bytes * stride + i % bytes);
  return addresses;
}

class CubeFootprintTest : public testing::Test {
 protected:
  template <typename Form>
  static Instruction Make(Op op, const Form& form, Types types = {}) {
    return {FindInstruction(Index(op)), types, reinterpret_cast<const uint64_t*>(&form)};
  }
  template <typename Form>
  void Describe(Op op, const Form& form, Types types = {}) {
    ComputeFootprint(Make(op, form, types), registers_, footprint_);
  }
  void Set(Op op, uint64_t value) { registers_.Apply(Make(op, value)); }

  const Access& access(size_t index) const { return footprint_.accesses.at(index); }

  Addresses Bytes(size_t index, Content content = Content::kData) const {
    Addresses addresses;
    for (const Piece& piece : footprint_.PiecesOf(access(index))) {
      if (piece.content != content) continue;
      piece.extent.ForEachRun(
          [&](uint64_t at, uint64_t bytes) { addresses.merge(Runs(at, bytes)); });
    }
    return addresses;
  }

  std::vector<uint64_t> InOrder(size_t index) const {
    std::vector<uint64_t> addresses;
    footprint_.ForEachDataRun(access(index), [&](uint64_t at, uint64_t bytes) {
      for (uint64_t i = 0; i < bytes; ++i) addresses.push_back(at + i);
    });
    return addresses;
  }

  Sources Copied() const {
    const std::vector<uint64_t> to = InOrder(0), from = InOrder(1);
    EXPECT_EQ(to.size(), from.size());
    Sources sources;
    for (size_t i = 0; i < to.size(); ++i) sources[to[i]] = from.at(i);
    for (const uint64_t address : Bytes(0, Content::kPadding)) sources[address] = kPadding;
    return sources;
  }

  Registers registers_;
  Footprint footprint_;
};

TEST_F(CubeFootprintTest, NdToNzCountsBlocksAndElementsAndLeavesGapsAlone) {
  for (const uint64_t matrices : {1, 3}) {
    Describe(Op::copy_gm_to_cbuf_multi_nd2nz_b16,
             forms::NdToNz{64, kGlobal, 0, matrices, 5, 40, 300, 50, 12, 2, 1024});
    Sources expected;
    for (uint64_t i = 0; i < matrices * 5 * 96; ++i) {
      const uint64_t matrix = i / (5 * 96), row = i / 96 % 5, byte = i % 96;
      expected[64 + matrix * 2048 + row * 64 + byte / 32 * 384 + byte % 32] =
          byte < 80 ? kGlobal + matrix * 600 + row * 100 + byte : kPadding;
    }
    EXPECT_EQ(Copied(), expected);
    EXPECT_LE(footprint_.pieces.size(), 5U);
  }
}

TEST_F(CubeFootprintTest, PadValueAppliesOnlyWithAPad) {
  const forms::PaddedLoad padded{0, kGlobal, 0, 1, 20, 1, 1, 0, 0};
  Addresses around = Runs(0, 2);
  around.merge(Runs(22, 10));
  Describe(Op::copy_gm_to_ubuf_align_b16, padded);
  EXPECT_EQ(Bytes(0, Content::kFiller), around);
  Set(Op::set_mov_pad_val, 7);
  Describe(Op::copy_gm_to_ubuf_align_b16, padded);
  EXPECT_EQ(Bytes(0, Content::kPadding), around);
  EXPECT_EQ(footprint_.padding, 7U);

  Describe(Op::copy_gm_to_ubuf_align_b16, forms::PaddedLoad{0, kGlobal, 0, 2, 20, 0, 0, 4, 0});
  Sources expected;
  for (uint64_t i = 0; i < 64; ++i)
    expected[i] = kGlobal + i / 32 * 24 + (i % 32 < 20 ? i % 32 : i % 2);
  EXPECT_EQ(Copied(), expected);
}

TEST_F(CubeFootprintTest, AZeroCountTouchesNothing) {
  Set(Op::set_fmatrix, 16 | 1 << 16);
  const auto is_empty = [&](Op op, const auto& form, Types types = kHalves) {
    Describe(op, form, types);
    return footprint_.accesses.empty() && !footprint_.refused;
  };
  EXPECT_TRUE(is_empty(Op::copy_gm_to_cbuf, forms::Bursts{.src = kGlobal, .length = 4}));
  EXPECT_TRUE(is_empty(Op::copy_gm_to_ubuf_align_b8, forms::PaddedLoad{.length = 5}));
  EXPECT_TRUE(is_empty(Op::copy_gm_to_cbuf_multi_nd2nz_b8, forms::NdToNz{.rows = 3, .columns = 3}));
  EXPECT_TRUE(is_empty(Op::load_cbuf_to_ca, forms::Load2d{.src_stride = 1, .transpose = 1}));
  EXPECT_TRUE(is_empty(Op::load_cbuf_to_cb_transpose_s4, forms::TransposingLoad{.src_stride = 1}));
  EXPECT_TRUE(is_empty(Op::load_cbuf_to_cb_sp, forms::SparseLoad{}));
  EXPECT_TRUE(is_empty(Op::create_cbuf_matrix, forms::MatrixFill{.shape = 4 << 16}));
  EXPECT_TRUE(is_empty(Op::copy_cbuf_to_bt, forms::BiasLoad{.length = 1}));
  EXPECT_TRUE(is_empty(Op::mad, forms::Mmad{.m = 16, .n = 16, .c_from_bias = 1}, kHalfProduct));
  EXPECT_TRUE(is_empty(Op::copy_matrix_cc_to_gm, forms::Fixpipe{.n = 16, .quantization = 8}));
  EXPECT_TRUE(is_empty(Op::copy_matrix_cc_to_gm, forms::Fixpipe{.n = 16, .m = 16, .to_nd = 1}));
  Set(Op::set_l3d_rpt, 1);
  EXPECT_TRUE(is_empty(Op::img2colv2_cbuf_to_ca,
                       forms::Load3d{0, 0, 16, 16, 0, 0, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 16}));
}

TEST_F(CubeFootprintTest, Load2dGapGoesFromEndToStart) {
  Describe(Op::load_gm_to_cbuf, forms::GlobalLoad2d{1024, kGlobal, 6, 3, 2, 1, 0, 1}, kHalves);
  EXPECT_EQ(Bytes(0), Runs(1024, 512, 3, 1024));
  EXPECT_EQ(Bytes(1), Runs(kGlobal + 1024, 512, 3, 1024));
  EXPECT_EQ(InOrder(1)[0], kGlobal + 3072);
}

TEST_F(CubeFootprintTest, TransposingLoadMirrorsEachSquare) {
  for (const Type type : {Type::kS8, Type::kF16, Type::kF32}) {
    Describe(Op::load_cbuf_to_cb_transpose, forms::TransposingLoad{512, 32, 1, 2, 3, 0, 0, 1},
             {type, type});
    const uint64_t size = BitsOf(type) / 8, side = size == 1 ? 32 : 16;
    const uint64_t square = side * side * size;
    const auto place = [&](uint64_t row, uint64_t byte, uint64_t fractal_step) {
      return (row / 16 + byte / 32) * fractal_step + row % 16 * 32 + byte % 32;
    };
    Sources expected;
    for (uint64_t i = 0; i < 2 * square; ++i) {
      const uint64_t repeat = i / square, row = i / size / side % side, column = i / size % side;
      expected[512 + 512 * repeat + place(column, row * size, 1024) + i % size] =
          32 + square * (1 + 3 * repeat) + place(row, column * size, 512) + i % size;
    }
    EXPECT_EQ(Copied(), expected) << NameOf(type);
    EXPECT_EQ(footprint_.pieces.size(), 2U);
  }
}

// One load3d, with every operand and register spelled out.
struct Convolution {
  forms::Load3d load;
  bool to_b;
  uint64_t size;  // Of an element.
  int64_t width, height, left, right, top, bottom;
  uint64_t repeats, repeat_stride, along_k, boundary;

  static Convolution Random(std::mt19937& random) {
    const auto pick = [&](uint64_t low, uint64_t high) {
      return low + random() % (high - low + 1);
    };
    const auto pad = [&] { return static_cast<int64_t>(pick(0, 2)); };
    const uint64_t size = 1 << pick(0, 2), block = 32 / size, repeats = pick(0, 3) == 0 ? 2 : 1;
    const bool may_transpose = size > 1;
    return {{1024, 32 * pick(0, 8), block * pick(1, 5), repeats > 1 ? 16 : pick(1, 50),
             block * pick(0, 4), pick(0, 20), pick(1, 2), pick(1, 2), pick(1, 3), pick(1, 2),
             pick(1, 2), pick(1, 2), 0, 0, pick(0, may_transpose), 0,
             block * pick(1, 3) + 4 * pick(0, 1)},
            pick(0, may_transpose) != 0,
            size,
            3 + 4 * pad() + pad(),
            3 + pad(),
            pad(),
            pad() + 2,
            pad(),
            pad(),
            repeats,
            pick(1, 3),
            pick(0, 1),
            pick(0, 3) == 0 ? 1024U : 0};
  }

  uint64_t SourceOf(int64_t position, uint64_t k) const {
    const uint64_t block = 32 / size, taps = load.filter_w * load.filter_h;
    if (k >= load.channels * taps) return kPadding;
    const uint64_t group = std::min(k / (block * taps), load.channels / block);
    const uint64_t channels = std::min(block, load.channels - group * block);
    const uint64_t inside = k - group * block * taps, tap = inside / channels;
    const auto places = [](int64_t room, int64_t filter, int64_t dilation, int64_t stride) {
      return (room - dilation * (filter - 1) - 1) / stride + 1;
    };
    const int64_t across =
        places(left + width + right, load.filter_w, load.dilation_w, load.stride_w);
    const int64_t down =
        places(top + height + bottom, load.filter_h, load.dilation_h, load.stride_h);
    const int64_t x =
        position % across * load.stride_w + tap % load.filter_w * load.dilation_w - left;
    const int64_t y =
        position / across * load.stride_h + tap / load.filter_w * load.dilation_h - top;
    if (position >= across * down || x < 0 || x >= width || y < 0 || y >= height) return kPadding;
    const uint64_t address = load.src + 32 * group * width * height +
                             size * ((y * width + x) * channels + inside % channels);
    return boundary == 0 ? address : address % boundary;
  }

  Sources Expected() const {
    const uint64_t block = 32 / size;
    const uint64_t rows = load.m_count * (along_k ? 1 : repeats);
    const uint64_t columns = load.k_count * (along_k ? repeats : 1);
    Sources sources;
    for (uint64_t i = 0; i < rows; ++i) {
      for (uint64_t j = 0; j < columns; ++j) {
        const uint64_t source =
            SourceOf(load.m_first + i / load.m_count * 16 * repeat_stride + i % load.m_count,
                     load.k_first + j / load.k_count * block * repeat_stride + j % load.k_count);
        const uint64_t fractal = to_b ? i / block * ((columns + 15) / 16) + j / 16
                                 : load.transpose
                                     ? j / 16 * ((rows + 15) / 16 * 16 / block) + i / block
                                     : i / 16 * (columns / block) + j / block;
        const uint64_t inside =
            to_b || load.transpose ? j % 16 * block + i % block : i % 16 * block + j % block;
        for (uint64_t byte = 0; byte < size; ++byte) {
          sources[load.dst + 512 * fractal + size * inside + byte] =
              source == kPadding ? kPadding : source + byte;
        }
      }
    }
    return sources;
  }
};

TEST_F(CubeFootprintTest, Load3dReadsOnlyThePixelsUnderItsPartOfTheMatrix) {
  std::mt19937 random(1);
  for (int round = 0; round < 400; ++round) {
    const Convolution c = Convolution::Random(random);
    Set(Op::set_fmatrix,
        c.width | c.height << 16 | c.left << 32 | c.right << 40 | c.top << 48 | c.bottom << 56);
    Set(Op::set_l3d_rpt, c.repeat_stride | c.repeats << 16 | c.along_k << 24);
    Set(Op::set_l1_3d_size, c.boundary);
    const Type type = c.size == 1 ? Type::kS8 : c.size == 2 ? Type::kF16 : Type::kF32;
    Describe(c.to_b ? Op::img2colv2_cbuf_to_cb : Op::img2colv2_cbuf_to_ca, c.load, {type, type});
    ASSERT_TRUE(Copied() == c.Expected()) << "round " << round;
    ASSERT_EQ(access(0).hull.size() % 512, 0U) << "round " << round;
  }
}

TEST_F(CubeFootprintTest, Load3dOfAPlainMatrixIsOnePieceOnEachSide) {
  for (const uint64_t map : {128 | 1 << 16, 1 | 128 << 16, 16 | 8 << 16}) {
    for (const Op op : {Op::img2colv2_cbuf_to_ca, Op::img2colv2_cbuf_to_cb}) {
      Set(Op::set_fmatrix, map);
      Describe(op, forms::Load3d{0, 0, 64, 96, 32, 16, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 256}, kHalves);
      EXPECT_EQ(footprint_.pieces.size(), 2U);
      EXPECT_EQ(Bytes(0), Runs(0, 96 * 64 * 2));
      EXPECT_EQ(Bytes(1), Runs(2 * 4096 + 16 * 32, 96 * 32, 4, 4096));
    }
  }
}

TEST_F(CubeFootprintTest, AWrappedSourceDoesNotMoveWithItsAddress) {
  Set(Op::set_fmatrix, 16 | 1 << 16);
  Set(Op::set_l1_3d_size, 1024);
  FootprintCache cache;
  for (const uint64_t src : {0, 768}) {
    const forms::Load3d load{0, src, 16, 16, 0, 0, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 16};
    footprint_ = cache.Get(Make(Op::img2colv2_cbuf_to_ca, load, kHalves), registers_);
  }
  EXPECT_EQ(Bytes(1), Runs(0, 256, 2, 768));
}

TEST_F(CubeFootprintTest, AResultDoesNotMoveWithTheAddressOfABias) {
  FootprintCache cache;
  for (const uint64_t bias : {0, 64}) {
    const forms::Mmad mmad{.c = bias << 32, .m = 16, .k = 16, .n = 16, .c_is_zero = 1};
    footprint_ = cache.Get(Make(Op::mad, mmad, kHalfProduct), registers_);
  }
  EXPECT_EQ(access(0).hull, (Range{0, 1024}));
}

TEST_F(CubeFootprintTest, MmadUsesItsElementsAndOnlyOccupiesTheRestOfItsFractals) {
  Describe(Op::mad, forms::Mmad{.m = 30, .k = 70, .n = 40, .c_is_zero = 1}, kHalfProduct);
  EXPECT_EQ(Bytes(0).size(), 30U * 40 * 4);
  EXPECT_EQ(Bytes(1).size(), 30U * 70 * 2);
  EXPECT_EQ(Bytes(2).size(), 70U * 40 * 2);
  EXPECT_EQ(Bytes(0, Content::kFiller), Runs(0, 6 * 1024));
  EXPECT_EQ(Bytes(1, Content::kFiller), Runs(0, 10 * 512));
  EXPECT_EQ(Bytes(2, Content::kFiller), Runs(0, 15 * 512));
  EXPECT_EQ(InOrder(1)[17 * 140 + 34], 5U * 512 + 512 + 32 + 2);
  EXPECT_EQ(InOrder(2)[17 * 140 + 34], 3U * 512 + 512 + 32 + 2);
}

TEST_F(CubeFootprintTest, OneRowIsAPlainVectorUnlessTheWeightsAreSparse) {
  const forms::Mmad one_row{.a = 512, .m = 1, .k = 128, .n = 16, .c_is_zero = 1};
  Describe(Op::mad, one_row, kIntegerProduct);
  EXPECT_EQ(access(1).hull, (Range{512, 640}));
  Describe(Op::mad_sp, one_row, kIntegerProduct);
  EXPECT_EQ(Bytes(1), Runs(512, 32, 4, 512));
  EXPECT_EQ(Bytes(2), Runs(0, 1024));
  EXPECT_EQ(access(2).data_bytes * 8, 128U * 16 * access(2).element_bits);
}

TEST_F(CubeFootprintTest, MmadUpdatesItsResultUnlessItStartsAnew) {
  forms::Mmad mmad{.c = 2048, .m = 16, .k = 16, .n = 24, .unit_flag = 3};
  Describe(Op::mad, mmad, kHalfProduct);
  EXPECT_EQ(access(0).kind, AccessKind::kUpdate);
  EXPECT_EQ(access(0).alignment, 1024U);
  EXPECT_EQ(UnitFlagOf(Make(Op::mad_s4, mmad)), 3U);
  EXPECT_EQ(UnitFlagOf(Make(Op::load_cbuf_to_ca, mmad)), 0U);

  mmad.c |= uint64_t{192} << 32;
  mmad.c_from_bias = 1;
  Describe(Op::mad, mmad, kHalfProduct);
  EXPECT_EQ(access(0).kind, AccessKind::kWrite);
  EXPECT_EQ(access(0).hull, (Range{2048, 4096}));
  EXPECT_EQ(access(3).space, Space::kBias);
  EXPECT_EQ(access(3).use, Use::kAdjusts);
  EXPECT_EQ(Bytes(3), Runs(192, 96));

  mmad.c_is_zero = 1;
  Describe(Op::mad, mmad, kHalfProduct);
  EXPECT_EQ(footprint_.accesses.size(), 3U);
}

TEST_F(CubeFootprintTest, TablesAreWrittenInTheirOwnUnits) {
  Describe(Op::copy_cbuf_to_bt, forms::BiasLoad{64, 32, 1, 2, 1, 1, 1});
  EXPECT_EQ(Bytes(0), Runs(64, 128, 2, 192));
  EXPECT_EQ(Bytes(1), Runs(32, 64, 2, 96));
  Describe(Op::copy_cbuf_to_fbuf, forms::TableLoad{128, 32, 2, 1, 5, 2});
  EXPECT_EQ(Bytes(0), Runs(128, 128, 2, 256));
  EXPECT_EQ(Bytes(1), Runs(32, 128, 2, 160));
}

TEST_F(CubeFootprintTest, FixpipeIntoL1MergesBytesAndReadsItsTable) {
  Set(Op::set_fpc, 3 << 8);
  Set(Op::set_atomic_s8, 0);
  const forms::Fixpipe fixpipe{
      .n = 48, .m = 5, .dst_stride = 8, .src_stride = 16, .quantization = 8};
  Describe(Op::copy_matrix_cc_to_cbuf, fixpipe, {Type::kS8, Type::kS32});
  Addresses target = Runs(0, 5 * 32);
  target.merge(Runs(256, 5 * 16));
  EXPECT_EQ(access(0).kind, AccessKind::kWrite);
  EXPECT_EQ(Bytes(0), target);
  EXPECT_EQ(Bytes(1), Runs(0, 5 * 64, 3, 1024));
  EXPECT_EQ(access(2).space, Space::kFixpipe);
  EXPECT_EQ(Bytes(2), Runs(384, 48 * 8));
  Describe(Op::copy_matrix_cc_to_gm, fixpipe, {Type::kS8, Type::kS32});
  EXPECT_EQ(access(0).kind, AccessKind::kAtomic);
}

TEST_F(CubeFootprintTest, FixpipeToRowsReadsNoColumnBeyondN) {
  Set(Op::set_nd_para, 2 | 4 << 16 | uint64_t{100} << 32);
  Describe(Op::copy_matrix_cc_to_gm, forms::Fixpipe{kGlobal, 0, 0, 18, 3, 20, 16, 0, 1, 0, 0, 1},
           {Type::kF16, Type::kF32});
  const std::vector<uint64_t> to = InOrder(0), from = InOrder(1);
  ASSERT_EQ(to.size(), 2U * 3 * 18 * 2);
  ASSERT_EQ(from.size(), 2 * to.size());
  for (uint64_t i = 0; i < to.size() / 2; ++i) {
    const uint64_t matrix = i / 54, row = i / 18 % 3, column = i % 18;
    EXPECT_EQ(to[2 * i], kGlobal + 2 * (100 * matrix + 20 * row + column));
    EXPECT_EQ(from[4 * i], 4096 * matrix + column / 16 * 1024 + 64 * row + column % 16 * 4);
  }
  EXPECT_EQ(access(0).alignment, 1U);
}

TEST_F(CubeFootprintTest, VariantsWithoutAFormulaAreRefused) {
  Describe(Op::copy_matrix_cc_to_gm, forms::Fixpipe{.n = 16, .m = 16, .quantization = 3});
  EXPECT_TRUE(footprint_.refused);
  Describe(Op::copy_matrix_cbuf_to_cc, forms::ResultLoad{.bursts = 1, .length = 1},
           {Type::kF16, Type::kF32});
  EXPECT_TRUE(footprint_.refused);
}

}  // namespace
}  // namespace npusan
