// The report for programs. docs/reports.md lists its fields.
#include <nlohmann/json.hpp>

#include "analyzer/report/report.h"
#include "analyzer/summary.h"
#include "analyzer/text.h"

namespace npusan {
namespace {

using Json = nlohmann::ordered_json;

std::string Dumped(const Json& json) {
  return json.dump(1, ' ', true, Json::error_handler_t::replace) + '\n';
}

Json ToJson(const Location& location) {
  Json frames = Json::array();
  for (const Frame& frame : location.site->frames) {
    frames.push_back({{"file", frame.file},
                      {"line", frame.line},
                      {"column", frame.column},
                      {"function", frame.function},
                      {"library", frame.library}});
  }
  return {
      {"role", location.role}, {"operation", location.site->name()}, {"frames", std::move(frames)}};
}

Json ToJson(const Finding& finding, const Report& report) {
  Json locations = Json::array();
  for (const Location& location : finding.locations) locations.push_back(ToJson(location));
  Json memory;
  if (const auto& extent = finding.extent) {
    memory = {{"space", NameOf(extent->space)},
              {"buffer", extent->buffer},
              {"address", Hex(extent->address)},
              {"offset", extent->offset},
              {"size", extent->size}};
  }
  return {{"checker", finding.kind->checker},
          {"kind", finding.kind->name},
          {"severity", NameOf(finding.kind->severity)},
          {"message", finding.message},
          {"fix", finding.fix},
          {"count", finding.count},
          {"memory", std::move(memory)},
          {"kernels", report.KernelsOf(finding)},
          {"launches", finding.launches.Sorted()},
          {"vector_cores", finding.vector_cores.Sorted()},
          {"cube_cores", finding.cube_cores.Sorted()},
          {"locations", std::move(locations)}};
}

}  // namespace

std::string JsonReport(const Report& report) {
  Json findings = Json::array();
  for (const Finding& finding : report.findings) findings.push_back(ToJson(finding, report));
  const Coverage& coverage = report.coverage;
  return Dumped({{"trace", report.trace_name},
                 {"verdict", NameOf(report.verdict())},
                 {"complete", report.complete()},
                 {"incomplete_because", report.gaps},
                 {"checkers", report.checkers},
                 {"checked",
                  {{"launches", coverage.launches},
                   {"launches_without_probes", coverage.launches_without_probes},
                   {"launches_with_tensor_bounds", coverage.launches_with_tensor_bounds},
                   {"launches_with_region_bounds", coverage.launches_with_region_bounds},
                   {"instructions", coverage.instructions},
                   {"host_calls", coverage.host_calls},
                   {"assumed_syncs", coverage.assumed_syncs}}},
                 {"findings", std::move(findings)}});
}

std::string JsonSummary(const Summary& summary) {
  Json kernels = Json::array();
  for (const auto& [name, kernel] : summary.kernels) {
    kernels.push_back({{"name", name},
                       {"launches", kernel.launches},
                       {"launches_without_probes", kernel.launches_without_probes},
                       {"instructions", kernel.instructions},
                       {"auto_sync", kernel.auto_sync}});
  }
  return Dumped({{"chip", summary.chip},
                 {"bytes", summary.bytes},
                 {"exit_status", summary.exit_status ? Json(*summary.exit_status) : Json()},
                 {"complete", summary.gaps.empty()},
                 {"incomplete_because", summary.gaps},
                 {"processes", summary.processes},
                 {"calls", summary.calls},
                 {"kernels", std::move(kernels)}});
}

}  // namespace npusan
