// `npusan memory`, `diff` and `info` for programs.
#include "analyzer/report/json.h"
#include "analyzer/text.h"
#include "analyzer/views/diff/diff.h"
#include "analyzer/views/memory/memory_report.h"
#include "analyzer/views/summary.h"

namespace npusan {
namespace {

Json ListOf(const auto& items, auto json_of) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(json_of(item));
  return list;
}

template <typename Value>
Json OrNull(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json FramesOf(const Site* site) {
  if (site == nullptr) return Json::array();
  return ListOf(site->frames, [](const Frame& frame) {
    return Json{{"file", frame.file},
                {"line", frame.line},
                {"function", frame.function},
                {"library", frame.library}};
  });
}

Json GroupOf(const BlockGroup& group) {
  Json json{{"name", group.name}, {"bytes", group.bytes}, {"blocks", group.blocks}};
  if (group.site != nullptr) json["frames"] = FramesOf(group.site);
  return json;
}

Json HeapOf(const HeapReport& heap) {
  const auto waste = [&](MemoryHistory::Wait::Kind kind) {
    return ListOf(heap.waste[kind], [](const HeapReport::Waste& group) {
      Json json = GroupOf(group);
      json["bytes_at_peak"] = group.bytes_at_peak;
      json["most_launches"] = group.most_launches;
      return json;
    });
  };
  Json json{
      {"device", heap.device}, {"process", heap.process}, {"peak_reserved", heap.peak_reserved}};
  json["peak"] = {{"bytes", heap.peak},
                  {"reserved", heap.reserved_at_peak},
                  {"microseconds", heap.peak_moment[kByTime]},
                  {"step", OrNull(heap.peak_step)},
                  {"frames", FramesOf(heap.peak_site)},
                  {"by_site", ListOf(heap.by_site, GroupOf)},
                  {"by_pool", ListOf(heap.by_pool, GroupOf)},
                  {"by_operator", ListOf(heap.by_operator, GroupOf)}};
  json["growing"] = ListOf(heap.growing, [](const HeapReport::Growth& group) {
    Json growth = GroupOf(group);
    growth["operator"] = group.op;
    growth["steps"] = group.steps;
    return growth;
  });
  json["never_freed"] = ListOf(heap.never_freed, GroupOf);
  json["allocated_early"] = waste(MemoryHistory::Wait::kEarly);
  json["left_idle"] = waste(MemoryHistory::Wait::kIdle);
  json["freed_late"] = waste(MemoryHistory::Wait::kLate);
  json["steps"] = ListOf(heap.steps, [](const HeapReport::StepUse& step) {
    return Json{{"step", step.number},
                {"peak", step.peak},
                {"bytes_at_end", step.bytes_at_end},
                {"growth", step.growth}};
  });
  return json;
}

Json PointOf(const DiffPoint& point) {
  return {{"operator", point.op},
          {"moment", point.is_after ? "after" : "before"},
          {"step", OrNull(point.step)},
          {"frames", FramesOf(point.site)}};
}

Json TensorOf(const std::optional<TensorDifference>& difference) {
  if (!difference) return {};
  Json json = PointOf(difference->point);
  json["tensor"] = difference->tensor;
  json["bytes"] = difference->bytes;
  json["checksums"] = ListOf(difference->checksums, Hex);
  json["was_equal_before"] = difference->was_equal_before;
  json["differing_bytes"] = OrNull(difference->differing_bytes);
  json["first_offset"] = difference->differing_bytes ? Json(difference->first_offset) : Json();
  return json;
}

Json MemoryOf(const std::optional<MemoryDifference>& difference) {
  if (!difference) return {};
  Json json = PointOf(difference->point);
  json["in_use"] = difference->in_use;
  json["sites"] = ListOf(difference->sites, [](const MemoryDifference::SiteUse& site) {
    return Json{{"name", site.name}, {"bytes", site.bytes}};
  });
  return json;
}

Json ProcessOf(const ProcessDiff& process) {
  return {{"names", process.names},
          {"operators", process.operators},
          {"aligned", process.aligned},
          {"first_unmatched", process.unmatched},
          {"compared_snapshots", process.compared_snapshots},
          {"first_tensor_difference", TensorOf(process.tensor)},
          {"peaks", process.peaks},
          {"first_memory_difference", MemoryOf(process.first_memory)},
          {"last_memory_difference", MemoryOf(process.last_memory)}};
}

}  // namespace

std::string JsonOf(const MemoryReport& report) {
  Json json{{"trace", report.trace_name},
            {"complete", report.gaps.empty()},
            {"incomplete_because", report.gaps}};
  json["devices"] = ListOf(report.heaps, HeapOf);
  return Dumped(json);
}

std::string JsonOf(const Diff& diff) {
  return Dumped({{"traces", diff.traces},
                 {"differ", diff.differs()},
                 {"complete", diff.gaps.empty()},
                 {"incomplete_because", diff.gaps},
                 {"unpaired_processes", diff.unpaired},
                 {"processes", ListOf(diff.processes, ProcessOf)}});
}

std::string JsonSummary(const Summary& summary) {
  Json kernels = Json::array();
  for (const auto& [name, kernel] : summary.kernels) {
    kernels.push_back({{"name", name},
                       {"launches", kernel.launches},
                       {"launches_without_probes", kernel.launches_without_probes},
                       {"instructions", kernel.instructions},
                       {"auto_sync", kernel.auto_sync},
                       {"probe_layout", kernel.probe_layout}});
  }
  return Dumped({{"chip", summary.chip},
                 {"label", summary.label},
                 {"bytes", summary.bytes},
                 {"exit_status", OrNull(summary.exit_status)},
                 {"complete", summary.gaps.empty()},
                 {"incomplete_because", summary.gaps},
                 {"caveats", summary.caveats},
                 {"processes", summary.processes},
                 {"profiler_only_tasks", summary.profiler_only_tasks},
                 {"skipped_reports", summary.skipped_reports},
                 {"holds_tensor_content", summary.holds_tensor_content},
                 {"calls", summary.calls},
                 {"kernels", std::move(kernels)}});
}

}  // namespace npusan
