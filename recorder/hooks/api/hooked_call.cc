#include "recorder/hooks/hooked_call.h"

#include "recorder/hooks/capture/memory_ledger.h"
#include "recorder/hooks/process_state.h"
#include "recorder/hooks/profile/profiler.h"
#include "recorder/hooks/watch/watch.h"

namespace npusan::recorder {
namespace {

// Returns the blocks that the call gave back.
std::vector<Extent> FollowMemory(const HookedCall& call) {
  const Locked<MemoryLedger> ledger;
  if (call.shared.capture.name[0] != '\0') {
    ledger->NoteWrites(call.meaning, call.operands, call.list);
  }
  return ledger->Note(call.meaning, call.operands, call.list);
}

}  // namespace

void BeforeCall(const HookedCall& call) {
  if (IsProfiling()) ProfileBefore(call);
  WatchBefore(call);
}

void AfterCall(const HookedCall& call) {
  if (call.succeeded) {
    for (const Extent released : FollowMemory(call)) ForgetWatched(released.begin, released.end);
  }
  if (call.succeeded || call.meaning == Call::aclmdlRICaptureEnd) WatchAfter(call);
  if (IsProfiling()) ProfileAfter();
}

}  // namespace npusan::recorder
