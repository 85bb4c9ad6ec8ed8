// `npusan memory`, `diff` and `export`.
#include "cli/commands.h"

namespace npusan::cli {

Command MemoryCommand() {
  return {
      "memory", "", {}, nullptr, [] { return Fail(absl::UnimplementedError("not built yet")); }};
}

Command DiffCommand() {
  return {"diff", "", {}, nullptr, [] { return Fail(absl::UnimplementedError("not built yet")); }};
}

Command ExportCommand() {
  return {
      "export", "", {}, nullptr, [] { return Fail(absl::UnimplementedError("not built yet")); }};
}

}  // namespace npusan::cli
