// `npusan doctor`.
#include "cli/commands.h"

namespace npusan::cli {

Command DoctorCommand() {
  return {
      "doctor", "", {}, nullptr, [] { return Fail(absl::UnimplementedError("not built yet")); }};
}

}  // namespace npusan::cli
