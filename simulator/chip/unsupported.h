// Ends a program that needs something that the simulator lacks.
#pragma once

#include <unistd.h>

#include <cstdio>
#include <string>

namespace npusan::simulator {

// Going on would give wrong results, and most programs ignore the status of a launch.
[[noreturn]] inline void ExitForLackOf(const std::string& what) {
  constexpr int kStatus = 70;
  std::fprintf(stderr, "npusan: the simulator lacks %s\n", what.c_str());
  std::fflush(stdout);
  _exit(kStatus);
}

}  // namespace npusan::simulator
