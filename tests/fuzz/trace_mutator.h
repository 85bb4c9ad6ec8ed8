// Gives a trace absurd contents, and keeps it well-formed.
#pragma once

#include <random>

#include "tests/fuzz/loose_trace.h"

namespace npusan::fuzz {

class TraceMutator {
 public:
  // The trace must have a run.
  TraceMutator(LooseTrace& trace, unsigned seed) : trace_(trace), random_(seed) {}

  void Mutate();
  // Copies a few consecutive events of `other` into a run of their kind.
  void Splice(const LooseTrace& other);

 private:
  using Event = LooseTrace::Event;
  using Run = LooseTrace::Run;

  uint64_t Below(uint64_t limit) { return random_() % limit; }
  auto& AnyOf(auto& items) { return items[Below(items.size())]; }
  uint64_t Absurd(uint64_t value);
  // One that the trace has, so that events name each other's addresses and handles.
  uint64_t KnownValue();

  void ChangeOperand(Event& event, bool of_whole_site);
  void ChangeList(std::vector<uint64_t>& list);
  void ChangeMeaning(Event& event);
  void ChangeRun(Run& run);
  void ChangeToVendorRecords(Run& run);
  void ChangeDefinition();
  void Insert(Run& run, size_t position, Event event);

  LooseTrace& trace_;
  std::mt19937_64 random_;
};

}  // namespace npusan::fuzz
