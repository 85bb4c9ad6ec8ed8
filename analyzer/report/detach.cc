#include "analyzer/report/detach.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <tuple>

#include "absl/strings/str_join.h"
#include "analyzer/report/caveats.h"
#include "analyzer/report/lane_recorder.h"
#include "analyzer/report/source_finder.h"
#include "analyzer/text.h"

namespace npusan {
namespace {

constexpr uint32_t kContextLines = 2;

// What identifies a finding, with and without the contents of its lines.
struct Signature {
  std::string exact;
  std::string loose;
  std::vector<uint32_t> lines;
  bool knows_lines = true;
};

Signature SignatureOf(const Site& site, SourceFinder& sources) {
  Signature signature{.loose = std::string(site.name())};
  for (const Frame& frame : site.frames) {
    if (frame.library) continue;
    signature.loose += Cat("|", BareName(frame.function));
    if (frame.line == 0) continue;
    signature.loose += Cat("|", frame.file.substr(frame.file.rfind('/') + 1));
    const uint32_t digest = sources.LineDigest(frame);
    signature.exact += Cat("|", digest);
    signature.knows_lines &= digest != 0;
    signature.lines.push_back(frame.line);
  }
  signature.exact.insert(0, signature.loose);
  return signature;
}

// Which side of a race came first may differ from run to run, so the sides are sorted.
Signature SignatureOf(const Finding& finding, SourceFinder& sources) {
  std::vector<std::string> exact, loose;
  std::vector<std::vector<uint32_t>> lines;
  Signature whole;
  for (const Site* site : finding.sites) {
    if (site == nullptr) continue;
    Signature side = SignatureOf(*site, sources);
    exact.push_back(std::move(side.exact));
    loose.push_back(std::move(side.loose));
    lines.push_back(std::move(side.lines));
    whole.knows_lines &= side.knows_lines;
  }
  const auto joined = [&](std::vector<std::string>& sides) {
    std::ranges::sort(sides);
    const Kind& kind = *finding.kind;
    return Cat(kind.checker, "/", kind.name, "/", NameOf(kind.severity), "/",
               absl::StrJoin(sides, "\n"));
  };
  whole.exact = joined(exact);
  whole.loose = joined(loose);
  std::ranges::sort(lines);
  for (const auto& side : lines) whole.lines.insert(whole.lines.end(), side.begin(), side.end());
  return whole;
}

// Findings that look alike are numbered from the top of their file.
void AddFingerprints(const std::vector<Signature>& signatures, std::vector<Result>& findings) {
  std::vector<size_t> order(findings.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](size_t a, size_t b) {
    return std::tie(signatures[a].lines, a) < std::tie(signatures[b].lines, b);
  });
  absl::flat_hash_map<std::string, uint32_t> seen;
  const auto numbered = [&](const std::string& text) {
    return Cat(absl::Hex(Digest(text), absl::kZeroPad16), ":", ++seen[text]);
  };
  for (const size_t index : order) {
    const Signature& signature = signatures[index];
    Result& finding = findings[index];
    finding.loose_fingerprint = numbered(signature.loose);
    finding.fingerprint = signature.knows_lines && signature.exact != signature.loose
                              ? numbered(signature.exact)
                              : finding.loose_fingerprint;
  }
}

// A Finding::cause means something only in its trace. Outside it, a cause is named after the
// finding that leads it.
void NameCauses(const std::vector<Finding>& findings, std::vector<Result>& results) {
  std::map<std::pair<std::string_view, uint64_t>, size_t> leads;
  const auto lead_of = [&](size_t i) -> size_t& {
    return leads.try_emplace({findings[i].kind->name, findings[i].cause}, i).first->second;
  };
  for (size_t i = 0; i < findings.size(); ++i) {
    size_t& lead = lead_of(i);
    if (findings[i].rank > findings[lead].rank) lead = i;
  }
  for (size_t i = 0; i < findings.size(); ++i) {
    if (findings[i].cause == 0) continue;
    results[i].cause = Cat(absl::Hex(Digest(Identity(results[lead_of(i)])), absl::kZeroPad16));
    results[i].rank = findings[i].rank;
  }
}

bool IsAtFault(const Location& location, const Finding& finding) {
  return location.site->instruction != nullptr ||
         std::ranges::any_of(finding.sites, [&](const Site* site) {
           return site != nullptr && site->place == location.site->place;
         });
}

Result ResultOf(const Finding& finding, const Report& report, SourceFinder& sources,
                uint32_t context) {
  Result result{.checker = std::string(finding.kind->checker),
                .kind = std::string(finding.kind->name),
                .severity = finding.kind->severity,
                .message = finding.message,
                .fix = finding.fix,
                .count = finding.count,
                .memory = finding.extent,
                .kernels = report.KernelsOf(finding),
                .launches = finding.launches.Sorted(),
                .vector_cores = finding.vector_cores.Sorted(),
                .cube_cores = finding.cube_cores.Sorted(),
                .scope = finding.scope,
                .traces = {report.trace_name}};
  result.scope.calls = {};
  if (auto& memory = result.memory;
      memory && memory->buffer == NameOf(memory->space) && report.trace->chip) {
    memory->buffer_size = report.trace->chip->capacity[Index(memory->space)];
  }
  for (const Location& location : finding.locations) {
    CitedLocation& cited = result.locations.emplace_back();
    cited = {location.role, std::string(location.site->name()),
             location.site->instruction != nullptr, IsAtFault(location, finding)};
    for (const Frame& frame : location.site->frames) {
      cited.frames.push_back(sources.Cite(frame, context));
    }
  }
  return result;
}

std::vector<std::string> UncheckedKernels(const Report& report) {
  std::set<std::string_view> names(report.kernel_of_launch.begin(), report.kernel_of_launch.end());
  for (const std::string& checked : report.kernels) names.erase(checked);
  return {names.begin(), names.end()};
}

}  // namespace

Results Detach(const Report& report, const std::vector<std::filesystem::path>& source_roots,
               const LaneBook* drawings) {
  Results results{.traces = {{.name = report.trace_name,
                              .label = report.trace->label,
                              .checkers = report.checkers,
                              .kernels = report.kernels,
                              .unchecked_kernels = UncheckedKernels(report),
                              .hidden_findings = report.hidden_findings,
                              .coverage = report.coverage,
                              .replays = report.replays,
                              .gaps = report.gaps,
                              .caveats = CaveatsOf(*report.trace)}},
                  .fail_on = report.fail_on};
  SourceFinder sources(*report.trace, source_roots);
  std::vector<Signature> signatures;
  for (const Finding& finding : report.findings) {
    results.findings.push_back(
        ResultOf(finding, report, sources, drawings != nullptr ? kContextLines : 0));
    if (drawings != nullptr) results.findings.back().lanes = drawings->Of(finding);
    signatures.push_back(SignatureOf(finding, sources));
  }
  AddFingerprints(signatures, results.findings);
  NameCauses(report.findings, results.findings);
  return results;
}

}  // namespace npusan
