#include "cli/record_arguments.h"
#include "doctor/doctor.h"

namespace npusan::cli {

Command DoctorCommand() {
  auto arguments = std::make_shared<doctor::Arguments>();
  std::vector<Option> options = DeviceOptions(arguments->recording);
  options.push_back(
      {"--runtime", &arguments->runtime, "The libascendcl.so to try (the toolkit's)"});
  return {"doctor",
          "Say what this machine has, and try recording on it: npusan doctor [-- PROGRAM [ARGS]]",
          options, &arguments->command, [arguments] {
            const auto status = doctor::Run(*arguments);
            return status.ok() ? *status : Fail(status.status());
          }};
}

}  // namespace npusan::cli
