#include "cli/case_results.h"

#include <algorithm>
#include <iostream>

#include "analyzer/report/case_findings.h"
#include "analyzer/text.h"
#include "analyzer/wording.h"
#include "common/trace/reasons.h"

namespace npusan::cli {

void AddCaseResults(const operators::OperatorRun& run, const std::string& case_file,
                    const std::string& folder, Results& results) {
  using Output = operators::OperatorRun::Output;
  const std::vector<Output> outputs = run.CollectOutputs();
  TraceResult& trace = results.traces.at(0);
  if (run.MayLackItsKey(trace.coverage.launches_with_stores != 0) &&
      std::ranges::none_of(outputs, &Output::was_changed)) {
    trace.gaps.push_back(reason::kNoOutputChanged());
  }
  size_t wrong = 0;
  for (const Output& output : outputs) {
    if (output.difference.empty()) continue;
    ++wrong;
    AddWrongOutput({run.kernel(), output.name, output.difference, output.line}, case_file, results);
  }
  QuoteCase(case_file, results);
  if (outputs.empty()) return;
  const size_t compared = std::ranges::count(outputs, true, &Output::was_compared);
  std::cerr << "npusan: saved " << Count(outputs.size(), "output") << " in " << folder << "; "
            << (compared == 0
                    ? "the case has no \"expected\" values to compare with"
                    : Cat(compared - wrong, " of ", Count(compared, "expected output"), " matched"))
            << '\n';
}

}  // namespace npusan::cli
