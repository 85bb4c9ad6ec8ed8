#include "analyzer/report/caveats.h"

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
  std::set<std::string> layouts;
  for (const HostCall& call : trace.calls) {
    if (!call.is_launch() || call.status() != 0) continue;
    const KernelInfo& kernel = trace.KernelOf(call);
    if (kernel.probed && !kernel.probe_layout.empty()) layouts.insert(kernel.probe_layout);
  }
  for (const std::string& name : layouts) {
    const vendor::Layout* layout = vendor::FindLayout(name);
    if (layout == nullptr) continue;  // Its records are a gap.
    caveats.push_back(Cat("the records are those of the vendor's probes, in layout ", name,
                          ", which do not show ld_dev, st_dev, st_atomic or what a poll read",
                          layout->records_dcci ? "" : ", nor dcci and so no stale-cache",
                          " (docs/vendor-probes.md has all that they lack)"));
  }
  return caveats;
}

}  // namespace npusan
