// Finds synchronization that the chip does not have.
#pragma once

#include "analyzer/checker.h"
#include "common/isa/chip.h"

namespace npusan {

class SyncOperandCheck {
 public:
  explicit SyncOperandCheck(const Actor& core);

  // Call for each instruction whose effect is Effect::kSync.
  void Check(const Event& event, Findings& findings) {
    // Nearly all are flags that are in order.
    const uint64_t* operands = event.instruction.operands;
    if (event.instruction.op() > Op::wait_flag || !Has(operands[0]) || !Has(operands[1]) ||
        operands[2] >= kEventIds) {
      CheckInFull(event, findings);
    }
  }

 private:
  static constexpr uint64_t kEventIds = 8;

  struct Fault {
    std::string what;
    std::string fix;
  };

  bool Has(uint64_t pipe) const { return pipes_.Has(PipeFromOperand(pipe)); }
  void CheckInFull(const Event& event, Findings& findings);
  std::optional<Fault> FaultOf(const Instruction& instruction) const;
  Fault Lacks(uint64_t pipe) const;

  CoreKind kind_;
  EnumSet<Pipe> pipes_;
  bool has_invalid_set_ = false;
};

}  // namespace npusan
