// Image preprocessing on the way into L1: channel order, color space, normalization and a border.
#include <algorithm>
#include <array>

#include "common/isa/cube_forms.h"
#include "simulator/core/cube/cube_unit.h"

namespace npusan::simulator {
namespace {

using forms::ImageFormat;
using Color = std::array<int, 3>;

// The four elements of `type` in a register, one in each 16 bits.
std::array<float, 4> Channels(uint64_t word, Type type) {
  std::vector<float> halves;
  Unpack(Type::kF16, std::as_bytes(std::span(&word, 1)), halves);
  std::array<float, 4> channels{};
  for (int i = 0; i < 4; ++i) {
    channels[i] = type == Type::kF16 ? halves[i] : Field(word, 16 * i + 7, 16 * i);
  }
  return channels;
}

// Multiplies by a matrix of fixed-point numbers with 8 bits of fraction, between two biases.
Color Converted(const Color& color, const Registers& registers) {
  const std::array<uint64_t, 3> words{registers[Register::kImageColors0],
                                      registers[Register::kImageColors1],
                                      registers[Register::kImageColors2]};
  const auto bias = [&](int i) -> int { return Field(words[2], 23 + 8 * i, 16 + 8 * i); };
  Color result{};
  for (int row = 0; row < 3; ++row) {
    int sum = 0;
    for (int column = 0; column < 3; ++column) {
      const int entry = 3 * row + column;
      const auto weight = static_cast<int16_t>(words[entry / 4] >> entry % 4 * 16);
      sum += weight * (color[column] - bias(3 + column));
    }
    result[row] = std::clamp((sum >> 8) + bias(row), 0, 255);
  }
  return result;
}

// Which of `size` pixels a place in the border repeats. `pad` is the width of the border there.
int64_t Reflected(int64_t place, int64_t size, int64_t pad, ImageFormat::Border border) {
  if (place >= 0 && place < size) return place;
  if (border == ImageFormat::kBlock) place += place < 0 ? pad : -pad;
  if (border == ImageFormat::kMirror) place = place < 0 ? -1 - place : 2 * size - 1 - place;
  return std::clamp<int64_t>(place, 0, size - 1);
}

// The cropped image, as the footprint reads it.
struct Image {
  Image(Execution& execution, const ImageFormat& format, int64_t width)
      : format(format), width(width) {
    ReadElements(execution, 1, pixels);
    if (format.layout == ImageFormat::kYuv420) ReadElements(execution, 2, chroma);
  }

  Color At(int64_t x, int64_t y) const {
    const uint8_t* pixel = &pixels[(y * width + x) * format.bytes_per_pixel()];
    if (format.layout == ImageFormat::kGray) return {pixel[0], 0, 0};
    if (format.layout == ImageFormat::kYuv420) {
      const uint8_t* pair = &chroma[y / 2 * (width + width % 2) + x / 2 * 2];
      return format.swaps_chroma ? Color{pixel[0], pair[1], pair[0]}
                                 : Color{pixel[0], pair[0], pair[1]};
    }
    if (format.layout == ImageFormat::kXrgb && format.skips_first_channel) ++pixel;
    return format.swaps_red_blue ? Color{pixel[2], pixel[1], pixel[0]}
                                 : Color{pixel[0], pixel[1], pixel[2]};
  }

  ImageFormat format;
  int64_t width;
  std::vector<uint8_t> pixels;
  std::vector<uint8_t> chroma;
};

}  // namespace

bool ExecuteImageLoad(Execution& execution) {
  const Type type = execution.instruction.types[0];
  if (type != Type::kF16 && type != Type::kS8 && type != Type::kU8) return false;
  const Registers& registers = execution.registers;
  const auto load = execution.instruction.As<forms::ImageLoad>();
  const ImageFormat format(registers);
  const int64_t width = load.last_column + 1;
  const int64_t height = format.single_row ? 1 : load.last_row + 1;
  const Image image(execution, format, width);
  const auto means = Channels(registers[Register::kImageMeans], Type::kU8);
  const auto minimums = Channels(registers[Register::kImageMinimums], Type::kF16);
  const auto scales = Channels(registers[Register::kImageScales], Type::kF16);
  const auto border = Channels(registers[Register::kImageBorder], type);
  const float channel_pad = Channels(format.channel_pad, type)[0];
  const size_t channels = format.four_channels ? 4 : 256 / BitsOf(type);
  const size_t colors = format.layout == ImageFormat::kGray ? 1 : 3;
  const bool converts = Field(registers[Register::kImageChroma], 63, 63) != 0;

  std::vector<float> numbers;
  const int64_t top = load.top_pad, bottom = load.bottom_pad;
  const int64_t left = load.left_pad, right = load.right_pad;
  for (int64_t y = -top; y < height + bottom; ++y) {
    for (int64_t x = -left; x < width + right; ++x) {
      const auto pixel = numbers.insert(numbers.end(), channels, channel_pad);
      if (format.border == ImageFormat::kConstant &&
          (x < 0 || x >= width || y < 0 || y >= height)) {
        std::ranges::copy(border, pixel);
        continue;
      }
      Color color = image.At(Reflected(x, width, x < 0 ? left : right, format.border),
                             Reflected(y, height, y < 0 ? top : bottom, format.border));
      if (converts) color = Converted(color, registers);
      for (size_t i = 0; i < colors; ++i) {
        const float centered = color[i] - means[i];
        pixel[i] = type == Type::kF16  ? (centered - minimums[i]) * scales[i]
                   : type == Type::kS8 ? std::clamp<float>(centered, -128, 127)
                                       : color[i];
      }
    }
  }
  if (type == Type::kF16) {
    execution.Store(type, numbers);
  } else {
    execution.Store(type, std::vector<int64_t>(numbers.begin(), numbers.end()));
  }
  return true;
}

}  // namespace npusan::simulator
