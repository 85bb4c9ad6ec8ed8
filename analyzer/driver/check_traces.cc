#include "analyzer/driver/check_traces.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <set>
#include <thread>

#include "absl/strings/ascii.h"
#include "analyzer/driver/examine.h"
#include "analyzer/report/detach.h"
#include "analyzer/report/lane_recorder.h"
#include "analyzer/text.h"
#include "common/trace/reasons.h"

namespace npusan {
namespace {

namespace fs = std::filesystem;

void KeepBlock(uint32_t block, Report& report) {
  const auto is_left_out = [&](const Finding& finding) {
    const std::vector<uint32_t> blocks = finding.blocks.Sorted();
    return !blocks.empty() && !std::ranges::binary_search(blocks, block);
  };
  report.Hide(is_left_out);
  if (block >= report.most_blocks) report.gaps.push_back(reason::kNoSuchBlock(block));
}

Results CheckTrace(const std::shared_ptr<const Trace>& trace, const std::string& path,
                   CheckOptions options, const CheckPlan& plan) {
  LaneBook drawings;
  auto& more = options.more_checkers;
  if (plan.draws) more.emplace_back([&](Findings&) { return MakeLaneRecorder(drawings); });
  Report report = Examine(trace, path, options);
  if (plan.block) KeepBlock(*plan.block, report);
  Results results = Detach(report, plan.source_roots, plan.draws ? &drawings : nullptr);
  results.traces[0].filters = plan.filters;
  return results;
}

// Returns why the folder is no whole list of traces, or an empty string.
std::string ListFolder(const std::string& folder, std::set<std::string>& found) {
  std::error_code error, ignored;
  for (fs::recursive_directory_iterator it(folder, error), end; !error && it != end;
       it.increment(error)) {
    if (absl::AsciiStrToLower(it->path().extension().string()) == ".npt" &&
        !it->is_directory(ignored)) {
      found.insert(it->path());
    }
  }
  if (error) return Cat("cannot list ", folder, ": ", error.message());
  return found.empty() ? Cat(folder, " holds no .npt file") : "";
}

Results CheckFile(const std::string& path, const CheckOptions& options, const CheckPlan& plan) {
  std::error_code ignored;
  if (std::set<std::string> found; fs::is_directory(path, ignored)) {
    return Unreadable(path, ListFolder(path, found));
  }
  std::string cause;
  try {
    auto trace = Trace::Open(path);
    if (trace.ok()) return CheckTrace(*std::move(trace), path, options, plan);
    cause = std::string(trace.status().message());
  } catch (const std::bad_alloc&) {
    cause = Cat("cannot check ", path,
                ": out of memory; use fewer --jobs, or choose launches with "
                "--kernel-name or --launch-count");
  } catch (const std::exception& error) {
    cause = Cat("cannot check ", path, ": ", error.what());
  } catch (...) {
    cause = Cat("cannot check ", path, ": a plug-in threw something that is no std::exception");
  }
  return Unreadable(path, cause);
}

}  // namespace

std::vector<std::string> FindTraces(const std::vector<std::string>& paths) {
  std::vector<std::string> traces;
  std::set<fs::path> seen;
  for (const std::string& path : paths) {
    std::error_code error;
    std::set<std::string> found;
    if (!fs::is_directory(path, error) || !ListFolder(path, found).empty()) found.insert(path);
    for (const std::string& trace : found) {
      const fs::path real = fs::canonical(trace, error);
      if (error || seen.insert(real).second) traces.push_back(trace);
    }
  }
  return traces;
}

Results CheckTraces(const std::vector<std::string>& traces, const CheckPlan& plan) {
  CheckOptions options = plan.options;
  const bool is_single = traces.size() == 1;
  if (!is_single) options.on_progress = nullptr;
  options.jobs = std::max<size_t>(1, plan.jobs / std::max<size_t>(1, traces.size()));
  std::vector<Results> parts(traces.size());
  std::atomic<size_t> next = 0;
  std::mutex progress;
  size_t done = 0;
  const auto work = [&] {
    for (size_t i = next++; i < traces.size(); i = next++) {
      parts[i] = CheckFile(traces[i], options, plan);
      if (is_single || !plan.options.on_progress) continue;
      const std::lock_guard lock(progress);
      plan.options.on_progress(static_cast<double>(++done) / traces.size());
    }
  };
  std::vector<std::thread> helpers;
  while (helpers.size() + 1 < std::min(plan.jobs, traces.size())) helpers.emplace_back(work);
  work();
  for (std::thread& helper : helpers) helper.join();
  return Merge(std::move(parts));
}

}  // namespace npusan
