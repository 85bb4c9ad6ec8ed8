// The collector outlives the program, to finish the trace. A terminal sends its signals to both;
// those sent to the collector alone are passed on.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <map>
#include <optional>

#include "common/process/doorbell.h"

namespace npusan::recorder {

// Handles the process's signals while it exists.
class SignalRelay {
 public:
  struct Signal {
    int number;
    bool is_to_be_passed_on;
  };

  // Each signal rings `bell`, and so does the end of a child.
  explicit SignalRelay(doorbell::Memory& bell);
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;
  ~SignalRelay();

  // 0 for none.
  static void SetProgram(pid_t program);
  // From now on, it is for the caller of Take to pass signals on, once it has saved what they would
  // destroy.
  static void HoldBack();
  static std::optional<Signal> Take();

 private:
  std::map<int, struct sigaction> before_;
};

}  // namespace npusan::recorder
