// The HTML report, in a browser.
#include <unistd.h>

#include "absl/strings/str_split.h"
#include "analyzer/text.h"
#include "tests/end_to_end/report_fixture.h"

namespace npusan::testing {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::StartsWith;

class PageTest : public ReportTest {
 protected:
  Json Browse(const std::string& traces) const {
    Npusan({"check", traces, "-o", "r.html"});
    return Probe("probe.js");
  }

  // What a script of tests/projects/page sees of r.html.
  Json Probe(const std::string& script, const std::string& window = "1280,900") const {
    Write("probed.html",
          Cat(Read("r.html"), "<script>",
              ReadFile(SourcePath("tests/projects/page/tools.js")).value(),
              ReadFile(SourcePath("tests/projects/page/" + script)).value(), "</script>"));
    const Outcome browsed = Script(
        Cat("chromium --headless --disable-gpu --no-first-run --disable-background-networking "
            "--disable-component-update --disable-sync --host-resolver-rules='MAP * ~NOTFOUND' "
            "--user-data-dir=profile --window-size=",
            window, " ", geteuid() == 0 ? "--no-sandbox" : "",
            " --dump-dom \"file://$PWD/probed.html\""));
    const Words parts = absl::StrSplit(browsed.out, "SEEN");
    EXPECT_THAT(browsed.err, Not(HasSubstr("CONSOLE")));
    Json seen = Json::parse(Shell({"bash", "-c", R"(printf %b "${0//%/\\x}")", parts.at(1)}).out);
    EXPECT_EQ(seen["requests"], 0);
    EXPECT_EQ(seen["fetching_elements"], 0);
    return seen;
  }
};

TEST_F(PageTest, DrawsEachKindOfFault) {
  Write("test.asc", "load();\ncompute();\n");
  Write("all/0.npt", RacyTrace(1));
  const auto add = [&](const std::string& name, uint32_t blocks, auto body) {
    TraceBuilder trace;
    const uint64_t data = trace.Zeroed(256);
    trace.Launch({.blocks = blocks, .vectors_per_block = 1},
                 [&](CoreBuilder& core) { body(core.At(3), data); });
    Write(name, trace.Finish());
  };
  add("all/1.npt", 2, [](CoreBuilder& core, uint64_t data) {
    if (core.number == 0) core.Fill(0).Sync(Pipe::kVector, Pipe::kMte3).Store(data, 0, 256);
    core.Signal(Pipe::kMte2, 0, 1).WaitForCores(1);
    if (core.number == 1) core.At(4).Load(0, data, 256);
  });
  add("all/2.npt", 1, [](CoreBuilder& core, uint64_t) { core.Wait(Pipe::kMte2, Pipe::kVector); });
  add("all/3.npt", 1, [](CoreBuilder& core, uint64_t data) { core.Load(0, data, 320); });
  TraceBuilder streams;
  const uint64_t data = streams.Zeroed(256);
  for (const uint64_t stream : {8, 9}) {
    streams.Add(Call::aclrtCreateStream, {stream});
    streams.At(stream).Launch(
        kOneCore,
        [&](CoreBuilder& core) {
          core.At(stream).Fill(0).Sync(Pipe::kVector, Pipe::kMte3).Store(data, 0, 256);
        },
        stream);
  }
  Write("all/4.npt", streams.Finish());
  Write("all/5.npt", TraceCiting({kHostile, kHostile, 3}));

  const Json views = Browse("all")["views"];
  ASSERT_EQ(views.size(), 6) << views;
  EXPECT_THAT(views[0]["lanes"], ElementsAre("pipe MTE2", "pipe MTE3", "pipe V"));
  EXPECT_THAT(views[0]["source"], ElementsAre("1load();", "2compute();"));
  EXPECT_EQ(views[0]["edges"], 1);
  EXPECT_THAT(views[1]["lanes"], ElementsAre("vector core 0", "vector core 1"));
  EXPECT_GE(views[1]["edges"], 1);
  EXPECT_THAT(views[2]["lanes"], ElementsAre("pipe MTE2", "pipe V"));
  EXPECT_EQ(views[3]["map"][0], "64 bytes at offset 256, past the end");
  EXPECT_THAT(views[4]["lanes"], ElementsAre("stream 1", "stream 2"));
  for (const int drawn : {0, 1, 2, 4}) EXPECT_EQ(views[drawn]["missing"], 1) << drawn;
}

TEST_F(PageTest, StaysSmallWithFiveThousandFindings) {
  TraceBuilder trace;
  AddRace(trace, 9000);
  for (uint32_t line = 1; line < 5000; ++line) {
    const uint64_t data = trace.Zeroed(256);
    trace.Launch(kOneCore, [&](CoreBuilder& core) { core.At(line).Load(0, data, 320); });
  }
  Write("a.npt", trace.Finish());
  const Json seen = Browse("a.npt");
  EXPECT_EQ(seen["shown"], "5,000 of 5,000 findings");
  EXPECT_LT(seen["elements"], 500);
  EXPECT_THAT(seen["last_row"].get<std::string>(), HasSubstr("test.asc:4999"));
  EXPECT_EQ(seen["searched"], "1 of 5,000 findings");
  EXPECT_EQ(seen["of_one_kind"], "4,999 of 5,000 findings");
}

TEST_F(PageTest, FollowsItsReaderInANarrowWindow) {
  TraceBuilder trace;
  AddRace(trace, 1);
  const uint64_t data = trace.Zeroed(256);
  trace.Launch(kOneCore, [&](CoreBuilder& core) { core.At(9).Load(0, data, 320); });
  Write("traces/a.npt", trace.Finish());
  Npusan({"check", "traces", "-o", "r.html"});
  const Json seen = Probe("reader.js", "500,400");
  EXPECT_THAT(seen["rows"][0].get<std::string>(), AllOf(HasSubstr("#1 "), HasSubstr("Kernel: ")));
  EXPECT_THAT(seen["facts"].get<std::string>(), HasSubstr("vector core 0"));
  EXPECT_THAT(seen["steps"].get<Words>(), Each(StartsWith("test.asc:")));
  EXPECT_GE(seen["list_height"], 100);
  EXPECT_EQ(seen["drawing_scale"], 1);
  EXPECT_EQ(seen["overflows_window"], false);
  EXPECT_EQ(seen["race"], "1 of 2 findings #1");
  EXPECT_EQ(seen["overrun"], "1 of 2 findings #2");
  EXPECT_EQ(seen["error"], "2 of 2 findings #2");
  EXPECT_EQ(seen["restored"], "1 of 2 findings #2");
  EXPECT_EQ(seen["cleared"], "2 of 2 findings #2");
  EXPECT_THAT(seen["unknown"].get<std::string>(), HasSubstr("no finding #7"));
  EXPECT_EQ(seen["page_down_scrolls"], "detail");
  EXPECT_EQ(seen["down_in_finding"], "2 of 2 findings #1");
  EXPECT_EQ(seen["down_in_list"], "2 of 2 findings #2");
}

TEST_F(PageTest, SaysWhatAPassLeftOutAndDrawsNoOrderThatItDoesNotKnow) {
  Write("a.npt", RacyTrace(1));
  Npusan({"check", "a.npt", "-t", "memcheck", "-o", "r.html"});
  const std::string header = Probe("header.js")["text"];
  EXPECT_THAT(header, AllOf(HasSubstr("PASSED"), HasSubstr("filters hid 1 finding: -t memcheck"),
                            HasSubstr("kernels checked: Kernel")));
  Npusan({"check", "a.npt", "-o", "r.json"});
  Npusan({"merge", "r.json", "-o", "r.html"});
  EXPECT_EQ(Probe("header.js")["drawings"], 0);
}

}  // namespace
}  // namespace npusan::testing
