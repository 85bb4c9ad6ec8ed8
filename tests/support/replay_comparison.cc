#include "tests/support/replay_comparison.h"

#include <set>

#include "analyzer/driver/analyze.h"
#include "analyzer/report/detach.h"
#include "analyzer/report/formats.h"
#include "analyzer/wording.h"
#include "tests/support/tools.h"

namespace npusan::testing {
namespace {

using Pairs = std::set<std::set<std::string>>;

std::string PlaceOf(const Site* site) { return Where(*site) + "#" + std::to_string(site->place); }

class RacesInCores : public Checker {
 public:
  explicit RacesInCores(Pairs& pairs) : pairs_(pairs) {}

  void OnConflict(const Conflict& conflict) override {
    const Actor& a = conflict.earlier.actor;
    const Actor& b = conflict.later.actor;
    if (conflict.kind <= Conflict::Kind::kOvertakenLoad && conflict.earlier_task == nullptr &&
        a.core == b.core && b.lanes == 0) {
      pairs_.insert({PlaceOf(conflict.earlier.site), PlaceOf(conflict.later.site)});
    }
  }

 private:
  Pairs& pairs_;
};

std::string JsonOf(Report report) {
  report.replays.clear();
  return JsonReport(Detach(report, {}, nullptr), false);
}

}  // namespace

Report CompareReplays(const std::shared_ptr<const Trace>& trace) {
  CheckOptions options{.jobs = 3};
  EXPECT_EQ(options.registry.Load(BuildPath("tests/libpipecheck.so")), absl::OkStatus());
  Report speculative = Analyze(trace, "", options);
  Pairs expected, found;
  options.speculates = false;
  options.more_checkers = {[&](Findings&) { return std::make_unique<RacesInCores>(expected); }};
  const Report full = Analyze(trace, "", options);
  EXPECT_FALSE(full.replays.contains("speculative"));
  EXPECT_EQ(JsonOf(speculative), JsonOf(full));
  for (const Finding& finding : speculative.findings) {
    if (finding.kind->checker != "pipecheck") continue;
    found.insert({PlaceOf(finding.sites[0]), PlaceOf(finding.sites[1])});
  }
  EXPECT_EQ(found, expected);
  return speculative;
}

}  // namespace npusan::testing
