// A verdict belongs to its own run, and covers every process of that run.
#include <unistd.h>

#include "tests/end_to_end/npu_host_fixture.h"

namespace npusan::testing {
namespace {

namespace fs = std::filesystem;

class OwnVerdict : public NpuHost {
 protected:
  OwnVerdict() {
    for (const char* name : {"launcher", "static_launcher"}) {
      fs::create_symlink(BuildPath("tests/npu_host") / name, Path(name));
    }
  }

  // $good and $bad are a correct program and its faulty twin.
  Outcome Bash(const std::string& script) const {
    return Script(
        "export good='./program probed.o overrun:63 wait' bad='./program probed.o overrun:64 wait'"
        "; run='./npusan run --buffer-size 1'; record='./npusan record --buffer-size 1'; " +
        script);
  }
  // Runs the correct program, and then `rest`.
  Outcome AfterGood(const std::string& rest, const std::string& options = "") const {
    Write("job.sh", "$good\n" + rest + "\n");
    return Bash("$run " + options + " -- bash job.sh");
  }
  void ExpectIncomplete(const std::string& rest, const std::string& cause,
                        const std::string& options = "") const {
    EXPECT_EQ(AfterGood(rest, options).status, 3) << rest;
    EXPECT_THAT(Npusan({"info", "bash.npt"}).out, HasSubstr(cause)) << rest;
  }
};

TEST_F(OwnVerdict, RunsThatOverlapKeepTheirOwnTraces) {
  // The faulty run waits, with its trace open, until the correct one is over.
  Write("job.sh", "$1; if [ $2 ]; then touch held; read <gate; fi\n");
  const std::string hold = " bash job.sh \"$bad\" yes & until [ -e held ]; do sleep 0.01; done; ";
  const std::string release = " bash job.sh \"$good\"; a=$?; echo >gate; wait $!; echo $? $a >ends";
  EXPECT_THAT(Bash("mkfifo gate; $run" + hold + "$run" + release).err,
              HasSubstr("another run is writing bash.npt, so this one writes bash.2.npt"));
  EXPECT_EQ(Read("ends"), "1 0\n");
  EXPECT_EQ(Npusan({"check", "bash.npt"}).status, 1);
  EXPECT_EQ(Npusan({"check", "bash.2.npt"}).status, 0);

  Write("trace.2.npt", "the user's");
  Bash("rm held; $record" + hold + "$record" + release);
  EXPECT_EQ(Read("ends"), "0 2\n");
  EXPECT_EQ(Read("trace.2.npt"), "the user's");
  EXPECT_EQ(Npusan({"check", "trace.3.npt"}).status, 0);
  Check(1);
}

TEST_F(OwnVerdict, RunsThatStartTogetherEachGetTheirVerdict) {
  EXPECT_EQ(Bash("for i in 1 2 3 4; do ($run $bad; echo -n $? >>bad) & ($run $good; echo -n $? "
                 ">>good) & done; wait")
                .status,
            0);
  EXPECT_EQ(Read("bad") + Read("good"), "11110000");
}

TEST_F(OwnVerdict, ARecorderThatDiesLeavesNoEarlierPassAndLosesNone) {
  Bash("$record $good");
  const std::string earlier = Read("trace.npt");
  for (const std::string script :
       {"kill -KILL $PPID", "kill -USR1 $PPID",
        "$good; until [ $(stat -c %s trace.npt) -gt 200 ]; do sleep 0.01; done; kill -KILL $PPID",
        "kill -ALRM $PPID"}) {
    Bash("$record bash -c '" + script + "' | cat");
    EXPECT_NE(Npusan({"check", "trace.npt"}).status, 0) << script;
    EXPECT_EQ(Read("trace.npt.previous"), earlier) << script;
  }
}

TEST_F(OwnVerdict, ARefusedRunLeavesNoEarlierPass) {
  for (const std::string option : {"--child-timeout x", "--no-such-option", "--watch ,,,"}) {
    Bash("$record -o t.npt $good");
    const std::string earlier = Read("t.npt");
    EXPECT_EQ(Bash("$record " + option + " -o t.npt $good").status, 2) << option;
    EXPECT_EQ(Npusan({"check", "t.npt"}).status, 2) << option;
    EXPECT_EQ(Read("t.npt.previous"), earlier) << option;
  }
  Write("broken.asc", "int main( {");
  for (const std::string program : {"./absent", "broken.asc", "broken.asc --case absent.json"}) {
    EXPECT_EQ(Bash("$run -o report.json $good").status, 0);
    EXPECT_EQ(Bash("$run -o report.json " + program).status, 2) << program;
    EXPECT_EQ(Npusan({"merge", "report.json"}).status, 2) << program;
  }
}

TEST_F(OwnVerdict, ATraceThatTheProgramReplacesComesBack) {
  Bash("$record $good");
  EXPECT_EQ(AfterGood("$bad; rm bash.npt; cp trace.npt bash.npt").status, 1);
}

TEST_F(OwnVerdict, AnOptionOfOursAmongTheProgramsArgumentsIsPointedOut) {
  EXPECT_THAT(Bash("$run true x --require-kernel=K").err,
              HasSubstr("--require-kernel goes to true"));
  EXPECT_THAT(Bash("$record true -o out.npt").err, HasSubstr("-o goes to true"));
  for (const char* words : {"$record -- true -o x", "$run true -- --format", "$record true -c x"}) {
    EXPECT_THAT(Bash(words).err, Not(HasSubstr("goes to"))) << words;
  }
}

TEST_F(OwnVerdict, AChildIsRecordedWhateverBecomesOfItsEnvironment) {
  Words launchers{"env -i",
                  "LD_PRELOAD=libm.so.6",
                  "NPUSAN_SHARED_MEMORY=/dev/null",
                  "setsid -w",
                  "env -i sh -c 'exec env -u LD_PRELOAD $0 $@'",
                  "./static_launcher replace"};
  for (const char* way : {"execve", "execv", "execvp", "execvpe", "execl", "execlp", "execle",
                          "fexecve", "posix_spawn", "posix_spawnp", "system", "popen"}) {
    launchers.push_back(absl::StrCat("./launcher ", way));
  }
  std::string script = "ldd ./program; /sbin/ldconfig -p; ./missing\n";
  for (const std::string& launcher : launchers) script += launcher + " $good\n";
  const Outcome outcome = AfterGood(script);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(Npusan({"info", "bash.npt"}).out,
              HasSubstr(absl::StrCat("overrun: ", launchers.size() + 1, " launches (0 without")));
  EXPECT_EQ(
      AfterGood("python3 -c 'import subprocess, sys; subprocess.run(sys.argv[1:], env={})' $bad")
          .status,
      1);
}

TEST_F(OwnVerdict, AProcessThatReplacesItselfStartsAfresh) {
  EXPECT_EQ(Bash("$record ./program probed.o overrun:63 wait again overrun:63 wait free").status,
            0);
  EXPECT_THAT(Info(), HasSubstr("processes: 2"));
  Check(0);
}

TEST_F(OwnVerdict, AChildThatOutlivesTheProgramIsRecordedOrNamed) {
  const std::string orphan = "while kill -0 $$; do sleep 0.01; done 2>/dev/null; ";
  EXPECT_EQ(AfterGood("(setsid bash -c \"" + orphan + "$bad\" &)", "--child-timeout 99").status, 1);
  EXPECT_EQ(AfterGood("(" + orphan + "$good) &", "--child-timeout 99").status, 0);
  // This one stays for as long as the collector.
  const std::string daemon =
      "tail -s 0.05 -f --pid=$PPID /dev/null & until [ $(</proc/$!/comm) = tail ]; do :; done";
  ExpectIncomplete(daemon, "tail outlived the program by the --child-timeout", "--child-timeout 0");
  EXPECT_EQ(AfterGood(daemon, "--trust tail").status, 0);
  EXPECT_THAT(Npusan({"check", "bash.npt"}).out, HasSubstr("--trust tail"));
  // The shell's own child is none of the program's.
  EXPECT_EQ(Bash("exec $run --child-timeout 0 $good 2> >(cat)").status, 0);
}

TEST_F(OwnVerdict, AChildThatCannotBeFollowedIsNamed) {
  ExpectIncomplete("./static_launcher execve $bad", "static_launcher is linked statically");
  ExpectIncomplete("./static_launcher keep $good", "static_launcher is linked statically");
  EXPECT_EQ(AfterGood("./static_launcher keep $good", "--trust static_launcher").status, 0);
  EXPECT_EQ(Bash("$run ./static_launcher keep $bad").status, 1);
  ExpectIncomplete("./npusan record $bad", "ran under another npusan");
  ExpectIncomplete("ulimit -v 200000; $bad", "had no address space");
  if (geteuid() == 0) {
    ExpectIncomplete("setpriv --reuid 65534 true", "true ran as another user");
    ExpectIncomplete("setpriv --bounding-set=-all $bad", "with fewer privileges");
  }
  if (Bash("unshare -rpf --mount-proc true").status == 0) {
    ExpectIncomplete("unshare -rpf --mount-proc $bad", "program ran ");
  }
  if (Bash("unshare -pf true").status == 0) {
    EXPECT_EQ(AfterGood("unshare -pf $good; unshare -pf $good").status, 0);
    EXPECT_EQ(AfterGood("unshare -pf $bad").status, 1);
  }
}

TEST_F(OwnVerdict, TensorContentsArePrivate) {
  const Outcome outcome = Bash(
      "umask 0; $record $good; stat -c %a trace.npt >modes; "
      "$record --watch overrun,full-content --capture-launch overrun $good; "
      "./npusan export trace.npt --snapshots saved; "
      "stat -c %a trace.npt saved capture saved/*.npy capture/* | uniq >>modes");
  EXPECT_EQ(Read("modes"), "666\n600\n700\n600\n") << outcome;
}

}  // namespace
}  // namespace npusan::testing
