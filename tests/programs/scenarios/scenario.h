// Many small kernels in one program, which tests/end_to_end/scenarios_test.cc compiles only once.
//
//   SCENARIO(CopyPastTheEnd) {
//     Load(UB_FLOATS(0), gm + kFloats - 8, bug ? 64 : 32);  // error: out-of-bounds
//   }
//
// Without an argument the program runs every kernel with `bug` false. With the name of one, it runs
// that one with `bug` true.
#pragma once

#include <string>

#include "case.h"

// `gm` and `out` each point to this many zeros.
constexpr uint32_t kFloats = 4096;

struct Scenario {
  std::string name;
  void (*launch)(aclrtStream stream, float* gm, float* out, bool bug);
  void (*run)(Device& device, aclrtStream stream, bool bug) = nullptr;  // In place of a launch.
};

inline std::vector<Scenario> scenarios;

#define SCENARIO(name) SCENARIO_ON(name, __vector__, 1)
#define SCENARIO_ON(name, cores, blocks)                                         \
  __global__ cores void name(__gm__ float* gm, __gm__ float* out, bool bug);     \
  void Launch##name(aclrtStream stream, float* gm, float* out, bool bug) {       \
    name<<<blocks, nullptr, stream>>>(gm, out, bug);                             \
  }                                                                              \
  const bool kListed##name = (scenarios.push_back({#name, Launch##name}), true); \
  __global__ cores void name(__gm__ float* gm, __gm__ float* out, bool bug)

int main(int count, char** words) {
  Device device;
  for (const Scenario& scenario : scenarios) {
    if (count > 1 && scenario.name != words[1]) continue;
    float* out = device.Zeroed<float>(kFloats);
    if (scenario.run != nullptr) {
      scenario.run(device, device.stream, count > 1);
    } else {
      scenario.launch(device.stream, device.Zeroed<float>(kFloats), out, count > 1);
    }
    if (aclrtSynchronizeStream(device.stream) != ACL_SUCCESS) return 1;
    device.ReadBack(out, kFloats);
  }
}
