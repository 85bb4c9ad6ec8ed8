// A deadlock leaves work unchecked. Hiding its finding must not turn that into a pass.
#pragma once

#include <string_view>

namespace npusan {

inline bool BlocksLaterWork(std::string_view kind) {
  return kind == "deadlock" || kind == "divergent-barrier";
}

}  // namespace npusan
