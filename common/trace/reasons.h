// The reasons for an incomplete check. `reason::kNoSuchBlock(7)` makes the Gap of one.
// Include this only from source files, so that a new row rebuilds little.
#pragma once

#include <string>
#include <string_view>
#include <type_traits>

#include "absl/strings/substitute.h"
#include "common/trace/gap.h"

namespace npusan {

struct Reason {
  const char* id;
  const char* text;  // $0, $1 and so on stand for the arguments.

  template <typename... Parts>
  Gap operator()(const Parts&... parts) const {
    // Debian's Abseil has its own string_view.
    return {id, absl::Substitute(text, std::conditional_t<std::is_same_v<Parts, std::string_view>,
                                                          std::string, const Parts&>(parts)...)};
  }
};

namespace reason {
#define NPUSAN_REASON(name, id, text) inline constexpr Reason name{id, text};
#include "common/trace/reasons.def"
#undef NPUSAN_REASON
}  // namespace reason

}  // namespace npusan
