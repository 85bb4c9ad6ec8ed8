#include "cli/case_results.h"

#include <algorithm>
#include <iostream>

#include "analyzer/report/case_findings.h"
#include "analyzer/text.h"
#include "analyzer/wording.h"
#include "common/symbols/demangle.h"
#include "common/trace/reasons.h"

namespace npusan::cli {

using Output = operators::OperatorRun::Output;

std::vector<Output> AddCaseResults(const operators::OperatorRun& run, Results& results) {
  const std::string& case_file = run.root().file();
  std::vector<Output> outputs = run.CollectOutputs();
  TraceResult& trace = results.traces.at(0);
  if (run.built().may_lack_its_key[trace.coverage.launches_with_stores != 0 ? 1 : 0] &&
      std::ranges::none_of(outputs, &Output::was_changed)) {
    trace.gaps.push_back(reason::kNoOutputChanged());
  }
  const std::string kernel = Demangled(run.built().kernel.name);
  for (const Output& output : outputs) {
    if (output.difference.empty()) continue;
    AddWrongOutput({kernel, output.name, output.difference, output.line, output.column}, case_file,
                   results);
  }
  const auto tensor_at = [&](uint32_t column) { return run.TensorAt(column); };
  // A capture takes every block that the launch has changed for an output.
  if (run.root().Find("symbol") == nullptr) RequireWrittenOutputs(tensor_at, results);
  QuoteCase(case_file, tensor_at, results);
  return outputs;
}

void TellOfOutputs(const std::vector<Output>& outputs, const std::string& folder) {
  if (outputs.empty()) return;
  const size_t wrong =
      std::ranges::count_if(outputs, [](const Output& one) { return !one.difference.empty(); });
  const size_t compared = std::ranges::count(outputs, true, &Output::was_compared);
  std::cerr << "npusan: saved " << Count(outputs.size(), "output") << " in " << folder << "; "
            << (compared == 0
                    ? "the case has no \"expected\" values to compare with"
                    : Cat(compared - wrong, " of ", Count(compared, "expected output"), " matched"))
            << '\n';
}

}  // namespace npusan::cli
