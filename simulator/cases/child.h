// Runs a program whose output must not get into a report on the standard output.
#pragma once

#include "common/process/process.h"
#include "simulator/cases/refusal.h"

namespace npusan::operators {

// All that it prints goes to the command's error file. Returns its exit status.
inline int RunToLog(Command command) {
  command.words.insert(command.words.begin(), {"sh", "-c", "exec \"$@\" >&2", "sh"});
  return WaitFor(Must(Spawn(command)));
}

}  // namespace npusan::operators
