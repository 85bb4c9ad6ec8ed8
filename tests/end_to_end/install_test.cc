// The installed tree, the packages, plug-ins, and the recipes in docs/ci.md.
#include "absl/strings/str_split.h"
#include "analyzer/text.h"
#include "tests/end_to_end/report_fixture.h"

namespace npusan::testing {
namespace {

namespace fs = std::filesystem;

class InstallTest : public ReportTest {
 protected:
  std::string Must(const std::string& script) const {
    const Outcome outcome = Script(script);
    EXPECT_EQ(outcome.status, 0) << script << '\n' << outcome;
    return outcome.out;
  }

  void Pack(const std::string& generator) const {
    const Outcome packed =
        Shell({"cpack", "--config", BuildPath("CPackConfig.cmake"), "-G", generator, "-B", "."});
    ASSERT_EQ(packed.status, 0) << packed;
  }

  // The first source of each instruction is at 0. Only line 2 has the other in the same groups.
  void WriteTraceWithABankConflict() const {
    TraceBuilder trace;
    trace.Launch(kOneCore, [](CoreBuilder& core) {
      core.Fill(0).Fill(256).Fill(512).Barrier(Pipe::kVector);
      core.At(1).Issue(Op::vadd, {1024, 0, 256, 1, 1, 1, 1, 8, 8, 8});
      core.At(2).Issue(Op::vadd, {2048, 0, 512, 1, 1, 1, 1, 8, 8, 8});
    });
    Write("old.npt", trace.Finish());
  }

  // Builds the sample against a tree, and checks a trace that is older than it.
  void ExpectPluginWorks(const std::string& tree) const {
    WriteTraceWithABankConflict();
    Must(Cat("cmake -G Ninja -S '", tree, "/share/npusan/samples/plugin' -B plugin ",
             "-DCMAKE_PREFIX_PATH=\"$PWD/", tree, "\"; cmake --build plugin"));
    const std::string check = Cat("'", tree, "/bin/npusan' check --plugin plugin/libbankcheck.so ");
    const Json findings = Json::parse(Must(check + "old.npt --format=json"))["findings"];
    ASSERT_EQ(findings.size(), 1) << findings;
    EXPECT_EQ(findings[0]["kind"], "bank-conflict");
    EXPECT_EQ(findings[0]["locations"][0]["frames"][0]["line"], 2);
    EXPECT_THAT(Must(check + "--list-checkers"), HasSubstr("bankcheck.turns=1"));
    EXPECT_THAT(Must(check + "old.npt -t bankcheck --option bankcheck.turns=2"),
                HasSubstr("PASSED: 0 errors, 0 warnings"));
    EXPECT_THAT(Script(check + "old.npt --option bankcheck.turns=x").err,
                HasSubstr("turns must be a number"));
    EXPECT_EQ(Script(check + "old.npt --option bankcheck.typo=1").status, 2);
  }

  // The commands of the code block in docs/ci.md that holds `mark`. In YAML, those after each "|".
  static std::string Recipe(const std::string& mark) {
    const Words blocks = absl::StrSplit(ReadFile(SourcePath("docs/ci.md")).value(), "```");
    std::string commands;
    for (size_t i = 1; i < blocks.size(); i += 2) {
      if (blocks[i].find(mark) == std::string::npos) continue;
      if (blocks[i].starts_with("sh\n")) return blocks[i].substr(3);
      size_t depth = std::string::npos;
      for (const std::string& line : Words(absl::StrSplit(blocks[i], '\n', absl::SkipEmpty()))) {
        const size_t indent = line.find_first_not_of(' ');
        if (depth != std::string::npos && indent > depth) {
          commands += line + '\n';
        } else {
          depth = line.ends_with('|') ? indent : std::string::npos;
        }
      }
    }
    return commands;
  }
};

TEST_F(InstallTest, MovedTreeServesTestsPluginsAndCompletion) {
  Must(Cat("cmake --install '", BuildPath("").string(), "' --prefix first; mv first 'moved tree'"));
  EXPECT_EQ(Must(Cat("grep -rIlF '", SourcePath("").string(), "' 'moved tree' || true")), "");
  ExpectPluginWorks("moved tree");
  const Outcome tested =
      Script(Cat("cmake -G Ninja -S '", SourcePath("tests/projects/checked").string(),
                 "' -B checked -DCMAKE_PREFIX_PATH=\"$PWD/moved tree\"; ",
                 "ctest --test-dir checked --output-on-failure"));
  EXPECT_THAT(tested.out, HasSubstr("1 tests failed out of 2")) << tested;
  EXPECT_THAT(tested.out, HasSubstr("faulty (Failed)"));
  EXPECT_THAT(tested.out, HasSubstr("error["));
  EXPECT_TRUE(fs::exists(Path("checked/correct.npt")));
  EXPECT_EQ(Must(R"(. 'moved tree/share/bash-completion/completions/npusan'
      try() { COMP_WORDS=(npusan "$@") COMP_CWORD=$#; _npusan; echo "${COMPREPLY[*]}"; }
      try ch; try check --base; try check --format = sa; try run -t race; try check a)"),
            "check\n--baseline\nsarif\nracecheck\n\n");
}

TEST_F(InstallTest, DebChecksASample) {
  Pack("DEB");
  EXPECT_THAT(Must("dpkg-deb -x npusan_*.deb root; dpkg-deb -f npusan_*.deb Depends"),
              ::testing::AllOf(HasSubstr("clang-19"), HasSubstr("libprotobuf")));
  const Outcome ran =
      Script("root/usr/bin/npusan run root/usr/share/npusan/samples/scale/faulty.asc");
  EXPECT_EQ(ran.status, 1) << ran;
}

TEST_F(InstallTest, TarballNeedsOnlyGlibc235) {
  Pack("TGZ");
  Must("mkdir tree; tar -xf npusan-*.tar.gz -C tree --strip-components=1");
  const std::string headers = "objdump -p tree/bin/npusan tree/lib/*.so | ";
  EXPECT_EQ(Must(headers + R"(grep NEEDED | grep -Ev ' (lib[cm]\.so|ld-linux)' || true)"), "");
  EXPECT_EQ(Must("(echo GLIBC_2.35;" + headers + "grep -o 'GLIBC_.*') | sort -V | tail -1"),
            "GLIBC_2.35\n");
  ASSERT_EQ(Compile(SourcePath("tests/programs/cases/mem_tail_tile.asc"), {"-DBUG=1"}).status, 0);
  EXPECT_THAT(Script("tree/bin/npusan run ./program").out, HasSubstr("error[out-of-bounds]"));
  ExpectPluginWorks("tree");
}

TEST_F(InstallTest, RefusesAPluginOfAnotherInterface) {
  Write("old.c", "const char* npusan_plugin_version(void) { return \"0.0-old\"; }\n");
  Write("none.c", "int unrelated;\n");
  Must("cc -shared -fPIC old.c -o old.so; cc -shared -fPIC none.c -o none.so");
  const Outcome refused = Npusan({"check", "--plugin", "old.so", "--list-checkers"});
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("built for interface 0.0-old, and this npusan has"));
  EXPECT_THAT(Npusan({"check", "--plugin", "none.so", "--list-checkers"}).err,
              HasSubstr("no NPUSAN_PLUGIN"));
}

TEST_F(InstallTest, AnalyzerAloneCompilesAgainstLibcxx) {
  const Outcome compiled =
      Shell({SourcePath("tests/projects/analyzer_only/compile.sh"), SourcePath("")});
  ASSERT_EQ(compiled.status, 0) << compiled;
  EXPECT_GT(std::stoi(compiled.out), 40) << "files compiled";
}

TEST_F(InstallTest, CiRecipesFailOnlyOnNewFindings) {
  Copy("tests/programs/cases/case.h", "tests/case.h");
  const auto commit = [&](const std::string& name) {
    Write("tests/kernels.asc",
          "#define BUG 1\n" + ReadFile(SourcePath("tests/programs/cases/" + name)).value());
  };
  const std::string variables = "GITHUB_SHA=abc123 CI_COMMIT_SHA=abc123\n";
  const Words jobs{variables + Recipe("runs-on:"), variables + Recipe("CI_COMMIT_SHA")};
  commit("mem_tail_tile.asc");
  Must(Recipe("-o npusan-baseline.json"));
  for (const std::string& job : jobs) {
    EXPECT_THAT(Must(job), HasSubstr("(abc123)"));
  }
  for (const char* name : {"npusan.sarif", "npusan.xml", "npusan.html", "traces/kernels.npt"}) {
    EXPECT_TRUE(fs::exists(Path(name))) << name;
  }
  commit("sync_flag_left_set.asc");
  for (const std::string& job : jobs) EXPECT_EQ(Script(job).status, 1);
}

TEST_F(InstallTest, ArchiveRecipeGivesTheReportOfOneCheck) {
  for (uint32_t i = 10; i < 20; ++i)
    Write(Cat("archive/day ", i, ".npt"), RacyTrace(i % 3 * 2 + 1));
  Write("hosts", "2/:\n");  // To GNU parallel, ":" is this machine, without ssh.
  const Outcome spread = Script("export PARALLEL_HOME=$PWD\n" + Recipe("parallel "));
  EXPECT_EQ(spread.status, 1) << spread;
  EXPECT_EQ(Read("all.json"), Npusan({"check", "archive", "--format=json"}).out);
}

}  // namespace
}  // namespace npusan::testing
