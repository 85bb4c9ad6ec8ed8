// Ends a program that needs something that the simulator lacks.
#pragma once

#include <unistd.h>

#include <cstdio>
#include <string>

// The recorder defines this, if it is loaded.
extern "C" [[gnu::weak, gnu::visibility("default")]] void __sanitizer_report_gap(
    const char* clause);

namespace npusan::simulator {

// Going on would give wrong results, and most programs ignore the status of a launch. This form is
// for a lack that a core's records already show.
[[noreturn]] inline void ExitForRecordedLackOf(const std::string& what) {
  constexpr int kStatus = 70;
  std::fprintf(stderr, "npusan: the simulator lacks %s\n", what.c_str());
  std::fflush(stdout);
  _exit(kStatus);
}

// The trace must know, because a script may hide the exit status.
[[noreturn]] inline void ExitForLackOf(const std::string& what) {
  if (&__sanitizer_report_gap != nullptr) {
    __sanitizer_report_gap(("a process was stopped, because the simulator lacks " + what).c_str());
  }
  ExitForRecordedLackOf(what);
}

}  // namespace npusan::simulator
