#include "analyzer/checkers/synccheck/sync_operands.h"

#include "analyzer/text.h"
#include "analyzer/wording.h"
#include "common/isa/core_flags.h"

namespace npusan {
namespace {

constexpr Kind kInvalidSync{"synccheck", "invalid-sync", Severity::kError};

}  // namespace

SyncOperandCheck::SyncOperandCheck(const Actor& core)
    : kind_(core.launch->shape.KindOf(core.core)) {
  const Chip* chip = core.launch->trace->chip;
  pipes_ = ArchitectureOf(chip != nullptr ? *chip : Chip()).cores[Index(kind_)].pipes;
}

SyncOperandCheck::Fault SyncOperandCheck::Lacks(uint64_t pipe) const {
  if (PipeFromOperand(pipe) == Pipe::kAll) return {"needs one pipe, and not PIPE_ALL"};
  return {Cat("names PIPE_", NameOf(PipeFromOperand(pipe)), ", which a ", NameOf(kind_),
              " core does not have"),
          "name a pipe of this core, or keep the call to the other kind of core"};
}

std::optional<SyncOperandCheck::Fault> SyncOperandCheck::FaultOf(
    const Instruction& instruction) const {
  switch (instruction.op()) {
    case Op::set_flag:
    case Op::wait_flag:
    case Op::hset_flag:
    case Op::hwait_flag: {
      const auto [from, to, id] = instruction.As<forms::Flag>();
      if (!Has(from) || !Has(to)) return Lacks(Has(from) ? to : from);
      if (id < kEventIds) return std::nullopt;
      return Fault{Cat("is given the event id ", id, ", but ids are 0 to ", kEventIds - 1)};
    }
    case Op::pipe_barrier:
      if (PipeFromOperand(instruction.operands[0]) != Pipe::kScalar) return std::nullopt;
      return Fault{"is given PIPE_S, which has no barrier",
                   "drop it: the scalar unit keeps its own order"};
    case Op::ffts_cross_core_sync: {
      const auto signal = instruction.As<forms::CoreSignal>();
      const Pipe pipe = PipeFromOperand(signal.pipe);
      if (CoreFlag::Of(signal).mode > 2) return Fault{"is given the mode 3, but modes are 0 to 2"};
      if (Field(signal.config, 63, 63) != 0) return std::nullopt;
      if (pipe == Pipe::kScalar || pipe == Pipe::kAll) {
        return Fault{
            Cat("signals other cores from PIPE_", NameOf(pipe), ", which cannot send signals"),
            Cat("signal from the pipe that writes the data, such as ",
                kind_ == CoreKind::kVector ? "PIPE_MTE3" : "PIPE_FIX",
                ", after that has waited for the others")};
      }
      return Has(signal.pipe) ? std::nullopt : std::optional(Lacks(signal.pipe));
    }
    case Op::wait_flag_dev:
      if (instruction.operands[0] < CoreFlag::kCount) return std::nullopt;
      return Fault{Cat("waits for cross-core flag ", instruction.operands[0],
                       ", but flags are 0 to ", CoreFlag::kCount - 1)};
    default:
      return std::nullopt;
  }
}

void SyncOperandCheck::CheckInFull(const Event& event, Findings& findings) {
  // The vendor's records do not always say which pipe an instruction had.
  if (event.site->record != nullptr) return;
  const std::optional<Fault> fault = FaultOf(event.instruction);
  if (!fault) return;
  // A set and its wait are one fault.
  const Op op = event.instruction.op();
  const bool waits = op == Op::wait_flag || op == Op::hwait_flag;
  if (waits && has_invalid_set_) return;
  has_invalid_set_ |= op == Op::set_flag || op == Op::hset_flag;
  Finding& finding = findings.Report(kInvalidSync, event.actor, event.site);
  if (!finding.is_new()) return;
  finding.message = Cat(Operation(*event.site), " ", fault->what);
  finding.fix = fault->fix;
  finding.Cite("issued", event.site);
}

}  // namespace npusan
