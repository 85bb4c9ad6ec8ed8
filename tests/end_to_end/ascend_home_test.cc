// Sources that use only builtins behave alike whatever ASCEND_HOME_PATH names.
#include "gmock/gmock.h"
#include "tests/support/tools.h"

namespace npusan::testing {
namespace {

using ::testing::HasSubstr;

class AscendHomeTest : public ToolTest, public ::testing::WithParamInterface<const char*> {
 protected:
  AscendHomeTest() {
    for (const std::string root : {"checkout/", "installation/x86_64-linux/asc/"}) {
      Write(root + "include/kernel_operator.h", "#error Nothing includes this.\n");
    }
    Write("installation/x86_64-linux/include/acl/acl.h", "#error This is the real runtime's.\n");
    Write("installation/x86_64-linux/lib64/libascendcl.so", "the real runtime");
    Write("runtime-only/include/acl/acl.h", "#error This is the real runtime's.\n");
  }

  Outcome Run(Words command) const {
    command.insert(command.begin(), {"env", "ASCEND_HOME_PATH=" + Path(GetParam()).string()});
    return Shell(command);
  }

  const std::string npusan_ = BuildPath("bin/npusan");
};

TEST_P(AscendHomeTest, TheSampleOperatorMatchesItsCase) {
  const Outcome run = Run({npusan_, "run", SourcePath("samples/row_scale/op_kernel/row_scale.cpp"),
                           "--case", SourcePath("samples/row_scale/case.json")});
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_THAT(run.err, HasSubstr("1 of 1 expected output matched"));
}

INSTANTIATE_TEST_SUITE_P(Folders, AscendHomeTest,
                         ::testing::Values("checkout", "installation", "runtime-only"));

using MissingAscendcTest = ToolTest;

TEST_F(MissingAscendcTest, SaysWhereAscendCComesFrom) {
  Write("add.asc", "#include \"kernel_operator.h\"\n");
  const Outcome build =
      Shell({"env", "ASCEND_HOME_PATH=.", BuildPath("bin/npusan"), "cc", "-c", "add.asc"});
  EXPECT_EQ(build.status, 1);
  EXPECT_THAT(build.err, HasSubstr("neither --ascendc nor ASCEND_HOME_PATH"));
  EXPECT_EQ(Npusan({"cc", "--ascendc=.", "-c", "add.asc"}).status, 2);
}

}  // namespace
}  // namespace npusan::testing
