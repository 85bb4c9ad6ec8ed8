// Footprints of mmad and the fixpipe. Matrices are visited by rows, but for B by columns.
#include "common/isa/cube_forms.h"

#include "common/isa/footprint_builder.h"

namespace npusan::forms {
namespace {

constexpr uint64_t kResultRow = 64;
constexpr uint64_t kResultFractal = kFractalRows * kResultRow;

// A matrix stored as fractals of 16 rows of `segment` bytes.
struct Tiled {
  uint64_t base;
  uint64_t segment;
  uint64_t across;  // Bytes from a fractal to the one on its right.
  uint64_t down;    // Bytes from a fractal to the one below.
};

// A matrix whose fractals lie one below the other.
Tiled InColumns(uint64_t base, uint64_t segment, uint64_t across) {
  return {base, segment, across, kFractalRows * segment};
}

// Adds the top left `rows` by `row_bytes` of a tiled matrix, row by row.
void AddMatrix(const Tiled& matrix, uint64_t rows, uint64_t row_bytes, FootprintBuilder& out) {
  constexpr uint64_t kMostRows = 1 << 20;  // No operand's field holds as many.
  if (rows > kMostRows) return out.Refuse();
  const uint64_t whole = row_bytes / matrix.segment;
  const Box row = Box{matrix.base, matrix.segment}.Repeated(whole, matrix.across);
  const Box tail{matrix.base + whole * matrix.across, row_bytes % matrix.segment};
  if (matrix.down == kFractalRows * matrix.segment) {
    return out.AddRows({{row, tail}}, rows, matrix.segment);
  }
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

// A table with one entry for each column of the result.
void AddTable(Space space, uint64_t address, uint32_t entry_bytes, uint64_t columns,
              FootprintBuilder& out) {
  Access& table = out.Begin(AccessKind::kRead, space, address, 8 * entry_bytes);
  table.use = Use::kAdjusts;
  table.alignment = 64;
  out.Add({address, entry_bytes * columns});
}

}  // namespace

void CubeRegister::Apply(Op op, Registers& registers) const {
  const size_t position = Index(op) - Index(Op::set_mov_pad_val);
  registers.Set(static_cast<Register>(Index(Register::kMovePad) + position), value);
  if (op == Op::set_mov_pad_val) registers.Set(Register::kMovePadIsSet, 1);
}

void Mmad::Describe(FootprintBuilder& out) const {
  if (m == 0 || k == 0 || n == 0) return;
  // A sparse B keeps two of every four elements, so it takes 4 bits for each.
  const bool sparse = out.info().op == Op::mad_sp;
  const uint32_t a_bits = out.Bits(a);
  const uint32_t b_bits = sparse ? 4 : a_bits;
  const uint64_t depth = RoundUp(k, sparse ? 4 : a_bits == 4 ? 2 : 1);
  const uint64_t a_bytes = depth * a_bits / 8;
  out.SetMatrix(m, depth, n);

  const bool has_bias = c_from_bias && !c_is_zero;
  const uint64_t low_half = Field(c, 31, 0);
  const uint64_t& result = c == low_half ? c : low_half;
  const AccessKind kind = c_is_zero || has_bias ? AccessKind::kWrite : AccessKind::kUpdate;
  out.Begin(kind, Space::kL0C, result, 32).alignment = kResultFractal;
  AddFractals(InColumns(result, kResultRow, kResultFractal * DivideUp(m, kFractalRows)), m, 4 * n,
              out);
  out.Begin(AccessKind::kRead, Space::kL0A, a, a_bits);
  if (m == 1 && !sparse) {
    out.Add({a, a_bytes});
  } else {
    const uint64_t pitch =
        DivideUp(align_k && a_bits == 32 ? RoundUp(a_bytes, 64) : a_bytes, kBlock);
    AddFractals({a, kBlock, kFractal, kFractal * pitch}, m, a_bytes, out);
  }
  out.Begin(AccessKind::kRead, Space::kL0B, b, b_bits);
  AddFractals(InColumns(b, kBlock, kFractal * DivideUp(n, kFractalRows)), n, depth * b_bits / 8,
              out);
  if (has_bias) AddTable(Space::kBias, Field(c, 63, 32), 4, n, out);
}

std::optional<Quantization> Quantization::Of(uint64_t mode) {
  // Each of these is the mode with a table. The next number is the one with a register.
  constexpr std::pair<uint64_t, Quantization> kPairs[] = {
      {8, {Type::kS32, Type::kS8, Method::kScale}},
      {10, {Type::kS32, Type::kF16, Method::kScale}},
      {12, {Type::kS32, Type::kS16, Method::kShift}},
      {21, {Type::kS32, Type::kS4, Method::kScale}},
      {23, {Type::kF32, Type::kS8, Method::kScale}},
      {25, {Type::kF32, Type::kS4, Method::kScale}},
      {27, {Type::kS32, Type::kS16, Method::kScale}},
      {31, {Type::kF32, Type::kF16, Method::kScale}},
      {33, {Type::kF32, Type::kBf16, Method::kScale}},
      {35, {Type::kS32, Type::kBf16, Method::kScale}}};
  if (mode == 0) return Quantization{Type::kNone, Type::kNone};
  if (mode == 1) return Quantization{Type::kF32, Type::kF16};
  if (mode == 16) return Quantization{Type::kF32, Type::kBf16};
  for (auto [number, quantization] : kPairs) {
    quantization.per_column = mode == number;
    if (mode == number || mode == number + 1) return quantization;
  }
  return std::nullopt;
}

FixpipeColumns FixpipeColumns::Of(const Fixpipe& fixpipe, uint32_t target_bits) {
  if (fixpipe.to_nd) return {fixpipe.n, 0};
  if (fixpipe.split_channels && target_bits == 32) return {RoundUp(fixpipe.n, 8), 0};
  // Narrow results merge into rows of a whole block, as far as there are enough of them.
  const uint64_t columns = RoundUp(fixpipe.n, 16);
  const uint64_t rest = target_bits < 16 ? columns % (8 * kBlock / target_bits) : 0;
  return {columns - rest, rest};
}

void Fixpipe::Describe(FootprintBuilder& out) const {
  const uint64_t batch = to_nd ? out.registers()[Register::kNdParameters] : 1;
  const uint64_t matrices = Field(batch, 15, 0);
  if (m == 0 || n == 0 || matrices == 0) return;
  const std::optional<Quantization> mode = Quantization::Of(quantization);
  if (!mode || relu > Index(Relu::kSlopePerColumn)) return out.Refuse();
  const uint32_t bits = mode->bits();
  const auto bytes = [bits](uint64_t elements) { return elements * bits / 8; };
  const auto [body, rest] = FixpipeColumns::Of(*this, bits);
  const uint64_t dst_matrix_stride = Field(batch, 47, 32);
  if (bits == 4 && (to_nd ? (n | dst_stride | dst_matrix_stride) % 2 : rest) != 0) {
    return out.Refuse();
  }

  Access& target = out.Target(dst);
  target.element_bits = bits;
  if (to_nd) {
    out.Add(Box{dst, bytes(n)}
                .Repeated(m, bytes(dst_stride))
                .Repeated(matrices, bytes(dst_matrix_stride)));
  } else {
    target.alignment = kBlock;
    const uint64_t segment = bits == 32 && !split_channels ? kResultRow : kBlock;
    const uint64_t across = kBlock * dst_stride;
    AddMatrix(InColumns(dst, segment, across), m, bytes(body), out);
    out.Add({dst + bytes(body) / segment * across, m * bytes(rest)});
  }

  out.Source(src).element_bits = 32;
  const uint64_t across = kResultRow * src_stride;
  const uint64_t src_matrix_stride = kResultFractal * Field(batch, 31, 16);
  if (body % 16 == 0) {
    out.Add(Box{src, kResultRow}
                .Repeated(body / 16, across)
                .Repeated(m, kResultRow)
                .Repeated(matrices, src_matrix_stride));
    out.Add({src + body / 16 * across, m * 4 * rest});
  } else {
    for (uint64_t matrix = 0; matrix < matrices; ++matrix) {
      AddMatrix(InColumns(src + matrix * src_matrix_stride, kResultRow, across), m, 4 * body, out);
    }
  }

  const uint64_t tables = out.registers()[Register::kFixpipeTables];
  if (mode->per_column) AddTable(Space::kFixpipe, 128 * Field(tables, 15, 8), 8, n, out);
  if (relu == Index(Relu::kSlopePerColumn)) {
    AddTable(Space::kFixpipe, kFixpipeBankStride + 64 * Field(tables, 7, 0), 4, n, out);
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
