// The report for programs, written and read back. docs/reports.md lists its fields.
#include <stdexcept>

#include "analyzer/report/coverage_text.h"
#include "analyzer/report/formats.h"
#include "analyzer/report/json.h"
#include "analyzer/text.h"
#include "common/system/files.h"

namespace npusan {
namespace {

constexpr int kFormatVersion = 1;

// A number that is written in hexadecimal.
struct Address {
  uint64_t& value;
};

// Each Fields lists the members of one type for both directions. `io(name, member)` is always
// written and must be there; `io.Added` is always written, but older reports lack it;
// `io.Optional` is left out when it is empty.
void Fields(auto& io, CitedFrame& frame) {
  io("file", frame.file);
  io("line", frame.line);
  io("column", frame.column);
  io("function", frame.function);
  io("library", frame.library);
  io.Optional("path", frame.path);
  io.Optional("source", frame.source);
  io.Optional("above", frame.above);
  io.Optional("below", frame.below);
  io.Optional("source_changed", frame.source_changed);
}

void Fields(auto& io, CitedLocation& location) {
  io("role", location.role);
  io("operation", location.operation);
  io("on_device", location.on_device);
  io("at_fault", location.at_fault);
  io("frames", location.frames);
}

void Fields(auto& io, Extent& extent) {
  Address address{extent.address};
  io("space", extent.space);
  io("buffer", extent.buffer);
  io("address", address);
  io("offset", extent.offset);
  io("size", extent.size);
  io("buffer_size", extent.buffer_size);
}

void Fields(auto& io, Lanes::Entry& step) {
  io("lane", step.lane);
  io("text", step.text);
  io("where", step.where);
  io.Optional("at_fault", step.at_fault);
}

void Fields(auto& io, Lanes::Edge& edge) {
  io("from", edge.from);
  io("to", edge.to);
  io.Optional("missing", edge.missing);
}

void Fields(auto& io, Lanes& lanes) {
  io("names", lanes.names);
  io("steps", lanes.steps);
  io("edges", lanes.edges);
}

void Fields(auto& io, Result& finding) {
  io("checker", finding.checker);
  io("kind", finding.kind);
  io("severity", finding.severity);
  io("message", finding.message);
  io("fix", finding.fix);
  io("count", finding.count);
  io("state", finding.state);
  io("fingerprint", finding.fingerprint);
  io("loose_fingerprint", finding.loose_fingerprint);
  io("traces", finding.traces);
  io("memory", finding.memory);
  io("kernels", finding.kernels);
  io("launches", finding.launches);
  io("vector_cores", finding.vector_cores);
  io("cube_cores", finding.cube_cores);
  io("ranks", finding.scope.ranks);
  io("tiling_keys", finding.scope.tiling_keys);
  io("arguments", finding.scope.arguments);
  io("tests", finding.scope.tests);
  io("operators", finding.scope.operators);
  io("ranges", finding.scope.ranges);
  io("steps", finding.scope.steps);
  io("locations", finding.locations);
  io.Optional("lanes", finding.lanes);
  io.Optional("cause", finding.cause);
  io.Optional("rank_in_cause", finding.rank);
}

void Fields(auto& io, Coverage& coverage) {
  for (const auto& [name, count] : kCoverageCounts) io.Added(name, coverage.*count);
}

// The texts and the ids are two lists of one length. Reports of version 0.1.0 have no ids.
void GapFields(auto& io, std::vector<Gap>& gaps) {
  std::vector<std::string> texts, ids;
  for (const Gap& gap : gaps) {
    texts.push_back(gap.text);
    ids.push_back(gap.id);
  }
  io("incomplete_because", texts);
  io.Added("incomplete_ids", ids);
  ids.resize(texts.size(), "unspecified");
  for (size_t i = gaps.size(); i < texts.size(); ++i) gaps.emplace_back(ids[i], texts[i]);
}

void Fields(auto& io, TraceResult& trace) {
  io("name", trace.name);
  io("label", trace.label);
  io("readable", trace.readable);
  GapFields(io, trace.gaps);
  io("caveats", trace.caveats);
  io("checkers", trace.checkers);
  io("kernels", trace.kernels);
  io.Added("unchecked_kernels", trace.unchecked_kernels);
  io.Added("filters", trace.filters);
  io.Added("hidden_findings", trace.hidden_findings);
  io("checked", trace.coverage);
  io.Added("replays", trace.replays);
}

void Fields(auto& io, SuppressionUse& use) {
  io("rule", use.rule);
  io("where", use.where);
  io("used", use.used);
}

// All but the findings, which are written in two lists.
void Fields(auto& io, Results& results) {
  io("fail_on", results.fail_on);
  io("has_baseline", results.has_baseline);
  io("required_kernels", results.required_kernels);
  io("suppressions", results.suppressions);
  io("traces", results.traces);
}

constexpr size_t ValuesOf(Result::State) { return 3; }
constexpr size_t ValuesOf(Severity) { return 2; }
constexpr size_t ValuesOf(Space) { return kSpaceCount; }

template <typename Value>
constexpr bool kIsPlain = std::is_arithmetic_v<Value> || std::is_same_v<Value, std::string> ||
                          std::is_same_v<Value, ReplayCounts>;
template <typename Value>
concept List = requires(Value value) { value.emplace_back(); };
template <typename Value>
concept Maybe = requires(Value value) { value.has_value(); };

struct Writer {
  Json json = Json::object();

  template <typename Value>
  static Json Of(const Value& value) {
    if constexpr (kIsPlain<Value>) {
      return value;
    } else if constexpr (std::is_enum_v<Value>) {
      return NameOf(value);
    } else if constexpr (std::is_same_v<Value, Address>) {
      return Hex(value.value);
    } else if constexpr (Maybe<Value>) {
      return value ? Of(*value) : Json();
    } else if constexpr (List<Value>) {
      Json list = Json::array();
      for (const auto& element : value) list.push_back(Of(element));
      return list;
    } else {
      Writer writer;
      // An object that grows copies its members, children and all.
      writer.json.template get_ref<Json::object_t&>().reserve(sizeof(Value) / 16 + 4);
      Fields(writer, const_cast<Value&>(value));
      return std::move(writer.json);
    }
  }

  void operator()(const char* name, const auto& value) { json[name] = Of(value); }
  void Added(const char* name, const auto& value) { (*this)(name, value); }
  void Optional(const char* name, const auto& value) {
    if constexpr (requires { value.empty(); }) {
      if (!value.empty()) (*this)(name, value);
    } else if (value) {
      (*this)(name, value);
    }
  }
};

struct Reader {
  const Json& json;

  template <typename Value>
  static void Read(const Json& json, Value& value) {
    if constexpr (kIsPlain<Value>) {
      json.get_to(value);
    } else if constexpr (std::is_enum_v<Value>) {
      for (size_t number = 0; number < ValuesOf(value); ++number) {
        value = static_cast<Value>(number);
        if (Writer::Of(value) == json) return;
      }
      throw std::invalid_argument("it has the unknown value " + json.dump());
    } else if constexpr (std::is_same_v<Value, Address>) {
      value.value = std::stoull(json.get<std::string>(), nullptr, 16);
    } else if constexpr (Maybe<Value>) {
      if (!json.is_null()) Read(json, *(value = typename Value::value_type{}));
    } else if constexpr (List<Value>) {
      for (const Json& element : json.get_ref<const Json::array_t&>()) {
        Read(element, value.emplace_back());
      }
    } else {
      Reader reader{json};
      Fields(reader, value);
    }
  }

  void operator()(const char* name, auto& value) const { Read(json.at(name), value); }
  void Added(const char* name, auto& value) const { Optional(name, value); }
  void Optional(const char* name, auto& value) const {
    if (json.contains(name)) (*this)(name, value);
  }
};

}  // namespace

std::string JsonReport(const Results& results, bool is_compact) {
  std::vector<Gap> gaps = results.Gaps();
  const bool is_single = results.traces.size() == 1;
  Writer report{{{"npusan_report", kFormatVersion},
                 {"trace", is_single ? Json(results.traces[0].name) : Json()},
                 {"label", is_single ? Json(results.traces[0].label) : Json()},
                 {"verdict", NameOf(results.verdict())},
                 {"complete", gaps.empty()},
                 {"caveats", results.Caveats()},
                 {"checkers", results.Checkers()},
                 {"checked", Writer::Of(TotalCoverage(results.traces))},
                 {"coverage", CoverageLines(results.traces)},
                 {"left_out", LeftOutClause(results.traces)},
                 {"suppressed", results.CountOf(Result::State::kSuppressed)}}};
  GapFields(report, gaps);
  Fields(report, const_cast<Results&>(results));
  report.json["findings"] = Json::array();
  report.json["suppressed_findings"] = Json::array();
  for (const Result& finding : results.findings) {
    Json json = Writer::Of(finding);
    if (!finding.parts.empty()) json["parts"] = Writer::Of(finding.parts);
    report.json[finding.state == Result::State::kSuppressed ? "suppressed_findings" : "findings"]
        .push_back(std::move(json));
  }
  return Dumped(report.json, is_compact);
}

absl::StatusOr<Results> ReadJsonReport(const std::filesystem::path& path) {
  const auto text = ReadFile(path);
  if (!text.ok()) return text.status();
  try {
    const Json json = Json::parse(*text);
    if (json.at("npusan_report") != kFormatVersion) {
      throw std::invalid_argument("another version of npusan wrote it");
    }
    Results results;
    Reader reader{json};
    Fields(reader, results);
    // A finding with parts is read as those, so that it can be merged and matched.
    for (const char* list : {"findings", "suppressed_findings"}) {
      for (const Json& finding : json.at(list).get_ref<const Json::array_t&>()) {
        finding.contains("parts") ? Reader::Read(finding["parts"], results.findings)
                                  : Reader::Read(finding, results.findings.emplace_back());
      }
    }
    if (results.traces.empty()) throw std::invalid_argument("it names no trace");
    return results;
  } catch (const std::exception& error) {
    const std::string_view cause = error.what();
    return absl::InvalidArgumentError(
        Cat(path.string(), " is not a report of npusan check --format=json: ",
            cause.starts_with('[') ? cause.substr(cause.find(' ') + 1) : cause));
  }
}

}  // namespace npusan
