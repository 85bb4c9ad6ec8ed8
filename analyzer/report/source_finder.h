// Finds the source files that a trace names. It reads nothing outside the source roots.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/report/results.h"

namespace npusan {

// The git checkout that holds the working folder, or failing that the folder itself.
std::filesystem::path DefaultSourceRoot();

class SourceFinder {
 public:
  SourceFinder(const Trace& trace, const std::vector<std::filesystem::path>& roots);

  // With `context` lines above and below.
  CitedFrame Cite(const Frame& frame, uint32_t context);
  // Of the frame's line as recorded, or failing that as it is now. 0 if unknown.
  uint32_t LineDigest(const Frame& frame);

 private:
  struct File {
    const RecordedSource* recorded = nullptr;
    std::string path;
    std::optional<SourceText> text;
    bool changed = false;        // The file under the root is not the one that was recorded.
    bool is_as_recorded = true;  // `text` is, as far as the trace tells.
  };

  const File& Find(const std::string& name);
  void Search(const std::filesystem::path& name, File& file) const;

  const Trace& trace_;
  std::vector<std::filesystem::path> roots_;
  std::map<std::string, File> files_;
};

}  // namespace npusan
