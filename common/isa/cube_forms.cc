#include "common/isa/cube_forms.h"

#include "common/isa/footprint_builder.h"

namespace npusan::forms {
namespace {

constexpr uint64_t kFractal = 512;
constexpr uint64_t kFractalRows = 16;
constexpr uint64_t kResultRow = 64;  // 16 results of 4 bytes.
constexpr uint64_t kResultFractal = kFractalRows * kResultRow;

// A matrix stored as fractals of 16 rows of `segment` bytes.
struct Tiled {
  uint64_t base;
  uint64_t segment;
  uint64_t across;  // Bytes from a fractal to the one on its right.
  uint64_t down;    // Bytes from a fractal to the one below.
};

// Adds the top left `rows` by `row_bytes` of a tiled matrix, row by row.
void AddMatrix(const Tiled& matrix, uint64_t rows, uint64_t row_bytes, FootprintBuilder& out) {
  const uint64_t whole = row_bytes / matrix.segment;
  const Box row = Box{matrix.base, matrix.segment}.Repeated(whole, matrix.across);
  const Box tail{matrix.base + whole * matrix.across, row_bytes % matrix.segment};
  uint64_t done = 0;
  if (tail.empty()) {
    out.Add(row.Repeated(kFractalRows, matrix.segment).Repeated(rows / kFractalRows, matrix.down));
    done = rows - rows % kFractalRows;
  }
  for (; done < rows; done += kFractalRows) {
    const uint64_t offset = done / kFractalRows * matrix.down;
    out.AddRows({{row.Shifted(offset), tail.Shifted(offset)}}, std::min(kFractalRows, rows - done),
                matrix.segment);
  }
}

// The same, and as filler the whole fractals that the cube unit occupies for it.
void AddFractals(const Tiled& matrix, uint64_t rows, uint64_t row_bytes, FootprintBuilder& out) {
  if (rows % kFractalRows != 0 || row_bytes % matrix.segment != 0) {
    out.Add(Box{matrix.base, kFractalRows * matrix.segment}
                .Repeated(DivideUp(row_bytes, matrix.segment), matrix.across)
                .Repeated(DivideUp(rows, kFractalRows), matrix.down),
            Content::kFiller);
  }
  AddMatrix(matrix, rows, row_bytes, out);
}

}  // namespace

void CubeRegister::Apply(Op op, Registers& registers) const {
  const size_t position = Index(op) - Index(Op::set_mov_pad_val);
  registers.Set(static_cast<Register>(Index(Register::kMovePad) + position), value);
  if (op == Op::set_mov_pad_val) registers.Set(Register::kMovePadIsSet, 1);
}

void Load2d::Describe(FootprintBuilder& out) const {
  out.Target(dst);
  out.Add(Box{dst, kFractal}.Repeated(repeats, kFractal * (dst_gap + 1)));
  out.Source(src);
  const uint64_t start = src + kFractal * first;
  const Box fractal = transpose ? Box{start, 2}.Repeated(kFractalRows, kBlock).Repeated(16, 2)
                                : Box{start, kFractal};
  const int64_t stride = kFractal * src_stride;
  out.Add(fractal.Repeated(repeats, decrement ? -stride : stride));
}

void Mmad::Describe(FootprintBuilder& out) const {
  if (m == 0 || k == 0 || n == 0) return;
  if (c_from_bias && !c_is_zero) return out.Refuse();
  const uint32_t bits = out.Bits(a);
  const uint64_t k_bytes = DivideUp(k * bits, 8);
  out.SetMatrix(m, k, n);
  out.Begin(c_is_zero ? AccessKind::kWrite : AccessKind::kUpdate, Space::kL0C, c, 32).alignment =
      kResultFractal;
  AddFractals({c, kResultRow, kResultFractal * DivideUp(m, kFractalRows), kResultFractal}, m, 4 * n,
              out);
  out.Begin(AccessKind::kRead, Space::kL0A, a, bits);
  if (m == 1) {
    out.Add({a, k_bytes});
  } else {
    const uint64_t pitch = align_k && bits == 32 ? 2 * DivideUp(k, 16) : DivideUp(k_bytes, kBlock);
    AddFractals({a, kBlock, kFractal, kFractal * pitch}, m, k_bytes, out);
  }
  out.Begin(AccessKind::kRead, Space::kL0B, b, bits);
  AddFractals({b, kBlock, kFractal * DivideUp(n, kFractalRows), kFractal}, n, k_bytes, out);
}

void Fixpipe::Describe(FootprintBuilder& out) const {
  const uint64_t element = out.Bits(dst) / 8;
  if (split_channels || element < 2) return out.Refuse();
  const uint64_t parameters = to_nd ? out.registers()[Register::kNdParameters] : 1;
  const uint64_t matrices = Field(parameters, 15, 0);
  const uint64_t columns = to_nd ? n : RoundUp(n, 16);
  Access& target = out.Target(dst);
  if (to_nd) {
    out.Add(Box{dst, n * element}
                .Repeated(m, dst_stride * element)
                .Repeated(matrices, Field(parameters, 47, 32) * element));
  } else {
    target.alignment = kBlock;
    AddMatrix({dst, 16 * element, kBlock * dst_stride, kFractalRows * 16 * element}, m,
              columns * element, out);
  }
  out.Source(src);
  for (uint64_t matrix = 0; matrix < matrices; ++matrix) {
    const uint64_t start = src + matrix * kResultFractal * Field(parameters, 31, 16);
    AddMatrix({start, kResultRow, kResultRow * src_stride, kResultFractal}, m, 4 * columns, out);
  }
}

}  // namespace npusan::forms

namespace npusan {

uint32_t UnitFlagOf(const Instruction& instruction) {
  if (instruction.info->effect == Effect::kMatrix) return instruction.As<forms::Mmad>().unit_flag;
  if (instruction.info->source == Space::kL0C) return instruction.As<forms::Fixpipe>().unit_flag;
  return 0;
}

}  // namespace npusan
