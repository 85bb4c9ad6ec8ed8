// Reads what `npusan export` writes, as the viewer would. Throws at what the format forbids.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace npusan::testing {

struct Timeline {
  // A slice, a mark, or a counter's value, which has no name.
  struct Event {
    std::string track;  // With its parent's name after it.
    std::string name;
    uint64_t begin = 0;
    uint64_t end = 0;
    uint64_t value = 0;
    std::vector<std::string> notes;  // "name=value".
    std::vector<uint64_t> flows;
  };

  // Those on tracks whose name starts with `track`.
  std::vector<Event> Named(const std::string& name, const std::string& track) const;
  uint64_t MaximumOf(const std::string& counter) const;

  std::vector<Event> events;
};

Timeline ReadTimeline(const std::string& file);

}  // namespace npusan::testing
