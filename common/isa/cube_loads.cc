// Footprints of the loads and fills that feed the cube unit. Load3d has a file of its own.
#include "common/isa/cube_forms.h"
#include "common/isa/footprint_builder.h"

namespace npusan::forms {
namespace {

int64_t Directed(uint64_t bytes, bool backwards) { return backwards ? -bytes : bytes; }

// Visits `columns` columns of a matrix with one block for each row.
Box ByColumns(uint64_t base, uint64_t element, uint64_t rows, uint64_t columns) {
  return Box{base, element}.Repeated(rows, kBlock).Repeated(columns, element);
}

template <typename Form>
void DescribeFractals(const Form& load, bool transpose, FootprintBuilder& out) {
  out.Target(load.dst);
  out.Add(Box{load.dst, kFractal}.Repeated(load.repeats, kFractal * (load.dst_gap + 1)));
  out.Source(load.src);
  const uint64_t start = load.src + kFractal * load.first;
  const Box fractal = transpose ? ByColumns(start, 2, kFractalRows, 16) : Box{start, kFractal};
  out.Add(fractal.Repeated(load.repeats, Directed(kFractal * load.src_stride, load.decrement)));
}

// Both sides of a copy of `bursts` runs.
template <typename Form>
void DescribeSteps(const Form& load, uint64_t bytes, uint64_t dst_stride, uint64_t src_stride,
                   uint32_t dst_alignment, FootprintBuilder& out) {
  out.Target(load.dst).alignment = dst_alignment;
  out.Add(Box{load.dst, bytes}.Repeated(load.bursts, dst_stride));
  out.Source(load.src);
  out.Add(Box{load.src, bytes}.Repeated(load.bursts, src_stride));
}

void AddImagePlane(uint64_t address, uint32_t alignment, const Box& pixels, FootprintBuilder& out) {
  Access& plane = out.Begin(AccessKind::kRead, Space::kGm, address, 8);
  plane.use = Use::kDecides;  // Borders and shared chroma leave no element-by-element flow.
  plane.alignment = alignment;
  out.Add(pixels.Shifted(address));
}

}  // namespace

void Load2d::Describe(FootprintBuilder& out) const { DescribeFractals(*this, transpose, out); }

void GlobalLoad2d::Describe(FootprintBuilder& out) const { DescribeFractals(*this, false, out); }

void TransposingLoad::Describe(FootprintBuilder& out) const {
  const uint32_t bits = out.Bits(src);
  if (bits > 32) return out.Refuse();
  const uint64_t fractals = bits == 32 ? 2 : 16 / bits;
  const uint64_t start = src + kFractal * fractals * first;
  const int64_t src_step = Directed(kFractal * fractals * src_stride, decrement);
  const uint64_t dst_step = kFractal * (dst_gap + 1);
  const uint64_t fractal_step = kFractal * (fractal_gap + 1);
  if (bits == 4) {
    // An element is a square of 2 by 2 values: two bytes, one above the other, on either side.
    out.Target(dst).element_bits = 16;
    for (uint64_t i = 0; i < fractals; ++i) {
      out.Add(ByColumns(dst + i * fractal_step, 1, 2, kBlock)
                  .Repeated(kFractalRows / 2, 2 * kBlock)
                  .Repeated(repeats, dst_step));
    }
    out.Source(src).element_bits = 16;
    for (uint64_t i = 0; i < fractals; ++i) {
      out.Add(ByColumns(start + i * kFractalRows / 2, 1, 64, kFractalRows / 2)
                  .Repeated(repeats, src_step));
    }
    return;
  }
  // The two fractals of a 32-bit square lie side by side, and those of an 8-bit one are stacked.
  const bool wide = bits == 32;
  const uint64_t side = 8 * kBlock / bits;
  const Box target = wide
                         ? Box{dst, kBlock}.Repeated(2, fractal_step).Repeated(kFractalRows, kBlock)
                         : Box{dst, kFractal}.Repeated(fractals, fractal_step);
  const Box source = wide ? ByColumns(start, 4, kFractalRows, side).Repeated(2, kFractal)
                          : ByColumns(start, bits / 8, side, side);
  out.Target(dst);
  out.Add(target.Repeated(repeats, dst_step));
  out.Source(src);
  out.Add(source.Repeated(repeats, src_step));
}

void SparseLoad::Describe(FootprintBuilder& out) const {
  constexpr uint64_t kIndexFractal = kFractal / 4;
  const uint64_t weights = Field(src, 31, 0);
  const uint64_t indices = Field(src, 63, 32);
  out.Target(dst);
  out.Add({dst, kFractal * repeats});
  out.Source(weights);
  out.Add({weights + kFractal * first, kFractal * repeats});
  out.Source(indices).use = Use::kAdjusts;
  out.Add({indices + kIndexFractal * first, kIndexFractal * repeats});
}

void MatrixFill::Describe(FootprintBuilder& out) const {
  const uint64_t unit = out.info().target == Space::kL1 ? kBlock : kFractal;
  const uint64_t length = unit * Field(shape, 30, 16);
  out.Target(dst);
  out.Add(Box{dst, length}.Repeated(Field(shape, 14, 0), length + unit * Field(shape, 46, 32)));
}

void BiasLoad::Describe(FootprintBuilder& out) const {
  const uint64_t read = 64 * length;
  const uint64_t written = from_half ? 2 * read : read;
  out.Target(dst);
  out.Add(Box{dst, written}.Repeated(bursts, written + 64 * dst_step));
  out.Source(src).element_bits = from_half ? 16 : 32;
  out.Add(Box{src, read}.Repeated(bursts, read + kBlock * src_step));
}

void TableLoad::Describe(FootprintBuilder& out) const {
  DescribeSteps(*this, 128 * length, 128 * dst_step, kBlock * src_step, 128, out);
}

void ResultLoad::Describe(FootprintBuilder& out) const {
  if (out.Bits(dst) != out.Bits(src)) return out.Refuse();
  DescribeSteps(*this, kBlock * length, kBlock * (length + dst_step), kBlock * (length + src_step),
                kBlock, out);
}

ImageFormat::ImageFormat(const Registers& registers) {
  const uint64_t word = registers[Register::kImageFormat];
  channel_pad = Field(word, 15, 0);
  swaps_red_blue = Field(word, 16, 16) != 0;
  swaps_chroma = Field(word, 17, 17) != 0;
  skips_first_channel = Field(word, 18, 18) != 0;
  layout = static_cast<Layout>(Field(word, 23, 19));
  single_row = Field(word, 24, 24) != 0;
  border = static_cast<Border>(Field(word, 28, 27));
  four_channels = Field(word, 40, 40) != 0;
}

uint64_t ImageFormat::bytes_per_pixel() const {
  if (layout == kYuv420 || layout == kGray) return 1;
  return layout == kXrgb ? 4 : layout == kRgb ? 3 : 0;
}

void ImageLoad::Describe(FootprintBuilder& out) const {
  const ImageFormat format(out.registers());
  const uint64_t pixel = format.bytes_per_pixel();
  if (pixel == 0 || out.Bits(dst) > 16) return out.Refuse();
  const uint64_t width = last_column + 1;
  const uint64_t height = format.single_row ? 1 : last_row + 1;
  const uint64_t pitch = (src_last_column + 1) * pixel;
  const uint64_t framed = (left_pad + width + right_pad) * (top_pad + height + bottom_pad);
  out.Target(dst);
  out.Add({dst, framed * (format.four_channels ? 4 * out.Bits(dst) / 8 : kBlock)});
  const bool has_chroma = format.layout == ImageFormat::kYuv420;
  AddImagePlane(Field(out.registers()[Register::kImageSource], 47, 0),
                has_chroma   ? 2
                : pixel == 4 ? 4
                             : 1,
                Box{y * pitch + x * pixel, width * pixel}.Repeated(height, pitch), out);
  if (has_chroma) {
    AddImagePlane(Field(out.registers()[Register::kImageChroma], 47, 0), 2,
                  Box{y / 2 * pitch + x, RoundUp(width, 2)}.Repeated(DivideUp(height, 2), pitch),
                  out);
  }
}

}  // namespace npusan::forms
