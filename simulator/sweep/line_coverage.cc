#include "simulator/sweep/line_coverage.h"

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/image/manifest.h"
#include "common/symbols/symbolizer.h"
#include "common/trace/trace.h"
#include "probes/page_pool.h"
#include "simulator/cases/child.h"
#include "simulator/compiler/toolchain.h"

namespace npusan::sweep {
namespace {

namespace fs = std::filesystem;
using operators::Must;

// The addresses that the calls which issue an instruction return to.
std::vector<uint64_t> IssueSites(const fs::path& image) {
  const fs::path listing = image.string() + ".listing";
  operators::RunToLog(
      {{compiler::LlvmTool("llvm-objdump"), "-d", "--no-show-raw-insn", image}, {}, listing});
  const std::string text = Must(ReadFile(listing));
  fs::remove(listing);
  std::vector<uint64_t> sites;
  bool follows_call = false;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    if (uint64_t address = 0;
        follows_call && absl::SimpleHexAtoi(line.substr(0, line.find(':')), &address)) {
      sites.push_back(address);
    }
    follows_call = absl::EndsWith(line, "<__npusan_issue@plt>");
  }
  return sites;
}

}  // namespace

void LineCoverage::AddImage(const fs::path& image) {
  if (const std::lock_guard lock(mutex_); !images_.insert(image).second) return;
  const std::string elf = Must(ReadFile(image));
  const Manifest manifest =
      Manifest::FromText(FindSection(elf, probes::kManifestSection).value_or(""));
  Symbolizer symbolizer = Symbolizer::ForImage(elf);
  Lines lines;
  for (const uint64_t site : IssueSites(image)) {
    const std::vector<SourceFrame> frames = symbolizer.Resolve(site);
    // npusan's own notes of a misuse are there for lines that run without issuing anything.
    if (absl::EndsWith(frames[0].file, "npusan/tensor_hooks.h")) continue;
    for (const SourceFrame& frame : frames) {
      if (frame.line != 0 && !IsLibraryFile(frame.file, manifest.library_roots))
        lines[frame.file].insert(frame.line);
    }
  }
  const std::lock_guard lock(mutex_);
  for (auto& [file, numbers] : lines) compiled_[file].merge(numbers);
}

void LineCoverage::AddTrace(const fs::path& file) {
  const auto trace = Trace::Open(file);
  if (!trace.ok()) return;
  const std::lock_guard lock(mutex_);
  for (const Site* site : (*trace)->sites) {
    if (site == nullptr || site->instruction == nullptr) continue;
    for (const Frame& frame : site->frames) {
      if (!frame.library) reached_[frame.file].insert(frame.line);
    }
  }
}

bool LineCoverage::WasReached(const std::string& file, uint32_t line) const {
  return reached_.contains(file) && reached_.at(file).contains(line);
}

size_t LineCoverage::CountLines() const {
  size_t count = 0;
  for (const auto& [file, lines] : compiled_) count += lines.size();
  return count;
}

size_t LineCoverage::CountUnreached() const {
  size_t count = 0;
  for (const auto& [file, lines] : compiled_) {
    for (const uint32_t line : lines) count += WasReached(file, line) ? 0 : 1;
  }
  return count;
}

std::vector<std::string> LineCoverage::Unreached(const fs::path& base) const {
  std::vector<std::string> files;
  for (const auto& [file, lines] : compiled_) {
    std::set<uint32_t> all = lines;
    if (reached_.contains(file)) all.merge(std::set(reached_.at(file)));
    std::vector<std::string> ranges;
    for (auto first = all.begin(); first != all.end();) {
      const auto end = std::find_if(
          first, all.end(), [&, &file = file](uint32_t line) { return WasReached(file, line); });
      if (end == first) {
        ++first;
        continue;
      }
      const uint32_t last = *std::prev(end);
      ranges.push_back(absl::StrCat(*first, last == *first ? "" : absl::StrCat("-", last)));
      first = end;
    }
    if (ranges.empty()) continue;
    files.push_back(fs::path(file).lexically_normal().lexically_proximate(base).string() + ":" +
                    absl::StrJoin(ranges, ", "));
  }
  return files;
}

}  // namespace npusan::sweep
