// A running tool. Its messages are held back, so that an error is shown once and not per pass.
#pragma once

#include <functional>
#include <future>
#include <iostream>
#include <utility>

#include "common/process/process.h"
#include "common/system/files.h"

namespace npusan::compiler {

class Job {
 public:
  // The tool does not run if `shortcut` says that it has done the same.
  Job(Command command, const std::filesystem::path& log,
      std::function<bool(const Command&)> shortcut = nullptr)
      : log_(log) {
    command.error_file = log;
    status_ = std::async(
        std::launch::async,
        [command = std::move(command), shortcut = std::move(shortcut)]() -> absl::StatusOr<int> {
          if (shortcut && shortcut(command)) return 0;
          const auto child = Spawn(command);
          if (!child.ok()) return child.status();
          return WaitFor(*child);
        });
  }

  // Call once. kAborted means that the tool failed and has said why.
  absl::Status Finish(bool show_warnings) {
    const absl::StatusOr<int> status = status_.get();
    if (!status.ok()) return status.status();
    const std::string text = messages();
    if (*status != 0 || show_warnings) std::cerr << text;
    if (text.find("'kernel_operator.h' file not found") != std::string::npos) {
      std::cerr << "npusan: neither --ascendc nor ASCEND_HOME_PATH names a folder with Ascend C, "
                   "such as a CANN installation or a checkout of asc-devkit\n";
    }
    return *status != 0 ? absl::AbortedError("the build failed") : absl::OkStatus();
  }
  std::string messages() const { return ReadFile(log_).value_or(""); }

 private:
  std::filesystem::path log_;
  std::future<absl::StatusOr<int>> status_;  // Waits for the tool when it is destroyed.
};

}  // namespace npusan::compiler
