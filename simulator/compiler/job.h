// A running tool. Its messages are held back, so that an error is shown once and not per pass.
#pragma once

#include <iostream>
#include <utility>

#include "common/process/process.h"
#include "common/system/files.h"

namespace npusan::compiler {

class Job {
 public:
  Job(Command command, const std::filesystem::path& log) : log_(log) {
    command.error_file = log;
    child_ = Spawn(command);
  }
  Job(Job&& other) noexcept
      : log_(std::move(other.log_)),
        child_(std::move(other.child_)),
        running_(std::exchange(other.running_, false)) {}
  ~Job() { Wait(); }

  // kAborted means that the tool failed and has said why.
  absl::Status Finish(bool show_warnings) {
    if (!child_.ok()) return child_.status();
    const bool failed = Wait() != 0;
    if (failed || show_warnings) std::cerr << messages();
    return failed ? absl::AbortedError("the build failed") : absl::OkStatus();
  }
  std::string messages() const { return ReadFile(log_).value_or(""); }

 private:
  int Wait() { return std::exchange(running_, false) && child_.ok() ? WaitFor(*child_) : 0; }

  std::filesystem::path log_;
  absl::StatusOr<pid_t> child_;
  bool running_ = true;
};

}  // namespace npusan::compiler
