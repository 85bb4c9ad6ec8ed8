// Runs the program of tests/npu_host, whose kernels have the vendor's probes, on its mock runtime.
#pragma once

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "nlohmann/json.hpp"
#include "tests/support/tools.h"

namespace npusan::testing {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class NpuHost : public ToolTest {
 protected:
  NpuHost() {
    std::filesystem::create_symlink(BuildPath("bin/npusan"), Path("npusan"));
    std::filesystem::create_symlink(BuildPath("tests/npu_host/mock_program"), Path("program"));
    std::filesystem::copy(BuildPath("tests/npu_host/libmock_kernels.so"), Path("probed.o"));
    SetToolkit("26.0.0");
  }

  void SetToolkit(const std::string& version) const {
    Write("cann/share/info/mindstudio-sanitizer/version.info",
          "\xef\xbb\xbf[PACKAGE]\r\nName=mindstudio-sanitizer\r\nVersion=" + version + "\r\n");
  }
  Outcome Script(const std::string& script) const {
    return Shell({"env", "--default-signal=INT", "ASCEND_HOME_PATH=cann", "bash", "-c", script});
  }
  // Records the program, which takes `steps`.
  Outcome Run(const std::string& steps, const std::string& options = "",
              const std::string& variables = "", const std::string& image = "probed.o") const {
    return Script(absl::StrCat(variables, " ./npusan record --buffer-size 1 ", options,
                               " ./program ", image, " ", steps));
  }
  // The words of the report, however its lines are broken.
  std::string Check(int status) const {
    const Outcome checked = Npusan({"check", "trace.npt"});
    EXPECT_EQ(checked.status, status) << checked;
    std::string report;
    for (const auto word : absl::StrSplit(checked.out, absl::ByAnyChar(" \n"), absl::SkipEmpty())) {
      absl::StrAppend(&report, word, " ");
    }
    return report;
  }
  Words Kinds() const {
    const auto report = nlohmann::json::parse(Npusan({"check", "--format=json", "trace.npt"}).out);
    Words kinds;
    for (const auto& finding : report["findings"]) kinds.push_back(finding["kind"]);
    return kinds;
  }
  std::string Info() const { return Npusan({"info", "trace.npt"}).out; }
  void MakeUnprobed() const {
    ASSERT_EQ(
        Shell({"objcopy", "-R", ".init_array_sanitizer_file_mapping", "probed.o", "unprobed.o"})
            .status,
        0);
  }
};

}  // namespace npusan::testing
