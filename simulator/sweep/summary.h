// What a sweep has covered, and what it has not.
#pragma once

#include "simulator/sweep/shape_runner.h"

namespace npusan::sweep {

struct Summary {
  // Of each shape that was tiled, in any order. `fits` says that it could run.
  void Add(const Point& point, const std::string& shape, const wire::Tiling& tiling, bool fits);
  // Of each that was chosen. `outcome` is null if there was no time for it.
  void Add(const Tiled& tiled, const std::string& shape, const ShapeRunner::Outcome* outcome);

  // A shape and the host code's words. Empty if it has refused none.
  std::string CommonestRefusal() const;
  // Names files from `base`.
  TraceResult Finish(const LineCoverage& lines, const std::filesystem::path& base) const;

  // Shapes that share a cause.
  struct Tally {
    size_t count = 0;
    Point first;
    std::string example;
  };

  std::string name;
  uint64_t seed = 0;
  std::vector<std::string> guesses;  // The files of its cases, if it had none.
  std::map<std::string, Tally> refusals, crashes, failures;
  std::set<uint64_t> tiled_keys, kernel_keys;
  std::set<std::pair<size_t, uint64_t>> images;  // The types and the key of each that ran.
  size_t ran = 0;
  size_t late = 0;
  TraceResult total;
  std::set<std::string> gap_texts;
};

}  // namespace npusan::sweep
