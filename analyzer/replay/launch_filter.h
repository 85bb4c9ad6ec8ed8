// Selects the launches whose instructions are checked.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace npusan {

struct LaunchFilter {
  // A kernel matches if its name holds one of these. All do if there is none.
  std::vector<std::string> names;
  // These two count the launches that match.
  uint64_t skip = 0;
  uint64_t count = UINT64_MAX;

  // Takes each launch in turn.
  bool Admits(std::string_view kernel) {
    const auto is_held = [&](const std::string& name) {
      return kernel.find(name) != std::string_view::npos;
    };
    if (!names.empty() && std::ranges::none_of(names, is_held)) return false;
    ++matched;
    return matched > skip && matched - skip <= count;
  }

  uint64_t matched = 0;
};

}  // namespace npusan
