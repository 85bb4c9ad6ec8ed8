// Operators in findings, `record --profile` and `--watch`, `diff`, `memory` and `export`.
#include "analyzer/text.h"
#include "common/system/npy.h"
#include "tests/end_to_end/report_fixture.h"
#include "tests/support/all_calls.h"
#include "tests/support/timeline_reader.h"

namespace npusan::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::IsSupersetOf;

class InsightTest : public ReportTest {
 protected:
  void BuildScenes() const {
    const Outcome built =
        Compile(SourcePath("tests/programs/insight/operators.asc"), {"-I", SourcePath("")});
    ASSERT_EQ(built.status, 0) << built;
  }

  // Records a scene into trace.npt, and returns its report.
  Json Play(const std::string& scene, const std::string& options) const {
    const Outcome recorded = Script(Cat("npusan record ", options, " ./program ", scene));
    EXPECT_EQ(recorded.status, 0) << recorded;
    return JsonOf({"check", "trace.npt"});
  }

  Json JsonOf(Words arguments) const {
    arguments.emplace_back("--format=json");
    return Json::parse(Npusan(arguments).out);
  }

  static Words Messages(const Json& report) {
    Words messages;
    for (const Json& finding : report["findings"]) {
      messages.push_back(finding["checker"] == "watch" ? finding["message"] : finding["kind"]);
    }
    return messages;
  }

  // The one file in "snapshots" whose name ends so.
  NpyArray Snapshot(const std::string& ending) const {
    std::vector<NpyArray> found;
    for (const auto& entry : std::filesystem::directory_iterator(Path("snapshots"))) {
      std::string error;
      if (!entry.path().string().ends_with(ending)) continue;
      EXPECT_THAT(entry.path().filename().string(), ContainsRegex("^device0-thread[0-9]+-"));
      found.push_back(ParseNpy(ReadFile(entry.path()).value(), error).value());
    }
    EXPECT_EQ(found.size(), 1) << ending;
    return found.at(0);
  }

  static float FloatAt(const NpyArray& array, size_t index) {
    float value = 0;
    array.bytes.copy(reinterpret_cast<char*>(&value), sizeof value, index * sizeof value);
    return value;
  }

  bool TraceHolds(float value) const {
    const auto bits = std::bit_cast<uint32_t>(value);
    const auto holds = [&](uint64_t word) {
      return word >> 32 == bits || (word & UINT32_MAX) == bits;
    };
    const auto trace = Trace::Open(Path("trace.npt")).value();
    return std::ranges::any_of(AllCalls(*trace), [&](const HostCall& call) {
      // The value is also a scalar argument of the kernel that writes it.
      if (call.is_launch()) return false;
      return std::ranges::any_of(call.list, holds) ||
             std::any_of(call.operands + kFirstArgument, call.operands + call.site->operand_count,
                         holds);
    });
  }
};

TEST_F(InsightTest, TheTrainingSampleShowsItsTwoFaults) {
  const std::filesystem::path source = SourcePath("samples/training/train.asc");
  const Outcome recorded = Script(Cat("npusan cc '", source.string(), R"(' -o train
      npusan record --profile --watch Embed:0,Update -o bad.npt ./train
      npusan record --watch Embed:0,Update -o good.npt ./train fixed
      npusan record --watch 'Embed#3:0,Attend,full-content' -o full.npt ./train)"));
  ASSERT_EQ(recorded.status, 0) << recorded;

  EXPECT_EQ(Npusan({"check", "good.npt", "--fail-on=warning"}).status, 0);
  const Json report = JsonOf({"check", "bad.npt"});
  ASSERT_THAT(Messages(report),
              ElementsAre("Mask#3 changed output 0 of Embed#3, which is not among its outputs"));
  const Json& finding = report["findings"][0];
  EXPECT_EQ(report["checked"]["launches_without_probes"], 5);
  EXPECT_EQ(report["checked"]["profiler_only_tasks"], 0);
  EXPECT_EQ(finding["kernels"], Json({"Mask"}));
  EXPECT_EQ(finding["ranges"], Json({"forward > attention"}));
  EXPECT_EQ(finding["steps"], Json({3}));
  EXPECT_EQ(finding["memory"]["offset"], 0);
  EXPECT_EQ(finding["memory"]["size"], 256);

  const Json diff = JsonOf({"diff", "good.npt", "bad.npt"})["processes"][0];
  EXPECT_EQ(diff["first_tensor_difference"]["operator"], Json({"Mask#3", "Mask#3"}));
  EXPECT_EQ(diff["first_tensor_difference"]["was_equal_before"], true);
  EXPECT_EQ(diff["first_memory_difference"]["step"], 1);
  EXPECT_EQ(Npusan({"diff", "good.npt", "good.npt"}).status, 0);
  const Outcome text = Npusan({"diff", "good.npt", "bad.npt"});
  EXPECT_EQ(text.status, 1);
  EXPECT_THAT(text.out, HasSubstr("first differ after Mask#3 in forward > attention, in step 3"));

  // The weights and three tensors, with the loss of each step, or of one.
  constexpr uint64_t kTensor = 4096, kLoss = 1024;
  const Json memory = JsonOf({"memory", "bad.npt"})["devices"][0];
  EXPECT_EQ(memory["peak"]["bytes"], 4 * kTensor + 5 * kLoss);
  EXPECT_EQ(memory["peak"]["step"], 5);
  EXPECT_EQ(memory["peak_reserved"], 6 * kTensor);
  const Json good = JsonOf({"memory", "good.npt"})["devices"][0];
  EXPECT_EQ(good["peak"]["bytes"], 4 * kTensor + kLoss);
  EXPECT_THAT(good["growing"], IsEmpty());
  const std::string code = ReadFile(source).value();
  const auto line =
      1 + std::ranges::count(code.substr(0, code.find("float* loss = pool.Take")), '\n');
  ASSERT_EQ(memory["growing"].size(), 1);
  EXPECT_THAT(memory["growing"][0]["name"], HasSubstr(Cat("train.asc:", line, " in Step")));
  EXPECT_EQ(memory["growing"][0]["bytes"], 5 * kLoss);
  EXPECT_EQ(memory["growing"][0]["operator"], "Loss");
  EXPECT_EQ(Npusan({"memory", "bad.npt", "-o", "chart.HTML"}).status, 0);
  EXPECT_THAT(Read("chart.HTML"), AllOf(HasSubstr("<svg"), HasSubstr("peak 21.00 KiB")));

  ASSERT_EQ(Npusan({"export", "full.npt", "--snapshots", "snapshots"}).status, 0);
  const NpyArray before = Snapshot("Mask_3-before-Embed_0.npy"),
                 after = Snapshot("Mask_3-after-Embed_0.npy");
  EXPECT_EQ(FloatAt(before, 0), 8.0f);
  EXPECT_EQ(FloatAt(after, 63), 0.25f);
  EXPECT_EQ(FloatAt(after, 64), 8.0f);

  ASSERT_EQ(Npusan({"export", "bad.npt"}).status, 0);
  const Timeline timeline = ReadTimeline(Read("bad.pftrace"));
  EXPECT_EQ(timeline.Named("Mask", "device 0 stream").size(), 5);
  EXPECT_EQ(timeline.Named("attention", "ranges").size(), 5);
  EXPECT_EQ(timeline.Named("KernelLaunch", "profiled calls").size(), 25);
  EXPECT_EQ(timeline.MaximumOf("device 0 memory in use"), 4 * kTensor + 5 * kLoss);
  const auto marks = timeline.Named("error: unexpected-write", "findings");
  const auto step = timeline.Named("step 3", "steps");
  ASSERT_EQ(marks.size(), 1);
  EXPECT_TRUE(step.at(0).begin < marks[0].begin && marks[0].begin < step[0].end);
  EXPECT_THAT(Npusan({"export", "bad.npt", "--launch", "2"}).err,
              HasSubstr("(Mask) has no instructions"));
}

TEST_F(InsightTest, TheProfilerNamesOperatorsAndCountsWhatTheHooksMissed) {
  ASSERT_NO_FATAL_FAILURE(BuildScenes());
  for (const char* scene : {"cycles", "profiled"}) {
    SCOPED_TRACE(scene);
    const Json report = Play(scene, "--profile");
    ASSERT_THAT(Messages(report), ElementsAre("out-of-bounds"));
    EXPECT_EQ(report["findings"][0]["operators"], Json({"aclnnFill (Fill)"}));
    EXPECT_EQ(report["findings"][0]["ranges"], Json({"layer <1>"}));
    EXPECT_EQ(report["findings"][0]["steps"], Json({2, 3}));
    EXPECT_EQ(report["checked"]["profiler_only_tasks"], 3);
    EXPECT_EQ(report["checked"]["skipped_reports"], 0);

    ASSERT_EQ(Npusan({"export", "trace.npt", "-o", "timeline"}).status, 0);
    const Timeline timeline = ReadTimeline(Read("timeline"));
    const auto fill = timeline.Named("aclnnFill", "profiled calls").at(2);
    const auto step = timeline.Named("step 3", "steps").at(0);
    EXPECT_TRUE(step.begin < fill.end && fill.begin < step.end);
    EXPECT_THAT(fill.notes,
                IsSupersetOf({"type=Fill", "attributes=value:1", "outputs=float32[8,8]"}));
    EXPECT_THAT(timeline.Named("hcom_allReduce_", "").at(0).notes,
                Contains("collective=1024 x float16 in group world"));
    EXPECT_EQ(timeline.Named("Expanded", "device 0 profiled stream 5000").size(), 1);
    EXPECT_EQ(timeline.Named("Wide", "device 0 profiled stream 70000").size(), 1);
    EXPECT_EQ(timeline.Named("model", "profiler events").size(), 1);
  }
  Npusan({"check", "trace.npt", "-o", "r.txt", "-o", "r.sarif", "-o", "r.xml", "-o", "r.html", "-o",
          "r.json"});
  Npusan({"merge", "r.json", "-o", "merged.txt"});
  for (const char* file : {"r.txt", "r.sarif", "r.xml", "merged.txt"}) {
    EXPECT_THAT(Read(file), AllOf(HasSubstr("in operator: aclnnFill (Fill)"),
                                  HasSubstr("in range: layer "), HasSubstr("in steps: 2-3")))
        << file;
  }
  EXPECT_THAT(Read("r.html"),
              HasSubstr(R"x("operators":["aclnnFill (Fill)"],"ranges":["layer \u003c1>"])x"));
  EXPECT_THAT(Read("r.txt"), HasSubstr("3 tasks that only the profiler saw"));
  EXPECT_THAT(Npusan({"dump", "trace.npt"}).out,
              AllOf(HasSubstr("ProfilerDeviceNote(device=0, is_open=1, result=0)"),
                    HasSubstr("ProfilerDeviceNote(device=0, is_open=0, result=0)")));

  const Json plain = Play("profiled", "");
  EXPECT_THAT(plain["findings"][0]["operators"], IsEmpty());
  EXPECT_EQ(plain["findings"][0]["steps"], Json({2, 3}));

  const Outcome bad = Script("npusan record --profile ./program bad-reports");
  ASSERT_EQ(bad.status, 0) << bad;
  const Json report = JsonOf({"check", "trace.npt"});
  EXPECT_EQ(report["checked"]["skipped_reports"], std::stoi(bad.out));
  EXPECT_EQ(report["verdict"], "passed");
}

TEST_F(InsightTest, WatchingFindsStrayWritesAndHidesNoRace) {
  ASSERT_NO_FATAL_FAILURE(BuildScenes());
  Json report = Play("torch", "--watch torch._ops.aten.full.default");
  ASSERT_THAT(
      Messages(report),
      ElementsAre("Put#4 changed output 0 of aten.full.default#1, which is not among its outputs"));
  EXPECT_EQ(report["findings"][0]["operators"], Json({"aten.mul.Tensor"}));
  EXPECT_FALSE(TraceHolds(1234.5f));
  EXPECT_EQ(JsonOf({"info", "trace.npt"})["holds_tensor_content"], false);
  EXPECT_THAT(Npusan({"export", "trace.npt", "--snapshots", "sums"}).err,
              HasSubstr("wrote 0 .npy files"));
  EXPECT_THAT(Read("sums/snapshots.csv"),
              HasSubstr(",aten.mul.Tensor_2,after,aten.full.default_0,256,0x"));

  EXPECT_EQ(Play("torch", "--watch aten.full.default,aten.add_.Tensor,full-content")["verdict"],
            "passed");
  EXPECT_TRUE(TraceHolds(1234.5f));
  ASSERT_EQ(Npusan({"export", "trace.npt", "--snapshots", "snapshots"}).status, 0);
  const NpyArray tensor = Snapshot("aten.mul.Tensor_1-after-aten.full.default_0.npy");
  EXPECT_EQ(tensor.kind, 'f');
  EXPECT_THAT(tensor.shape, ElementsAre(4, 16));
  EXPECT_EQ(FloatAt(tensor, 63), 1234.5f);

  EXPECT_THAT(Play("torch", "--watch aten.ful --watch aten.full.default:1")["incomplete_because"],
              ElementsAre(HasSubstr("no such operator ran"), HasSubstr("has no such output")));
  EXPECT_THAT(Script("npusan record --watch a,b,c ./program torch").err,
              HasSubstr("--watch takes START"));
  Play("torch", "");
  EXPECT_EQ(Npusan({"check", "-t", "watch", "trace.npt"}).status, 3);

  for (const char* abi : {"0", "1"}) {
    ASSERT_EQ(Shell({"c++", "-shared", "-fPIC", Cat("-D_GLIBCXX_USE_CXX11_ABI=", abi),
                     SourcePath("tests/programs/insight/atb.cpp"), "-o", "libatb.so"})
                  .status,
              0);
    report = Play("atb", "--watch SplitOperationWithALongName");
    ASSERT_THAT(Messages(report),
                ElementsAre(HasSubstr(
                    "Put#2 changed output 0 of SplitOperationWithALongName#1, which is not")));
    EXPECT_EQ(report["findings"][0]["operators"], Json({"Linear"}));
  }
  EXPECT_THAT(Messages(Play("atb", "--watch SplitOperationWithALongName:1")), IsEmpty());
  EXPECT_EQ(Play("atb", "")["verdict"], "passed");

  report = Play("api", "");
  ASSERT_THAT(Messages(report),
              ElementsAre("Stray#2 changed weights, which is not among its outputs"));
  EXPECT_EQ(report["findings"][0]["memory"]["offset"], 64);
  EXPECT_FALSE(TraceHolds(3.0f));
  Play("api", "--watch full-content");
  EXPECT_TRUE(TraceHolds(3.0f));
  EXPECT_EQ(Shell({Path("program"), "api"}).status, 0);

  EXPECT_THAT(Messages(Play("graph", "")),
              ElementsAre(HasSubstr("graph#2 changed weights, which is not")));
  EXPECT_EQ(Play("threads", "")["verdict"], "passed");
  report = Play("race", "--watch Put");
  EXPECT_THAT(Messages(report), ElementsAre("race"));
  EXPECT_EQ(report["checked"]["snapshots"], 4);
  EXPECT_THAT(Play("held", "--watch Put")["incomplete_because"],
              ElementsAre(HasSubstr("a stream did not finish")));
}

TEST_F(InsightTest, CommandsRefuseWhatWouldLoseData) {
  Write("a.npt", CleanTrace());
  Write("kept", "earlier");
  std::filesystem::create_symlink("a.npt", Path("link"));
  for (const Words& command :
       {Words{"memory", "a.npt"}, Words{"export", "a.npt"}, Words{"diff", "a.npt", "a.npt"}}) {
    for (const char* output : {"link", "other.npt", "absent/file"}) {
      Words words = command;
      words.insert(words.end(), {"-o", output});
      EXPECT_EQ(Npusan(words).status, 2) << command[0] << output;
    }
    Words words = command;
    words[1] = "kept";
    EXPECT_THAT(Npusan(words).err, HasSubstr("is not an npusan trace"));
  }
  EXPECT_THAT(Npusan({"export", "a.npt", "--launch", "2", "-o", "kept"}).err,
              HasSubstr("the trace has 1 launch"));
  EXPECT_THAT(Npusan({"export", "a.npt", "--snapshots", "s"}).err, HasSubstr("has no snapshot"));
  EXPECT_EQ(Read("kept"), "earlier");
  EXPECT_EQ(Read("a.npt"), CleanTrace());
}

TEST_F(InsightTest, CheckTakesAnEndingInEitherCaseAndGoesOnPastAnEmptyFolder) {
  Write("racy.npt", RacyTrace(1));
  std::filesystem::create_directory(Path("empty"));
  const Outcome outcome = Npusan({"check", "empty", "racy.npt", "-o", "R.JSON"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("empty holds no .npt file"));
  EXPECT_THAT(Messages(JsonIn("R.JSON")), ElementsAre("race"));
}

}  // namespace
}  // namespace npusan::testing
