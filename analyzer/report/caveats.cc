#include "analyzer/report/caveats.h"

#include <algorithm>
#include <set>

#include "analyzer/text.h"
#include "common/trace/frames.h"
#include "common/vendor/layout.h"

namespace npusan {

std::vector<std::string> CaveatsOf(const Trace& trace) {
  std::vector<std::string> caveats;
  if (trace.version > kFormatVersion) {
    caveats.push_back(Cat("the trace has format version ", trace.version,
                          ", so fields that version ", kFormatVersion,
                          " does not know were skipped"));
  }
  for (const std::string& program : trace.trusted_programs) {
    caveats.push_back(Cat("the recording had --trust ", program,
                          ", so what that program did with the NPU may be missing"));
  }
  std::set<std::string> layouts;
  const auto add_layout = [&](const HostCall& call) {
    if (!call.is_launch() || call.status() != 0) return;
    const KernelInfo& kernel = trace.KernelOf(call);
    if (kernel.probed && !kernel.probe_layout.empty()) layouts.insert(kernel.probe_layout);
  };
  const auto has_layout = [](const auto& kernel) { return !kernel.second.probe_layout.empty(); };
  if (std::ranges::any_of(trace.kernels, has_layout)) trace.ForEachCall(add_layout);
  for (const std::string& name : layouts) {
    const vendor::Layout* layout = vendor::FindLayout(name);
    if (layout == nullptr) continue;  // Its records are a gap.
    caveats.push_back(Cat("the records are those of the vendor's probes, in layout ", name,
                          ", which do not show ld_dev, st_dev, st_atomic or what a poll read",
                          layout->records_dcci ? "" : ", nor dcci and so no stale-cache",
                          " (docs/vendor-probes.md has all that they lack)"));
  }
  const auto uses_tensors = [](const Site* site) { return site != nullptr && site->uses_tensors; };
  const auto shows_tensors = [](const Site* site) {
    return site != nullptr && site->instruction != nullptr &&
           (site->instruction->op == Op::npusan_buffer || site->instruction->op == Op::npusan_view);
  };
  if (std::ranges::any_of(trace.sites, uses_tensors) &&
      std::ranges::none_of(trace.sites, shows_tensors)) {
    caveats.emplace_back(
        "the trace does not show Ascend C's buffers and queues, so their use was not checked");
  }
  return caveats;
}

}  // namespace npusan
