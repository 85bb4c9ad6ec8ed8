// `npusan case`.
#include "cli/commands.h"

namespace npusan::cli {

Command CaseCommand() {
  return {"case", "", {}, nullptr, [] { return Fail(absl::UnimplementedError("not built yet")); }};
}

}  // namespace npusan::cli
