// The vendor's records, from the bytes of a slot to findings. The test programs cover the common
// records; these tests cover what a lowering has to infer, and slots that break the layout.
#include <random>

#include "common/trace/instruction_walk.h"
#include "common/vendor/record_dump.h"
#include "common/vendor/slot_collector.h"
#include "gmock/gmock.h"
#include "tests/support/slot_writer.h"
#include "tests/support/trace_builder.h"

namespace npusan::testing {
namespace {

namespace records = vendor::records;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using vendor::Ending;
using vendor::Record;
using Strings = std::vector<std::string>;

constexpr uint64_t kAll = ~uint64_t{0};
constexpr LaunchShape kOneVector{1, 0, 1}, kTwoVectors{2, 0, 1}, kOneCube{1, 1, 0};

struct Core : SlotWriter {
  Core(const vendor::Layout& layout, CoreKind kind, uint32_t index)
      : SlotWriter(layout, kind, index), index(index) {}

  template <typename... Forms>
  Core& Do(Record type, const Forms&... forms) {
    Add(type, forms...);
    return *this;
  }
  Core& Line(uint64_t line) {
    At(line);
    return *this;
  }
  Core& Load(uint64_t ub, uint64_t gm, uint64_t bytes) {
    return Do(Record::bursts,
              records::Bursts{ub, gm, 1, bytes / 32, 0, 0, records::kUb, records::kGm});
  }
  Core& Store(uint64_t gm, uint64_t ub, uint64_t bytes) {
    return Do(Record::bursts,
              records::Bursts{gm, ub, 1, bytes / 32, 0, 0, records::kGm, records::kUb});
  }
  Core& Scalar(Record type, Space space, uint64_t address) {
    return Do(type, records::Scalar{address, 4, Index(space)});
  }
  Core& Fill(uint64_t ub, uint64_t bits = 32) {
    return Do(Record::duplicate, records::Duplicate{ub, kAll, kAll, 1, 8, 1, bits});
  }
  Core& Drain() { return Do(Record::barrier, records::Barrier{Number(Pipe::kAll)}); }
  Core& Element(uint64_t address, uint64_t bytes, uint64_t units = 1, uint64_t writes = 0) {
    return Do(Record::element, records::Element{address, bytes, units, 32, writes});
  }

  uint32_t index;
  Ending ending = Ending::kReturned;
};

class VendorRecords : public ::testing::TestWithParam<size_t> {
 protected:
  const vendor::Layout& layout() const { return vendor::kLayouts[GetParam()]; }

  void Launch(LaunchShape shape, const std::function<void(Core&)>& body) {
    trace_->Launch(shape, [&](CoreBuilder& own) {
      own.is_cut = true;
      Core core(layout(), shape.KindOf(own.number), shape.IndexOf(own.number));
      body(core.Line(0));
      vendor::SlotCollector collector(own.writer(), layout(), [&](const vendor::Location& at) {
        return own.writer().AddStack({{{"Kernel", "test.asc", static_cast<uint32_t>(at.line)}}});
      });
      const std::string head = core.Head();
      const vendor::SlotBytes bytes{head, core.records, shape.KindOf(own.number), core.index,
                                    core.ending};
      EXPECT_EQ(collector.Add(launch_ = own.launch(), own.number, bytes, 0).refusal, "");
    });
  }

  // The bytes that the lowered instructions of the last launch touch, as "read 0-32".
  Strings Touched() {
    const auto trace = Trace::Parse(trace_->Finish()).value();
    Strings touched;
    Registers registers;
    Footprint footprint;
    ForEachInstruction(*trace, launch_, [&](uint32_t, const Site&, const Instruction& instruction) {
      if (instruction.info->effect == Effect::kRegister) registers.Apply(instruction);
      if (!instruction.info->touches_memory()) return;
      ComputeFootprint(instruction, registers, footprint);
      for (const Access& access : footprint.accesses) {
        touched.push_back((access.writes() ? "write " : "read ") +
                          std::to_string(access.hull.begin) + "-" +
                          std::to_string(access.hull.end));
      }
    });
    return touched;
  }

  // The findings, and "incomplete" after them if the check is. Starts a new trace.
  Strings Check() {
    const Report report = trace_->Check();
    Strings found = Found(report);
    if (!report.complete()) found.emplace_back("incomplete");
    trace_.emplace();
    return found;
  }

  std::optional<TraceBuilder> trace_{std::in_place};
  uint64_t launch_ = 0;
};

TEST_P(VendorRecords, AnL2AliasIsTheMemoryThatItStandsFor) {
  constexpr uint64_t kAlias = uint64_t{8} << 40;
  for (const bool has_bug : {false, true}) {
    trace_->Add(Call::rtGetL2CacheOffset, {0, kAlias});
    const uint64_t data = trace_->Unwritten(256), word = trace_->Zeroed(64);
    Launch(kOneVector, [&](Core& core) {
      core.Fill(0).Drain().Line(1).Store(data + kAlias, 0, 256);
      if (!has_bug) core.Drain();
      core.Line(2).Load(256, data, 256);
      core.Line(3).Scalar(Record::load, Space::kGm, word + kAlias + (has_bug ? 64 : 60));
      // Neither a prefetch nor the stack is GM.
      core.Do(Record::preload, records::Preload{0x100}).Scalar(Record::load, Space::kNone, 0x100);
    });
    EXPECT_EQ(Check(), has_bug ? Strings({"out-of-bounds 3", "race 1 2"}) : Strings());
  }
}

TEST_P(VendorRecords, ARaceThatAPollMayOrderIsAWarning) {
  for (const int reads : {1, 3}) {
    const uint64_t data = trace_->Unwritten(256), flag = trace_->Zeroed(32);
    const uint64_t before = trace_->Zeroed(256);
    Launch(kTwoVectors, [&](Core& core) {
      core.Fill(0).Drain().Line(1).Store(before, 0, 256).Drain();
      if (core.index == 1) {
        core.Line(2).Store(data, 0, 256).Drain().Line(3).Store(flag, 0, 32);
        return;
      }
      for (int i = 0; i < reads; ++i) {
        core.Line(4).Load(0, flag, 32).Drain().Scalar(Record::load, Space::kUb, 0).Drain();
      }
      core.Line(5).Load(0, data, 256);
    });
    EXPECT_EQ(Check(), Strings({"race 1", "race 2 4 5 (w)", "race 3 4 (w)"}));
  }
}

TEST_P(VendorRecords, AReadMayBeAPollOnlyIfAnotherCoreWritesItsBytes) {
  for (const bool raises_flag : {true, false}) {
    const uint64_t data = trace_->Unwritten(256), flag = trace_->Zeroed(32);
    Launch(kTwoVectors, [&](Core& core) {
      if (core.index == 1) {
        core.Fill(0).Drain().Line(1).Store(data, 0, 256).Drain();
        if (raises_flag) core.Line(2).Store(flag, 0, 32);
        return;
      }
      core.Line(3).Scalar(Record::load, Space::kGm, flag).Drain().Line(4).Load(0, data, 256);
    });
    EXPECT_EQ(Check(),
              raises_flag ? Strings({"race 1 3 4 (w)", "race 2 3 (w)"}) : Strings({"race 1 4"}));
  }
}

TEST_P(VendorRecords, SynchronizationInSoftwareOrdersCores) {
  for (const Record kind : {Record::soft_barrier, Record::soft_set, Record::preload}) {
    const uint64_t data = trace_->Zeroed(256), slots = trace_->Zeroed(64);
    Launch(kTwoVectors, [&](Core& core) {
      const bool meets = kind == Record::soft_barrier;
      const Record type = kind == Record::soft_set && core.index == 0 ? Record::soft_wait : kind;
      const auto synchronize = [&] {
        if (kind == Record::preload) return;
        core.Line(9).Do(type, records::Bracket{}).Drain();
        for (int turn = 0; turn < 2; ++turn) core.Load(512, slots, 64).Drain();
        core.Store(slots + (meets ? 32 * core.index : 0), 0, 32).Drain();
        if (meets) core.Load(512, slots, 64).Drain();
        core.Do(type, records::Bracket{});
      };
      core.Fill(0).Drain();
      if (core.index == 1) core.Line(1).Store(data, 0, 256);
      synchronize();
      if (core.index == 0) core.Line(2).Load(1024, data, 256);
      synchronize();
    });
    EXPECT_EQ(Check(), kind == Record::preload ? Strings({"race 1 2"}) : Strings());
  }
}

TEST_P(VendorRecords, AHungKernelShowsItsWaitAndAFaultedOneDoesNot) {
  for (const Ending ending : {Ending::kAtRest, Ending::kRunning, Ending::kFaulted}) {
    Launch(kTwoVectors, [&](Core& core) {
      core.ending = ending;
      core.Do(Record::set_flag, records::Flag{1, 5, 0});
      if (core.index == 0) core.Line(1).Do(Record::wait_for_cores, records::Byte{3});
    });
    EXPECT_EQ(Check()[0], ending == Ending::kAtRest ? "deadlock 1" : "incomplete");
  }
  const uint64_t flag = trace_->Zeroed(32);
  Launch(kOneVector, [&](Core& core) {
    core.ending = Ending::kRunning;
    for (int turn = 0; turn < 5; ++turn) core.Line(2).Scalar(Record::load, Space::kGm, flag);
  });
  EXPECT_EQ(Check()[0], "deadlock 2");
}

TEST_P(VendorRecords, TheMaskModeLeavesAtomicModeOn) {
  const uint64_t sum = trace_->Zeroed(256);
  Launch(kTwoVectors, [&](Core& core) {
    core.Fill(0).Drain().Do(Record::atomic_mode, records::Byte{1});
    core.Do(Record::control, records::RegisterWrite{vendor::kInitialControl}).Store(sum, 0, 256);
    core.Do(Record::atomic_mode, records::Byte{0});
  });
  EXPECT_THAT(Check(), IsEmpty());
}

TEST_P(VendorRecords, UnitFlagsFlipWhenTheOtherPipeIsNext) {
  for (const uint64_t has_flag : {1, 0}) {
    const uint64_t product = trace_->Unwritten(4 << 14);
    Launch(kOneCube, [&](Core& core) {
      for (const uint64_t memory : {records::kL0A, records::kL0B}) {
        core.Do(Record::matrix_fill, records::MatrixFill{0, 512, 1, 4, 0, memory}).Drain();
      }
      for (uint64_t tile = 0; tile < 4; ++tile) {
        const uint64_t c = tile % 2 << 14;
        for (uint64_t step = 0; step < 3; ++step) {
          core.Line(1).Do(Record::mmad, records::Mmad{c, 0, 0, 64, 16, 64, 1, 1024, 1, 1024, 512, 0,
                                                      step == 0, has_flag});
          core.Do(Record::barrier, records::Barrier{Number(Pipe::kMatrix)});
        }
        core.Line(2).Do(Record::fixpipe, records::Fixpipe{product + (tile << 14), c, 128, 0, 64, 64,
                                                          64, 0, 0, 32, has_flag});
      }
    });
    EXPECT_EQ(Check(), has_flag != 0 ? Strings() : Strings({"race 1 2"}));
  }
}

TEST_P(VendorRecords, RunsOfElementsBecomeGathersAndMerges) {
  Launch(kOneVector, [&](Core& core) {
    core.Do(Record::gather, records::Gather{0, 4096, kAll, kAll, 8, 1, 1, 1, 32});
    for (uint64_t block = 0; block < 8; ++block) core.Element(9600 - 64 * block, 32);
    core.Element(800, 8, 2).Element(1600, 8, 3).Element(3200, 8, 5, 1);
    // Lanes 1 and 2 of two repeats.
    core.Do(Record::mask_low, records::RegisterWrite{6}).Element(4096, 32, 16);
    for (const uint64_t target : {4, 8, 516, 520})
      core.Element(7000 + target, 4).Element(target, 4, 1, 1);
  });
  EXPECT_THAT(Touched(), ElementsAre("write 0-256", "read 9152-9632", "read 4096-4128",
                                     "write 3200-3240", "read 800-816", "read 1600-1624",
                                     "write 4-524", "read 7004-7524", "read 4100-4364"));
}

TEST_P(VendorRecords, AShortFillIsExactOnlyWhileItsAddressCannotHaveBeenCut) {
  for (const uint64_t ub : {256, 0x10100}) {
    const uint64_t out = trace_->Unwritten(256);
    Launch(kOneVector, [&](Core& core) { core.Line(1).Fill(256, 16).Line(2).Store(out, ub, 256); });
    EXPECT_EQ(Check(), ub == 256 ? Strings({"race 1 2"}) : Strings());
  }
}

TEST_P(VendorRecords, AReportBoundsItsInstructionOrStandsForAHiddenOne) {
  for (const bool is_hidden : {false, true}) {
    const uint64_t in = trace_->Zeroed(512), out = trace_->Unwritten(256);
    Launch(kOneVector, [&](Core& core) {
      core.Line(1).Do(
          Record::report, records::Report{records::kCopyCall},
          records::CopyCall{Index(Space::kUb), 0, 64, 32, Index(Space::kGm), in, 0, 32, 8, 1});
      if (!is_hidden) core.Line(2).Load(0, in, 512);
      core.Drain().Store(out, 0, 256);
    });
    EXPECT_EQ(Check(), is_hidden ? Strings() : Strings({"out-of-bounds 2"}));
  }
}

TEST_P(VendorRecords, ACollectiveDefinesItsResultAndHasBounds) {
  for (const uint64_t ranks : {2, 3}) {
    const uint64_t in = trace_->Zeroed(128), out = trace_->Unwritten(256);
    Launch(kOneVector, [&](Core& core) {
      core.Line(1).Do(Record::report, records::Report{records::kCollective},
                      records::Collective{in, out, 32, 32, 0, 32, 0, 0, 4, 4, 1, ranks, 1});
      core.Load(0, out, 256);
    });
    EXPECT_EQ(Check(), ranks == 2 ? Strings() : Strings({"out-of-bounds 1"}));
  }
}

TEST_P(VendorRecords, WhatCannotBeLoweredIsNoPass) {
  const std::vector<std::function<void(Core&)>> bodies{
      [](Core& core) { core.Do(Record::winograd_load_a); },
      [](Core& core) { core.Do(Record::unary, records::Unary{.dst_bits = 16, .src_bits = 16}); },
      [](Core& core) { core.Do(Record::atomic_mode, records::Byte{10}); },
      [](Core& core) { core.Do(Record::report, records::Report{records::kSignalWait, 1}); },
      [](Core& core) { core.Do(Record::image_load); },
      [](Core& core) {
        core.Fill(0).Drain().Do(Record::gather,
                                records::Gather{512, 0, kAll, kAll, 8, 8, 1, 1, 32});
      }};
  for (const auto& body : bodies) {
    Launch(kOneVector, body);
    EXPECT_THAT(Check(), ::testing::Contains("incomplete"));
  }
}

// Bytes that no field covers are kept too.
TEST_P(VendorRecords, EveryByteOfEveryRecordIsKeptAndAnyCanBeLowered) {
  std::mt19937 random(1);
  std::string written;
  Launch(kOneVector, [&](Core& core) {
    core.Do(Record::mask_low, records::RegisterWrite{});
    for (int i = 0; i < 16; ++i) core.Fill(0);
    for (int i = 0; i < 20000; ++i) {
      const vendor::RecordInfo& info = vendor::kRecords[random() % std::size(vendor::kRecords)];
      const size_t start = core.records.size() + vendor::kTypeBytes;
      core.Do(info.type);
      for (size_t at = 0; start + at < core.records.size(); ++at) {
        constexpr std::array<char, 12> kBytes{0, 0, 0, 0, 0, 1, 2, 4, 8, 16, 32, 6};
        if (at - info.form.location_at >= vendor::kLocationBytes + 2)
          core.records[start + at] = kBytes[random() % kBytes.size()];
      }
    }
    written = core.records;
  });
  const auto trace = Trace::Parse(trace_->Finish()).value();
  EventCursor cursor;
  const std::vector<InstructionChunk> chunks = trace->ChunksOf(launch_);
  cursor.Start(trace->sites, chunks);
  std::array<uint64_t, vendor::RecordView::kMostWords> words{};
  std::string_view rest = written;
  while (const auto record = vendor::TakeRecord(layout(), rest)) {
    ColumnDecoder::Event event;
    ASSERT_EQ(cursor.Next(event)->record->info, record->info);
    ASSERT_TRUE(std::ranges::equal(std::span(event.operands, event.operand_count),
                                   record->Words(words.data())));
  }
  // A record whose instruction has no site would become a nameless npusan_undecoded.
  ForEachInstruction(*trace, launch_, [](uint32_t, const Site& site, const Instruction& lowered) {
    EXPECT_FALSE(lowered.op() == Op::npusan_undecoded && lowered.list.empty())
        << site.record->info->name;
  });
  std::ostringstream dump;
  vendor::DumpRecords(*trace, [](const Site&) { return "here"; }, dump);
  EXPECT_THAT(dump.str(), HasSubstr("core 0: mask_low(value=0) [0 0 0 0]  at here\n"));
}

TEST_P(VendorRecords, ASlotThatBreaksItsLayoutIsRefusedByName) {
  Core core(layout(), CoreKind::kVector, 0);
  core.Fill(0).Drain();
  const auto refusal = [&](size_t head_at, size_t records_at, char value,
                           Ending ending = Ending::kReturned) {
    std::string head = core.Head(), bytes = core.records;
    (records_at == std::string::npos ? head[head_at] : bytes[records_at]) = value;
    return vendor::ParseSlot(layout(), {head, bytes, CoreKind::kVector, 0, ending}).refusal;
  };
  constexpr size_t kNone = std::string::npos, kSecond = 68;
  EXPECT_EQ(refusal(0, kNone, 2), "");
  EXPECT_THAT(refusal(0, kNone, 1),
              HasSubstr("layout " + std::string(layout().name) + ": its counters"));
  EXPECT_EQ(refusal(0, kNone, 1, Ending::kRunning), "");
  EXPECT_THAT(refusal(16, kNone, 1), HasSubstr("its counters"));
  EXPECT_THAT(refusal(layout().core_kind_at, kNone, 1), HasSubstr("another kind of core"));
  EXPECT_THAT(refusal(0, kSecond, 99), HasSubstr("record 1 has the unknown type 20067"));
  EXPECT_THAT(refusal(0, kSecond, 0x20), HasSubstr("record 1 runs past"));
  EXPECT_THAT(refusal(0, kSecond + 28, 1), HasSubstr("record 1 names another core"));
  EXPECT_THAT(vendor::ParseSlot(layout(), {"", ""}).refusal, HasSubstr("its head is cut"));

  Core shifted(layout(), CoreKind::kVector, 0);
  shifted.Do(Record::duplicate, records::Duplicate{0, 0, kAll});
  EXPECT_THAT(vendor::ParseSlot(layout(), {shifted.Head(), shifted.records}).refusal,
              HasSubstr("a mask that nothing set"));
}

TEST_P(VendorRecords, AFullSlotNamesASizeThatWouldDo) {
  const auto fill = [&](uint64_t mib) {
    SlotWriter slot(layout(), CoreKind::kVector, 0, mib << 20);
    // These leave less than the probes' reserve of a second MiB.
    for (int i = 0; i < 47662; ++i) slot.Add(Record::barrier);
    return vendor::ParseSlot(layout(), {slot.Head(), slot.records});
  };
  EXPECT_EQ(fill(1).counters.mib_needed(), 3);
  EXPECT_TRUE(fill(2).is_truncated);
  EXPECT_FALSE(fill(3).is_truncated);
}

INSTANTIATE_TEST_SUITE_P(, VendorRecords, ::testing::Range(size_t{0}, vendor::kLayouts.size()));

TEST(VendorLayout, OnlyAReleaseHasOneByItsVersion) {
  EXPECT_EQ(vendor::LayoutOfVersion("26.1.0")->name, "26.1.0");
  EXPECT_EQ(vendor::LayoutOfVersion("26.1.0-beta.1"), nullptr);
  EXPECT_EQ(vendor::LayoutOfVersion("master"), nullptr);
  EXPECT_EQ(vendor::FindRecord(vendor::kLayouts[1], Index(Record::flush)), nullptr);
  for (const vendor::RecordInfo& info : vendor::kRecords) {
    EXPECT_EQ(vendor::FindRecord(vendor::kLayouts.back(), Index(info.type)), &info);
  }
}

}  // namespace
}  // namespace npusan::testing
