#include "analyzer/checkers/memcheck/parameter_check.h"

#include "absl/strings/str_replace.h"
#include "analyzer/checkers/memcheck/kinds.h"
#include "analyzer/text.h"
#include "analyzer/wording.h"
#include "common/isa/chip.h"
#include "common/isa/lanes.h"
#include "common/isa/operand_limits.h"
#include "common/isa/scalar_forms.h"
#include "common/isa/vector_forms.h"
#include "common/trace/limits.h"

namespace npusan {
namespace {

constexpr Kind kUndocumented{"memcheck", "invalid-parameter", Severity::kWarning};

// A count can be spread over several calls. A stride cannot, but one row at a time needs none.
std::string FixFor(const Instruction& instruction, size_t position, uint64_t most) {
  const std::string_view name = instruction.info->operands[position].name;
  const std::string within = Cat(OperandName(instruction, position), " within 0 to ", most);
  for (const std::string_view step : {"gap", "stride", "step", "_block", "_repeat"}) {
    if (name.ends_with(step)) return Cat("keep ", within, ", or make one call for each row");
  }
  return Cat("split the work into calls that keep ", within);
}

void DescribeInvalid(const Event& event, size_t position, Finding& finding) {
  const Instruction& instruction = event.instruction;
  const uint64_t value = instruction.operands[position];
  const uint64_t most = MostOf(instruction, position);
  const Operand::Rule rule = instruction.info->operands[position].rule;
  const std::string name = OperandName(instruction, position);
  finding.message = Cat(Operation(*event.site), " is given ", value, " as ", name, ", which ");
  if (rule == Operand::Rule::kUnitFlag) {
    finding.message += "must be 0, 2 or 3";
  } else if (value <= most) {
    finding.message += Cat("must be a multiple of the ", instruction.info->element_bits / 8,
                           " bytes of an element");
    finding.fix = "give the length in bytes, not in elements";
  } else if (rule == Operand::Rule::kPad || rule == Operand::Rule::kShift) {
    finding.message += Cat("is at most ", most, " for this type");
  } else {
    finding.message += Cat("the instruction takes only up to ", most);
    finding.fix = FixFor(instruction, position, most);
  }
}

// The fields are wider than what the vendor documents, so such a merge may well work.
void CheckMerge(const Event& event, Findings& findings) {
  constexpr uint64_t kLongestList = 4095;
  const auto merge = event.instruction.As<forms::Merge>();
  const uint64_t valid = merge.config >> 8 & 15;
  uint64_t longest = 0;
  for (int list = 0; list < 4; ++list) {
    longest = std::max(longest, (valid >> list & 1) * (merge.lengths >> 16 * list & 0xffff));
  }
  const bool has_usual_lists = valid == 3 || valid == 7 || valid == 15;
  if ((has_usual_lists && longest <= kLongestList) || IsInHighLevelApi(*event.site)) return;
  Finding& finding = findings.Report(kUndocumented, event.actor, event.site);
  if (!finding.is_new()) return;
  finding.message = Cat(
      Operation(*event.site), " is given ",
      has_usual_lists ? Cat("a list of ", longest, " elements, but Ascend C allows ", kLongestList)
                      : Cat("the validBit ", valid, ", but Ascend C allows 3, 7 or 15"));
  finding.Cite("issued", event.site);
}

void ReportPosition(const Event& note, Findings& findings) {
  if (IsInHighLevelApi(*note.site)) return;
  Finding& finding = findings.Report(kInvalidParameter, note.actor, note.site);
  if (!finding.is_new()) return;
  finding.message = Cat(Operation(*note.site),
                        " does nothing, because it has no form for the position of a tensor");
  finding.fix = "check that each tensor was assigned, and that the call takes its TPosition";
  finding.Cite("called", note.site);
}

}  // namespace

std::string OperandName(const Instruction& instruction, size_t position) {
  const std::string name(instruction.info->operands[position].name);
  if (name == "repeats" || name == "bursts" || name == "rows" || name == "columns" ||
      name == "matrices") {
    return "its number of " + name;
  }
  const bool is_stride = name.ends_with("_block") || name.ends_with("_repeat");
  return Cat("its ", absl::StrReplaceAll(name, {{"_", " "}}), is_stride ? " stride" : "");
}

bool CheckParameters(const Event& event, Findings& findings) {
  // The vendor's records hold the fields themselves, and what they are lowered to may need more.
  if (event.site->record != nullptr) return false;
  if (event.instruction.op() == Op::vmrgsort4) CheckMerge(event, findings);
  const std::optional<size_t> position = InvalidOperand(event.instruction, *event.registers);
  if (!position) {
    event.footprint->has_valid_operands = event.instruction.op() != Op::vmrgsort4;
    return false;
  }
  Finding& finding = findings.Report(kInvalidParameter, event.actor, event.site);
  if (!finding.is_new()) return true;
  DescribeInvalid(event, *position, finding);
  finding.Cite("issued", event.site);
  return true;
}

void CheckWrittenTwice(const Event& event, Findings& findings) {
  const Access& target = event.footprint->accesses[0];
  if (target.runs > limits::kRunsOfAccess || event.site->record != nullptr ||
      event.placements[0].fault != Placement::Fault::kNone) {
    return;
  }
  const std::optional<Range> twice = WrittenTwice(event.instruction, *event.footprint);
  if (!twice) return;
  Finding& finding = findings.Report(kOperandOverlap, event.actor, event.site);
  if (!finding.is_new()) return;
  finding.message = Cat(Operation(*event.site), " writes some bytes of ", NameOf(target.space),
                        " twice in no set order, so they are undefined");
  finding.fix = "make each stride of the target at least as long as what it steps over";
  finding.extent = ExtentOf(target.space, nullptr, *twice);
  finding.Cite("issued", event.site);
}

void CheckIdleAddresses(const Event& event, Findings& findings) {
  const Instruction& instruction = event.instruction;
  const Chip* chip = event.actor.launch->trace->chip;
  if (instruction.info->pipe != Pipe::kVector || event.footprint->repeats == 0 || chip == nullptr)
    return;
  const uint64_t capacity = chip->capacity[Index(Space::kUb)];
  for (uint32_t rest = instruction.info->address_mask; rest != 0; rest &= rest - 1) {
    const uint64_t address = instruction.operands[std::countr_zero(rest)];
    if (address < capacity) continue;
    Finding& finding = findings.Report(kOutOfBounds, event.actor, event.site);
    if (!finding.is_new()) return;
    finding.message =
        Cat(Operation(*event.site), " is given the address ", Hex(address), ", outside the ",
            capacity, " bytes of UB, which faults though its mask is empty");
    finding.fix = "skip the instruction when it has nothing to do";
    finding.Cite("issued", event.site);
    return;
  }
}

void ReportCutOperand(const Event& note, const Instruction& instruction, const Site* origin,
                      Findings& findings) {
  const auto cut = note.instruction.As<forms::CutOperand>();
  Finding& finding = findings.Report(kInvalidParameter, note.actor, note.site);
  if (!finding.is_new()) return;
  Site site = *note.site;
  site.instruction = instruction.info;
  const auto value = static_cast<int64_t>(cut.value);
  const uint64_t most =
      std::min(MostOf(instruction, cut.operand), ~(~uint64_t{0} << cut.bits % 64));
  finding.message =
      Cat(Operation(site), " is given ", value, " as ", OperandName(instruction, cut.operand),
          ", which is cut to ", cut.bits, " bits and becomes ", instruction.operands[cut.operand]);
  if (value >= 0) finding.fix = FixFor(instruction, cut.operand, most);
  finding.Cite("issued", note.site);
  // The origin's call stack is of one function, which may be the library's or the one cited.
  const Frame* at = origin == nullptr ? nullptr : UserFrame(*origin);
  if (at != nullptr && !at->library && Where(*origin) != Where(site)) finding.Cite("cut", origin);
}

void CheckLibraryArgument(const Event& note, Findings& findings) {
  const auto [warp, lanes, parameter, value, bits] = note.instruction.As<forms::LibraryArgument>();
  if (parameter == forms::kPosition) return ReportPosition(note, findings);
  // What the library passes to itself is not its user's to change.
  if (note.site->frames.empty() || note.site->frames[0].library || bits == 0 || bits > 64) return;
  if (parameter == forms::kLaneCount && note.registers->counts_lanes()) return;
  Finding& finding = findings.Report(kInvalidParameter, note.actor, note.site);
  if (!finding.is_new()) return;
  finding.Cite("called", note.site);
  if (parameter == forms::kLaneCount) {
    finding.message = Cat("a call is given the mask ", static_cast<int64_t>(value),
                          ", but a repeat has 0 to ", 2048 / bits, " elements of this type");
    finding.fix = "cover the other elements with more repeats, or use the call that takes a count";
    return;
  }
  const bool copies = parameter == forms::kCountOfBlocks;
  const uint64_t unit = (copies ? 256 : 2048) / bits;
  finding.message = Cat(copies ? "DataCopy" : "a comparison", " is given ", Count(value, "element"),
                        " and drops the last ", value % unit, ", because it rounds down to ",
                        unit * bits / 8, " bytes");
  finding.fix =
      Cat(copies ? "use DataCopyPad, or " : "", "round the count up to a multiple of ", unit);
}

void ReportLaunchBounds(const Event& note, Findings& findings) {
  const auto bounds = note.instruction.As<forms::LaunchBounds>();
  const Launch& launch = *note.actor.launch;
  Finding& finding = findings.Report(kInvalidParameter, {&launch}, launch.site);
  if (!finding.is_new()) return;
  const uint64_t threads = launch.threads[0] * launch.threads[1] * launch.threads[2];
  finding.message =
      Cat("the launch has ", threads, " threads in a block, but its kernel is compiled for ",
          bounds.most_threads, bounds.is_declared != 0 ? "" : ", which is the default");
  finding.fix =
      Cat("launch at most ", bounds.most_threads,
          " threads in a block, or declare the kernel with __launch_bounds__(", threads, ")");
  finding.Cite("launched", launch.site);
  finding.Cite("declared", note.site);
}

bool CheckRefusedLaunch(const Site& call, int32_t status, Findings& findings) {
  constexpr int32_t kParameterInvalid = 107000;
  if (status != kParameterInvalid || call.call == nullptr ||
      call.call->role != CallInfo::Role::kLaunch) {
    return false;
  }
  Finding& finding = findings.Report(kInvalidParameter, {}, &call);
  if (!finding.is_new()) return true;
  finding.message = "the runtime refuses a parameter of the launch, so its kernel does not run";
  finding.fix = "launch 1 to 65535 blocks, and for a SIMT kernel 1 to 2048 threads in each";
  finding.Cite("launched", &call);
  return true;
}

}  // namespace npusan
