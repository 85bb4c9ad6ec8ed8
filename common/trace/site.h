// The places in a program that a trace's events come from.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "common/host/calls.h"
#include "common/isa/instruction.h"

namespace npusan {

namespace vendor {
struct RecordSite;
}

struct Frame {
  std::string function;
  std::string file;  // Without debug information, the module, and `line` is 0.
  uint32_t line = 0;
  uint32_t column = 0;
  bool library = false;              // Belongs to the system, the runtime or the Ascend C headers.
  bool is_tensor_interface = false;  // Belongs to the part of Ascend C that takes tensors.
  bool is_noinline = false;          // Of a function that is declared noinline, and is no kernel.

  bool operator==(const Frame&) const = default;
};

struct Site {
  uint32_t id = 0;
  // One of the two is set, unless a newer writer knew more instructions or calls, or the site's
  // events are records of the vendor's that have yet to be lowered.
  const InstructionInfo* instruction = nullptr;
  const CallInfo* call = nullptr;
  Types types{};
  uint32_t operand_count = 0;
  std::span<const Frame> frames;  // Innermost first, inlined calls included.
  // Equal for sites on the same lines of the user's code. Findings are grouped by it.
  uint32_t place = 0;
  uint32_t code = 0;  // The id of its instruction or call, known or not.
  // Set if the vendor's probes recorded it.
  const vendor::RecordSite* record = nullptr;
  // Set if the record does not name its instruction. Then `instruction` has the same footprint.
  std::string_view label;
  // From its frames. These decide where the vendor's compiler adds synchronization.
  bool uses_tensors = false;
  bool is_in_noinline = false;  // In such a function of the user's.
  // The Argument::position of the pointer that its address in GM came from. 0 if unknown.
  uint32_t argument = 0;

  std::string_view name() const {
    if (!label.empty()) return label;
    return instruction != nullptr ? instruction->name : call != nullptr ? call->name : "unknown";
  }
};

}  // namespace npusan
