// Chooses the shapes that matter. Tiling a shape costs little and running it more, so many are
// tiled, and those that run are picked by what the tiling function made of them.
#pragma once

#include <optional>

#include "simulator/sweep/space.h"

namespace npusan::sweep {

struct Tiled {
  uint64_t key = 0;
  uint64_t blocks = 0;
  uint64_t elements = 0;
  size_t types = 0;  // Each pair of this and a key is compiled apart.
};

// Nothing if the operator refuses the point. It is called from several threads, and once a point.
using Tiler = std::function<std::optional<Tiled>(const Point&)>;

struct ChoiceOptions {
  size_t count = 100;
  uint64_t seed = 1;
  uint32_t cores = 48;
  size_t jobs = 1;  // It never changes the choice.
};

struct Chosen {
  Point point;
  Tiled tiled;
};

// Every key and every combination of types comes early, so that a sweep may be cut short.
std::vector<Chosen> ChooseShapes(const std::vector<Space>& spaces, const Tiler& tile,
                                 const ChoiceOptions& options);

}  // namespace npusan::sweep
