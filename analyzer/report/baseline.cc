#include "analyzer/report/baseline.h"

#include "absl/container/flat_hash_set.h"

namespace npusan {

void ApplyBaseline(const Results& baseline, Results& results) {
  absl::flat_hash_set<std::string> exact, loose;
  for (const Result& known : baseline.findings) {
    // Dropping a suppression must bring its findings back.
    if (known.state == Result::State::kSuppressed) continue;
    exact.insert(known.fingerprint);
    loose.insert(known.loose_fingerprint);
  }
  results.has_baseline = true;
  for (Result& finding : results.findings) {
    if (finding.state == Result::State::kSuppressed) continue;
    // The loose fingerprint decides only where one side does not know what its lines say.
    const bool is_known = exact.contains(finding.fingerprint) ||
                          exact.contains(finding.loose_fingerprint) ||
                          loose.contains(finding.fingerprint);
    finding.state = is_known ? Result::State::kInBaseline : Result::State::kNew;
  }
}

}  // namespace npusan
