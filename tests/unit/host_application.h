// The fixture for whole applications on built events. Each test runs as a faulty program and as its
// correct twin.
#pragma once

#include "gmock/gmock.h"
#include "tests/support/trace_builder.h"

namespace npusan::testing {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Facts = std::vector<LaunchFacts::Fact>;

inline constexpr LaunchShape kOneCore{1, 0, 1};
inline constexpr uint64_t kFirst = 0x100, kSecond = 0x200, kEvent = 0x300, kOther = 0x400,
                          kModel = 0x500;
inline constexpr uint64_t kKey = 77, kDomain = 9, kHost = 0x550000000000, kFar = 0x130000000000;
inline constexpr int32_t kTimedOut = 507046;

class Application : public ::testing::TestWithParam<bool> {
 protected:
  void Write(uint64_t address, uint64_t stream = 0, uint32_t line = 1, uint64_t bytes = 256) {
    Run(address, stream, [&](CoreBuilder& core) {
      core.Fill(0).Fill(256).Sync(Pipe::kVector, Pipe::kMte3).At(line).Store(address, 0, bytes);
    });
  }
  void Read(uint64_t address, uint64_t stream = 0, uint32_t line = 2, uint64_t bytes = 256) {
    Run(address, stream, [&](CoreBuilder& core) { core.At(line).Load(0, address, bytes); });
  }
  void Run(uint64_t argument, uint64_t stream, const std::function<void(CoreBuilder&)>& body) {
    trace.At(0).Launch(kOneCore, body, stream, {0, {{argument, 1}}, facts}, executions);
  }
  void Add(Call call, std::initializer_list<uint64_t> arguments, uint32_t line = 0,
           std::initializer_list<uint64_t> list = {}) {
    trace.At(line).Add(call, arguments, 0, {list.begin(), list.size()});
    trace.At(0);
  }
  void Map(uint64_t address, uint64_t physical) {
    Add(Call::aclrtMapMem, {address, 256, 0, physical});
  }
  void Reserve(uint64_t physicals) {
    Add(Call::aclrtReserveMemAddress, {kFar, 1 << 20});
    for (uint64_t handle = 1; handle <= physicals; ++handle) {
      Add(Call::aclrtMallocPhysical, {handle, 256}, 0, {1, 0});
      physicals_ = handle;
    }
  }
  void StartAllocator() { Add(Call::mstxDomainCreateA, {kDomain, trace.Text("ptaCaching")}); }
  void Register(uint64_t address, uint64_t bytes = 256, uint64_t domain = kDomain) {
    Add(Call::mstxMemRegionsRegister, {domain}, 0, {address, bytes, 0});
  }
  void Unregister(uint64_t address, uint32_t line = 0, uint64_t domain = kDomain) {
    Add(Call::mstxMemRegionsUnregister, {domain}, line, {address});
  }

  void Check() {
    trace.In(1);
    for (uint64_t handle = 1; handle <= physicals_; ++handle)
      Add(Call::aclrtFreePhysical, {handle});
    report = trace.Check(options);
  }
  // The faulty program has just this finding, and its twin none.
  void Expect(const std::string& finding, const std::string& words = "") {
    Check();
    EXPECT_THAT(report.gaps, IsEmpty());
    if (!bug) {
      EXPECT_THAT(Found(report), IsEmpty());
      return;
    }
    ASSERT_THAT(Found(report), ElementsAre(finding));
    EXPECT_THAT(report.findings[0].message + "; " + report.findings[0].fix, HasSubstr(words));
  }
  // The same for a gap, with no finding in either.
  void ExpectGap(const std::string& words) {
    Check();
    EXPECT_THAT(Found(report), IsEmpty());
    EXPECT_EQ(VerdictOf(report), bug ? Verdict::kIncomplete : Verdict::kPassed);
    if (bug) {
      EXPECT_THAT(report.gaps, Contains(HasSubstr(words)));
    }
  }

  const bool bug = GetParam();
  TraceBuilder trace;
  const uint64_t data = trace.Unwritten(1024);
  Facts facts;
  uint32_t executions = 1;
  CheckOptions options;
  Report report;

 private:
  uint64_t physicals_ = 0;
};

inline std::string NameOfTwin(const ::testing::TestParamInfo<bool>& info) {
  return info.param ? "Faulty" : "Correct";
}

}  // namespace npusan::testing
