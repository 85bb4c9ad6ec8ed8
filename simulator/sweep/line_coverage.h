// Which lines of a kernel have instructions that no run reached.
#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace npusan::sweep {

class LineCoverage {
 public:
  // Both are thread-safe. An image is read only the first time.
  void AddImage(const std::filesystem::path& image);
  void AddTrace(const std::filesystem::path& trace);

  size_t CountLines() const;
  size_t CountUnreached() const;
  // For each file, such as "add.h:12-20, 31". No line of a range was reached.
  std::vector<std::string> Unreached(const std::filesystem::path& base) const;

 private:
  using Lines = std::map<std::string, std::set<uint32_t>>;  // By file.

  bool WasReached(const std::string& file, uint32_t line) const;

  std::mutex mutex_;
  std::set<std::filesystem::path> images_;
  Lines compiled_;
  Lines reached_;
};

}  // namespace npusan::sweep
