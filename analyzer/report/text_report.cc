// The report for people.
#include <filesystem>

#include "absl/strings/str_join.h"
#include "analyzer/report/report.h"
#include "analyzer/report/source_lines.h"
#include "analyzer/text.h"
#include "analyzer/wording.h"

namespace npusan {
namespace {

constexpr std::string_view kBold = "1";
constexpr std::string_view kFaint = "2";
constexpr std::string_view kRed = "1;31";
constexpr std::string_view kGreen = "1;32";
constexpr std::string_view kYellow = "1;33";

class TextWriter {
 public:
  TextWriter(const Report& report, bool colour) : report_(report), colour_(colour) {}

  std::string Write() {
    for (const Finding& finding : report_.findings) WriteFinding(finding);
    WriteCoverage();
    WriteVerdict();
    return std::move(out_);
  }

 private:
  // Everything that is printed passes through here.
  std::string Styled(std::string_view style, std::string_view text) const {
    return colour_ && !style.empty() ? Cat("\x1b[", style, "m", Printable(text), "\x1b[0m")
                                     : Printable(text);
  }
  void Line(std::string_view text, std::string_view style = "") {
    out_ += Styled(style, text) + '\n';
  }

  void WriteFinding(const Finding& finding) {
    const Kind& kind = *finding.kind;
    out_ += Styled(kind.severity == Severity::kError ? kRed : kYellow,
                   Cat(NameOf(kind.severity), "[", kind.name, "]"));
    Line(Cat(": ", finding.message), kBold);
    if (const auto& extent = finding.extent) {
      Line(Cat("  memory: ", Count(extent->size, "byte"), " at offset ", extent->offset, " of ",
               extent->buffer,
               extent->buffer == NameOf(extent->space)
                   ? ""
                   : Cat(" (", NameOf(extent->space), " ", Hex(extent->address), ")")));
    }
    WriteAffected(finding);
    for (const Location& location : finding.locations) WriteLocation(location);
    if (!finding.fix.empty()) {
      out_ += Styled(kGreen, "  fix: ");
      Line(finding.fix);
    }
    out_ += '\n';
  }

  void WriteAffected(const Finding& finding) {
    std::vector<std::string> parts;
    const auto add = [&](const IdSet& set, std::string_view singular, std::string_view plural) {
      const std::vector<uint32_t> ids = set.Sorted();
      if (!ids.empty()) parts.push_back(Cat(ids.size() == 1 ? singular : plural, " ", Ranges(ids)));
      return !ids.empty();
    };
    add(finding.vector_cores, "vector core", "vector cores");
    add(finding.cube_cores, "cube core", "cube cores");
    if (add(finding.launches, "launch", "launches")) {
      parts.back() += Cat(" (", absl::StrJoin(report_.KernelsOf(finding), ", "), ")");
    }
    if (finding.count > 1) parts.push_back(Cat("seen ", finding.count, " times"));
    if (!parts.empty()) Line(Cat("  affects: ", absl::StrJoin(parts, "; ")));
  }

  void WriteLocation(const Location& location) {
    const std::span<const Frame> frames = location.site->frames;
    const bool has_user_frame = std::ranges::count(frames, false, &Frame::library) != 0;
    std::string lead = Cat("  ", location.role, " at ");
    if (frames.empty()) Line(lead + "an unknown place");
    size_t folded = 0;
    bool is_first = true;
    for (const Frame& frame : frames) {
      if (frame.library && has_user_frame) {
        ++folded;
        continue;
      }
      out_ +=
          Styled("", Cat(lead, Shortened(frame.file), frame.line == 0 ? "" : Cat(":", frame.line),
                         frame.function.empty() ? "" : " in ", frame.function));
      // On the host, the frames inside a call are only the runtime's.
      const bool says_folded = folded != 0 && (!is_first || location.site->instruction != nullptr);
      if (says_folded)
        out_ += Styled(kFaint, Cat(" (through ", Count(folded, "library frame"), ")"));
      out_ += '\n';
      if (const auto source = sources_.Find(frame.file, frame.line)) {
        const std::string number = std::to_string(frame.line);
        Line(Cat(std::string(8 - std::min<size_t>(number.size(), 4), ' '), number, " | ", *source),
             kFaint);
      }
      lead = "    called from ";
      folded = 0;
      is_first = false;
    }
  }

  std::string Shortened(const std::string& file) const {
    return file.starts_with(folder_) ? file.substr(folder_.size()) : file;
  }

  void WriteCoverage() {
    const Coverage& coverage = report_.coverage;
    Line(Cat("Checked ", report_.trace_name, " with ", absl::StrJoin(report_.checkers, ", "), ":"));
    Line(Cat("  ", Count(coverage.launches, "launch", "launches"), " (",
             coverage.launches_without_probes, " without probes), ",
             Count(coverage.instructions, "instruction"), ", ",
             Count(coverage.host_calls, "host call")));
    if (coverage.launches > coverage.launches_without_probes) {
      std::string bounds = "  bounds: allocations and on-chip capacities";
      const auto add = [&](uint64_t launches, std::string_view what) {
        if (launches != 0) bounds += Cat("; ", what, " in ", Count(launches, "launch", "launches"));
      };
      add(coverage.launches_with_region_bounds, "reported regions");
      add(coverage.launches_with_tensor_bounds, "Ascend C tensors");
      Line(bounds);
    }
    if (coverage.assumed_syncs != 0) {
      Line(Cat("  ", Count(coverage.assumed_syncs, "UB hazard"),
               " left to the compiler's automatic synchronization"));
    }
    for (const std::string& gap : report_.gaps) Line(Cat("  incomplete: ", gap), kYellow);
  }

  void WriteVerdict() {
    const std::string counts = Cat(Count(report_.CountOf(Severity::kError), "error"), ", ",
                                   Count(report_.CountOf(Severity::kWarning), "warning"));
    switch (report_.verdict()) {
      case Verdict::kPassed:
        return Line("PASSED: " + counts, kGreen);
      case Verdict::kFailed:
        return Line("FAILED: " + counts, kRed);
      case Verdict::kIncomplete:
        return Line("INCOMPLETE, not a pass: " + counts, kYellow);
    }
  }

  static std::string WorkingFolder() {
    std::error_code ignored;
    return std::filesystem::current_path(ignored).string() + '/';
  }

  const Report& report_;
  bool colour_;
  std::string folder_ = WorkingFolder();
  SourceLines sources_;
  std::string out_;
};

}  // namespace

std::string TextReport(const Report& report, bool colour) {
  return TextWriter(report, colour).Write();
}

}  // namespace npusan
