#include "tests/fuzz/trace_mutator.h"

#include <algorithm>
#include <bit>

#include "common/host/calls.h"
#include "common/isa/instruction.h"
#include "common/vendor/records.h"
#include "tests/fuzz/fuzzing.h"

namespace npusan::fuzz {

uint64_t TraceMutator::KnownValue() {
  const Event& event = AnyOf(AnyOf(trace_.runs).events);
  if (!event.list.empty() && Below(2) == 0) return AnyOf(event.list);
  return event.operands.empty() ? 0 : AnyOf(event.operands);
}

uint64_t TraceMutator::Absurd(uint64_t value) {
  const uint64_t bit = uint64_t{1} << Below(64);
  switch (Below(12)) {
    case 0:
      return value ^ bit;
    case 1:
      return bit - Below(2);
    case 2:
      return -Below(4) * (Below(2) == 0 ? 1 : 32);
    case 3:
      return value + (Below(9) - 4) * (Below(2) == 0 ? 1 : 32);
    case 4:
      return (uint64_t{1} << 4 * (1 + Below(8))) - 1;  // The most that a field holds.
    case 5:
      return random_() >> Below(64);
    case 6:
      LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(&value), sizeof value, sizeof value);
      return value;
    case 7:  // One field of a word that holds several.
      return (value & ~(uint64_t{0xff} << std::countr_zero(bit) / 8 * 8)) |
             Below(9) << std::countr_zero(bit) / 8 * 8;
    case 8:
      return Below(12);
    default:
      return KnownValue();
  }
}

void TraceMutator::ChangeOperand(Event& event, bool of_whole_site) {
  const size_t first = event.site.has_call() && Below(8) != 0 ? size_t{kFirstArgument} : 0;
  if (event.operands.size() <= first) return;
  const size_t index = first + Below(event.operands.size() - first);
  const uint64_t value = event.operands[index] = Absurd(event.operands[index]);
  if (!of_whole_site) return;
  for (Run& run : trace_.runs) {
    for (Event& other : run.events) {
      if (other.site.id() == event.site.id() && index < other.operands.size()) {
        other.operands[index] = value;
      }
    }
  }
}

void TraceMutator::ChangeList(std::vector<uint64_t>& list) {
  if (list.empty() || Below(4) == 0) {
    for (size_t count = 1 + Below(4); count > 0; --count) list.push_back(Absurd(0));
  } else if (Below(8) == 0) {
    list.erase(list.begin() + Below(list.size()));
  } else {
    uint64_t& item = AnyOf(list);
    item = Absurd(item);
  }
}

void TraceMutator::ChangeMeaning(Event& event) {
  size_t operands = 0;
  if (event.site.has_call()) {
    constexpr uint32_t kIdsTried = 4096;
    do {
      event.site.set_call(Below(kIdsTried));
    } while (FindCall(event.site.call()) == nullptr);
    operands = kFirstArgument + FindCall(event.site.call())->arguments.size();
  } else if (const vendor::Layout* layout = vendor::FindLayout(event.site.record().layout())) {
    const vendor::RecordInfo* info = nullptr;
    while (info == nullptr) {
      info = vendor::FindRecord(*layout,
                                Index(vendor::kRecords[Below(std::size(vendor::kRecords))].type));
    }
    event.site.mutable_record()->set_type(Index(info->type));
    operands = info->words(*layout);
  } else {
    const auto all = AllInstructions();
    const InstructionInfo& info = AnyOf(all);
    event.site.set_instruction(Index(info.op));
    operands = info.operands.size();
  }
  while (event.operands.size() < operands) event.operands.push_back(Absurd(1));
  event.operands.resize(operands);
}

// A call takes the numbers of the one in its place, and all later numbers move up.
void TraceMutator::Insert(Run& run, size_t position, Event event) {
  const auto is_call = [](const Event& one) {
    return one.site.has_call() && one.operands.size() >= kFirstArgument;
  };
  if (is_call(event) && is_call(run.events[position])) {
    const uint64_t entry = run.events[position].operands[kEntryNumber];
    const auto moved = [&](uint64_t number) { return number + (number >= entry ? 2 : 0); };
    for (Run& other : trace_.runs) {
      if (other.chunk.has_instructions()) {
        other.chunk.mutable_instructions()->set_launch(moved(other.chunk.instructions().launch()));
      }
      for (Event& call : other.events) {
        if (!is_call(call)) continue;
        for (const int i : {kEntryNumber, kReturnNumber})
          call.operands[i] = moved(call.operands[i]);
      }
    }
    event.operands[kEntryNumber] = entry;
    event.operands[kReturnNumber] = entry + 1;
  }
  run.events.insert(run.events.begin() + position, std::move(event));
}

void TraceMutator::ChangeRun(Run& run) {
  if (Below(3) == 0 && trace_.runs.size() > 1) {
    trace_.runs.erase(trace_.runs.begin() + (&run - trace_.runs.data()));
    return;
  }
  Run rest = run;
  if (run.chunk.has_calls()) {
    if (run.events.size() < 2) return;
    const size_t kept = 1 + Below(run.events.size() - 1);
    run.events.resize(kept);
    rest.events.erase(rest.events.begin(), rest.events.begin() + kept);
    rest.chunk.mutable_calls()->set_process(Absurd(1));
    rest.chunk.mutable_calls()->set_thread(Absurd(1));
  } else {
    proto::Instructions& copy = *rest.chunk.mutable_instructions();
    Below(4) == 0 ? copy.set_launch(Absurd(copy.launch())) : copy.set_core(Absurd(copy.core()));
  }
  trace_.runs.push_back(std::move(rest));
}

void TraceMutator::ChangeDefinition() {
  if (trace_.definitions.empty()) return;
  proto::Chunk& chunk = AnyOf(trace_.definitions);
  if (chunk.has_chip() && chunk.chip().capacity_size() != 0 && Below(2) == 0) {
    uint64_t& capacity = AnyOf(*chunk.mutable_chip()->mutable_capacity());
    capacity = Absurd(capacity);
    return;
  }
  std::string bytes = chunk.SerializeAsString();
  MutateBytes(bytes);
  proto::Chunk mutant;
  if (mutant.ParseFromString(bytes) && mutant.kind_case() == chunk.kind_case()) chunk = mutant;
}

void TraceMutator::ChangeToVendorRecords(Run& run) {
  const std::string layout(AnyOf(vendor::kLayouts).name);
  for (proto::Chunk& chunk : trace_.definitions) {
    if (chunk.has_kernel()) chunk.mutable_kernel()->set_probe_layout(layout);
  }
  // The last event says that the kernel returned.
  for (Event& event : std::span(run.events).first(run.events.size() - 1)) {
    event.site.mutable_record()->set_layout(layout);
    event.list.clear();
    ChangeMeaning(event);
  }
}

void TraceMutator::Mutate() {
  Run& run = AnyOf(trace_.runs);
  const size_t position = Below(run.events.size());
  Event& event = run.events[position];
  switch (Below(20)) {
    case 0:
    case 1:
    case 2:
      return ChangeList(event.list);
    case 3:
      return ChangeMeaning(event);
    case 4:
    case 5: {
      Event novel = AnyOf(run.events);
      ChangeMeaning(novel);
      return Insert(run, position, novel);
    }
    case 6:
      return Insert(run, position, AnyOf(run.events));
    case 7:
      if (run.events.size() > 1) run.events.erase(run.events.begin() + position);
      return;
    case 8:
      event.site.clear_types();
      while (event.site.types_size() < 3) event.site.add_types(Below(kTypeCount));
      return event.site.set_stack(random_());
    case 9:
      return ChangeRun(run);
    case 10:
      return ChangeDefinition();
    case 11:
      if (Below(8) == 0) trace_.exit_status = std::nullopt;
      if (Below(4) == 0 && run.chunk.has_instructions()) ChangeToVendorRecords(run);
      return;
    default:
      return ChangeOperand(event, Below(3) == 0);
  }
}

void TraceMutator::Splice(const LooseTrace& other) {
  if (other.runs.empty()) return;
  const Run& from = AnyOf(other.runs);
  std::vector<Run*> alike;
  for (Run& run : trace_.runs) {
    if (run.chunk.kind_case() == from.chunk.kind_case()) alike.push_back(&run);
  }
  if (alike.empty()) return;
  Run& into = *AnyOf(alike);
  size_t position = Below(into.events.size());
  const size_t first = Below(from.events.size());
  const size_t end = std::min(from.events.size(), first + 1 + Below(8));
  for (size_t i = first; i < end; ++i) Insert(into, position++, from.events[i]);
}

}  // namespace npusan::fuzz
