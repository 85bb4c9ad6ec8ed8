// `npusan memory`, `diff` and `export`.
#include <algorithm>
#include <iostream>
#include <sstream>

#include "absl/strings/ascii.h"
#include "analyzer/text.h"
#include "analyzer/views/diff/diff.h"
#include "analyzer/views/memory/memory_report.h"
#include "analyzer/views/snapshot_files.h"
#include "analyzer/views/timeline/timeline.h"
#include "analyzer/wording.h"
#include "cli/report_arguments.h"
#include "common/system/files.h"
#include "common/system/output_file.h"

namespace npusan::cli {
namespace {

namespace fs = std::filesystem;

// Where a command's one result goes, and in which format.
struct Destination {
  std::string format;
  std::string path = "-";

  std::vector<Option> Options(std::vector<std::string> formats) {
    return {{"--format", &format, "The format; without this, the ending of -o decides", false,
             std::move(formats)},
            {"-o,--output", &path, "Write to this file"}};
  }
  std::string Format() const { return format.empty() ? FormatOf(path) : format; }

  absl::Status Protect(const std::vector<std::string>& inputs) const {
    std::error_code ignored;
    if (path.empty()) return absl::InvalidArgumentError("-o needs the name of a file");
    const bool is_trace = absl::AsciiStrToLower(path).ends_with(".npt") ||
                          std::ranges::any_of(inputs, [&](const std::string& input) {
                            return fs::equivalent(input, path, ignored);
                          });
    return is_trace ? absl::InvalidArgumentError("the output would overwrite the trace " + path)
                    : absl::OkStatus();
  }

  // Returns `status`, unless the text cannot be written.
  int Write(const std::string& text, int status) const {
    const absl::Status written = path == "-" ? Print(text) : WriteFile(path, text);
    return written.ok() ? status : Fail(written);
  }
};

struct MemoryArguments : Destination, MemoryOptions {
  std::string trace;
  uint64_t rows = 10;
};

int Memory(const MemoryArguments& arguments) {
  if (const absl::Status status = arguments.Protect({arguments.trace}); !status.ok())
    return Fail(status);
  const auto trace = Trace::Open(arguments.trace);
  if (!trace.ok()) return Fail(trace.status());
  const MemoryReport report = ReportMemory(**trace, arguments.trace, arguments);
  const std::string format = arguments.Format();
  return arguments.Write(format == "json"   ? JsonOf(report)
                         : format == "html" ? HtmlOf(report, arguments.rows)
                                            : TextOf(report, arguments.rows),
                         report.gaps.empty() ? 0 : kIncomplete);
}

struct DiffArguments : Destination {
  Both<std::string> traces;
};

int DiffRuns(const DiffArguments& arguments) {
  const auto& [first_path, second_path] = arguments.traces;
  if (const absl::Status status = arguments.Protect({first_path, second_path}); !status.ok())
    return Fail(status);
  // A comparison reads no instructions, and their index is much of a long trace's memory.
  const auto open = [](const std::string& path) {
    auto trace = Trace::Open(path);
    if (trace.ok()) (*trace)->index = std::vector<IndexEntry>();
    return trace;
  };
  const auto first = open(first_path), second = open(second_path);
  if (!first.ok() || !second.ok()) return Fail(first.ok() ? second.status() : first.status());
  const Diff diff = Compare(**first, **second, arguments.traces);
  return arguments.Write(arguments.Format() == "json" ? JsonOf(diff) : TextOf(diff),
                         diff.exit_status());
}

struct ExportArguments {
  static constexpr uint64_t kWholeRun = UINT64_MAX;

  std::string trace;
  std::string output;
  std::string snapshots;
  uint64_t launch = kWholeRun;
  bool without_findings = false;
};

absl::Status ExportSnapshots(const Trace& trace, const ExportArguments& arguments) {
  const absl::StatusOr<SnapshotFiles> written = WriteSnapshots(trace, arguments.snapshots);
  if (!written.ok()) return written.status();
  const auto [snapshots, files] = *written;
  if (snapshots == 0) {
    return absl::InvalidArgumentError(arguments.trace + " has no snapshot; record with --watch");
  }
  std::cerr << "npusan: listed " << Count(snapshots, "snapshot") << " in "
            << (fs::path(arguments.snapshots) / "snapshots.csv").string() << ", and wrote "
            << Count(files, ".npy file")
            << (files == snapshots ? "" : "; only --watch with full-content keeps tensors") << '\n';
  return absl::OkStatus();
}

absl::Status Export(const ExportArguments& arguments) {
  const Destination destination{
      .path = !arguments.output.empty() ? arguments.output
                                        : fs::path(arguments.trace).stem().string() + ".pftrace"};
  NPUSAN_RETURN_IF_ERROR(destination.Protect({arguments.trace}));
  auto opened = Trace::Open(arguments.trace);
  if (!opened.ok()) return opened.status();
  const std::shared_ptr<const Trace> trace = *std::move(opened);
  for (const std::string& gap : trace->gaps)
    std::cerr << Printable("npusan: incomplete: " + gap) << '\n';
  const bool is_whole = arguments.launch == ExportArguments::kWholeRun;
  if (!arguments.snapshots.empty()) {
    NPUSAN_RETURN_IF_ERROR(ExportSnapshots(*trace, arguments));
    if (arguments.output.empty() && is_whole) return absl::OkStatus();
  }
  // A launch that does not exist must not cost an earlier file.
  std::ostringstream launch;
  if (!is_whole) NPUSAN_RETURN_IF_ERROR(WriteLaunchTimeline(trace, arguments.launch, launch));
  const auto write = [&](std::ostream& out) {
    is_whole ? WriteTimeline(trace, !arguments.without_findings, out) : void(out << launch.str());
  };
  NPUSAN_RETURN_IF_ERROR(
      ReplaceFile(destination.path == "-" ? "/dev/stdout" : destination.path, write));
  if (arguments.output.empty())
    std::cerr << "npusan: the timeline is in " << destination.path << '\n';
  return absl::OkStatus();
}

}  // namespace

Command MemoryCommand() {
  auto arguments = std::make_shared<MemoryArguments>();
  std::vector<Option> options = arguments->Options({"text", "json", "html"});
  options.insert(options.end(),
                 {{"--top", &arguments->rows, "Show this many rows of each table (10)"},
                  {"--idle", &arguments->idle_launches,
                   "A block is idle if more launches pass between two of its uses (3000)"},
                  {"trace", &arguments->trace, "The trace", true}});
  return {"memory", "Explain a run's device memory: its peak, its growth and its waste", options,
          nullptr, [arguments] { return Memory(*arguments); }};
}

Command DiffCommand() {
  auto arguments = std::make_shared<DiffArguments>();
  std::vector<Option> options = arguments->Options({"text", "json"});
  options.insert(options.end(), {{"a", &arguments->traces[0], "The trace of one run", true},
                                 {"b", &arguments->traces[1], "The trace of the other", true}});
  return {"diff", "Find where two runs' watched tensors and memory part; exits 1 if they do",
          options, nullptr, [arguments] { return DiffRuns(*arguments); }};
}

Command ExportCommand() {
  auto arguments = std::make_shared<ExportArguments>();
  return {
      "export",
      "Write a timeline for the Perfetto viewer, or snapshots for NumPy",
      {{"-o,--output", &arguments->output,
        "The timeline to write (the trace's name with .pftrace)"},
       {"--launch", &arguments->launch, "Draw only the pipes of this launch, in logical order"},
       {"--no-findings", &arguments->without_findings, "Do not check the run to mark its findings"},
       {"--snapshots", &arguments->snapshots, "Write the snapshots of --watch into this folder"},
       {"trace", &arguments->trace, "The trace", true}},
      nullptr,
      [arguments] {
        const absl::Status status = Export(*arguments);
        return status.ok() ? 0 : Fail(status);
      }};
}

}  // namespace npusan::cli
