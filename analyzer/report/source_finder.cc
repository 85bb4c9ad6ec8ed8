#include "analyzer/report/source_finder.h"

namespace npusan {

namespace fs = std::filesystem;

fs::path DefaultSourceRoot() {
  std::error_code ignored;
  fs::path start = fs::current_path(ignored);
  for (fs::path folder = start; folder.has_relative_path(); folder = folder.parent_path()) {
    if (fs::exists(folder / ".git", ignored)) return folder;
  }
  return start;
}

SourceFinder::SourceFinder(const Trace& trace, const std::vector<fs::path>& roots) : trace_(trace) {
  for (const fs::path& root : roots) {
    std::error_code error;
    fs::path real = fs::canonical(root, error);
    if (!error) roots_.push_back(std::move(real));
  }
}

// The trace may have been recorded in another folder, so each tail of the path is tried, the
// longest first. One with the recorded contents is preferred.
void SourceFinder::Search(const fs::path& name, File& file) const {
  // No system has a longer path, and the search is quadratic in the length.
  constexpr size_t kLongestPath = 4096;
  if (name.native().size() > kLongestPath) return;
  const std::string whole = name.lexically_normal().string();
  for (size_t start = 0; start != std::string::npos;) {
    for (const fs::path& root : roots_) {
      std::error_code error;
      const fs::path real = fs::canonical(root / whole.substr(start), error);
      const fs::path inside = real.lexically_relative(root);
      if (error || inside.empty() || *inside.begin() == "..") continue;
      std::optional<SourceText> text = SourceText::Read(real);
      if (!text) continue;
      const bool is_same = file.recorded == nullptr || file.recorded->digest == text->digest();
      if (is_same || !file.text) file = {file.recorded, inside, std::move(text), !is_same, is_same};
      if (is_same) return;
    }
    start = whole.find('/', start);
    if (start != std::string::npos) ++start;
  }
}

const SourceFinder::File& SourceFinder::Find(const std::string& name) {
  const auto [entry, is_new] = files_.try_emplace(name);
  File& file = entry->second;
  if (!is_new) return file;
  const auto recorded = trace_.sources.find(name);
  if (recorded != trace_.sources.end()) file.recorded = &recorded->second;
  Search(name, file);
  if (file.recorded != nullptr && file.recorded->text) {
    file.text.emplace(*file.recorded->text);
    file.is_as_recorded = true;
  }
  return file;
}

uint32_t SourceFinder::LineDigest(const Frame& frame) {
  const File& file = Find(frame.file);
  if (file.recorded == nullptr) return file.text ? file.text->LineDigest(frame.line) : 0;
  const auto found = file.recorded->line_digests.find(frame.line);
  return found == file.recorded->line_digests.end() ? 0 : found->second;
}

CitedFrame SourceFinder::Cite(const Frame& frame, uint32_t context) {
  constexpr size_t kLongestLine = 400;
  CitedFrame cited{frame};
  if (frame.line == 0 || frame.library) return cited;
  const File& file = Find(frame.file);
  cited.path = file.path;
  cited.source_changed = file.changed;
  if (!file.text || file.text->Line(frame.line) == nullptr) return cited;
  if (!file.is_as_recorded && file.text->LineDigest(frame.line) != LineDigest(frame)) return cited;
  const uint32_t reach = file.is_as_recorded ? context : 0;
  for (uint32_t number = frame.line - std::min(reach, frame.line - 1);
       number <= frame.line + reach && file.text->Line(number) != nullptr; ++number) {
    (number == frame.line ? cited.source
                          : (number < frame.line ? cited.above : cited.below).emplace_back()) =
        file.text->Line(number)->substr(0, kLongestLine);
  }
  return cited;
}

}  // namespace npusan
