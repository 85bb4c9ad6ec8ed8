#include "simulator/sweep/summary.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "analyzer/text.h"
#include "analyzer/wording.h"
#include "common/trace/reasons.h"

namespace npusan::sweep {
namespace {

// Messages that differ only in their numbers have one cause.
void AddTo(const std::string& message, const Point& point, const std::string& shape,
           std::map<std::string, Summary::Tally>& tallies) {
  std::string cause = message;
  std::erase_if(cause, absl::ascii_isdigit);
  Summary::Tally& tally = tallies[cause];
  if (tally.count++ != 0 && !(point < tally.first)) return;
  tally.first = point;
  tally.example = Cat(shape, ": ", message);
}

void Unite(std::vector<std::string>& into, const std::vector<std::string>& more) {
  for (const std::string& text : more) {
    if (std::ranges::count(into, text) == 0) into.push_back(text);
  }
}

std::string KeyList(const std::vector<uint64_t>& keys) {
  constexpr size_t kMostShown = 32;
  const size_t shown = std::min(keys.size(), kMostShown);
  return Cat(keys.size() == 1 ? "the tiling key " : "the tiling keys ",
             absl::StrJoin(keys.begin(), keys.begin() + shown, ", "),
             shown == keys.size() ? "" : Cat(" and ", keys.size() - shown, " more"));
}

}  // namespace

void Summary::Add(const Point& point, const std::string& shape, const wire::Tiling& tiling,
                  bool fits) {
  if (fits) tiled_keys.insert(tiling.key);
  if (!tiling.refusal.empty())
    AddTo(tiling.refusal, point, shape, tiling.has_crashed ? crashes : refusals);
}

void Summary::Add(const Tiled& tiled, const std::string& shape,
                  const ShapeRunner::Outcome* outcome) {
  if (outcome == nullptr) return void(++late);
  if (!outcome->refusal.empty()) return AddTo(outcome->refusal, {}, shape, failures);
  const TraceResult& trace = outcome->results.traces.at(0);
  ++ran;
  images.emplace(tiled.types, tiled.key);
  kernel_keys.insert(outcome->keys.begin(), outcome->keys.end());
  total.coverage = TotalCoverage(std::array{total, trace});
  total.hidden_findings += trace.hidden_findings;
  for (const auto list : {&TraceResult::checkers, &TraceResult::kernels, &TraceResult::filters,
                          &TraceResult::caveats}) {
    Unite(total.*list, trace.*list);
  }
  for (const Gap& gap : trace.gaps) {
    if (!gap_texts.insert(gap.text).second) continue;
    total.gaps.emplace_back(gap.id, Cat(gap.text, " (first for ", shape, ")"));
  }
}

std::string Summary::CommonestRefusal() const {
  const auto& tallies = refusals.empty() ? crashes : refusals;
  const auto most =
      std::ranges::max_element(tallies, {}, [](const auto& entry) { return entry.second.count; });
  return most == tallies.end() ? "" : most->second.example;
}

TraceResult Summary::Finish(const LineCoverage& lines, const std::filesystem::path& base) const {
  TraceResult result = total;
  const auto note = [&](const auto&... parts) {
    result.caveats.push_back(Cat(name, ": ", parts...));
  };
  std::set<uint64_t> keys;
  std::set<size_t> types;
  for (const auto& [combination, key] : images) types.insert(combination), keys.insert(key);
  note("ran ", Count(ran, "shape"), " with seed ", seed, ", over ",
       Count(keys.size(), "tiling key"), " and ",
       Count(types.size(), "combination of types", "combinations of types"));
  if (!guesses.empty()) note("guessed the shapes, as in ", absl::StrJoin(guesses, ", "));
  if (late != 0) note("the time ran out before ", Count(late, "more shape"));
  size_t refused = 0;
  for (const auto& [cause, tally] : refusals) refused += tally.count;
  if (refused != 0)
    note("its host code refused ", Count(refused, "shape"), ", such as ", CommonestRefusal());
  for (const auto& [cause, tally] : crashes) {
    result.gaps.push_back(reason::kShapesNotRun(Count(tally.count, "shape"),
                                                "the host code failed for " + tally.example));
  }
  for (const auto& [cause, tally] : failures) {
    result.gaps.push_back(
        reason::kShapesNotRun(Count(tally.count, "shape"), "for " + tally.example));
  }
  std::vector<uint64_t> skipped, unreached;
  std::ranges::set_difference(tiled_keys, keys, std::back_inserter(skipped));
  std::ranges::set_difference(kernel_keys, tiled_keys, std::back_inserter(unreached));
  if (!skipped.empty() && failures.empty()) {
    result.gaps.push_back(
        reason::kShapesNotRun(KeyList(skipped), "--shapes or --time is too small"));
  }
  if (!unreached.empty()) note("no shape reached ", KeyList(unreached));
  if (lines.CountUnreached() != 0) {
    note("no shape reached ", lines.CountUnreached(), " of the ", lines.CountLines(),
         " lines with instructions that its keys have: ",
         absl::StrJoin(lines.Unreached(base), "; "));
  }
  return result;
}

}  // namespace npusan::sweep
