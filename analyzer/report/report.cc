#include "analyzer/report/report.h"

#include <algorithm>

namespace npusan {

std::vector<std::string> Report::KernelsOf(const Finding& finding) const {
  std::vector<std::string> kernels;
  for (const uint32_t launch : finding.launches.Sorted()) {
    const std::string& kernel = kernel_of_launch[launch - 1];
    if (std::ranges::count(kernels, kernel) == 0) kernels.push_back(kernel);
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
