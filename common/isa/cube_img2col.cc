// The footprint of load3d. Its matrix is cut into rectangles, each of which is either padding or
// evenly spaced pixels of the feature map, so a plain matrix takes a single one.
#include <vector>

#include "common/isa/cube_forms.h"
#include "common/isa/footprint_builder.h"

namespace npusan::forms {
namespace {

// Far more than L0A or L0B holds. A larger load is out of bounds whatever it reads.
constexpr uint64_t kLargestTarget = 1 << 20;

// A box on each side of a copy, with the same counts.
struct Move {
  Box from;
  Box to;

  Move Repeated(uint64_t count, int64_t from_stride, int64_t to_stride) const {
    return {from.WithLevel(count, from_stride), to.WithLevel(count, to_stride)};
  }
};

// The same bytes in the same order, in as few levels as possible.
Box Merged(const Box& box) {
  Box merged{box.base, box.run};
  for (uint32_t i = 0; i < box.depth; ++i) {
    merged = merged.Repeated(box.levels[i].count, box.levels[i].stride);
  }
  return merged;
}

// Adds the source of a move, whose addresses start again from zero at `boundary`.
void AddWrapped(const Box& box, uint64_t boundary, FootprintBuilder& out) {
  const uint64_t skipped = box.base - box.base % boundary;
  if (box.Normalized().hull().end <= skipped + boundary)
    return out.Add(Merged(box).Shifted(-skipped));
  if (box.depth == 0) {
    const uint64_t before = skipped + boundary - box.base;
    out.Add({box.base - skipped, before});
    return AddWrapped({0, box.run - before}, boundary, out);
  }
  Box inner = box;
  const Box::Level outer = inner.levels[--inner.depth];
  for (uint64_t i = 0; i < outer.count; ++i)
    AddWrapped(inner.Shifted(i * outer.stride), boundary, out);
}

// One direction of the feature map, and of the filter that slides over it.
struct Axis {
  int64_t size;
  int64_t pad_before;
  int64_t pad_after;
  int64_t filter;
  int64_t dilation;
  int64_t stride;

  int64_t positions() const {
    const int64_t room = pad_before + size + pad_after - dilation * (filter - 1) - 1;
    return room < 0 ? 0 : room / stride + 1;
  }
  // The pixel under element `tap` of the filter. One outside the map is padding.
  int64_t Pixel(int64_t position, int64_t tap) const {
    return position * stride + tap * dilation - pad_before;
  }
  // The first position at which element `tap` is on or past `pixel`.
  int64_t Reaching(int64_t pixel, int64_t tap) const {
    return DivideUp(std::max<int64_t>(pixel - Pixel(0, tap), 0), stride);
  }
};

// Columns of the target, in bytes: `groups` runs of `width`, `step` apart.
struct Columns {
  uint64_t first;
  uint64_t width;
  uint64_t groups = 1;
  uint64_t step = 0;
};

// Rows of the target, and where the first one's pixel is. Padding has no source.
struct Rows {
  uint64_t first = 0;
  uint64_t count = 0;
  std::optional<uint64_t> source;
  uint64_t stride = 0;
};

class Img2col {
 public:
  Img2col(const Load3d& load, FootprintBuilder& out);
  void Describe();

 private:
  uint64_t Offset(uint64_t row, uint64_t column) const;
  void AddPart(uint64_t row, uint64_t position, uint64_t column, uint64_t k_begin);
  void AddTap(uint64_t row, uint64_t position, const Columns& columns, uint64_t plane, int64_t tap);
  void AddRectangle(const Rows& rows, const Columns& columns);

  const Load3d& load_;
  FootprintBuilder& out_;
  uint32_t bits_;
  uint64_t element_;
  bool to_b_;
  bool transposes_;
  uint64_t rows_per_fractal_;
  uint64_t part_bytes_;  // Of one repeat's row.
  Axis x_{};
  Axis y_{};
  uint64_t rows_ = 0;  // Of all repeats together.
  uint64_t row_bytes_ = 0;
  std::vector<Move> moves_;
  std::vector<Box> padding_;
};

Img2col::Img2col(const Load3d& load, FootprintBuilder& out)
    : load_(load),
      out_(out),
      bits_(out.Bits(load.src)),
      element_(DivideUp(bits_, 8)),
      to_b_(out.info().target == Space::kL0B),
      transposes_(to_b_ || load.transpose),
      rows_per_fractal_(transposes_ ? kBlock / element_ : kFractalRows),
      part_bytes_(RoundUp(DivideUp(load.k_count * bits_, 8), kBlock)) {
  const uint64_t map =
      out.registers()[load.uses_map_b ? Register::kFeatureMapB : Register::kFeatureMap];
  const auto axis = [map](int index, int64_t filter, int64_t dilation, int64_t stride) {
    const auto field = [&](int low, int bits) -> int64_t {
      return Field(map, low + 16 * index + bits - 1, low + 16 * index);
    };
    return Axis{field(0, 16), field(32, 8), field(40, 8), filter, dilation, stride};
  };
  x_ = axis(0, load.filter_w + 256 * load.filter_w_256, load.dilation_w, load.stride_w);
  y_ = axis(1, load.filter_h + 256 * load.filter_h_256, load.dilation_h, load.stride_h);
}

// Where the byte at `column` of a row goes.
uint64_t Img2col::Offset(uint64_t row, uint64_t column) const {
  const uint64_t down = row / rows_per_fractal_;
  const uint64_t inside = row % rows_per_fractal_;
  if (!transposes_) {
    return down * kFractalRows * row_bytes_ + column / kBlock * kFractal + inside * kBlock +
           column % kBlock;
  }
  const uint64_t k = column / element_;
  const uint64_t in_fractal = k % kFractalRows * kBlock + inside * element_;
  const uint64_t across = k / kFractalRows;
  const uint64_t fractal = to_b_ ? down * DivideUp(row_bytes_ / element_, kFractalRows) + across
                                 : across * (RoundUp(rows_, 16) / rows_per_fractal_) + down;
  return fractal * kFractal + in_fractal;
}

void Img2col::AddRectangle(const Rows& rows, const Columns& columns) {
  if (columns.width == 0 || columns.groups == 0) return;
  // A transposed fractal takes two blocks of 32-bit columns, so only every other one is in step.
  const bool uneven = transposes_ && !to_b_ && element_ == 4 && columns.step % (2 * kBlock) != 0;
  const uint64_t passes = uneven && columns.groups > 1 ? 2 : 1;
  const uint64_t plane = x_.size * y_.size * kBlock;
  for (uint64_t pass = 0; pass < passes; ++pass) {
    const uint64_t column = columns.first + pass * columns.step;
    const uint64_t step = Offset(0, column + passes * columns.step) - Offset(0, column);
    for (uint64_t done = 0; done < rows.count;) {
      const uint64_t row = rows.first + done;
      const uint64_t count =
          std::min(rows.count - done, rows_per_fractal_ - row % rows_per_fractal_);
      const uint64_t fractals = count == rows_per_fractal_ ? (rows.count - done) / count : 1;
      const uint64_t run = transposes_ ? element_ : columns.width;
      Move move{{rows.source.value_or(0) + pass * plane + done * rows.stride, run},
                {load_.dst + Offset(row, column), run}};
      move = move.Repeated(count, rows.stride, transposes_ ? element_ : kBlock);
      if (transposes_) move = move.Repeated(columns.width / element_, element_, kBlock);
      move = move.Repeated(DivideUp(columns.groups - pass, passes), passes * plane, step)
                 .Repeated(fractals, count * rows.stride, Offset(rows_per_fractal_, 0));
      if (rows.source) {
        moves_.push_back(move);
      } else {
        padding_.push_back(move.to.Normalized());
      }
      done += count * fractals;
    }
  }
}

// Adds what one element of the filter sees, from `position` on, in the channels at `plane`.
void Img2col::AddTap(uint64_t row, uint64_t position, const Columns& columns, uint64_t plane,
                     int64_t tap) {
  const int64_t tap_x = tap % x_.filter;
  const int64_t tap_y = tap / x_.filter;
  const int64_t per_line = x_.positions();
  const int64_t lines = per_line == 0 ? 0 : y_.positions();
  const int64_t enters = std::min(x_.Reaching(0, tap_x), per_line);
  const int64_t leaves = std::min(x_.Reaching(x_.size, tap_x), per_line);
  const uint64_t stride = columns.width * (per_line == 1 ? y_.stride * x_.size : x_.stride);
  int64_t line = position / std::max<int64_t>(per_line, 1);
  int64_t x = position - line * per_line;
  Rows pending{row};
  for (uint64_t done = 0; done < load_.m_count;) {
    const int64_t y = y_.Pixel(line, tap_y);
    const int64_t end = x < enters ? enters : x < leaves ? leaves : per_line;
    Rows next{row + done, load_.m_count - done, std::nullopt, stride};
    if (line < lines) next.count = std::min<uint64_t>(next.count, end - x);
    if (line < lines && y >= 0 && y < y_.size && x >= enters && x < leaves) {
      next.source = plane + (y * x_.size + x_.Pixel(x, tap_x)) * columns.width;
    }
    const bool continues =
        pending.source ? next.source == *pending.source + pending.count * stride : !next.source;
    if (continues) {
      pending.count += next.count;
    } else {
      AddRectangle(pending, columns);
      pending = next;
    }
    done += next.count;
    line += end == per_line ? 1 : 0;
    x = end == per_line ? 0 : end;
  }
  AddRectangle(pending, columns);
}

// Adds one repeat, whose top left corner is at `row` and `column` of the target.
void Img2col::AddPart(uint64_t row, uint64_t position, uint64_t column, uint64_t k_begin) {
  // Channels come in groups of one block, and the last may be a half, a quarter or an eighth.
  const uint64_t channel_bytes = DivideUp(load_.channels * bits_, 8);
  const uint64_t rest = channel_bytes % kBlock;
  const uint64_t narrow = (rest == 4 || rest == 8 || rest == 16) && rest >= 4 * element_ ? rest : 0;
  const uint64_t groups = DivideUp(channel_bytes - narrow, kBlock);
  const uint64_t taps = x_.filter * y_.filter;
  const uint64_t plane = x_.size * y_.size * kBlock;
  const uint64_t group_bytes = taps * kBlock;
  const uint64_t k_end = k_begin + part_bytes_;
  const uint64_t wide_end = std::clamp(groups * group_bytes, k_begin, k_end);
  const uint64_t data_end = std::clamp(groups * group_bytes + taps * narrow, k_begin, k_end);
  const auto at = [&](uint64_t k) { return column + k - k_begin; };
  for (uint64_t k = k_begin; k < std::min(wide_end, k_begin + group_bytes); k += kBlock) {
    AddTap(row, position, {at(k), kBlock, DivideUp(wide_end - k, group_bytes), group_bytes},
           load_.src + k / group_bytes * plane, k / kBlock % taps);
  }
  for (uint64_t k = wide_end; k < data_end; k += narrow) {
    AddTap(row, position, {at(k), narrow}, load_.src + groups * plane,
           (k - groups * group_bytes) / narrow);
  }
  const uint64_t block_end = RoundUp(data_end, kBlock);
  AddRectangle({row, load_.m_count}, {at(data_end), block_end - data_end});
  AddRectangle({row, load_.m_count}, {at(block_end), kBlock, (k_end - block_end) / kBlock, kBlock});
}

void Img2col::Describe() {
  const Registers& registers = out_.registers();
  const uint64_t repeat = registers[Register::kLoad3dRepeat];
  const uint64_t repeats = repeat == 0 ? 1 : Field(repeat, 23, 16);
  const bool along_k = Field(repeat, 24, 24) != 0;
  if (repeats == 0 || load_.m_count == 0 || load_.k_count == 0 || load_.channels == 0 ||
      x_.size == 0 || y_.size == 0 || x_.filter == 0 || y_.filter == 0) {
    return;
  }
  if (x_.stride == 0 || y_.stride == 0 || bits_ > 32 || (transposes_ && bits_ < 16)) {
    return out_.Refuse();
  }
  // The repeats together make one matrix.
  const uint64_t part_rows = RoundUp(load_.m_count, rows_per_fractal_);
  rows_ = part_rows * (along_k ? 1 : repeats);
  row_bytes_ = part_bytes_ * (along_k ? repeats : 1);
  const uint64_t target_bytes = RoundUp(Offset(rows_ - 1, row_bytes_ - 1) + 1, kFractal);
  const uint64_t k_first = load_.k_first * bits_ / 8 / kBlock * kBlock;
  for (uint64_t i = 0; i < repeats && target_bytes <= kLargestTarget; ++i) {
    const uint64_t distance = i * Field(repeat, 15, 0);
    if (along_k) {
      AddPart(0, load_.m_first, i * part_bytes_, k_first + kBlock * distance);
    } else {
      AddPart(i * part_rows, load_.m_first + kFractalRows * distance, 0, k_first);
    }
  }

  out_.SetPadding(registers[Register::kLoadPad]);
  out_.Target(load_.dst).element_bits = 8 * element_;
  const uint64_t meant = load_.m_count * part_bytes_ * repeats;
  if (meant != target_bytes || target_bytes > kLargestTarget) {
    out_.Add({load_.dst, target_bytes}, Content::kFiller);
  }
  for (const Move& move : moves_) out_.Add(Merged(move.to));
  for (const Box& box : padding_) out_.Add(box, Content::kPadding);

  const uint64_t boundary = registers[Register::kLoad3dBoundary];
  const uint64_t unanchored = load_.src;
  out_.Source(boundary == 0 ? load_.src : unanchored).element_bits = 8 * element_;
  for (const Move& move : moves_) {
    if (boundary == 0) {
      out_.Add(Merged(move.from));
    } else {
      AddWrapped(move.from, RoundUp(boundary, kBlock), out_);
    }
  }
}

}  // namespace

void Load3d::Describe(FootprintBuilder& out) const { Img2col(*this, out).Describe(); }

}  // namespace npusan::forms
