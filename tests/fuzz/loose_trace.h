// A trace taken apart, so that any event can be changed and the file still be well-formed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "proto/trace.pb.h"

namespace npusan::fuzz {

// The contents of a file's frames, as far as they are sound.
std::vector<std::string> FramesOf(std::string_view file);
std::string FileOf(const std::vector<std::string>& frames);

struct LooseTrace {
  struct Event {
    proto::Site site;  // Its id and its number of operands do not count.
    std::vector<uint64_t> operands;
    std::vector<uint64_t> list;
  };
  struct Run {
    proto::Chunk chunk;  // Calls or instructions, without their columns.
    std::vector<Event> events;
  };

  static LooseTrace FromFile(std::string_view file);
  std::string ToFile() const;

  std::vector<proto::Chunk> definitions;  // Whatever is no site, run or end.
  std::vector<Run> runs;                  // None is empty.
  std::optional<uint32_t> exit_status;
};

}  // namespace npusan::fuzz
