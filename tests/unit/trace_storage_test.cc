// Calls and instructions come back from a trace in order, however they were written.
#include <map>
#include <random>

#include "common/trace/core_writer.h"
#include "common/trace/trace.h"
#include "gtest/gtest.h"

namespace npusan {
namespace {

using Words = std::vector<uint64_t>;

class TraceStorage : public ::testing::Test {
 protected:
  std::unique_ptr<Trace> Finish() {
    writer.Finish(0);
    return Trace::Parse(file).value();
  }

  std::string file;
  TraceWriter writer{[this](std::string_view bytes) { file += bytes; }};
  std::mt19937_64 random{11};
};

TEST_F(TraceStorage, CoresOfAnyLengthThatEndInAnyOrderComeBack) {
  const uint32_t stack = writer.AddStack({});
  for (uint32_t operands = 0; operands < 6; ++operands) {
    writer.AddInstructionSite(60000, {}, operands, stack);
  }
  std::map<std::pair<uint64_t, uint32_t>, std::vector<Words>> written;
  CoreWriter events(writer);
  for (uint32_t core = 0; core < 1500; ++core) {
    const uint64_t launch = core / 8 + random() % 5;
    events.Start(launch, core);
    for (uint64_t left = 1 + random() % (core % 50 == 0 ? 2000 : 150); left > 0; --left) {
      const uint32_t site = random() % 6;
      Words words(site + (random() % 30 == 0 ? random() % 9 : 0));
      for (uint64_t& word : words) word = random() % 300 * 512;
      events.Add(site, std::span(words).first(site), std::span(words).subspan(site));
      words.push_back(site);
      written[{launch, core}].push_back(std::move(words));
      if (random() % 500 == 0) events.Start(launch, core, events.Finish());
    }
    events.Finish();
  }
  const auto trace = Finish();
  EXPECT_TRUE(trace->gaps.empty());
  EXPECT_GT(std::ranges::count(ChunksIn(trace->index), true, &InstructionChunk::is_bundled), 1400);
  EXPECT_GT(std::ranges::count(ChunksIn(trace->index), false, &InstructionChunk::is_bundled), 20);
  decltype(written) read;
  EventCursor cursor;
  for (const auto& [key, ignored] : written) {
    const std::vector<InstructionChunk> chunks = trace->ChunksOf(key.first);
    const auto own = std::ranges::equal_range(chunks, key.second, {}, &InstructionChunk::core);
    cursor.Start(trace->sites, own);
    for (ColumnDecoder::Event event; cursor.Next(event) != nullptr;) {
      Words& words = read[key].emplace_back(event.operands, event.operands + event.operand_count);
      words.insert(words.end(), event.list.begin(), event.list.end());
      words.push_back(event.site);
    }
    EXPECT_FALSE(cursor.has_gap());
  }
  EXPECT_TRUE(read == written);
}

TEST_F(TraceStorage, WhatCompressesAThousandfoldStillOpens) {
  const uint32_t site = writer.AddCallSite(60000, kFirstArgument + 20, writer.AddStack({}));
  const Words operands(kFirstArgument + 20);
  ColumnEncoder calls;
  for (int chunk = 0; chunk < 40; ++chunk) {
    while (!calls.full()) calls.Add(site, operands);
    writer.AddCalls(1, 1, calls);
  }
  EXPECT_EQ(Finish()->call_log.calls, 40 << 15);
  EXPECT_LT(file.size(), 1 << 20);
}

TEST_F(TraceStorage, CallsOfManyThreadsComeByEntryNumberAndTheirCopiesLast) {
  constexpr uint64_t kCalls = 20000;
  const uint32_t site = writer.AddCallSite(60000, kFirstArgument + 1, writer.AddStack({}));
  std::array<ColumnEncoder, 3> threads;
  std::array<uint64_t, 3> waits{};  // Calls that return, and are recorded, long after their entry.
  const auto add = [&](size_t thread, uint64_t entry) {
    Words operands(kFirstArgument + 1, 3 * entry);
    operands[kEntryNumber] = entry;
    if (entry != 0) threads[thread].Add(site, operands, Words(entry % 3, entry));
  };
  for (uint64_t entry = 1; entry <= kCalls; ++entry) {
    const size_t thread = random() % threads.size();
    add(thread, random() % 900 == 0 ? std::exchange(waits[thread], entry) : entry);
    if (random() % 2000 == 0) writer.AddCalls(1, thread, threads[thread]);
  }
  for (size_t thread = 0; thread < threads.size(); ++thread) {
    add(thread, waits[thread]);
    writer.AddCalls(1, thread, threads[thread]);
  }
  const auto trace = Finish();
  std::vector<KeptCall> kept;
  trace->ForEachCall([&](const KeptCall& call) { kept.push_back(call); });
  ASSERT_EQ(kept.size(), kCalls);
  for (uint64_t entry = 1; entry <= kCalls; ++entry) {
    const HostCall& call = kept[entry - 1];
    ASSERT_EQ(call.entry_number(), entry);
    ASSERT_EQ(call.index, entry - 1);
    ASSERT_EQ(call.operands[kFirstArgument], 3 * entry);
    ASSERT_EQ(Words(call.list.begin(), call.list.end()), Words(entry % 3, entry));
  }
}

}  // namespace
}  // namespace npusan
