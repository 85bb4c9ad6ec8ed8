// Lines of the source files that a report cites, where those files are at hand.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace npusan {

class SourceLines {
 public:
  // Without its indentation. Lines count from 1.
  std::optional<std::string> Find(const std::string& file, uint32_t line);

 private:
  std::map<std::string, std::vector<std::string>> files_;
};

}  // namespace npusan
