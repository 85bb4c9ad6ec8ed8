// The kind for a queue that is used against its protocol, which also explains the flags it leaves.
#pragma once

#include "analyzer/finding.h"

namespace npusan {

inline constexpr Kind kQueueMisuse{"synccheck", "queue-misuse", Severity::kError};

}  // namespace npusan
