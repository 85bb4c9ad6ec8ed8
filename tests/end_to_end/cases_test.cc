// Builds, records and checks the programs under tests/programs.
//
// A case is built twice. With -DBUG=0 it must succeed with a complete and empty report. With
// -DBUG=1, each line marked `// expect: KIND` must be cited by a finding of that kind, and no kind
// may appear but those and the ones after `// also:`. `// flags:` adds options for `npusan cc`, and
// `// check:` for `npusan check`. A program in selfcheck/ compares its own results, and is built
// once. `// warns:` names a warning that a correct program draws on purpose.
//
// A case that is not SIMT is also recorded on the test device, in each layout of the vendor's
// probes, and must give the same findings there unless kLacks says what its records lack.
// Every trace must also pass CompareReplays().
#include <nlohmann/json.hpp>
#include <set>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "common/system/files.h"
#include "common/vendor/layout.h"
#include "gmock/gmock.h"
#include "tests/support/replay_comparison.h"
#include "tests/support/tools.h"

namespace npusan::testing {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using Marks = std::set<std::pair<std::string, int>>;  // Words with their lines.

// The hooks take a kernel with the second section for one with the vendor's probes.
const std::string kIdleSection = ".renamed_to_run_on_the_test_device";
const std::string kVendorSection = ".init_array_sanitizer_file_mapping";

// A case whose findings depend on a fact that the vendor's records lack.
struct Lack {
  std::string_view name;
  std::string_view last_layout;  // That lacks it.
  // What the records give instead, as a Gist() without lines.
  std::set<std::string> correct;
  std::set<std::string> faulty;
};
const std::set<std::string> kUndecidedRace{"incomplete", "warning race"};
const std::vector<Lack> kLacks{
    // The argument that an address came from.
    {"mem_tile_in_next_argument", "master", {}, {}},
    // The values that polls read.
    {"race_message_freed_early", "master", {"warning race"}, {"warning race"}},
    {"race_flag_overtakes_data", "master", {"warning race"}, {"warning race"}},
    {"race_read_ahead_of_soft_barrier", "master", {"warning race"}, {"error race", "warning race"}},
    // ld_dev, st_dev and st_atomic have no probes.
    {"race_counter_bumped_early", "master", kUndecidedRace, kUndecidedRace},
    {"race_flag_of_another_stream", "master", kUndecidedRace, kUndecidedRace},
    {"race_loops_that_do_not_poll", "master", {"incomplete"}, {"incomplete"}},
    {"race_poll_without_dcci", "master", {"incomplete"}, {"incomplete"}},
    {"sync_endless_poll", "master", {"incomplete"}, {"incomplete"}},
    // Whether a unit flag flips.
    {"sync_unit_flag_never_set", "master", {}, {"incomplete"}},
    // The name of the reduction. The finding stays, and cites other padding.
    {"init_padding_summed", "26.1.0", {}, {"error uninitialized-read"}},
};

// Each finding as its severity, its kind and the outermost line of each of its locations. An
// incomplete report says so.
std::set<std::string> Gist(const std::string& report, bool with_lines) {
  std::set<std::string> gist;
  const Json json = Json::parse(report);
  if (!json["complete"].get<bool>()) gist.insert("incomplete");
  for (const Json& finding : json["findings"]) {
    std::set<int> lines;
    for (const Json& location : finding["locations"]) {
      int line = 0;
      for (const Json& frame : location["frames"]) {
        if (frame["file"].get<std::string>().ends_with(".asc")) line = frame["line"];
      }
      lines.insert(line);
    }
    gist.insert(finding["severity"].get<std::string>() + " " + finding["kind"].get<std::string>() +
                (with_lines ? " " + Json(lines).dump() : ""));
  }
  return gist;
}

Words ProgramsIn(const std::string& folder) {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(SourcePath("tests/programs/" + folder))) {
    if (entry.path().extension() == ".asc")
      names.insert(folder + "/" + entry.path().stem().string());
  }
  return {names.begin(), names.end()};
}

class ProgramTest : public ToolTest, public ::testing::WithParamInterface<std::string> {
 protected:
  fs::path Source() const { return SourcePath("tests/programs/" + GetParam() + ".asc"); }

  std::vector<std::pair<std::string, int>> Marked(const std::string& label) const {
    std::vector<std::pair<std::string, int>> marks;
    int number = 0;
    const std::string text = ReadFile(Source()).value();
    for (const absl::string_view line : absl::StrSplit(text, '\n')) {
      ++number;
      const std::pair<std::string, std::string> parts = absl::StrSplit(line, "// " + label + ": ");
      for (const auto word : absl::StrSplit(parts.second, ' ', absl::SkipEmpty()))
        marks.emplace_back(word, number);
    }
    return marks;
  }
  Words With(Words words, const std::string& label) const {
    for (const auto& [word, line] : Marked(label)) words.push_back(word);
    return words;
  }

  Outcome CheckProgram(bool has_bug) const {
    Write("section.h", "asm(\".pushsection " + kIdleSection + "; .byte 0; .popsection\");\n");
    const Outcome built = Compile(
        Source(), With({has_bug ? "-DBUG=1" : "-DBUG=0", "-include", "section.h"}, "flags"));
    EXPECT_EQ(built.status, 0) << built;
    const Outcome recorded = Record();
    EXPECT_TRUE(has_bug || recorded.status == 0) << recorded;
    const std::string program = Read("program");
    fs::remove(Path("program"));  // The trace must stand alone.
    Outcome checked = Check("trace.npt");
    CompareReplays(Trace::Open(Path("trace.npt")).value());
    if (GetParam().starts_with("cases/") && !GetParam().starts_with("cases/simt_")) {
      Write("program", absl::StrReplaceAll(program, {{kIdleSection, kVendorSection}}));
      fs::permissions(Path("program"), fs::perms::owner_all);
      for (const vendor::Layout& layout : vendor::kLayouts)
        CompareOnTestDevice(layout, checked, has_bug);
    }
    return checked;
  }

  Outcome Check(const std::string& trace) const {
    return Npusan(With({"check", "--format=json", trace}, "check"));
  }

  void CompareOnTestDevice(const vendor::Layout& layout, const Outcome& own, bool has_bug) const {
    const std::string name(layout.name);
    SCOPED_TRACE("probe layout " + name);
    const Outcome recorded =
        Npusan({"record", "-o", "vendor.npt", "--probe-layout", name, "--buffer-size", "1", "--",
                "sh", "-c", "TEST_DEVICE_LAYOUT=$0 LD_PRELOAD=$LD_PRELOAD:$1 exec ./program", name,
                BuildPath("tests/libnpusan_test_device.so")});
    const Outcome checked = Check("vendor.npt");
    const auto lack = std::ranges::find_if(kLacks, [&](const Lack& candidate) {
      return Source().stem() == candidate.name &&
             layout.column <= vendor::FindLayout(candidate.last_layout)->column;
    });
    ASSERT_NE(checked.out, "") << recorded << checked;
    if (lack != kLacks.end()) {
      EXPECT_EQ(Gist(checked.out, false), has_bug ? lack->faulty : lack->correct);
      return;
    }
    EXPECT_EQ(Gist(checked.out, true), Gist(own.out, true)) << Npusan({"check", "vendor.npt"});
    EXPECT_EQ(checked.status, own.status) << recorded << Npusan({"check", "vendor.npt"});
  }

  void ExpectClean() const {
    const Outcome checked = CheckProgram(false);
    ASSERT_EQ(checked.status, 0) << Npusan({"check", "trace.npt"});
    Words kinds;
    const Json findings = Json::parse(checked.out)["findings"];
    for (const Json& finding : findings) kinds.push_back(finding["kind"]);
    EXPECT_EQ(kinds, With({}, "warns")) << Npusan({"check", "trace.npt"});
  }
};

using Case = ProgramTest;
using Selfcheck = ProgramTest;

TEST_P(Selfcheck, ComputesRightAndIsClean) { ExpectClean(); }

TEST_P(Case, CorrectTwinIsClean) { ExpectClean(); }

TEST_P(Case, FaultIsFound) {
  const Outcome checked = CheckProgram(true);
  ASSERT_THAT(checked.status, ::testing::AnyOf(0, 1)) << checked;
  SCOPED_TRACE(Npusan({"check", "trace.npt"}).out);
  const Json findings = Json::parse(checked.out)["findings"];
  const Words allowed = With(With({}, "expect"), "also");
  Marks cited;
  bool has_error = false;
  for (const Json& finding : findings) {
    EXPECT_THAT(allowed, ::testing::Contains(finding["kind"].get<std::string>()));
    has_error |= finding["severity"] == "error";
    for (const Json& location : finding["locations"]) {
      for (const Json& frame : location["frames"]) {
        if (frame["file"] == Source().string()) cited.emplace(finding["kind"], frame["line"]);
      }
    }
  }
  EXPECT_THAT(Marked("expect"), ::testing::Not(::testing::IsEmpty()));
  for (const auto& mark : Marked("expect")) EXPECT_THAT(cited, ::testing::Contains(mark));
  EXPECT_LE(findings.size(), std::max<size_t>(4, Marked("expect").size()))
      << "one bug must not flood the report";
  EXPECT_EQ(checked.status, has_error ? 1 : 0);
}

std::string NameOf(const ::testing::TestParamInfo<std::string>& info) {
  return fs::path(info.param).filename();
}

INSTANTIATE_TEST_SUITE_P(, Case, ::testing::ValuesIn(ProgramsIn("cases")), NameOf);
INSTANTIATE_TEST_SUITE_P(, Selfcheck, ::testing::ValuesIn(ProgramsIn("selfcheck")), NameOf);

}  // namespace
}  // namespace npusan::testing
