#include "analyzer/replay/context.h"

#include "analyzer/replay/unrecorded_order.h"
#include "common/vendor/layout.h"
#include "common/vendor/lowering.h"

namespace npusan {

void ReplayContext::TellOfVendorRecords(void (Checker::*method)(const Conflict&),
                                        Conflict conflict) const {
  if (conflict.kind == Conflict::Kind::kUnflushedStore ||
      conflict.kind == Conflict::Kind::kStaleLine) {
    const vendor::RecordSite* record = conflict.later.site->record;
    if (record != nullptr && !record->layout->records_dcci) return;
  } else if (unrecorded_order != nullptr && conflict.may_be_ordered_by == nullptr) {
    conflict.may_be_ordered_by = unrecorded_order->Find(conflict);
  }
  Tell<const Conflict&>(method, conflict);
}

}  // namespace npusan
