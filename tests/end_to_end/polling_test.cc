// What polling loops cost in a trace.
#include <algorithm>

#include "gmock/gmock.h"
#include "tests/support/tools.h"

namespace npusan::testing {
namespace {

using Polling = ToolTest;

TEST_F(Polling, TakesTheSameRoomHoweverLongItSpins) {
  Write("spin.asc", R"(
#include "case.h"

__global__ __vector__ void Kernel(__gm__ int32_t* flags, int turns) {
  if (get_block_idx() == 0) {
    for (int i = 0; i < turns && ld_dev(flags + 16, 0) == 0; ++i) {
      if (i % 8 == 0) pipe_barrier(PIPE_ALL);
    }
    st_dev(1, flags, 0);
  } else if (get_block_idx() == 1) {
    for (int beats = 1; ld_dev(flags, 0) == 0; ++beats) st_dev(beats, flags + 32, 0);
  } else {
    __ubuf__ int32_t* copied = AT(__ubuf__, int32_t, 0);
    do {
      SYNC(S, MTE2);
      Load(copied, flags, 32);
      SYNC(MTE2, S);
    } while (*copied == 0);
  }
}

int main(int, char** argv) {
  Device device;
  Kernel<<<3, nullptr, device.stream>>>(device.Zeroed<int32_t>(48), std::atoi(argv[1]));
  return aclrtSynchronizeStream(device.stream) == ACL_SUCCESS ? 0 : 1;
})");
  const Outcome built = Compile(Path("spin.asc"));
  ASSERT_EQ(built.status, 0) << built;
  const auto records = [&](const std::string& turns) {
    EXPECT_EQ(Record({turns}).status, 0);
    const Outcome checked = Npusan({"check", "--fail-on=warning", "trace.npt"});
    EXPECT_EQ(checked.status, 0) << checked;
    return std::ranges::count(Npusan({"dump", "trace.npt"}).out, '\n');
  };
  const auto few = records("64");
  EXPECT_GT(few, 30);
  EXPECT_EQ(records("64000"), few);
}

}  // namespace
}  // namespace npusan::testing
