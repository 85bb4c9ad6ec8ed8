// The kinds of finding that several parts of memcheck report.
#pragma once

#include "analyzer/finding.h"

namespace npusan {

inline constexpr Kind kOutOfBounds{"memcheck", "out-of-bounds", Severity::kError};
inline constexpr Kind kUseAfterFree{"memcheck", "use-after-free", Severity::kError};
// The access is assumed, and its kernel may not make it.
inline constexpr Kind kAssumedUseAfterFree{"memcheck", "use-after-free", Severity::kWarning,
                                           &kUseAfterFree};
inline constexpr Kind kInvalidFree{"memcheck", "invalid-free", Severity::kError};
inline constexpr Kind kLeak{"memcheck", "leak", Severity::kWarning};
inline constexpr Kind kInvalidParameter{"memcheck", "invalid-parameter", Severity::kError};
inline constexpr Kind kOperandOverlap{"memcheck", "operand-overlap", Severity::kWarning};

}  // namespace npusan
