// A hang is proved and not timed, and a kernel's crash ends only that kernel.
#include "absl/strings/str_cat.h"
#include "common/system/files.h"
#include "gmock/gmock.h"
#include "tests/support/tools.h"

namespace npusan::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class ProgramWithModes : public ToolTest {
 protected:
  void Build(const std::string& name, const Words& flags = {}) {
    name_ = name;
    const Outcome built = Compile(Source(), flags);
    ASSERT_EQ(built.status, 0) << built;
  }

  // "file:line" of the line that ends with this comment.
  std::string Place(const std::string& comment) const {
    const std::string text = ReadFile(Source()).value();
    const size_t end = text.find("// " + comment + "\n");
    EXPECT_NE(end, std::string::npos) << comment;
    return absl::StrCat(name_, ":", std::ranges::count(text.substr(0, end), '\n') + 1);
  }

  // What the program printed, and then the report.
  Outcome Run(const std::string& mode, const std::string& limit = "600") const {
    const Outcome recorded = Npusan({"record", "-o", "trace.npt", "--", "env",
                                     "NPUSAN_SIMULATOR_STALL_LIMIT=" + limit, "./program", mode});
    const Outcome checked = Npusan({"check", "trace.npt"});
    return {checked.status, recorded.out + "\n" + checked.out, recorded.err};
  }

 private:
  std::filesystem::path Source() const { return SourcePath("tests/programs/simulator/" + name_); }

  std::string name_;
};

using Hangs = ProgramWithModes;
using KernelCrashes = ProgramWithModes;

TEST_F(Hangs, AreDeclaredOnlyWhenNothingCanGoOn) {
  ASSERT_NO_FATAL_FAILURE(Build("waiting.asc"));
  const auto ends = [](const std::string& statuses) {
    return AllOf(::testing::StartsWith(statuses + "\n"), Not(HasSubstr("deadlock")));
  };
  EXPECT_THAT(Run("sleeper", "1").out, ends("0 "));
  EXPECT_THAT(Run("value and sleeper", "1").out, ends("0 "));
  EXPECT_THAT(Run("stopped peer", "1").out, ends("0 0 "));
  EXPECT_THAT(Run("alarm").out, ends("0 "));
  EXPECT_THAT(Run("timeout").out, ends("507046 0 "));
  EXPECT_THAT(Run("destructor").out, ends(""));

  const auto hangs = AllOf(HasSubstr("error[deadlock]"), HasSubstr(Place("The poll.")));
  EXPECT_THAT(Run("exit").out, hangs);
  EXPECT_THAT(Run("blocked threads").out, AllOf(HasSubstr("507014 "), hangs));
  EXPECT_THAT(Run("waiting peer").out, AllOf(HasSubstr("507014 507014 "), hangs));

  for (const std::string mode : {"query", "value and query"}) {
    const Outcome limited = Run(mode, "1");
    EXPECT_EQ(limited.status, 3) << limited;
    EXPECT_THAT(mode == "query" ? limited.out : limited.err,
                HasSubstr("limit of 1 s without progress (NPUSAN_SIMULATOR_STALL_LIMIT)"));
  }
}

TEST_F(KernelCrashes, AreCitedAtTheirLines) {
  for (const char* chip : {"--npu-arch=dav-2201", "--npu-arch=dav-3510"}) {
    ASSERT_NO_FATAL_FAILURE(Build("crashes.asc", {chip}));
    for (const auto& [mode, cause] : {std::pair{"recursion", "its stack overflow"},
                                      {"large array", "its stack overflow"},
                                      {"variable array", "its stack overflow"},
                                      {"abort", "its call of abort"},
                                      {"exit", "its call of exit"},
                                      {"trap", "its trap"},
                                      {"function pointer", "its use of a wild pointer"},
                                      {"string", "its use of a wild pointer"},
                                      {"constant", "its use of a wild pointer"}}) {
      const Outcome run = Run(mode);
      EXPECT_EQ(run.status, 3) << chip << run;
      EXPECT_THAT(run.out, AllOf(HasSubstr("507015 0 "), HasSubstr(cause), HasSubstr(Place(mode))));
    }
  }
}

TEST_F(KernelCrashes, CanBeDebugged) {
  ASSERT_NO_FATAL_FAILURE(Build("crashes.asc", {"-g"}));
  const Outcome session =
      Shell({"gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-ex",
             "set breakpoint pending on", "-ex", "break Large", "-ex", "run", "-ex", "backtrace 2",
             "-ex", "continue", "--args", "./program", "large array"});
  EXPECT_THAT(session.out, AllOf(HasSubstr("hit Breakpoint 1"), HasSubstr("in Kernel"),
                                 HasSubstr("exited normally")))
      << session;
}

}  // namespace
}  // namespace npusan::testing
