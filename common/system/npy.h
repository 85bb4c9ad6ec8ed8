// NumPy's .npy files.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace npusan {

struct NpyArray {
  char kind = 'u';  // NumPy's letter: f, i, u, b for bool, or V for opaque items such as bfloat16.
  uint32_t item_bytes = 1;
  std::vector<uint64_t> shape;
  std::string bytes;  // Little-endian and in row-major order, however the file had them.
};

// Nothing, with the cause in `error`, if `file` is not the whole of an array of plain numbers.
std::optional<NpyArray> ParseNpy(std::string_view file, std::string& error);

// What goes before little-endian items in row-major order to make a file of them.
std::string NpyHeader(char kind, uint32_t item_bytes, const std::vector<uint64_t>& shape);

}  // namespace npusan
