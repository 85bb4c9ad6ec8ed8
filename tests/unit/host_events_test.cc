// What replay publishes about the host's calls, and the views that go by it.
#include "analyzer/replay/host/host_events.h"
#include "analyzer/driver/examine.h"
#include "analyzer/text.h"
#include "analyzer/views/memory/memory_report.h"
#include "gmock/gmock.h"
#include "tests/support/trace_builder.h"

namespace npusan::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr LaunchShape kOneCore{.blocks = 1, .vectors_per_block = 1};
constexpr uint64_t kFirst = 0x10, kSecond = 0x20, kSignal = 5, kModel = 6;

// Each edge as the line of its wait and the line that it comes after.
std::vector<std::string> Edges(TraceBuilder& builder) {
  const auto trace = Trace::Parse(builder.Abandon(0)).value();
  std::vector<uint32_t> lines;
  std::vector<std::string> edges;
  ForEachHostEvent(*trace, [&](const HostEvent& event) {
    event.Match([&](const HostEvent::Called&) { lines.push_back(event.call.site->frames[0].line); },
                [&](const HostEvent::Waited& edge) {
                  edges.push_back(Cat(lines[event.call.index], " after ", lines[edge.after]));
                });
  });
  return edges;
}

TEST(HostEventsTest, EveryCallHasItsNameAndNamedArguments) {
  TraceBuilder builder;
  builder.Add(Call::rtMalloc, {0x1000, 64}, 207001);
  builder.Add(Call::mstxDomainMarkA, {0, builder.Text("here")});
  std::vector<std::string> seen;
  ForEachHostEvent(*Trace::Parse(builder.Abandon(0)).value(), [&](const HostEvent& event) {
    const HostCall& call = event.call;
    EXPECT_EQ(event.As<HostEvent::Allocated>(), nullptr) << "the allocation failed";
    if (const auto* mark = event.As<HostEvent::Marked>()) seen.emplace_back(mark->message);
    if (!event.As<HostEvent::Called>()) return;
    seen.push_back(Cat(call.site->name(), " ", call.Argument("bytes").value_or(0)));
    EXPECT_EQ(call.As<calls::aclrtMalloc>().has_value(), call.status() != 0);
  });
  EXPECT_THAT(seen, ElementsAre("aclrtSetDevice 0", "rtMalloc 64", "mstxDomainMarkA 0", "here"));
}

TEST(HostEventsTest, OnlyAWaitThatWaitsIsAnEdge) {
  // A wait for a plain event takes an earlier record, and one for a latch a later record too.
  for (const uint64_t flags : {0, 1}) {
    TraceBuilder builder;
    builder.Add(Call::aclrtCreateEventWithFlag, {kSignal, flags});
    builder.At(1).Add(Call::aclrtStreamWaitEvent, {kSecond, kSignal});
    builder.At(2).Add(Call::aclrtRecordEvent, {kSignal, kFirst});
    builder.At(3).Add(Call::aclrtSynchronizeEvent, {kSignal}, 507047);
    builder.At(4).Add(Call::aclrtSynchronizeEvent, {kSignal});
    EXPECT_EQ(Edges(builder), (flags == 0 ? std::vector<std::string>{"4 after 2"}
                                          : std::vector<std::string>{"1 after 2", "4 after 2"}));
  }
  // A stream with these flags ignores a synchronization.
  for (const uint64_t flags : {0, 4}) {
    TraceBuilder builder;
    builder.Add(Call::aclrtCreateStreamWithConfig, {kFirst, 0, flags});
    builder.At(1).Launch(kOneCore, nullptr, kFirst);
    builder.At(2).Synchronize(kFirst);
    EXPECT_EQ(Edges(builder).size(), flags == 0 ? 1 : 0);
  }
  TraceBuilder never;
  never.Add(Call::aclrtWaitAndResetNotify, {kSignal, kFirst});
  EXPECT_THAT(Edges(never), IsEmpty());
}

TEST(HostEventsTest, ACapturedWaitIsAnEdgeAtEachExecution) {
  TraceBuilder builder;
  builder.Add(Call::aclmdlRICaptureBegin, {kFirst});
  builder.At(1).Add(Call::aclrtRecordEvent, {kSignal, kFirst});
  builder.At(2).Add(Call::aclrtStreamWaitEvent, {kSecond, kSignal});
  builder.Add(Call::aclmdlRICaptureEnd, {kFirst, kModel});
  for (int i = 0; i < 2; ++i) builder.Add(Call::aclmdlRIExecuteAsync, {kModel, kFirst});
  EXPECT_THAT(Edges(builder), ElementsAre("2 after 1", "2 after 1"));
}

TEST(HostEventsTest, MemoryPutsAThreadOnTheDeviceThatTheCheckDoes) {
  TraceBuilder builder;
  builder.In(2, 1);
  for (const uint64_t device : {3, 1}) builder.Add(Call::aclrtSetDevice, {device});
  builder.In(2, 2).Add(Call::aclrtMalloc, {0x1000, 64});
  const auto trace = Trace::Parse(builder.Abandon(0)).value();
  EXPECT_EQ(ReportMemory(*trace, "").heaps.at(0).device, 1);
}

TEST(HostEventsTest, ACopyOfRowsIsNoSuspectForTheBytesBetweenThem) {
  for (const uint64_t changed : {0, 32}) {
    TraceBuilder builder;
    const uint64_t block = builder.Zeroed(256);
    const uint64_t watch = builder.Add(Call::__sanitizer_watch, {block, 256, builder.Text("x")});
    builder.Add(Call::WatchNote, {1, block, 256, 0, 0, watch});
    builder.Add(Call::SnapshotNote, {1, watch, 1, watch + 1});
    const uint64_t copy = builder.Add(Call::aclrtMemcpy2d, {block, 64, 0x5500, 32, 32, 4, 1});
    builder.Add(Call::SnapshotNote, {1, copy, 1, copy + 1, 1, changed, changed + 32});
    EXPECT_EQ(Found(builder.Check()).size(), changed == 0 ? 0 : 1);
  }
}

TEST(HostEventsTest, ARaceNamesALaunchWhoseLikesHaveLongRun) {
  TraceBuilder builder;
  const uint64_t data = builder.Zeroed(256), other = builder.Zeroed(256);
  const auto store = [&](uint64_t address, uint64_t stream, uint32_t line) {
    builder.Launch(
        kOneCore,
        [&](CoreBuilder& core) {
          core.Fill(0).Sync(Pipe::kVector, Pipe::kMte3).At(line).Store(address, 0, 256);
        },
        stream);
  };
  for (uint64_t i = 1; i <= 40; ++i) {
    builder.Add(Call::mstxDomainMarkA, {0, builder.Text("step")});
    store(i == 7 ? data : other, kFirst, 1);
  }
  store(data, kSecond, 2);
  const Report report = Examine(Trace::Parse(builder.Finish()).value(), "");
  ASSERT_THAT(Found(report), ElementsAre("race 1 2"));
  EXPECT_THAT(report.findings[0].launches.Sorted(), ElementsAre(7, 41));
  EXPECT_THAT(report.findings[0].scope.steps, ElementsAre(7, 40));
}

}  // namespace
}  // namespace npusan::testing
