// The simulator runs the right kernel, and survives or names what it cannot carry out.
#include "gmock/gmock.h"
#include "tests/support/tools.h"

namespace npusan::testing {
namespace {

using ::testing::HasSubstr;
using Simulator = ToolTest;

TEST_F(Simulator, TellsKernelsOfOneNameApart) {
  Write("kernel.h", R"(
static __global__ __vector__ void Kernel(__gm__ int* out) { st_dev(NUMBER, out, 0); }
extern "C" void LAUNCH(int* out, void* stream) { Kernel<<<1, nullptr, stream>>>(out); })");
  const auto source = [&](const std::string& number, const std::string& launch) {
    Write(number + ".asc",
          "#define NUMBER " + number + "\n#define LAUNCH " + launch + "\n#include \"kernel.h\"\n");
    return Path(number + ".asc").string();
  };
  for (const std::string number : {"3", "4"}) {
    const Outcome built = Npusan({"cc", "-shared", source(number, "Loaded"), "-o", number + ".so"});
    ASSERT_EQ(built.status, 0) << built;
  }
  Write("main.asc", R"(
#include <dlfcn.h>
#include "case.h"
#define NUMBER 1
#define LAUNCH First
#include "kernel.h"
extern "C" void Second(int*, void*);

int main() {
  Device device;
  int* out = device.Zeroed<int>(4);
  int* next = out;
  First(next++, device.stream);
  Second(next++, device.stream);
  for (const char* path : {"./3.so", "./4.so"}) {
    void* library = dlopen(path, RTLD_NOW);
    reinterpret_cast<decltype(&Second)>(dlsym(library, "Loaded"))(next++, device.stream);
    device.Wait();
    dlclose(library);
  }
  for (const int number : device.ReadBack(out, 4)) std::printf("%d", number);
})");
  const Outcome built = Compile(Path("main.asc"), {source("2", "Second")});
  ASSERT_EQ(built.status, 0) << built;
  EXPECT_EQ(Shell({"./program"}).out, "1234");
}

TEST_F(Simulator, SkipsAnEndlessCopyAndRefusesAnEarlyGather) {
  Write("kernels.asc", R"(
#include "case.h"

__global__ __vector__ void Copy(__gm__ float* data, int bytes) {
  copy_gm_to_ubuf_align_b32(UB_FLOATS(0), data, 0, 4000, bytes, 0, 0, 0, 0);
  SYNC(MTE2, MTE3);
  copy_ubuf_to_gm_align_b32(data, UB_FLOATS(0), 0, 4000, bytes, 0, 0, 0, 0);
}

// The gather waits in its pipe for a set that comes later in the program.
__global__ __vector__ void Gather(bool has_offsets) {
  volatile __ubuf__ uint32_t* offsets = AT(__ubuf__, uint32_t, 0);
  for (int i = 0; i < 64; ++i) offsets[i] = has_offsets ? 4 : 0;
  WAIT(S, V, 0);
  vgather(AT(__ubuf__, uint32_t, 512), AT(__ubuf__, uint32_t, 0), 0, 8, 1);
  for (int i = 0; i < 64; ++i) offsets[i] = 4;
  SET(S, V, 0);
}

int main(int, char** argv) {
  Device device;
  if (*argv[1] == 'c') {
    Copy<<<1, nullptr, device.stream>>>(device.Zeroed<float>(8), -4);
  } else {
    Gather<<<1, nullptr, device.stream>>>(*argv[1] == 'h');
  }
})");
  const Outcome built = Compile(Path("kernels.asc"));
  ASSERT_EQ(built.status, 0) << built;
  EXPECT_EQ(Record({"copy"}).status, 0);
  EXPECT_THAT(Npusan({"check", "trace.npt"}).out, HasSubstr("4294967292 as its length"));
  EXPECT_EQ(Record({"has its offsets"}).status, 0);
  const Outcome early = Record({"early"});
  EXPECT_EQ(early.status, 70);
  EXPECT_THAT(early.err, HasSubstr("a vgather that is issued before its inputs are written"));
}

}  // namespace
}  // namespace npusan::testing
