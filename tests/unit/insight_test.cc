// The analyzer's side of operators, watches, memory, diffs and timelines, on built traces.
#include <numeric>
#include <random>
#include <sstream>

#include "analyzer/driver/examine.h"
#include "analyzer/replay/host/host_events.h"
#include "analyzer/views/diff/align.h"
#include "analyzer/views/diff/diff.h"
#include "analyzer/views/memory/memory_report.h"
#include "analyzer/views/timeline/timeline.h"
#include "common/host/watch_request.h"
#include "gmock/gmock.h"
#include "tests/support/timeline_reader.h"
#include "tests/support/trace_builder.h"

namespace npusan::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr LaunchShape kOneCore{.blocks = 1, .vectors_per_block = 1};

class Program : public TraceBuilder {
 public:
  // A kernel without probes. Returns the entry number of its call.
  uint64_t Run(const std::string& name, std::initializer_list<uint64_t> addresses,
               std::vector<LaunchFacts::Fact> facts = {}, uint64_t stream = 0) {
    LaunchFacts launch{.facts = std::move(facts)};
    for (const uint64_t address : addresses) {
      launch.arguments.push_back({address, static_cast<uint32_t>(launch.arguments.size())});
    }
    kernel_name = name;
    const uint64_t next = Add(Call::aclrtGetSocName, {}) + 2;
    Launch(kOneCore, nullptr, stream, launch);
    return next;
  }

  uint64_t Begin(std::string_view name) {
    Add(Call::mstxDomainRangeStartA, {0, Text(name), 0, ++ranges_});
    return ranges_;
  }
  void End(uint64_t range) { Add(Call::mstxDomainRangeEnd, {0, range}); }

  void Watch(uint64_t address, uint64_t bytes) {
    const uint64_t call = Add(Call::__sanitizer_watch, {address, bytes, Text("x")});
    Add(Call::WatchNote, {1, address, bytes, 0, 0, call});
    Snapshot(call, 0);
  }
  // After `call`, with its first 32 bytes changed.
  void Snapshot(uint64_t call, uint64_t checksum) {
    Add(Call::SnapshotNote, {1, call, 1, call + 1, checksum, 0, 32});
  }

  std::shared_ptr<const Trace> Parsed() { return Trace::Parse(Finish()).value(); }

 private:
  uint64_t ranges_ = 0;
};

TEST(WatchRequestTest, TakesNamesWithColonsAndCommas) {
  const auto request = WatchRequest::Parse("ns::Add<float, 2>#3:1,aten::mul,full-content").value();
  EXPECT_TRUE(request.start.Fits("ns::Add<float, 2>", 3));
  EXPECT_FALSE(request.start.Fits("ns::Add<float, 2>", 2));
  EXPECT_EQ(request.output, 1);
  EXPECT_TRUE(request.end.Fits("aten::mul<half>", 9));
  EXPECT_FALSE(request.end.Fits("aten::mul_", 1));
  EXPECT_TRUE(request.keeps_content);
  EXPECT_FALSE(WatchRequest::Parse("Add,Mul")->keeps_content);
  for (const char* text : {"", ",B", "A,", ":1", "A#0", "A,B,C", "A\nB", ",full-content"}) {
    EXPECT_FALSE(WatchRequest::Parse(text).has_value()) << text;
  }
}

TEST(OperatorsTest, RangesMayOverlapAndStepsSpanThreads) {
  Program program;
  const uint64_t step = program.Begin("ProfilerStep#7"), outer = program.Begin("a"),
                 inner = program.Begin("b");
  program.Run("K", {});
  program.End(outer);
  program.Run("K", {});
  program.In(1, 2);
  program.Run("K", {});
  program.End(inner);
  program.End(step);
  program.In(1, 1);
  program.Run("K", {});
  const auto trace = program.Parsed();
  Operators operators;
  std::vector<uint32_t> launches;
  ForEachHostEvent(*trace, [&](const HostEvent& event) {
    operators.Follow(event);
    if (event.As<HostEvent::Launched>()) launches.push_back(event.call.index);
  });
  std::vector<std::string> found;
  found.reserve(launches.size());
  for (const uint32_t call : launches) {
    found.push_back(operators.all[operators.OwnOf(call)].Label() + operators.Surroundings(call));
  }
  EXPECT_THAT(
      found, ElementsAre("K#1 in a > b, in step 7", "K#2 in b, in step 7", "K#3 in step 7", "K#4"));
}

// What the checker says when `work` changes the second 256 bytes of a block.
std::vector<std::string> Judged(const std::function<uint64_t(Program&, uint64_t)>& work) {
  Program program;
  const uint64_t block = program.Zeroed(1024);
  program.At(1).Add(Call::aclrtGetSocName, {});
  program.Watch(block + 256, 256);
  program.At(2);
  program.Snapshot(work(program, block), 1);
  return Found(Examine(program.Parsed(), "", {.checkers = {"watch"}}));
}

TEST(WatchTest, BlamesOnlyWorkThatWasNotMeantToWrite) {
  const auto with = [](uint64_t offset, std::vector<LaunchFacts::Fact> facts) {
    return Judged([&](Program& program, uint64_t block) {
      return program.Run("K", {block + offset}, facts);
    });
  };
  EXPECT_THAT(with(256, {}), IsEmpty());
  EXPECT_THAT(with(0, {}), IsEmpty());
  EXPECT_THAT(with(0, {{LaunchFacts::kOutput, 0, 512}}), IsEmpty());
  EXPECT_THAT(with(512, {}), ElementsAre("unexpected-write 1 2"));
  EXPECT_THAT(with(0, {{LaunchFacts::kOutput, 0, 256}}), ElementsAre("unexpected-write 1 2"));
  EXPECT_THAT(with(256, {{LaunchFacts::kInput, 0, 256}}), ElementsAre("unexpected-write 1 2"));
  // The block is a pool whose tensors nobody reported.
  EXPECT_THAT(with(128, {}), ElementsAre("unexplained-change 1 2 (w)"));
  for (const uint64_t region_bytes : {256, 512}) {
    EXPECT_EQ(Judged([&](Program& program, uint64_t block) {
                program.Add(Call::__sanitizer_report_malloc, {block, region_bytes});
                return program.Add(Call::aclrtMemset, {block, 288, 0, 288});
              }).size(),
              region_bytes == 256 ? 1 : 0);
  }
  EXPECT_THAT(Judged([](Program& program, uint64_t) {
                return program.Begin("idle"), program.Add(Call::mstxDomainRangeEnd, {0, 1});
              }),
              ElementsAre("unexplained-change 1 2 (w)"));
}

TEST(WatchTest, KnowsMemoryWithSeveralAddresses) {
  constexpr uint64_t kWatched = 0x130000010000, kBelow = kWatched - 4096, kAbove = kWatched + 4096;
  // The kernel writes at `target`. The other two mappings are of `physical`, and the watched one
  // of 1.
  const auto judged = [&](uint64_t target, uint64_t physical, bool is_exported = false) {
    Program program;
    program.Add(Call::aclrtReserveMemAddress, {kBelow, 1 << 20});
    for (const uint64_t handle : {1, 2}) program.Add(Call::aclrtMallocPhysical, {handle, 1024});
    if (is_exported) program.Add(Call::aclrtMemExportToShareableHandle, {1, 0, 0, 77});
    program.Add(Call::aclrtMapMem, {kWatched, 1024, 0, 1});
    for (const uint64_t at : {kAbove, kBelow})
      program.Add(Call::aclrtMapMem, {at, 1024, 0, physical});
    program.At(1).Add(Call::aclrtGetSocName, {});
    program.Watch(kWatched + 256, 256);
    program.At(2);
    program.Snapshot(program.Run("K", {target}), 1);
    return Found(Examine(program.Parsed(), "", {.checkers = {"watch"}}));
  };
  EXPECT_THAT(judged(kWatched, 1), IsEmpty());
  for (const uint64_t other : {kBelow, kAbove}) {
    EXPECT_THAT(judged(other + 256, 1), IsEmpty());
    EXPECT_THAT(judged(other, 1), IsEmpty());
    EXPECT_THAT(judged(other + 256, 2), ElementsAre("unexpected-write 1 2"));
    EXPECT_THAT(judged(other + 256, 2, true), ElementsAre("unexplained-change 1 2 (w)"));
  }
}

TEST(MemoryTest, ThePeakAndItsSitesEqualThoseOfAPlainCount) {
  for (uint32_t seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    Program program;
    const uint64_t pool = program.Unwritten(1 << 20);
    program.Add(Call::mstxDomainCreateA, {1, program.Text("ptaCaching")});
    program.Add(Call::mstxMemHeapRegister, {1, pool});
    struct Live {
      uint64_t address, bytes, line;
    };
    std::vector<Live> live;
    std::map<uint64_t, uint64_t> at_peak;
    uint64_t total = 0, peak = 0;
    for (uint64_t i = 0; i < 200; ++i) {
      if (!live.empty() && random() % 5 < 2) {
        const auto freed = live.begin() + random() % live.size();
        freed->line < 3
            ? program.Free(freed->address)
            : void(program.Add(Call::mstxMemRegionsUnregister, {1}, 0, {&freed->address, 1}));
        total -= freed->bytes;
        live.erase(freed);
        continue;
      }
      Live block{pool + 4096 * i, 1 + random() % 4096, 1 + random() % 4};
      program.At(block.line);
      if (block.line < 3) block.address = program.Unwritten(block.bytes);
      if (block.line >= 3)
        program.Add(Call::mstxMemRegionsRegister, {1}, 0,
                    std::array{block.address, block.bytes, uint64_t{0}});
      live.push_back(block);
      total += block.bytes;
      if (total <= peak) continue;
      peak = total;
      at_peak.clear();
      for (const Live& other : live) at_peak[other.line] += other.bytes;
    }
    const auto trace = program.Parsed();
    const HeapReport heap = ReportMemory(*trace, "").heaps.at(0);
    std::map<uint64_t, uint64_t> by_line;
    for (const BlockGroup& group : heap.by_site) by_line[group.site->frames[0].line] = group.bytes;
    EXPECT_EQ(heap.peak, peak) << seed;
    EXPECT_EQ(by_line, at_peak) << seed;
    uint64_t charted = 0;
    for (const auto& sample : heap.samples[seed % 2]) {
      charted =
          std::max(charted, std::accumulate(sample.bytes.begin(), sample.bytes.end(), uint64_t{0}));
    }
    EXPECT_EQ(charted, peak) << seed;
  }
}

TEST(MemoryTest, FindsBlocksThatWaitAndSitesThatGrow) {
  Program program;
  const uint64_t early = program.At(1).Unwritten(100), late = program.At(2).Unwritten(200);
  const uint64_t idle = program.At(3).Unwritten(300);
  program.Run("First", {late, idle});
  for (int step = 0; step < 4; ++step) {
    const uint64_t range = program.Begin("step");
    if (step == 0) program.At(4).Unwritten(50);  // State that is made once is no growth.
    const uint64_t leaked = program.At(5).Unwritten(10), brief = program.At(6).Unwritten(1000);
    program.Run("<Leak>", {leaked, brief});
    program.Free(brief);
    program.End(range);
  }
  program.Run("Last", {early, idle});
  for (const uint64_t block : {early, idle, late}) program.Free(block);
  const auto trace = Trace::Parse(program.Abandon(0)).value();
  const MemoryReport report = ReportMemory(*trace, "", {.idle_launches = 3});
  const HeapReport& heap = report.heaps.at(0);
  const auto lines = [](const auto& groups) {
    std::vector<std::pair<uint32_t, uint64_t>> found;
    found.reserve(groups.size());
    for (const BlockGroup& group : groups)
      found.emplace_back(group.site->frames[0].line, group.bytes);
    return found;
  };
  using Line = std::pair<uint32_t, uint64_t>;
  EXPECT_THAT(lines(heap.waste[MemoryHistory::Wait::kEarly]), ElementsAre(Line(1, 100)));
  EXPECT_THAT(lines(heap.waste[MemoryHistory::Wait::kLate]), ElementsAre(Line(2, 200)));
  EXPECT_THAT(lines(heap.waste[MemoryHistory::Wait::kIdle]), ElementsAre(Line(3, 300)));
  EXPECT_EQ(heap.waste[MemoryHistory::Wait::kIdle].at(0).bytes_at_peak, 300);
  EXPECT_THAT(lines(heap.growing), ElementsAre(Line(5, 40)));
  EXPECT_THAT(lines(heap.never_freed), ElementsAre(Line(4, 50), Line(5, 40)));
  ASSERT_EQ(heap.steps.size(), 4);
  EXPECT_EQ(heap.steps[0].growth, 60);
  EXPECT_EQ(heap.steps[3].growth, 10);
  EXPECT_EQ(heap.steps[3].peak, 1690);
  EXPECT_THAT(HtmlOf(report, 10),
              ::testing::AllOf(HasSubstr("&lt;Leak&gt;"), Not(HasSubstr("<Leak>"))));
}

TEST(MemoryTest, KeepsDevicesApartAndEndsBlocksAtTheLastReset) {
  Program program;
  program.Add(Call::aclrtResetDevice, {0});
  for (const uint64_t device : {0, 0, 1}) {
    program.Add(Call::aclrtSetDevice, {device});
    program.Unwritten(100 + device);
    program.Add(Call::aclrtResetDevice, {device});
  }
  const auto trace = program.Parsed();
  const MemoryReport report = ReportMemory(*trace, "");
  ASSERT_EQ(report.heaps.size(), 2);
  EXPECT_EQ(report.heaps[0].peak, 100);
  EXPECT_EQ(report.heaps[0].never_freed.at(0).bytes, 200);
  EXPECT_EQ(report.heaps[1].peak, 101);
}

TEST(MemoryTest, RefusesAProcessWithAbsurdlyManyDevices) {
  Program program;
  for (uint64_t device = 0; device <= 128; ++device) {
    program.Add(Call::aclrtSetDevice, {device});
    program.Unwritten(1);
  }
  const auto trace = program.Parsed();
  EXPECT_THROW(ReportMemory(*trace, ""), std::length_error);
}

TEST(DiffTest, AlignmentIsALongestCommonSubsequence) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    Both<std::vector<uint32_t>> sides;
    for (auto& side : sides)
      std::generate_n(std::back_inserter(side), random() % 20, [&] { return random() % 3; });
    const auto& [a, b] = sides;
    std::vector longest(a.size() + 1, std::vector<size_t>(b.size() + 1));
    for (size_t i = 0; i < a.size(); ++i) {
      for (size_t j = 0; j < b.size(); ++j) {
        longest[i + 1][j + 1] =
            a[i] == b[j] ? longest[i][j] + 1 : std::max(longest[i][j + 1], longest[i + 1][j]);
      }
    }
    ASSERT_EQ(Align(a, b).size(), longest.back().back()) << round;
    for (const int most_edits : {2, 512}) {
      const auto pairs = Align(a, b, most_edits);
      for (size_t k = 0; k < pairs.size(); ++k) {
        ASSERT_EQ(a.at(pairs[k].first), b.at(pairs[k].second));
        ASSERT_TRUE(k == 0 ||
                    (pairs[k - 1].first < pairs[k].first && pairs[k - 1].second < pairs[k].second));
      }
    }
  }
}

TEST(DiffTest, AnExtraOperatorShiftsNothing) {
  const auto record = [](bool is_faulty) {
    Program program;
    const uint64_t block = program.Zeroed(256);
    program.Watch(block, 256);
    if (is_faulty) program.Snapshot(program.Run("Log", {}), 0);
    for (uint64_t i = 1; i <= 3; ++i)
      program.Snapshot(program.Run("Add", {block}), is_faulty && i > 1 ? 9 : i);
    return program.Parsed();
  };
  const auto good = record(false), bad = record(true);
  const Diff diff = Compare(*good, *bad, {});
  const ProcessDiff& process = diff.processes.at(0);
  EXPECT_EQ(process.aligned, 3);
  EXPECT_THAT(process.unmatched[1], ElementsAre("Log#1"));
  EXPECT_THAT(process.tensor.value().point.op, ElementsAre("Add#2", "Add#2"));
  EXPECT_FALSE(process.first_memory.has_value());
  EXPECT_EQ(Compare(*good, *good, {}).exit_status(), 0);
}

bool ShareAFlow(const Timeline::Event& a, const Timeline::Event& b) {
  return std::ranges::find_first_of(a.flows, b.flows) != a.flows.end();
}

TEST(TimelineTest, AWaitEndsAfterItsRecordEvenIfItCameFirst) {
  constexpr uint64_t kLatch = 5, kFirst = 0x10, kSecond = 0x20;
  Program program;
  const uint64_t outer = program.Begin("a"), inner = program.Begin("b");
  program.Add(Call::aclrtCreateEventWithFlag, {kLatch, 1});
  program.Add(Call::aclrtStreamWaitEvent, {kSecond, kLatch});
  program.Run("Consumer", {}, {}, kSecond);
  program.End(outer);
  program.Run("Producer", {}, {}, kFirst);
  program.Add(Call::aclrtRecordEvent, {kLatch, kFirst});
  program.End(inner);
  std::ostringstream out;
  WriteTimeline(program.Parsed(), true, out);
  const Timeline timeline = ReadTimeline(out.str());
  const auto record = timeline.Named("aclrtRecordEvent", "device 0 stream 0x10").at(0);
  EXPECT_TRUE(ShareAFlow(record, timeline.Named("released", "device 0 stream 0x20").at(0)));
  EXPECT_LE(timeline.Named("Producer", "device").at(0).end, record.begin);
  EXPECT_LE(record.end, timeline.Named("Consumer", "device").at(0).begin);
  EXPECT_LT(timeline.Named("a", "ranges").at(0).end, timeline.Named("b", "ranges").at(0).end);
}

TEST(TimelineTest, ALaunchShowsWhatItsFlagsOrder) {
  for (const bool is_ordered : {false, true}) {
    Program program;
    const uint64_t data = program.Zeroed(256);
    program.Launch({.blocks = 2, .vectors_per_block = 1}, [&](CoreBuilder& core) {
      core.At(1).Load(0, data, 256);
      if (is_ordered) core.Sync(Pipe::kMte2, Pipe::kVector);
      core.At(2).Double(256, 0).Signal(Pipe::kVector, 0, 1).WaitForCores(1);
    });
    std::ostringstream out;
    ASSERT_TRUE(WriteLaunchTimeline(program.Parsed(), 1, out).ok());
    const Timeline timeline = ReadTimeline(out.str());
    const auto load = timeline.Named("copy_gm_to_ubuf", "MTE2 of vector core 1").at(0);
    EXPECT_EQ(load.end <= timeline.Named("vmuls", "V of vector core 1").at(0).begin, is_ordered);
    EXPECT_EQ(timeline.Named("error: race", "findings of vector core 1").size(),
              is_ordered ? 0 : 2);
    EXPECT_TRUE(ShareAFlow(timeline.Named("ffts_cross_core_sync", "V of vector core 0").at(0),
                           timeline.Named("wait_flag_dev", "S of vector core 1").at(0)));
  }
}

TEST(TimelineTest, RefusesALaunchThatNoViewerCouldOpen) {
  Program program;
  program.Launch({.blocks = 4200, .vectors_per_block = 1},
                 [](CoreBuilder& core) { core.Signal(Pipe::kVector, 0, 1).WaitForCores(1); });
  std::ostringstream out;
  EXPECT_THAT(std::string(WriteLaunchTimeline(program.Parsed(), 1, out).message()),
              HasSubstr("too large to draw"));
  EXPECT_THAT(out.str(), IsEmpty());
}

TEST(InsightTest, TakesTheLatestTimeThereIs) {
  std::string file;
  TraceWriter writer([&](std::string_view bytes) { file += bytes; });
  const auto add = [&](Call call, std::array<uint64_t, kFirstArgument + 3> operands) {
    ColumnEncoder calls;
    calls.Add(writer.AddCallSite(Index(call), operands.size(), writer.AddStack({})), operands, {});
    writer.AddCalls(1, 1, calls);
  };
  add(Call::aclInit, {1, 2, 0});
  add(Call::aclrtMalloc, {3, 4, UINT64_MAX, 0, 0x1000, 256});
  writer.Finish(0);
  const auto trace = Trace::Parse(file).value();
  EXPECT_THAT(HtmlOf(ReportMemory(*trace, ""), 1), HasSubstr("peak 256 B"));
}

// A trace may hold any numbers in any order.
TEST(InsightTest, TakesNonsense) {
  std::vector<const CallInfo*> rows;
  for (const auto& [first, last] :
       {std::pair(70, 113), {200, 219}, {900, 999}, {142, 142}, {44, 46}, {2, 3}}) {
    for (int id = first; id <= last; ++id) {
      if (const CallInfo* row = FindCall(id)) rows.push_back(row);
    }
  }
  std::mt19937 random(1);
  for (int round = 0; round < 40; ++round) {
    Program program;
    for (const char* text :
         {"step", "ptaCaching", "memscope-aten-b: name=a", "memscope-aten-ac:ptr=1;tensor_size=2"})
      program.Text(text);
    const auto word = [&]() -> uint64_t {
      return random() % 8 == 0 ? -uint64_t{random() % 3} : random() % (random() % 4 == 0 ? 60 : 4);
    };
    for (int i = 0; i < 400; ++i) {
      std::vector<uint64_t> list(random() % 12);
      std::ranges::generate(list, word);
      program.In(1 + random() % 2, 1 + random() % 2);
      program.Add(rows[random() % rows.size()]->call,
                  {word(), word(), word(), word(), word(), word(), word()}, 0, list);
    }
    const auto trace = program.Parsed();
    const MemoryReport memory = ReportMemory(*trace, "");
    EXPECT_THAT(HtmlOf(memory, 3) + TextOf(memory, 3), HasSubstr("peak in use"));
    EXPECT_FALSE(Compare(*trace, *trace, {}).differs());
    std::ostringstream out;
    WriteTimeline(trace, true, out);
    EXPECT_THAT(out.str(), Not(IsEmpty()));
  }
}

}  // namespace
}  // namespace npusan::testing
