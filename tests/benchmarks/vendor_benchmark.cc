// Times the collector on the vendor's records, and their lowering. The records are those of a
// double-buffered vector add, with the addresses in GM in order or at random.
#include <benchmark/benchmark.h>

#include <random>

#include "common/trace/instruction_walk.h"
#include "common/vendor/slot_collector.h"
#include "tests/support/slot_writer.h"

namespace npusan::testing {
namespace {

namespace records = vendor::records;
using vendor::Record;

constexpr uint32_t kCores = 8;
constexpr uint64_t kTiles = 20000, kTileBytes = 2048, kRecords = kCores * kTiles * 12;
constexpr const vendor::Layout& kLayout = vendor::kLayouts.back();

SlotWriter AddingCore(uint32_t core, bool is_random) {
  constexpr uint64_t kVector = 1, kLoad = 4, kStore = 5, kAll = ~uint64_t{0};
  std::mt19937_64 random(core);
  SlotWriter slot(kLayout, CoreKind::kVector, core);
  for (uint64_t tile = 0; tile < kTiles; ++tile) {
    const uint64_t gm =
        0x124000000000 +
        (is_random ? random() % (kCores * kTiles) : core * kTiles + tile) * kTileBytes;
    const uint64_t id = tile % 2, ub = id * 3 * kTileBytes, sum = ub + 2 * kTileBytes;
    uint64_t line = 0;
    const auto add = [&](Record type, const auto& form) { slot.At(++line).Add(type, form); };
    const auto sync = [&](uint64_t from, uint64_t to) {
      add(Record::set_flag, records::Flag{from, to, id});
      add(Record::wait_flag, records::Flag{from, to, id});
    };
    for (const uint64_t input : {0, 1}) {
      add(Record::bursts, records::Bursts{ub + input * kTileBytes, gm + (input << 32), 1,
                                          kTileBytes / 32, 0, 0, records::kUb, records::kGm});
    }
    sync(kLoad, kVector);
    add(Record::binary,
        records::Binary{
            sum, ub, ub + kTileBytes, kAll, kAll, 1, 1, 1, 8, 8, 8, 32, 32, 8, 8, 8, 8, 32, 32, 32,
            0,   2});
    sync(kVector, kLoad);
    sync(kVector, kStore);
    add(Record::bursts, records::Bursts{gm + (uint64_t{2} << 32), sum, 1, kTileBytes / 32, 0, 0,
                                        records::kGm, records::kUb});
    sync(kStore, kVector);
  }
  return slot;
}

std::vector<SlotWriter> AddingCores(bool is_random) {
  std::vector<SlotWriter> slots;
  slots.reserve(kCores);
  for (uint32_t core = 0; core < kCores; ++core) slots.push_back(AddingCore(core, is_random));
  return slots;
}

std::string Collect(const std::vector<SlotWriter>& slots) {
  std::string file;
  TraceWriter writer([&](std::string_view bytes) { file += bytes; });
  vendor::SlotCollector collector(writer, kLayout, [&](auto&) { return writer.AddStack({}); });
  for (uint32_t core = 0; core < kCores; ++core) {
    const vendor::Slot slot =
        collector.Add(1, core, {slots[core].Head(), slots[core].records, {}, core}, 0);
    if (!slot.refusal.empty()) throw std::runtime_error(slot.refusal);
  }
  writer.Finish(0);
  return file;
}

// Validation, encoding and compression.
void VendorCollect(benchmark::State& state) {
  const std::vector<SlotWriter> slots = AddingCores(state.range() != 0);
  size_t bytes = 0;
  while (state.KeepRunning()) bytes = Collect(slots).size();
  state.SetItemsProcessed(state.iterations() * kRecords);
  state.counters["bytes_each"] = static_cast<double>(bytes) / kRecords;
}

void VendorLower(benchmark::State& state) {
  const std::string file = Collect(AddingCores(state.range() != 0));
  const auto trace = Trace::Parse(file).value();
  int64_t instructions = 0;
  while (state.KeepRunning()) {
    ForEachInstruction(*trace, 1,
                       [&](uint32_t, const Site&, const Instruction&) { ++instructions; });
  }
  state.SetItemsProcessed(instructions);
}

BENCHMARK(VendorCollect)
    ->ArgName("random")
    ->Arg(0)
    ->Arg(1)
    ->MeasureProcessCPUTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK(VendorLower)->ArgName("random")->Arg(0)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace npusan::testing
