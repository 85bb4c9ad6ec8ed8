// What a recording tells the folders above it about a call; api/ defines these functions. They run
// inside a hook, so the calls that they make are not recorded, and order nothing in the trace.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "common/host/calls.h"
#include "recorder/shared_memory.h"

namespace npusan::recorder {

struct HookedCall {
  SharedMemory& shared;
  Call meaning;
  uint64_t entry_number;
  // These are known only afterwards. An operand that is a Text is its pointer.
  bool succeeded = false;
  std::span<const uint64_t> operands;
  std::span<const uint64_t> list;
  std::string_view kernel;  // The symbol of a launch.
};

class Recording;

// Learns from a call that succeeded. `operands` are in the order of the row `meaning` of calls.def.
void Observe(Call meaning, std::span<const uint64_t> operands, Recording& recording);
// 0 if the runtime cannot tell.
uint64_t SizeOfSymbol(const void* symbol);

// For the memory ledger, `--profile` and `--watch`: once a call has its entry number, and once it
// has been sent.
void BeforeCall(const HookedCall& call);
void AfterCall(const HookedCall& call);

}  // namespace npusan::recorder
