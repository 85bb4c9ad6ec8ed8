// Runs the examples of docs/findings.md, each as the faulty and as the mended program.
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"
#include "tests/end_to_end/report_fixture.h"
#include "tests/support/ascendc.h"

namespace npusan::testing {
namespace {

struct Example {
  std::string kind;
  std::string place;  // kernel, simt, ascendc, host or case: the word after "```diff".
  std::string blocks = "1";
  std::array<std::string, 2> code;  // Mended, then faulty.
  std::string case_file;
};

Words LinesOfThePage() {
  return absl::StrSplit(ReadFile(SourcePath("docs/findings.md")).value(), '\n');
}

std::vector<Example> Examples() {
  std::vector<Example> examples;
  bool in_code = false;
  for (const std::string& line : LinesOfThePage()) {
    if (line.starts_with("### ")) {
      examples.push_back({line.substr(4)});
    } else if (line.starts_with("```")) {
      const Words words = absl::StrSplit(line, ' ');
      in_code = words[0] == "```diff";
      if (in_code) examples.back().place = words.at(1);
      if (words.size() > 2) examples.back().blocks = words[2];
    } else if (!in_code && line.starts_with("    ") && !examples.empty()) {
      examples.back().case_file += line;
    } else if (in_code) {
      if (line[0] != '-') examples.back().code[0] += line.substr(1) + '\n';
      if (line[0] != '+') examples.back().code[1] += line.substr(1) + '\n';
    }
  }
  return examples;
}

constexpr char kKernel[] =
    "__global__ __vector__ void K$0(__gm__ float* gm) {\nauto* ub = UB_FLOATS(0);\n$1}\n";

constexpr char kHostPrelude[] = R"(#include "host_case.h"
#include "mstx/ms_tools_ext.h"
#include "npusan_watch.h"
__global__ __vector__ void ProduceAt(__gm__ float* data, int offset) {
  Fill(UB_FLOATS(0), 1.0f);
  SYNC(V, MTE3);
  Store(data + offset, UB_FLOATS(0), kTile);
}
)";

// One program for all of them, whose argument is twice an example's index, and one more if faulty.
std::string ProgramOf(const std::vector<Example>& examples, bool is_simt) {
  std::string text =
      is_simt ? "#include \"case.h\"\n#include \"simt_api/asc_simt.h\"\n" : kHostPrelude;
  std::string cases;
  for (size_t i = 0; i < 2 * examples.size(); ++i) {
    const Example& example = examples[i / 2];
    const std::string& code = example.code[i % 2];
    if (example.place == "host") {
      absl::SubstituteAndAppend(&cases, "case $0: {\n$1} break;\n", i, code);
      continue;
    }
    absl::SubstituteAndAppend(&text, is_simt ? "__global__ void K$0(float* gm) {\n$1}\n" : kKernel,
                              i, code);
    absl::SubstituteAndAppend(&cases, "case $0: K$0<<<$1, $2, stream>>>(gm); break;\n", i,
                              example.blocks, is_simt ? "256, 0" : "nullptr");
  }
  return text + R"(int main(int, char** arguments) {
  Device device;
  aclrtStream stream = device.stream;
  float* gm = device.Zeroed<float>(256);
  void* block = nullptr;
  switch (std::atoi(arguments[1])) {
)" + cases +
         "}\ndevice.Wait();\ndevice.ReadBack(gm, 256);\n}\n";
}

class DocumentedFindings : public ReportTest {
 protected:
  // The run writes r.json.
  void ExpectKind(const Words& run, const std::string& kind, bool is_faulty) const {
    const Outcome ran = Npusan(run);
    std::set<std::string> found;
    const Json report = JsonIn("r.json");
    for (const Json& finding : report["findings"]) found.insert(finding["kind"]);
    EXPECT_EQ(found, is_faulty ? std::set{kind} : std::set<std::string>()) << kind << ran;
    EXPECT_TRUE(is_faulty || ran.status == 0) << kind << ran;
  }

  void ExpectEachKind(const std::set<std::string>& places, const Words& flags) const {
    std::vector<Example> examples = Examples();
    std::erase_if(examples, [&](const Example& one) { return !places.contains(one.place); });
    ASSERT_FALSE(examples.empty());
    Write("examples.asc", ProgramOf(examples, places.contains("simt")));
    const Outcome built = Compile("examples.asc", flags);
    ASSERT_EQ(built.status, 0) << built;
    for (size_t i = 0; i < 2 * examples.size(); ++i) {
      const std::string& kind = examples[i / 2].kind;
      Words words{"run", "-o", "r.json", "./program", std::to_string(i)};
      if (kind == "unused-memory") words.insert(words.begin() + 1, "--unused-memory");
      if (kind == "non-finite") words.insert(words.begin() + 1, "--check-nan");
      ExpectKind(words, kind, i % 2 == 1);
    }
  }
};

TEST_F(DocumentedFindings, SimdAndHostExamplesGiveTheirKind) {
  ExpectEachKind({"kernel", "host"}, {});
}

TEST_F(DocumentedFindings, AscendcExamplesGiveTheirKind) {
  if (!HasAscendc()) GTEST_SKIP() << kNeedsAscendc;
  Write("names.h", "#include \"kernel_operator.h\"\nusing namespace AscendC;\n");
  ExpectEachKind({"ascendc"}, {"-include", "names.h"});
}

TEST_F(DocumentedFindings, SimtExamplesGiveTheirKind) {
  ExpectEachKind({"simt"}, {"--npu-arch=dav-3510"});
}

TEST_F(DocumentedFindings, TheExampleOfACaseGivesItsKind) {
  const std::vector<Example> examples = Examples();
  const auto example = std::ranges::find(examples, "case", &Example::place);
  ASSERT_NE(example, examples.end());
  Write("case.json", example->case_file);
  for (const bool is_faulty : {false, true}) {
    Write("kernel.cpp", "#include \"case.h\"\n" +
                            absl::Substitute(kKernel, "", example->code[is_faulty ? 1 : 0]));
    ExpectKind({"run", "-o", "r.json", "-I", SourcePath("tests/programs/cases"), "kernel.cpp",
                "--case", "case.json"},
               example->kind, is_faulty);
  }
}

TEST_F(DocumentedFindings, EveryKindOfTheTablesHasAnExample) {
  std::set<std::string> kinds;
  for (const Example& example : Examples()) kinds.insert(example.kind);
  for (const std::string& line : LinesOfThePage()) {
    if (line == "## Examples") break;
    if (!line.starts_with("| `") || !absl::ascii_islower(line[3])) continue;
    EXPECT_THAT(kinds, ::testing::Contains(line.substr(3, line.find('`', 3) - 3)));
  }
}

}  // namespace
}  // namespace npusan::testing
