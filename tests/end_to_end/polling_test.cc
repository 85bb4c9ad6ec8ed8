// Which loops poll, and what they cost in a trace.
#include <algorithm>

#include "tests/end_to_end/report_fixture.h"

namespace npusan::testing {
namespace {

class Polling : public ReportTest {
 protected:
  // The program is clean for `protocol`, and with its fault gives only errors of one kind.
  void ExpectTwins(const std::string& protocol, const std::string& kind = "race") const {
    SCOPED_TRACE(protocol);
    const Outcome correct = Npusan({"run", "--fail-on=warning", "./program", protocol});
    EXPECT_EQ(correct.status, 0) << correct;
    const Outcome faulty = Npusan({"run", "-o", "r.json", "./program", protocol, "bug"});
    EXPECT_EQ(faulty.status, 1) << faulty;
    const Json report = JsonIn("r.json");
    EXPECT_FALSE(report["findings"].empty()) << faulty;
    for (const Json& finding : report["findings"]) {
      EXPECT_EQ(finding["kind"], kind) << faulty;
      EXPECT_EQ(finding["severity"], "error") << faulty;
    }
  }
};

TEST_F(Polling, OrdersTasksByTheValuesOfTheirFlags) {
  const Outcome built = Compile(SourcePath("tests/programs/simulator/waits-between-tasks.asc"));
  ASSERT_EQ(built.status, 0) << built;
  for (const char* protocol :
       {"stores-in-steps", "stores-from-zero", "adds-in-steps", "counts-down", "bits", "changes",
        "toggle", "flag-left-set", "host-polls"}) {
    ExpectTwins(protocol);
  }
}

TEST_F(Polling, InSimtFollowsOnlyTheWritesThatItNeeds) {
  const Outcome built =
      Compile(SourcePath("tests/programs/simulator/simt-waits.asc"), {"--npu-arch=dav-3510"});
  ASSERT_EQ(built.status, 0) << built;
  for (const char* protocol : {"consumer-first", "consumer-last", "atomic-poll", "warps", "rounds",
                               "ticket", "exclusion"}) {
    ExpectTwins(protocol);
  }
  EXPECT_EQ(Shell({"./program", "minimum"}).status, 0);
}

TEST_F(Polling, IsGivenUpThoughABlockSharesItThroughUb) {
  const Outcome built =
      Compile(SourcePath("tests/programs/simulator/simt-waits.asc"), {"--npu-arch=dav-3510"});
  ASSERT_EQ(built.status, 0) << built;
  ExpectTwins("shared-poll", "deadlock");
}

TEST_F(Polling, IsGivenUpWhenLoopsOnlyStirEachOther) {
  Write("stir.asc", R"(
#include "case.h"

__global__ __vector__ void Kernel(__gm__ int32_t* flags) {
  for (int beats = 1; ld_dev(flags, 0) == 0; ++beats) st_dev(beats, flags + 1 + get_block_idx(), 0);
}

int main() {
  Device device;
  Kernel<<<2, nullptr, device.stream>>>(device.Zeroed<int32_t>(16));
})");
  const Outcome ran = Npusan({"run", "stir.asc", "-I", SourcePath("tests/programs/cases")});
  EXPECT_EQ(ran.status, 3) << ran;
  EXPECT_THAT(ran.out + ran.err, HasSubstr("only change what each other reads"));
}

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

TEST_F(Polling, IsNotWhatALoopDoesThatTestsAResult) {
  Write("iterate.asc", R"(
#include "case.h"

// Block 0 writes the input while block 1 reads it. Only the bytes at 512 come from the copy.
template <int kResult, int kTested, int kUsed = 512>
__global__ __vector__ void Kernel(__gm__ float* input) {
  Fill(UB_FLOATS(0), 1);
  pipe_barrier(PIPE_ALL);
  if (get_block_idx() == 0) return Store(input, UB_FLOATS(0), 256);
  for (int i = 0; i < 4; ++i) {
    Load(UB_FLOATS(512), input, 256);
    pipe_barrier(PIPE_ALL);
    Double(UB_FLOATS(kResult), UB_FLOATS(kUsed));
    pipe_barrier(PIPE_ALL);
    if (*UB_FLOATS(kTested) > 100) break;
    pipe_barrier(PIPE_ALL);
  }
}

int main(int, char** argv) {
  Device device;
  float* input = device.Zeroed<float>(64);
  if (*argv[1] == 'e') Kernel<1024, 1024><<<2, nullptr, device.stream>>>(input);
  if (*argv[1] == 'i') Kernel<512, 512><<<2, nullptr, device.stream>>>(input);
  if (*argv[1] == 'c') Kernel<1024, 512><<<2, nullptr, device.stream>>>(input);
  if (*argv[1] == 'u') Kernel<1024, 512, 0><<<2, nullptr, device.stream>>>(input);
})");
  const Outcome built = Compile(Path("iterate.asc"));
  ASSERT_EQ(built.status, 0) << built;
  const auto races = [&](const std::string& tested) {
    EXPECT_EQ(Record({tested}).status, 0);
    const Outcome checked = Npusan({"check", "--format=json", "trace.npt"});
    EXPECT_LE(checked.status, 1) << checked;
    return checked.out.find(R"("race")") != std::string::npos;
  };
  EXPECT_TRUE(races("elsewhere"));
  EXPECT_TRUE(races("in place"));
  EXPECT_TRUE(races("copied and used"));
  EXPECT_TRUE(races("unused but for the test"));
}

TEST_F(Polling, EndsBehindAFunctionPointerUnlessItGetsSomewhere) {
  Write("hidden.asc", R"(
#include "case.h"

__attribute__((noinline)) int Read(__gm__ int32_t* flag) { return ld_dev(flag, 0); }

__global__ __vector__ void Kernel(__gm__ int32_t* flag, char mode) {
  int (*volatile read)(__gm__ int32_t*) = Read;
  volatile __ubuf__ int32_t* count = AT(__ubuf__, int32_t, 0);
  if (get_block_idx() == 2) {
    if (mode == 'w') st_dev(1, flag, 0);
  } else if (mode == 'r') {
    for (int i = 0; i < 2000000 && read(flag) == 0;) ++i;
  } else if (mode == 'u') {
    for (*count = 0; read(flag) == 0 && (*count = *count + 1) < 200000;) continue;
  } else {
    while (read(flag) == 0) continue;
  }
}

int main(int, char** argv) {
  Device device;
  Kernel<<<3, nullptr, device.stream>>>(device.Zeroed<int32_t>(16), *argv[1]);
  return aclrtSynchronizeStream(device.stream) == ACL_SUCCESS ? 0 : 1;
})");
  const Outcome built = Compile(Path("hidden.asc"));
  ASSERT_EQ(built.status, 0) << built;
  for (const char* mode : {"written", "register counts", "ub counts"}) {
    EXPECT_EQ(Shell({"./program", mode}).status, 0) << mode;
  }
  EXPECT_EQ(Record({"never written"}).status, 1);
  EXPECT_THAT(Npusan({"check", "trace.npt"}).out, ::testing::HasSubstr("polls GM forever"));
}

}  // namespace
}  // namespace npusan::testing
