#include "analyzer/report/report.h"

#include <algorithm>

#include "analyzer/report/hidden_blockage.h"
#include "common/trace/reasons.h"

namespace npusan {

void Report::Hide(const std::function<bool(const Finding&)>& is_hidden) {
  const auto hides_blockage = [&](const Finding& finding) {
    return BlocksLaterWork(finding.kind->name) && is_hidden(finding);
  };
  if (std::ranges::any_of(findings, hides_blockage) &&
      std::ranges::count(gaps, reason::kHiddenBlockage()) == 0) {
    gaps.push_back(reason::kHiddenBlockage());
  }
  hidden_findings += std::erase_if(findings, is_hidden);
}

std::vector<std::string> Report::KernelsOf(const Finding& finding) const {
  std::vector<std::string> kernels;
  for (const uint32_t launch : finding.launches.Sorted()) {
    const std::string_view kernel = kernel_of_launch[launch - 1];
    if (std::ranges::count(kernels, kernel) == 0) kernels.emplace_back(kernel);
  }
  return kernels;
}

std::string_view NameOf(Severity severity) {
  return severity == Severity::kError ? "error" : "warning";
}

std::string_view NameOf(Verdict verdict) {
  return verdict == Verdict::kPassed   ? "passed"
         : verdict == Verdict::kFailed ? "failed"
                                       : "incomplete";
}

}  // namespace npusan
