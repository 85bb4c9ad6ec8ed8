#include "tests/model/mutants.h"

#include <algorithm>
#include <set>

#include "analyzer/driver/analyze.h"
#include "analyzer/text.h"
#include "common/isa/pipe_queues.h"
#include "common/trace/trace_writer.h"
#include "tests/model/naive_model.h"
#include "tests/support/all_calls.h"

namespace npusan::testing {
namespace {

// Instructions are numbered through all chunks of the trace.
struct Mutant {
  std::set<uint64_t> dropped;
  uint32_t dropped_call = kNoCall;
  uint32_t shrunk = kNoCall;
  std::optional<uint64_t> without_unit_flag;
};

bool IsPollNote(Op op) { return op == Op::npusan_poll || op == Op::npusan_poll_test; }

// Calls visit(chunk, number, event) for every instruction.
template <typename Visit>
void ForEachNumbered(const Trace& trace, Visit&& visit) {
  uint64_t number = 0;
  ChunkReader reader;
  for (const InstructionChunk& chunk : ChunksIn(trace.index)) {
    reader.Start(chunk);
    for (ColumnDecoder::Event event; reader.Next(event);) visit(chunk, number++, event);
  }
}

// The new id of each record that stays, by its launch and its old id.
std::map<std::pair<uint64_t, uint64_t>, uint64_t> NewIds(const Mutant& mutant, const Trace& trace) {
  std::map<std::pair<uint64_t, uint64_t>, uint64_t> ids;
  std::map<std::pair<uint64_t, uint32_t>, std::array<uint64_t, 2>> counts;
  ForEachNumbered(trace, [&](const InstructionChunk& chunk, uint64_t number, const auto&) {
    auto& [before, after] = counts[{chunk.launch, chunk.core}];
    const uint64_t old = InstructionId{chunk.core, before++}.Packed();
    if (mutant.dropped.contains(number)) return;
    ids[{chunk.launch, old}] = InstructionId{chunk.core, after++}.Packed();
  });
  return ids;
}

std::shared_ptr<const Trace> Apply(const Mutant& mutant, const Trace& trace) {
  std::string file;
  TraceWriter writer([&](std::string_view bytes) { file += bytes; });
  writer.AddChip(trace.chip_name, *trace.chip);
  for (const auto& [id, kernel] : trace.kernels) writer.AddKernel(id, kernel);
  for (const Site* site : trace.sites) {
    const uint32_t stack = writer.AddStack(site->frames);
    site->call != nullptr ? writer.AddCallSite(Index(site->call->call), site->operand_count, stack)
                          : writer.AddInstructionSite(Index(site->instruction->op), site->types,
                                                      site->operand_count, stack);
  }
  ColumnEncoder events;
  for (const HostCall& call : AllCalls(trace)) {
    std::vector<uint64_t> operands(call.operands, call.operands + call.site->operand_count);
    if (call.index == mutant.shrunk)
      operands[kFirstArgument + 1] -= std::min<uint64_t>(32, call.arguments[1] / 2);
    if (call.index != mutant.dropped_call) events.Add(call.site->id, operands, call.list);
    writer.AddCalls(call.process, call.thread, events);
  }
  const auto ids = NewIds(mutant, trace);
  std::optional<InstructionChunk> open;
  const auto close = [&] {
    if (open) writer.AddInstructions(open->launch, open->core, open->number, events);
  };
  ForEachNumbered(trace, [&](const InstructionChunk& chunk, uint64_t number, const auto& event) {
    if (open && (open->item != chunk.item || open->offset != chunk.offset)) close();
    open = chunk;
    if (mutant.dropped.contains(number)) return;
    const InstructionInfo& info = *trace.sites[event.site]->instruction;
    std::vector<uint64_t> operands(event.operands, event.operands + event.operand_count);
    std::vector<uint64_t> list(event.list.begin(), event.list.end());
    if (mutant.without_unit_flag == number) {
      operands[std::ranges::find(info.operands, std::string_view("unit_flag"), &Operand::name) -
               info.operands.begin()] = 0;
    }
    for (uint64_t& id : list) {
      if (IsPollNote(info.op) && id != forms::kNoWrite) id = ids.at({chunk.launch, id});
    }
    events.Add(event.site, operands, list);
  });
  close();
  writer.Finish(0);
  return Trace::Parse(file).value();
}

std::map<std::string, std::vector<Mutant>> AllMutants(const Trace& trace) {
  std::map<std::string, std::vector<Mutant>> mutants;
  std::map<std::pair<uint32_t, size_t>, uint64_t> latest_set;         // By core and flag.
  std::map<std::pair<uint64_t, uint64_t>, Mutant> uses_of_core_flag;  // By launch and flag.
  std::set<uint64_t> tensor_notes;
  bool follows_poll = false;
  ForEachNumbered(trace, [&](const InstructionChunk& chunk, uint64_t number, const auto& event) {
    const Instruction instruction{trace.sites[event.site]->instruction, {}, event.operands};
    const Op op = instruction.op();
    if (op == Op::set_flag) latest_set[{chunk.core, PipeFlag::Of(instruction).index()}] = number;
    if (op == Op::wait_flag) {
      if (auto set = latest_set.extract({chunk.core, PipeFlag::Of(instruction).index()})) {
        mutants["drop a set/wait pair"].push_back({{set.mapped(), number}});
      }
    }
    if (op == Op::pipe_barrier) mutants["drop a barrier"].push_back({{number}});
    if (op == Op::ffts_cross_core_sync || op == Op::wait_flag_dev) {
      const uint64_t flag = op == Op::wait_flag_dev ? event.operands[0] : event.operands[1] >> 8;
      uses_of_core_flag[{chunk.launch, flag % 16}].dropped.insert(number);
      mutants["drop a cross-core sync"].push_back({{number}});
    }
    if (IsPollNote(op)) mutants["drop the wait of a poll"].push_back({{number}});
    if (UnitFlagOf(instruction) >= 2)
      mutants["turn a unit flag off"].push_back({.without_unit_flag = number});
    const bool polls = std::exchange(follows_poll, op == Op::npusan_poll);
    tensor_notes.insert(number);
    if (!polls && instruction.info->effect == Effect::kCopy &&
        instruction.info->source == Space::kGm) {
      mutants["drop an input copy"].push_back({tensor_notes});
    }
    if (op != Op::npusan_tensor && op != Op::npusan_view) tensor_notes.clear();
  });
  for (const auto& [flag, mutant] : uses_of_core_flag)
    mutants["drop a cross-core sync"].push_back(mutant);
  for (const HostCall& call : AllCalls(trace)) {
    constexpr uint64_t kHostToDevice = 1;
    const Call id = call.site->call->call;
    if (id == Call::aclrtMalloc)
      mutants["shrink an allocation"].push_back({{}, kNoCall, call.index});
    if (id == Call::aclrtMemcpy && call.arguments[4] == kHostToDevice)
      mutants["drop an input copy"].push_back({{}, call.index});
  }
  return mutants;
}

std::string Listed(const Faults& faults) {
  std::string text;
  for (const auto& [kind, a, b] : faults) text += Cat(" ", kind, ":", a, "/", b);
  return text;
}

}  // namespace

bool Mutate(const Trace& trace, size_t most, MutationResult& result) {
  const auto is_plain = [](const Site* site) {
    return site->call != nullptr || (site->instruction != nullptr && site->record == nullptr);
  };
  if (!trace.chip || !std::ranges::all_of(trace.sites, is_plain)) return false;
  const auto unchanged = Apply({}, trace);
  const std::optional<Faults> original = NaiveFaults(*unchanged);
  if (!original) return false;
  const Faults reported = FaultsOf(Analyze(unchanged, ""));
  if (Comparable(reported) != Comparable(*original)) {
    result.disagreements.push_back(
        Cat("unchanged: model", Listed(*original), "; analyzer", Listed(reported)));
  }
  if (!original->empty()) return false;
  for (const auto& [name, all] : AllMutants(trace)) {
    const size_t tried = std::min(most, all.size());
    for (size_t i = 0; i < tried; ++i) {
      const size_t index = (i + 1) * all.size() / tried - 1;
      const auto mutated = Apply(all[index], trace);
      const Faults expected = Comparable(NaiveFaults(*mutated).value());
      const Faults found = Comparable(FaultsOf(Analyze(mutated, "")));
      MutantCounts& counts = result.by_mutation[name];
      ++counts.mutants;
      counts.faulty += expected.empty() ? 0 : 1;
      if (found == expected) continue;
      ++(found.empty() ? counts.missed : expected.empty() ? counts.false_alarms : counts.differing);
      result.disagreements.push_back(
          Cat(name, " ", index, ": model", Listed(expected), "; analyzer", Listed(found)));
    }
  }
  return true;
}

}  // namespace npusan::testing
