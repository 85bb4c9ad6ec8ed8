// What `npusan record` puts in a trace. Each test compiles one program and records it in many ways.
#include <set>

#include "absl/strings/str_split.h"
#include "common/host/launch_facts.h"
#include "common/image/manifest.h"
#include "common/trace/trace.h"
#include "gmock/gmock.h"
#include "tests/support/all_calls.h"
#include "tests/support/tools.h"

namespace npusan::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using Calls = std::vector<const HostCall*>;

// Looks up each function on the library's handle, as torch_npu does.
constexpr char kPython[] = R"(
import sys
from ctypes import CDLL, RTLD_LOCAL, byref, c_float, c_size_t, c_void_p, Structure
acl = CDLL(sys.argv[1], RTLD_LOCAL)
def call(name, *arguments):
    assert getattr(acl, name)(*arguments) == 0, name
stream, event, memory, binary, function = (c_void_p() for _ in range(5))
call("aclrtSetDevice", 0)
call("aclrtCreateStream", byref(stream))
call("aclrtCreateEventExWithFlag", byref(event), 1)
call("aclrtMallocAlign32", byref(memory), c_size_t(256), 0)
image = open("image.o", "rb").read()
call("aclrtBinaryLoadFromData", image, c_size_t(len(image)), None, byref(binary))
call("aclrtBinaryGetFunction", binary, b"plain", byref(function))
class Arguments(Structure):
    _fields_ = [("out", c_void_p), ("value", c_float)]
call("aclrtLaunchKernelWithHostArgs", function, 1, stream, None, byref(Arguments(memory, 2)),
     c_size_t(16), None, c_size_t(0))
call("aclrtRecordEvent", event, stream)
call("aclrtSynchronizeEvent", event)
value = c_float()
call("aclrtMemcpy", byref(value), c_size_t(4), memory, c_size_t(4), 2)
assert value.value == 2
call("aclrtFree", memory)
call("aclrtResetDevice", 0)
)";

// The vendor's metadata for arguments of the given kinds and sizes.
std::string Metadata(const std::vector<std::pair<uint64_t, uint64_t>>& arguments) {
  std::string entries;
  const auto put = [&](uint64_t value, int bytes) {
    while (bytes-- > 0) entries += static_cast<char>(value >> 8 * bytes);
  };
  for (const auto& [kind, size] : arguments) {
    put(5, 2);
    put(2, 2);
    put(1 << 16 | kind, 8);
    put(size, 8);
  }
  return std::string{4, 0, static_cast<char>(entries.size()), 0} + entries;
}

class RecorderTest : public ToolTest {
 protected:
  void SetUp() override {
    const Outcome built = Compile(SourcePath("tests/programs/recorder/recorded.asc"));
    ASSERT_EQ(built.status, 0) << built;
  }

  void ExtractImage() {
    const std::string program = Read("program");
    size_t at = 0;
    while ((at = program.find(ELFMAG, at + 1)) != std::string::npos &&
           !FindSection(std::string_view(program).substr(at), ".npusan.probes")) {
    }
    ASSERT_NE(at, std::string::npos);
    Write("image.o", program.substr(at));
  }

  // Reads the trace of a recording that ended with `status`.
  Outcome Load(const Outcome& recorded, int status = 0) {
    EXPECT_EQ(recorded.status, status) << recorded;
    trace_ = Trace::Open(Path("trace.npt")).value();
    calls_ = AllCalls(*trace_);
    return recorded;
  }

  Calls Find(Call meaning) const {
    Calls found;
    for (const HostCall& call : calls_) {
      if (call.site->call->call == meaning) found.push_back(&call);
    }
    return found;
  }
  Calls Launches() const { return Find(Call::aclrtLaunchKernelWithHostArgs); }
  Words Texts(Call meaning, size_t argument) const {
    Words texts;
    for (const HostCall* call : Find(meaning))
      texts.push_back(trace_->texts.at(call->arguments[argument]));
    return texts;
  }
  // For each launch, a + if it has instructions and a - if not.
  std::string Probed() const {
    std::string marks;
    for (const HostCall* launch : Launches())
      marks += trace_->IndexOf(launch->entry_number()).empty() ? '-' : '+';
    return marks;
  }
  void ExpectVerdict(int status) {
    const Outcome checked = Npusan({"check", "trace.npt"});
    EXPECT_EQ(checked.status, status) << checked;
    if (status == 1) {
      EXPECT_THAT(checked.out, HasSubstr("out-of-bounds"));
    }
  }

  std::unique_ptr<Trace> trace_;
  std::vector<KeptCall> calls_;
};

TEST_F(RecorderTest, RecordsPythonWholeInEachArrangement) {
  ExtractImage();
  for (const std::string folder : {".", "cann-8.0", "cann-9.1", "cann-9.2"}) {
    SCOPED_TRACE(folder);
    Load(Npusan({"record", "python3", "-c", kPython,
                 BuildPath("lib/npusan/simulator") / folder / "libascendcl.so"}));
    Words meanings;
    for (const HostCall& call : calls_) {
      meanings.emplace_back(FindCall(static_cast<uint32_t>(call.site->call->call))->name);
    }
    // Before 8.5 only the rt layer can be seen, which has one call for all allocations.
    EXPECT_THAT(
        meanings,
        ElementsAre("aclrtSetDevice", "aclrtCreateStream", "aclrtCreateEventExWithFlag",
                    folder == "cann-8.0" ? "aclrtMalloc" : "aclrtMallocAlign32",
                    "aclrtBinaryLoadFromData", "aclrtBinaryGetFunction",
                    "aclrtLaunchKernelWithHostArgs", "aclrtRecordEvent", "aclrtSynchronizeEvent",
                    "aclrtMemcpy", "aclrtFree", "aclrtResetDevice"));
    EXPECT_EQ(Probed(), "+");
    ExpectVerdict(0);
  }
}

TEST_F(RecorderTest, RecordsALinkedProgramOnceInEachArrangement) {
  Write("linked.cc", R"(#include "acl/acl.h"
      int main() { void* memory; return aclrtSetDevice(0) || aclrtMalloc(&memory, 100, {}); })");
  for (const std::string release : {"8.0", "9.1", "9.2"}) {
    SCOPED_TRACE(release);
    const std::string folder = BuildPath("lib/npusan/simulator/cann-" + release);
    const Outcome built = Shell({"c++", "linked.cc", "-I", folder + "/../include", "-L", folder,
                                 "-Wl,-rpath," + folder,
                                 release == "8.0" ? "-lascendcl" : "-lacl_rt", "-o", "program"});
    ASSERT_EQ(built.status, 0) << built;
    Load(Record());
    ASSERT_EQ(calls_.size(), 2);
    EXPECT_EQ(calls_[1].arguments[1], 100);
  }
}

TEST_F(RecorderTest, DescribesAndProbesEveryLaunchForm) {
  ExtractImage();
  Write("plain.meta", Metadata({{3, 256}}));
  Write("tiled.meta", Metadata({{3, UINT64_MAX}, {7, 16}}));
  ASSERT_EQ(Shell({"objcopy", "--add-section", ".ascend.meta.plain=plain.meta", "--add-section",
                   ".ascend.meta.tiled_7=tiled.meta", "image.o"})
                .status,
            0);
  EXPECT_EQ(Shell({"./program", "forms"}).status, 0);
  Load(Record({"forms"}));
  EXPECT_EQ(Probed(), "++++++");
  std::vector<uint64_t> sizes, keys;
  for (const HostCall* launch : Launches()) {
    const LaunchFacts facts = LaunchFacts::Decode(launch->list);
    sizes.push_back(facts.Find(LaunchFacts::kOutput).value_or(1));
    keys.push_back(facts.Find(LaunchFacts::kTilingKey).value_or(0));
    ASSERT_FALSE(facts.arguments.empty());
    EXPECT_EQ(facts.arguments[0].address, Find(Call::aclrtMalloc)[0]->arguments[0]);
    EXPECT_EQ(facts.arguments[0].position, 0);
  }
  // From the dump library's table, the metadata, nowhere, and rtSetExceptionExtInfo.
  EXPECT_THAT(sizes, ElementsAre(288, 256, 0, 256, 320, 256));
  EXPECT_THAT(keys, ElementsAre(7, 0, 7, 0, 7, 0));
  ExpectVerdict(0);

  Load(Record({"graph"}));
  const uint64_t captured = Launches().at(0)->entry_number();
  for (uint64_t execution = 0; execution <= 200; ++execution) {
    EXPECT_EQ(trace_->ChunksOf(ExecutionOf(captured, execution)).size(), execution < 200 ? 4 : 0);
  }
  ExpectVerdict(0);

  const std::pair<Words, std::string> controls[] = {
      {{"--kernel-name", "plain"}, "-++++"},
      {{"--kernel-name", "til", "--kernel-name", "other"}, "+----"},
      {{"--launch-skip", "3"}, "---++"},
      {{"--kernel-name=plain", "--launch-skip=1", "--launch-count=2"}, "--++-"}};
  for (auto [words, expected] : controls) {
    words.insert(words.begin(), "record");
    words.insert(words.end(), {"./program", "five"});
    Load(Npusan(words));
    EXPECT_EQ(Probed(), expected);
    ExpectVerdict(0);
  }
}

TEST_F(RecorderTest, RecordsMemoryPoolsAndProcesses) {
  const std::string key = Load(Record({"sharing"})).out;
  const HostCall& exported = *Find(Call::aclrtIpcMemGetExportKey).at(0);
  const HostCall& imported = *Find(Call::aclrtIpcMemImportByKey).at(0);
  EXPECT_NE(exported.process, imported.process);
  EXPECT_EQ(exported.arguments[2], imported.arguments[1]);
  EXPECT_NE(exported.arguments[2], Find(Call::aclrtNotifyImportByKey).at(0)->arguments[1]);
  EXPECT_THAT(trace_->texts, Each(Not(HasSubstr(key))));
  ExpectVerdict(0);

  Load(Record({"mappings"}));
  EXPECT_THAT(Find(Call::aclrtMallocPhysical).at(0)->list, ElementsAre(1, 0));
  EXPECT_EQ(Find(Call::aclrtMemcpyBatch).at(0)->list.size(), 6);
  ExpectVerdict(0);

  fs::copy(BuildPath("lib/npusan/libascend_kernel_hook.so"), Path("libtorch_npu.so"));
  EXPECT_THAT(Load(Record({"pytorch"})).err,
              HasSubstr("PyTorch reports its tensors; its memory pool"));
  EXPECT_THAT(Texts(Call::PoolNote, 0), ElementsAre("PyTorch"));
  EXPECT_THAT(Texts(Call::mstxDomainCreateA, 1), ElementsAre("ptaCaching"));
  ASSERT_EQ(Find(Call::mstxMemRegionsRegister).size(), 2);
  EXPECT_EQ(Find(Call::mstxMemRegionsRegister)[0]->arguments[1], 0);
  ExpectVerdict(1);

  Load(Npusan({"record", "env", "RANK=3", "ASCEND_RT_VISIBLE_DEVICES=6,4", "./program", "tests"}));
  EXPECT_THAT(Texts(Call::TestNote, 0), ElementsAre("a.py::test_one", "a.py::test_two[x (y)]", ""));
  EXPECT_EQ(Find(Call::RankNote).at(0)->arguments[0], 3);
  EXPECT_EQ(Find(Call::DeviceNote).at(1)->arguments[1], 4);
  EXPECT_THAT(Texts(Call::mstxDomainMarkA, 1), ElementsAre("constructor"));
  EXPECT_EQ(calls_.back().site->name(), "aclrtGetSocName");

  Load(Record({"ways"}));
  Words ways;
  for (const HostCall* call : Find(Call::aclrtGetDevice))
    ways.push_back(call->site->frames[1].function);
  EXPECT_THAT(ways, ElementsAre("ByLeft", "ByRight", "ByLeft", "ByRight", "ByLeft", "ByRight"));

  Load(Record({"crowd"}));
  std::map<std::pair<uint32_t, uint32_t>, uint64_t> fills;
  for (const HostCall* call : Find(Call::aclrtMemset)) {
    ASSERT_EQ(call->arguments[3], (++fills[{call->process, call->thread}]));
  }
  EXPECT_EQ(fills.size(), 32);
  EXPECT_THAT(fills, Each(::testing::Pair(::testing::_, 4096)));
  EXPECT_THAT(trace_->gaps, ElementsAre());

  Load(Npusan({"record", "--trust", "program", "./program", "unreaped"}));
  EXPECT_EQ(Find(Call::aclrtMalloc).size(), 1);
  EXPECT_THAT(trace_->gaps, ElementsAre());

  Load(Record({"procession"}));
  EXPECT_EQ(std::ranges::count(Texts(Call::mstxDomainMarkA, 1), "thread"), 1100);
}

TEST_F(RecorderTest, FollowsAScriptAndKeepsTheUsersPreload) {
  Write("own.c", R"(#define _GNU_SOURCE
      #include <dlfcn.h>
      #include <stdio.h>
      int aclrtSetDevice(int device) {
        puts("own hook");
        return ((int (*)(int))dlsym(RTLD_NEXT, "aclrtSetDevice"))(device);
      })");
  ASSERT_EQ(Shell({"cc", "-shared", "-fPIC", "own.c", "-o", "own.so"}).status, 0);
  Write("run.sh", "./program five && ./program five\n");
  EXPECT_EQ(Load(Shell({"env", "LD_PRELOAD=./own.so", BuildPath("bin/npusan"), "record", "--",
                        "bash", "run.sh"}))
                .out,
            "own hook\nown hook\n");
  EXPECT_EQ(Find(Call::aclrtSetDevice).size(), 2);
  EXPECT_EQ(Probed(), "++++++++++");
  ExpectVerdict(0);
}

TEST_F(RecorderTest, KeepsWhatHappenedWhenEitherSideFails) {
  const std::pair<std::string, int> ends[] = {
      {"fault", 139}, {"abort", 134}, {"exit", 5}, {"kill", 137}, {"interrupt", 130}};
  for (const auto& [end, status] : ends) {
    SCOPED_TRACE(end);
    Load(Shell({"setsid", "-w", "env", "--default-signal=INT", BuildPath("bin/npusan"), "record",
                "./program", end}),
         status);
    EXPECT_THAT(Texts(Call::mstxDomainMarkA, 1), ElementsAre("constructor", "last"));
    ExpectVerdict(1);
  }

  Load(Shell(
           {"env", "--ignore-signal=CHLD", BuildPath("bin/npusan"), "record", "./program", "exit"}),
       5);

  Load(Record({"waiting"}), 142);
  EXPECT_EQ(calls_.back().site->name(), "aclrtSynchronizeStream");
  EXPECT_EQ(calls_.back().status(), kNeverReturned);

  // The script's parent is the collector. The pipe holds the shell until the script has ended.
  const auto record_around = [&](const std::string& mishap) {
    fs::remove(Path("trace.npt"));
    Write("run.sh",
          "./program five; until [ $(stat -c %s trace.npt) -gt 200 ]; do sleep 0.01; done\n" +
              mishap + "\n./program crowd && ./program graph && echo finished\n");
    const Outcome outcome =
        Load(Shell({"sh", "-c", "\"$0\" record bash run.sh 2>&1 | cat", BuildPath("bin/npusan")}));
    EXPECT_THAT(outcome.out, HasSubstr("finished"));
    EXPECT_FALSE(Find(Call::aclrtMalloc).empty());
    ExpectVerdict(3);
    return outcome.out;
  };
  EXPECT_THAT(record_around("kill -9 $PPID"), HasSubstr("runs without it"));
  EXPECT_THAT(record_around("prlimit --pid $PPID --fsize=$(($(stat -c %s trace.npt) + 100))"),
              HasSubstr("cannot write"));
}

using HookLibraryTest = ToolTest;

TEST_F(HookLibraryTest, IsSmallAndExportsOnlyItsHooks) {
  const std::string library = BuildPath("lib/libnpusan_recorder.so");
  ASSERT_EQ(Shell({"strip", library, "-o", "stripped.so"}).status, 0);
  EXPECT_LT(fs::file_size(Path("stripped.so")), 500'000);
  EXPECT_THAT(
      Shell({"readelf", "-d", library}).out,
      ::testing::AllOf(HasSubstr("libc.so"), Not(::testing::ContainsRegex("protobuf|absl|zstd"))));
  std::set<std::string> hooks{
      "InitInjectionMstx",       "__sanitizer_report_malloc",
      "__sanitizer_report_free", "__sanitizer_init",
      "__sanitizer_finalize",    "__sanitizer_watch",
      "__sanitizer_unwatch",     "_ZN3atb6Runner7ExecuteERNS_17RunnerVariantPackE"};
  hooks.insert({"__sanitizer_report_gap", "__sanitizer_report_access"});
  hooks.insert({"execl", "execle", "execlp", "execv", "execve", "execveat", "execvp", "execvpe",
                "fexecve", "popen", "posix_spawn", "posix_spawnp", "system"});
#define NPUSAN_CALL(id, name, ...) hooks.insert({#name, #name "Impl"});
#define NPUSAN_ALIAS NPUSAN_CALL
#define NPUSAN_RT_CALL(id, name, ...) hooks.insert(#name);
#define NPUSAN_RT_ALIAS NPUSAN_RT_CALL
#define NPUSAN_ANNOTATION(...)
#include "common/host/calls.def"
  const std::string listed = Shell({"nm", "-D", "--defined-only", "-j", library}).out;
  const std::set<std::string> exported = absl::StrSplit(listed, '\n', absl::SkipEmpty());
  EXPECT_EQ(exported, hooks);
}

}  // namespace
}  // namespace npusan::testing
