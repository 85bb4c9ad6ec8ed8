#include <memory>

#include "cli/commands.h"
#include "simulator/chip/chip_choice.h"
#include "simulator/toolkit/toolkit.h"

namespace npusan::cli {

Command ToolkitCommand() {
  struct Arguments {
    std::string folder, ascendc, chip;
  };
  auto arguments = std::make_shared<Arguments>();
  return {"toolkit",
          "Make a folder that stands in for a CANN installation, so that a project's own build\n"
          "leads to the simulator: npusan toolkit DIR && source DIR/set_env.sh",
          {{"folder", &arguments->folder, "A new or empty folder, or an earlier toolkit", true},
           {"--ascendc", &arguments->ascendc,
            "A CANN installation or a checkout of asc-devkit ($ASCEND_HOME_PATH)"},
           {.names = "--chip",
            .value = &arguments->chip,
            .help = "The model to simulate (Ascend910B1)",
            .suggestions = {std::begin(simulator::kModels), std::end(simulator::kModels)}}},
          nullptr,
          [arguments] {
            const auto summary =
                toolkit::MakeToolkit({arguments->folder, arguments->ascendc, arguments->chip});
            const absl::Status status = summary.ok() ? Print(*summary) : summary.status();
            return status.ok() ? 0 : Fail(status);
          }};
}

}  // namespace npusan::cli
