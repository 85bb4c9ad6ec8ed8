// npusan ships no file of Ascend C, so a test that compiles it starts with:
//
//   if (!HasAscendc()) GTEST_SKIP() << kNeedsAscendc;
#pragma once

#include <cstdlib>

#include "simulator/compiler/ascendc_headers.h"

namespace npusan::testing {

constexpr char kNeedsAscendc[] = "set ASCEND_HOME_PATH to run the tests that compile Ascend C";

inline bool HasAscendc() {
  const char* home = std::getenv("ASCEND_HOME_PATH");
  return home != nullptr && compiler::FindAscendc(home).ok();
}

}  // namespace npusan::testing
