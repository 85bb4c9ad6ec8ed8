// Precompiled headers for Ascend C, which take most of the time that a source needs to compile.
//
// The source is preprocessed every time, and cut after its longest run of library code. What comes
// before the cut is precompiled, and used again only for the very same text, flags and compiler. So
// no edit, macro or search path can make an entry stale.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "common/process/process.h"

namespace npusan::compiler {

// A private folder in the cache. None unless the environment gives the cache a place.
std::optional<std::filesystem::path> CacheFolder(const char* name);

struct HeaderCache {
  // None unless the command `words` is for Ascend C, of which some headers are generated below
  // `scratch`, and the environment gives the cache a place.
  static std::optional<HeaderCache> For(const std::vector<std::string>& words,
                                        const std::filesystem::path& scratch);

  // Does what `command` would, which compiles "-xc++ SOURCE" to "-o OBJECT". Returns false if the
  // compiler fails or has anything to say: its messages are best from the source as it was written.
  bool Compile(const Command& command) const;

  std::filesystem::path folder;
  std::vector<std::filesystem::path> generated;  // Folders with another name in each build.
};

}  // namespace npusan::compiler
