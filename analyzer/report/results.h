// What checking some traces found, free of the traces themselves. Every format is written from
// this, and the JSON report holds all of it.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "analyzer/report/lanes.h"
#include "analyzer/report/report.h"

namespace npusan {

struct CitedFrame : Frame {
  std::string path;    // From the source root, if the file was found there.
  std::string source;  // The line as it was when recorded, if that is known.
  std::vector<std::string> above;
  std::vector<std::string> below;
  bool source_changed = false;

  const std::string& best_path() const { return path.empty() ? file : path; }
};

struct CitedLocation {
  std::string role;
  std::string operation;
  bool on_device = false;
  bool at_fault = false;  // As opposed to context, such as an allocation.
  std::vector<CitedFrame> frames;

  // The innermost frame of the user's own code, or failing that of all. Null if there is none.
  const CitedFrame* user_frame() const;
  // The files and lines of all the user's frames, as one text.
  std::string Lines() const;
};

struct Result {
  // In a merge, the first of these wins.
  enum class State : uint8_t { kNew, kInBaseline, kSuppressed };

  std::string checker;
  std::string kind;
  Severity severity = Severity::kError;
  std::string message;
  std::string fix;
  uint64_t count = 0;
  std::optional<Extent> memory;
  std::vector<std::string> kernels;
  std::vector<uint32_t> launches;  // In the first of its traces.
  std::vector<uint32_t> vector_cores;
  std::vector<uint32_t> cube_cores;
  Scope scope;
  std::vector<CitedLocation> locations;
  // Both survive moved lines and folders. The loose one leaves out what the lines say, and the two
  // are equal where that is unknown.
  std::string fingerprint;
  std::string loose_fingerprint;
  State state = State::kNew;
  std::vector<std::string> traces;
  std::optional<Lanes> lanes;
  // Findings with the same one are shown as one, unless it is empty. See Finding::cause.
  std::string cause;
  uint32_t rank = 0;
  std::vector<Result> parts;  // After GroupByCause(), if there are several.

  // The user's frame of the first location, or null.
  const CitedFrame* main_frame() const;
};

struct TraceResult {
  std::string name;
  std::string label;
  bool readable = true;
  std::vector<std::string> checkers;
  std::vector<std::string> kernels;            // Those whose instructions were checked.
  std::vector<std::string> unchecked_kernels;  // Those that ran, and are not among the above.
  std::vector<std::string> filters;            // As on the command line.
  uint64_t hidden_findings = 0;
  Coverage coverage;
  ReplayCounts replays;
  std::vector<Gap> gaps;
  std::vector<std::string> caveats;
};

struct SuppressionUse {
  std::string rule;
  std::string where;
  bool used = false;
};

struct Results {
  std::vector<TraceResult> traces;
  std::vector<Result> findings;  // Errors first.
  Severity fail_on = Severity::kError;
  bool has_baseline = false;
  std::vector<SuppressionUse> suppressions;
  std::vector<std::string> required_kernels;

  size_t CountOf(Result::State state) const;
  size_t CountNew(Severity severity) const;
  bool Fails(const Result& finding) const;
  std::vector<std::string> Checkers() const;
  std::vector<std::string> Caveats() const;
  // Why a pass would not be one: the gaps of the whole set, and those with each trace's.
  std::vector<Gap> GapsOfTheSet() const;
  std::vector<Gap> Gaps() const;
  Verdict verdict() const;
  int exit_status() const;
};

Coverage TotalCoverage(std::span<const TraceResult> traces);
std::string_view NameOf(Result::State state);

// The results of a file that could not be read.
Results Unreadable(const std::string& name, const std::string& cause);

// What tells a finding from those of other traces.
std::string Identity(const Result& finding);
// Adds the count, kernels, cores and scope of `other`.
void AddOccurrences(Result& into, const Result& other);
// A finding that several parts have at the same lines becomes one.
Results Merge(std::vector<Results> parts);

// Whether `text` fits `pattern`, in which * stands for any run of characters.
bool Fits(const std::string& pattern, const std::string& text);
// The same for a function, with or without its template and function parameters.
bool NameFits(const std::string& pattern, const std::string& name);
std::string BareName(const std::string& function);

// Each count of a Coverage under its name in the JSON report.
inline constexpr std::array kCoverageCounts{
    std::pair("launches", &Coverage::launches),
    std::pair("launches_without_probes", &Coverage::launches_without_probes),
    std::pair("launches_with_tensor_bounds", &Coverage::launches_with_tensor_bounds),
    std::pair("launches_with_region_bounds", &Coverage::launches_with_region_bounds),
    std::pair("launches_with_segment_bounds", &Coverage::launches_with_segment_bounds),
    std::pair("launches_left_out", &Coverage::launches_left_out),
    std::pair("launches_with_stores", &Coverage::launches_with_stores),
    std::pair("instructions", &Coverage::instructions),
    std::pair("host_calls", &Coverage::host_calls),
    std::pair("assumed_syncs", &Coverage::assumed_syncs),
    std::pair("unchecked_accesses", &Coverage::unchecked_accesses),
    std::pair("profiler_only_tasks", &Coverage::profiler_only_tasks),
    std::pair("skipped_reports", &Coverage::skipped_reports),
    std::pair("snapshots", &Coverage::snapshots),
};

}  // namespace npusan
