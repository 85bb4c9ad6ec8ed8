// What `npusan cc` and the simulator refuse for dav-3510, and what they say.
#include "gmock/gmock.h"
#include "tests/support/tools.h"

namespace npusan::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

using Simt = ToolTest;

TEST_F(Simt, SimdCodeGetsOneMessage) {
  for (const char* source : {"#include \"kernel_operator.h\"\n", "__simd_vf__ void Add() {}\n"}) {
    Write("simd.asc", source);
    const Outcome built = Compile(Path("simd.asc"), {"--npu-arch=dav-3510"});
    EXPECT_NE(built.status, 0);
    EXPECT_THAT(built.err, AllOf(HasSubstr("simd.asc uses"), HasSubstr("only SIMT kernels")));
    EXPECT_EQ(std::ranges::count(built.err, '\n'), 1) << built;
  }
}

TEST_F(Simt, LaunchesThatFailAreNoPass) {
  Write("kernel.asc", R"(
#include "case.h"
__global__ __launch_bounds__(2048) void Kernel(bool fails) {
  if (threadIdx.x == 3) printf("%u has %.1f\n", threadIdx.x, half(1.5));
  assert(!fails || threadIdx.x != 5);
}
int main(int, char** arguments) {
  Device device;
  Kernel<<<1, std::atoi(arguments[1]), std::atoi(arguments[2]), device.stream>>>(std::atoi(arguments[3]));
}
)");
  const Outcome built = Compile(Path("kernel.asc"), {"--npu-arch=dav-3510"});
  ASSERT_EQ(built.status, 0) << built;
  const auto verdict = [&] { return Npusan({"check", "--fail-on=warning", "trace.npt"}).status; };
  EXPECT_THAT(Record({"2048", "221184", "0"}).out, HasSubstr("3 has 1.5"));
  EXPECT_EQ(verdict(), 0);
  EXPECT_THAT(Record({"2049", "0", "0"}).err, HasSubstr("1 to 2048 threads"));
  EXPECT_NE(verdict(), 0);
  EXPECT_THAT(Record({"32", "221185", "0"}).err, HasSubstr("needs 221185 bytes of UB"));
  EXPECT_NE(verdict(), 0);
  EXPECT_THAT(Record({"32", "0", "1"}).out, HasSubstr("threadIdx.x != 5' failed"));
  EXPECT_NE(verdict(), 0);
}

}  // namespace
}  // namespace npusan::testing
