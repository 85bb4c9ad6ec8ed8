// `record --profile`: takes the place of a profiling tool at libprofapi.
#pragma once

#include "recorder/hooks/hooked_call.h"

namespace npusan::recorder {

bool IsProfiling();
void ProfileBefore(const HookedCall& call);
void ProfileAfter();

}  // namespace npusan::recorder
