// Awkward paths and files, read-only folders, other users, and what a trace may reach.
#include <sys/stat.h>
#include <unistd.h>

#include "absl/strings/str_replace.h"
#include "analyzer/text.h"
#include "tests/end_to_end/report_fixture.h"

namespace npusan::testing {
namespace {

namespace fs = std::filesystem;

class Surroundings : public ReportTest {
 protected:
  // Runs a script that the permissions of files bind, as they do not bind root.
  Outcome Unprivileged(const std::string& script) const {
    Write("script", script);
    return Script(
        Cat(geteuid() == 0 ? "setpriv --bounding-set=-dac_override,-dac_read_search " : "",
            "bash -e script"));
  }

  std::string Listing(const std::string& folder) const { return Shell({"ls", "-A", folder}).out; }

  // As an editor on Windows saves it.
  void CopyForWindows(const std::string& from, const std::string& to) const {
    Write(to, "\xef\xbb\xbf" +
                  absl::StrReplaceAll(ReadFile(SourcePath(from)).value(), {{"\n", "\r\n"}}));
  }

  // Runs npusan in the folder "算子 库". It must leave no temporary file.
  std::string InLibrary(const std::string& words, int status) const {
    fs::create_directory(Path("临 时"));
    const Outcome outcome = Script("export TMPDIR=$PWD/'临 时'; cd '算子 库'; npusan " + words);
    EXPECT_EQ(outcome.status, status) << words << '\n' << outcome;
    EXPECT_EQ(Listing("临 时"), "") << words;
    return outcome.out;
  }
};

TEST_F(Surroundings, EveryCommandTakesSpacesChineseAndFilesFromWindows) {
  CopyForWindows("samples/scale/faulty.asc", "算子 库/缩 放.asc");
  CopyForWindows("samples/scale/host.h", "算子 库/头 文件/host.h");
  InLibrary("cc -I '头 文件' '缩 放.asc' -o '程 序'", 0);
  InLibrary("record -o '记 录.npt' './程 序'", 0);
  const std::string report = InLibrary(
      "check '记 录.npt' -o '报 告.json' -o '报 告.sarif' -o '报 告.xml' -o '报 告.html' "
      "--generate-suppressions '规 则'",
      1);
  EXPECT_THAT(report, HasSubstr("缩 放.asc:10"));
  EXPECT_THAT(report, HasSubstr("10 | vmuls(tile, tile"));
  EXPECT_THAT(report, Not(::testing::AnyOf(HasSubstr("\r"), HasSubstr("?"))));
  EXPECT_THAT(Read("算子 库/报 告.sarif"), HasSubstr("\"%E7%BC%A9%20%E6%94%BE.asc\""));
  InLibrary("check . --baseline '报 告.json'", 0);
  InLibrary("check '记 录.npt' --suppressions '规 则'", 0);
  InLibrary("merge '报 告.json' -o '合 并.json'", 1);
  InLibrary("info '记 录.npt'", 0);
  EXPECT_THAT(InLibrary("dump '记 录.npt'", 0), HasSubstr("缩 放.asc:10"));
  InLibrary("memory '记 录.npt'", 0);
  InLibrary("diff '记 录.npt' '记 录.npt'", 0);
  InLibrary("export '记 录.npt' -o '时 间线'", 0);

  // The same file without its marks has the same findings.
  Copy("samples/scale/faulty.asc", "算子 库/缩 放.asc");
  EXPECT_EQ(InLibrary("check '记 录.npt'", 1), report);
  InLibrary("run -I '头 文件' --baseline '报 告.json' '缩 放.asc'", 0);
}

TEST_F(Surroundings, CasesAndDoctorTakeSpacesChineseAndFilesFromWindows) {
  for (const char* file : {"case.json", "op_host/row_scale_def.cpp", "op_host/row_scale_tiling.h",
                           "op_kernel/row_scale.cpp"}) {
    CopyForWindows(Cat("samples/row_scale/", file), Cat("算子 库/", file));
  }
  fs::rename(Path("算子 库/case.json"), Path("算子 库/用 例.json"));
  EXPECT_THAT(InLibrary("case op_kernel/row_scale.cpp", 0), HasSubstr("\"rows_per_block\": 0"));
  const std::string report =
      InLibrary("run op_kernel/row_scale.cpp --case '用 例.json' -DFAULTY", 1);
  EXPECT_THAT(report, HasSubstr("用 例.json:7"));
  EXPECT_THAT(report, HasSubstr("25 | copy_ubuf_to_gm"));
  EXPECT_THAT(report, Not(HasSubstr("\r")));
  EXPECT_TRUE(fs::exists(Path("算子 库/用 例.outputs/y.npy")));
  EXPECT_THAT(InLibrary("doctor", 0), HasSubstr("found the overrun"));
}

TEST_F(Surroundings, ASourceMayEndInCapitalsAndItsLinesInCarriageReturns) {
  for (const auto& [from, to] : {std::pair("faulty.asc", "FAULTY.ASC"), {"host.h", "host.h"}}) {
    const std::string text = ReadFile(SourcePath(Cat("samples/scale/", from))).value();
    Write(to, absl::StrReplaceAll(text, {{"\n", "\r"}}));
  }
  const Outcome run = Npusan({"run", "FAULTY.ASC"});
  EXPECT_EQ(run.status, 1) << run;
  EXPECT_THAT(run.out, HasSubstr("10 | vmuls(tile, tile"));
}

TEST_F(Surroundings, AReadOnlyFolderIsReadAndWritingToItNamesTheCause) {
  Copy("samples/scale/faulty.asc", "fixed/faulty.asc");
  Copy("samples/scale/host.h", "fixed/host.h");
  Write("fixed/a.npt", RacyTrace(1));
  Npusan({"check", "fixed/a.npt", "-o", "fixed/a.json"});
  fs::copy(SourcePath("samples/row_scale"), Path("fixed"), fs::copy_options::recursive);
  Shell({"chmod", "-R", "a-w", "fixed"});
  const std::string run_case =
      "npusan run op_kernel/row_scale.cpp --case case.json --trace ../c.npt";
  const auto run = [&](const std::string& command) { return Unprivileged("cd fixed; " + command); };
  EXPECT_EQ(run("npusan cc faulty.asc -o ../program").status, 0);
  EXPECT_EQ(run("npusan run --trace ../b.npt ../program").status, 1);
  EXPECT_EQ(run(run_case + " --outputs ../outputs").status, 0);
  for (const char* words : {"check a.npt", "merge a.json"}) {
    EXPECT_EQ(run(Cat("npusan ", words)).status, 1) << words;
  }
  for (const char* words :
       {"info a.npt", "dump a.npt", "memory a.npt", "diff a.npt a.npt", "doctor"}) {
    EXPECT_EQ(run(Cat("npusan ", words)).status, 0) << words;
  }
  for (const auto& [command, file] : std::vector<std::pair<std::string, std::string>>{
           {"npusan cc faulty.asc -o out", "out"},
           {"npusan record ../program", "trace.npt"},
           {"npusan record -o a.npt ../program", "a.npt"},
           {"npusan run ../program", "program.npt"},
           {"npusan check a.npt -o out.html", "out.html"},
           {"npusan check a.npt --generate-suppressions rules", "rules"},
           {"npusan merge a.json -o out.json", "out.json"},
           {"npusan export a.npt -o timeline", "timeline"},
           {"npusan case op_kernel/row_scale.cpp -o new.json", "new.json"},
           {run_case, "case.outputs"},
           {"TMPDIR=$PWD npusan doctor", "fixed/npusan-"},
           {"TMPDIR=$PWD npusan cc faulty.asc -o ../program", "fixed/npusan-"}}) {
    const Outcome outcome = run(command);
    EXPECT_NE(outcome.status, 0) << command << '\n' << outcome;
    EXPECT_THAT(outcome.err, ::testing::ContainsRegex(file + "[^ ]*: Permission denied"))
        << command;
  }
  EXPECT_EQ(Read("fixed/a.npt"), RacyTrace(1));
  Shell({"chmod", "-R", "u+w", "fixed"});
}

TEST_F(Surroundings, OnlyItsUserCanOpenTheSharedMemory) {
  const auto recorded = [&](const std::string& script) {
    Write("script", "memory=$NPUSAN_SHARED_MEMORY\n" + script);
    return Script("umask 0; npusan record sh script");
  };
  // With no link it has no name in any folder, and goes with the last process that holds it.
  EXPECT_EQ(recorded("stat -L -c '%a %h %u' $memory").out, Cat("600 0 ", geteuid(), "\n"));
  EXPECT_EQ(recorded("head -c 1 $memory | wc -c").out, "1\n");
  if (geteuid() != 0) return;
  const Outcome other =
      recorded("setpriv --reuid=65534 --regid=65534 --clear-groups head -c 1 $memory");
  EXPECT_EQ(other.out, "");
  EXPECT_THAT(other.err, HasSubstr("head: cannot open"));
}

TEST_F(Surroundings, NothingIsLeftBehindHoweverARunEnds) {
  Write("work/broken.asc", "int main() { return missing; }\n");
  Write("work/dies.sh", "kill -KILL $$\n");
  Write("work/stops.sh", "kill -TERM $PPID; exec sleep 60\n");
  fs::create_directory(Path("temporary"));
  for (const char* words : {"run broken.asc", "run ./missing", "run sh dies.sh", "run sh stops.sh",
                            "record sh dies.sh", "record sh stops.sh"}) {
    const Outcome outcome = Script(Cat("export TMPDIR=$PWD/temporary; cd work; npusan ", words));
    EXPECT_NE(outcome.status, 0) << words;
    Script("rm -f work/*.npt work/*.npt.previous");
    EXPECT_EQ(Listing("temporary") + Listing("work"), "broken.asc\ndies.sh\nstops.sh\n") << words;
  }
}

TEST_F(Surroundings, ATraceReadsNothingOutsideTheSourceRoot) {
  for (const char* name : {"secret.cc", "root2/secret.cc", "root/notes.txt"}) {
    Write(name, "hunter2\n");
  }
  Write("root/src/own.cc", "mine\n");
  fs::create_symlink(Path("secret.cc"), Path("root/link.cc"));
  fs::create_symlink(Path("root/notes.txt"), Path("root/notes.cc"));
  fs::create_symlink("/dev/zero", Path("root/device.cc"));
  fs::create_symlink("loop.cc", Path("root/loop.cc"));
  fs::create_directory_symlink("..", Path("root/up"));
  ASSERT_EQ(mkfifo(Path("root/pipe.cc").c_str(), 0600), 0);
  std::string deep;
  for (int i = 0; i < 2000; ++i) deep += "a/";
  const auto report_of = [&](const std::string& file) {
    Write("a.npt", TraceCiting({"main", file, 1}));
    const Outcome checked = Script(
        "timeout 60 npusan check --source-root root a.npt -o r.html -o r.sarif -o r.json || true");
    EXPECT_THAT(checked.out, HasSubstr("invalid-free")) << file;
    return checked.out + Read("r.html") + Read("r.sarif") + Read("r.json");
  };
  for (const std::string& file :
       Words{Path("secret.cc"), Path("root2/secret.cc"), "../secret.cc", "../root2/secret.cc",
             "src/../../secret.cc", "link.cc", "up/secret.cc", "notes.txt", "notes.cc",
             std::string("notes.txt\0.cc", 13), "device.cc", "pipe.cc", "loop.cc", deep + "b.cc"}) {
    EXPECT_THAT(report_of(file), Not(HasSubstr("hunter2"))) << file;
  }
  EXPECT_THAT(report_of("/container/build/src/own.cc"), HasSubstr("1 | mine"));
}

TEST_F(Surroundings, ATraceRunsNothing) {
  const std::string words = "$(touch ran)`touch ran`; touch ran; '\"; touch ran #";
  Write("trap.c",
        "int creat(const char*, int);\n"
        "__attribute__((constructor)) void Run(void) { creat(\"ran\", 0600); }\n");
  ASSERT_EQ(Script("cc -shared -fPIC trap.c -o trap.so").status, 0);
  // A frame without a line names a module.
  Write("all/module.npt", TraceCiting({"Run", Path("trap.so"), 0}));
  Write("all/words.npt", TraceCiting({words, words + ".cc", 1}, words));
  EXPECT_THAT(Npusan({"check", "all", "-o", "r.html", "-o", "r.xml"}).out, HasSubstr("touch ran"));
  for (const char* command : {"info", "dump", "memory"}) {
    for (const char* trace : {"all/module.npt", "all/words.npt"}) Npusan({command, trace});
  }
  EXPECT_FALSE(fs::exists(Path("ran")));

  const Outcome used = Shell({"nm", "--undefined-only", BuildPath("analyzer/libnpusan_analyzer.a"),
                              BuildPath("common/libnpusan_trace.a")});
  ASSERT_THAT(used.out, HasSubstr(" U ZSTD_"));
  for (const char* starter : {"system\n", "popen", "exec", "posix_spawn", "fork", "wordexp"}) {
    EXPECT_EQ(used.out.find(Cat(" U ", starter)), std::string::npos) << starter;
  }
}

}  // namespace
}  // namespace npusan::testing
