// What npusan takes from an operator's build files.
#include "simulator/cases/build_settings.h"

#include "gmock/gmock.h"
#include "simulator/cases/refusal.h"
#include "tests/support/tools.h"

namespace npusan::operators {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

class BuildSettingsTest : public testing::ToolTest {
 protected:
  BuildSettings With(const std::string& file, const std::string& text) const {
    std::filesystem::create_directories(Path(file).parent_path());
    Write(file, text);
    return ReadBuildSettings(Path("math/add/op_kernel/arch22/add.cpp"), "Add");
  }
  BuildSettings WithCmake(const std::string& text) const {
    return With("math/add/op_host/CMakeLists.txt", text);
  }
  BuildSettings WithLibrary(const std::string& entries) const {
    return With("scripts/kernel/binary_config/ascendc_config.json", "[" + entries + "]");
  }
};

TEST_F(BuildSettingsTest, EverySpellingTurnsAutomaticSyncOff) {
  for (const char* text :
       {"add_ops_compile_options(ALL OPTIONS --cce-auto-sync=off)",
        "add_ops_compile_options(OP_NAME Add\r\n OPTIONS -Werror \"--cce-auto-sync=false\")",
        "\xef\xbb\xbfset(flags \"-O2;--cce-auto-sync=off\") # --cce-auto-sync=on",
        "ADD_KERNEL_SOURCES (AUTO_SYNC FALSE)",
        "add_kernel_sources(COMPUTE_UNITS ascend950 ascend910b AUTO_SYNC false)"}) {
    EXPECT_THAT(WithCmake(text).auto_sync, ElementsAre(false)) << text;
  }
  EXPECT_THROW(WithCmake("set(flags --cce-auto-sync=maybe)"), Refusal);
}

TEST_F(BuildSettingsTest, OtherChipsOperatorsAndCommentsDoNotCount) {
  for (const char* text : {"add_kernel_sources(COMPUTE_UNITS ascend950 AUTO_SYNC false)",
                           "add_ops_compile_options(Sub OPTIONS --cce-auto-sync=off -DSUB)",
                           "#[[\nadd_kernel_sources(AUTO_SYNC false)\n]]",
                           "if(DEBUG)\nadd_ops_compile_options(ALL OPTIONS -DDUMP)\nendif()"}) {
    const BuildSettings settings = WithCmake(text);
    EXPECT_THAT(settings.auto_sync, IsEmpty()) << text;
    EXPECT_THAT(settings.macros, IsEmpty()) << text;
  }
}

TEST_F(BuildSettingsTest, TheLibrarysFileDecidesWhereCmakeIsSilent) {
  const std::string add = R"({"name": "Add", "compute_units": ["ascend910b"], )";
  EXPECT_THAT(WithLibrary(add + R"("auto_sync": false})").auto_sync, ElementsAre(false));
  const BuildSettings by_chip = WithLibrary(
      R"({"name": "Add", "compute_units": ["ascend950"], "auto_sync": false}, )" + add +
      R"("auto_sync": {"ascend910b": true}, "compile_options": {"ascend910b": ["-DA=1"]}})");
  EXPECT_THAT(by_chip.auto_sync, ElementsAre(true));
  EXPECT_THAT(by_chip.macros, ElementsAre("-DA=1"));
  EXPECT_THAT(WithCmake("add_kernel_sources(AUTO_SYNC false)").auto_sync, ElementsAre(false));
  EXPECT_THROW(WithLibrary("{"), Refusal);
}

}  // namespace
}  // namespace npusan::operators
