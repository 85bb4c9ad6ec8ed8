// What a trace says about source files: digests that tell whether they changed, and on request
// their text.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace npusan {

struct RecordedSource {
  uint64_t digest = 0;
  std::map<uint32_t, uint32_t> line_digests;  // Of the lines that call stacks cite.
  std::optional<std::string> text;
};

// FNV-1a. Digests are kept in traces and baselines, so this must never change.
uint64_t Digest(std::string_view text);

// A source file, whatever its line endings.
class SourceText {
 public:
  explicit SourceText(std::string_view text);
  // Empty unless `file` is a regular file with the ending of source code.
  static std::optional<SourceText> Read(const std::filesystem::path& file);

  std::string Joined() const;
  uint64_t digest() const { return digest_; }
  // Lines count from 1. Null past the end.
  const std::string* Line(uint32_t number) const;
  // Ignores spacing and a trailing comment. 0 past the end.
  uint32_t LineDigest(uint32_t number) const;

 private:
  std::vector<std::string> lines_;
  uint64_t digest_;
};

}  // namespace npusan
