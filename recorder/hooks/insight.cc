#include "recorder/hooks/insight.h"

#include "recorder/hooks/profiler.h"
#include "recorder/hooks/watch.h"

namespace npusan::recorder {

void BeforeCall(const HookedCall& call) {
  if (IsProfiling()) ProfileBefore(call);
  WatchBefore(call);
}

void AfterCall(const HookedCall& call) {
  if (call.succeeded || call.meaning == Call::aclmdlRICaptureEnd) WatchAfter(call);
  if (IsProfiling()) ProfileAfter();
}

}  // namespace npusan::recorder
