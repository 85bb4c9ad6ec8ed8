// Operands of the cube unit and of its loads and stores.
#pragma once

#include <optional>

#include "common/isa/instruction.h"
#include "common/isa/operand.h"

namespace npusan::forms {

// A fractal is 16 rows of one 32-byte block each. In L0C its rows hold 16 results of 4 bytes.
constexpr uint64_t kFractal = 512;
constexpr uint64_t kFractalRows = 16;

// clang-format off
// Indices, strides and gaps count fractals.
#define NPUSAN_FRACTALS(F)                                                           \
  F(dst, kAddress) F(src, kAddress) F(first, kU16) F(repeats, kU8)                   \
  F(src_stride, kU16) F(dst_gap, kU16) F(sid, kU8)
#define NPUSAN_LOAD_2D(F) NPUSAN_FRACTALS(F) F(transpose, kBool) F(decrement, kBool)
NPUSAN_FORM(Load2d, NPUSAN_LOAD_2D);
#define NPUSAN_GLOBAL_LOAD_2D(F) NPUSAN_FRACTALS(F) F(decrement, kBool)
NPUSAN_FORM(GlobalLoad2d, NPUSAN_GLOBAL_LOAD_2D);

// The index and the source stride count square matrices, which take 1, 2 or 4 fractals.
#define NPUSAN_TRANSPOSING_LOAD(F)                                                   \
  F(dst, kAddress) F(src, kAddress) F(first, kU16.Packed(0, 15, 0))                  \
  F(repeats, kU8.Packed(0, 23, 16)) F(src_stride, kU16.Packed(0, 39, 24))            \
  F(dst_gap, kU16.Packed(0, 59, 44)) F(decrement, kBool.Packed(0, 63, 63))           \
  F(fractal_gap, kU16.Packed(1, 15, 0))
NPUSAN_FORM(TransposingLoad, NPUSAN_TRANSPOSING_LOAD);

// The low half of `src` is the address of the weights, and the high half that of their indices.
#define NPUSAN_SPARSE_LOAD(F)                                                        \
  F(dst, kAddress) F(src, kAddress) F(first, kU16.Packed(0, 15, 0))                  \
  F(repeats, kU8.Packed(0, 23, 16))
NPUSAN_FORM(SparseLoad, NPUSAN_SPARSE_LOAD);

// Loads part of a matrix with one row (m) for each position of a filter on a feature map, and one
// column (k) for each element under the filter.
#define NPUSAN_LOAD_3D(F)                                                            \
  F(dst, kAddress) F(src, kAddress)                                                  \
  F(k_count, kU16.Packed(0, 15, 0)) F(m_count, kU16.Packed(0, 31, 16))               \
  F(k_first, kU16.Packed(0, 47, 32)) F(m_first, kU16.Packed(0, 63, 48))              \
  F(stride_w, kU8.Packed(1, 5, 0)) F(stride_h, kU8.Packed(1, 11, 6))                 \
  F(filter_w, kU8.Packed(1, 19, 12)) F(filter_h, kU8.Packed(1, 27, 20))              \
  F(dilation_w, kU8.Packed(1, 35, 28)) F(dilation_h, kU8.Packed(1, 43, 36))          \
  F(filter_w_256, kBool.Packed(1, 44, 44)) F(filter_h_256, kBool.Packed(1, 45, 45))  \
  F(transpose, kBool.Packed(1, 46, 46)) F(uses_map_b, kBool.Packed(1, 47, 47))       \
  F(channels, kU16.Packed(1, 63, 48))
NPUSAN_FORM(Load3d, NPUSAN_LOAD_3D);

// Crops, converts and frames the image that the kImage registers describe. All count pixels.
#define NPUSAN_IMAGE_LOAD(F)                                                         \
  F(dst, kAddress) F(last_column, kU16.Packed(0, 12, 0))                             \
  F(last_row, kU16.Packed(0, 28, 16)) F(x, kU16.Packed(0, 44, 32))                   \
  F(y, kU16.Packed(0, 60, 48)) F(src_last_column, kU16.Packed(1, 15, 0))             \
  F(top_pad, kU8.Packed(1, 23, 16)) F(bottom_pad, kU8.Packed(1, 31, 24))             \
  F(left_pad, kU16.Packed(1, 44, 32)) F(right_pad, kU16.Packed(1, 57, 45)) F(sid, kU8)
NPUSAN_FORM(ImageLoad, NPUSAN_IMAGE_LOAD);

// `shape` holds the repeats in bits 14:0, their length in 30:16 and the gap in 46:32.
#define NPUSAN_MATRIX_FILL(F) F(dst, kAddress) F(shape, kU64) F(pattern, kU32)
NPUSAN_FORM(MatrixFill, NPUSAN_MATRIX_FILL);

#define NPUSAN_STEPS(F)                                                              \
  F(bursts, kU16.Packed(0, 15, 4)) F(length, kU16.Packed(0, 31, 16))                 \
  F(src_step, kU16.Packed(0, 47, 32)) F(dst_step, kU16.Packed(0, 63, 48))
// The length counts 64 bytes of the source. The steps are gaps, of 32 and of 64 bytes.
#define NPUSAN_BIAS_LOAD(F)                                                          \
  F(dst, kAddress) F(src, kAddress) F(from_half, kBool.Packed(0, 3, 3)) NPUSAN_STEPS(F)
NPUSAN_FORM(BiasLoad, NPUSAN_BIAS_LOAD);
#define NPUSAN_STEPPED_LOAD(F) F(dst, kAddress) F(src, kAddress) NPUSAN_STEPS(F)
// The length counts 128 bytes. The steps go from start to start, in 32 and in 128 bytes.
NPUSAN_FORM(TableLoad, NPUSAN_STEPPED_LOAD);
// The length counts blocks, and the steps are gaps of blocks.
NPUSAN_FORM(ResultLoad, NPUSAN_STEPPED_LOAD);

// The high half of `c` is the address of the bias.
#define NPUSAN_MMAD(F)                                                               \
  F(c, kAddress) F(a, kAddress) F(b, kAddress) F(m, kU16.Packed(0, 11, 0))           \
  F(k, kU16.Packed(0, 23, 12)) F(n, kU16.Packed(0, 35, 24))                          \
  F(unit_flag, kUnitFlag.Packed(0, 56, 55)) F(align_k, kBool.Packed(0, 58, 58))      \
  F(c_from_bias, kBool.Packed(0, 62, 62)) F(c_is_zero, kBool.Packed(0, 63, 63))
NPUSAN_FORM(Mmad, NPUSAN_MMAD);

#define NPUSAN_FIXPIPE(F)                                                            \
  F(dst, kAddress) F(src, kAddress) F(sid, kU8.Packed(0, 3, 0))                      \
  F(n, kU16.Packed(0, 15, 4)) F(m, kU16.Packed(0, 31, 16))                           \
  F(dst_stride, kU32.Packed(0, 63, 32)) F(src_stride, kU16.Packed(1, 15, 0))         \
  F(unit_flag, kUnitFlag.Packed(1, 33, 32)) F(quantization, kU8.Packed(1, 38, 34))   \
  F(relu, kU8.Packed(1, 41, 39)) F(split_channels, kBool.Packed(1, 42, 42))          \
  F(to_nd, kBool.Packed(1, 43, 43))
NPUSAN_FORM(Fixpipe, NPUSAN_FIXPIPE);

#define NPUSAN_CUBE_REGISTER(F) F(value, kU64)
NPUSAN_REGISTER_FORM(CubeRegister, NPUSAN_CUBE_REGISTER);
// clang-format on

// The fixpipe's `relu` operand: what negative results are multiplied by.
enum class Relu : uint8_t { kNone, kZero, kSlope, kSlopePerColumn };

// What a fixpipe's `quantization` operand selects.
struct Quantization {
  enum class Method : uint8_t { kCast, kScale, kShift };

  Type from;  // Both are kNone where results keep their type.
  Type to;
  Method method = Method::kCast;
  bool per_column = false;  // Its parameters come from a table, not from a register.

  static std::optional<Quantization> Of(uint64_t mode);
  uint32_t bits() const { return to == Type::kNone ? 32 : BitsOf(to); }
};

// A fixpipe moves the `body` columns of all rows, and then the `rest` columns of all rows.
struct FixpipeColumns {
  uint64_t body;
  uint64_t rest;

  static FixpipeColumns Of(const Fixpipe& fixpipe, uint32_t target_bits);
};

// What Register::kImageFormat holds.
struct ImageFormat {
  enum Layout : uint8_t { kYuv420 = 0, kXrgb = 1, kRgb = 4, kGray = 9 };
  enum Border : uint8_t { kConstant, kNearest, kBlock, kMirror };

  explicit ImageFormat(const Registers& registers);
  // In the first plane. Zero for a layout that is not known.
  uint64_t bytes_per_pixel() const;

  uint16_t channel_pad;
  bool swaps_red_blue;
  bool swaps_chroma;
  bool skips_first_channel;
  Layout layout;
  bool single_row;
  Border border;
  bool four_channels;
};

}  // namespace npusan::forms

namespace npusan {

// The unit flag of an mmad or a fixpipe instruction, and 0 for any other.
uint32_t UnitFlagOf(const Instruction& instruction);

}  // namespace npusan
