// A race or a deadlock as a drawing: who did what, the order that exists, and the missing one.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace npusan {

struct Lanes {
  struct Entry {
    uint32_t lane = 0;
    std::string text;
    std::string where;
    bool at_fault = false;
  };
  // Between two steps.
  struct Edge {
    uint32_t from = 0;
    uint32_t to = 0;
    bool missing = false;
  };

  std::vector<std::string> names;  // Of pipes, cores or streams.
  std::vector<Entry> steps;        // From top to bottom.
  std::vector<Edge> edges;

  // Returns the step's index.
  uint32_t Add(const std::string& lane, std::string text, std::string where,
               bool at_fault = false) {
    uint32_t index = 0;
    while (index < names.size() && names[index] != lane) ++index;
    if (index == names.size()) names.push_back(lane);
    steps.push_back({index, std::move(text), std::move(where), at_fault});
    return steps.size() - 1;
  }
};

}  // namespace npusan
