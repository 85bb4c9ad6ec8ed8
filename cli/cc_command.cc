#include <memory>

#include "cli/commands.h"
#include "simulator/compiler/driver.h"

namespace npusan::cli {

Command CcCommand() {
  auto words = std::make_shared<std::vector<std::string>>();
  return {"cc",
          "Build for the simulator: npusan cc [--ascendc DIR] [--npu-arch=dav-2201|dav-3510]\n"
          "[--cce-auto-sync=on|off] [-I -D -c -shared -l -L] FILE.asc... -o PROGRAM",
          {},
          words.get(),
          [words] {
            const auto options = compiler::ParseOptions(*words);
            const absl::Status status = options.ok() ? compiler::Build(*options) : options.status();
            return status.ok() ? 0 : absl::IsAborted(status) ? 1 : Fail(status);
          }};
}

}  // namespace npusan::cli
