// What Ascend C reports for the vendor's tools. It describes the tensors of most vector calls and
// copies just before their instruction, which is all that is known of them in a release whose
// headers do not take the hooks of tensor_hooks.h.
#pragma once

#include "builtin_support.h"
#include "sync_reports.h"

namespace npusan::builtin {

struct ReportedTensor {
  uint32_t space;  // As npusan::Space.
  uint64_t address;
  uint64_t elements;
  uint8_t element_bits;
};

// How many tensors open the payload and are always filled in. The first is the target.
constexpr uint32_t TensorsInReport(uint32_t id) {
  if (id == 3020 || id == 3022) return 1;
  if (id == 3001 || id == 3009 || id == 3017) return 3;
  return id >= 3000 && id <= 4002 ? 2 : 0;
}

}  // namespace npusan::builtin

NPUSAN_BUILTIN void __mstx_dfx_report_stub(uint32_t id, uint32_t, const void* payload) {
  npusan::builtin::ReportSync(id, payload);
#ifndef NPUSAN_HAS_TENSOR_HOOKS
  const auto* tensors = static_cast<const npusan::builtin::ReportedTensor*>(payload);
#pragma unroll
  for (uint32_t i = 0; i < npusan::builtin::TensorsInReport(id); ++i) {
    if (tensors[i].space < 2) continue;
    const bool is_scratch = id == 3017 && i == 2;
    // A comparison ignores the mask, so even the library lets it read the rest of its last repeat.
    const uint64_t unit = i > 0 && (id == 3009 || id == 3010) ? 256 : 1;
    const uint64_t bytes = tensors[i].elements * tensors[i].element_bits / 8;
    npusan_tensor(tensors[i].address, tensors[i].space, (bytes + unit - 1) / unit * unit,
                  i == 0 || is_scratch);
  }
#endif
}
