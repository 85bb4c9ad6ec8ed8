#include "analyzer/checkers/memcheck/scalar_check.h"

#include "analyzer/checkers/memcheck/kinds.h"
#include "analyzer/checkers/memcheck/parameter_check.h"
#include "analyzer/text.h"
#include "analyzer/wording.h"
#include "common/isa/operand_limits.h"
#include "common/isa/scalar_forms.h"

namespace npusan {
namespace {

constexpr Kind kDivisionByZero{"memcheck", "division-by-zero", Severity::kError};
// Libraries such as CATLASS divide ahead of the test that guards the result, and run on a device.
constexpr Kind kUnusedDivision{"memcheck", "division-by-zero", Severity::kWarning,
                               &kDivisionByZero};
constexpr Kind kUndefinedValue{"initcheck", "uninitialized-read", Severity::kError};

bool IsInLibrary(const Site& site) { return !site.frames.empty() && site.frames[0].library; }

bool StartOnOneLine(const Site& a, const Site& b) {
  return !a.frames.empty() && !b.frames.empty() && a.frames[0].line == b.frames[0].line &&
         a.frames[0].file == b.frames[0].file;
}

// The call of the library that a note is in, or `otherwise`.
std::string Subject(const Site& site, std::string_view otherwise) {
  const std::string operation = Operation(site);
  return operation.starts_with("npusan_") ? std::string(otherwise) : operation;
}

}  // namespace

void ScalarCheck::OnNote(const Event& note) {
  switch (note.instruction.op()) {
    case Op::npusan_origin:
      origin_ = note.site;
      origin_kind_ = note.instruction.As<forms::ValueOrigin>().kind;
      return;
    case Op::npusan_undefined_use:
      return origin_kind_ == forms::kQuotient ? ReportUsedQuotient(note) : ReportUndefined(note);
    case Op::npusan_cut_operand: {
      const auto instruction = Affected(note, note.instruction.As<forms::CutOperand>().operand);
      if (!instruction || !instruction->info->touches_memory() ||
          instruction->info->operands[note.instruction.As<forms::CutOperand>().operand].kind !=
              Operand::Kind::kInteger) {
        return;
      }
      Blame(*note.site);
      return ReportCutOperand(note, *instruction, origin_, findings_);
    }
    case Op::npusan_zero_divisor:
      return ReportZeroDivisor(note);
    case Op::npusan_bad_index:
    case Op::npusan_local_overrun:
      return ReportOverrun(note);
    case Op::npusan_library_argument:
      return CheckLibraryArgument(note, findings_);
    case Op::npusan_launch_bounds:
      return ReportLaunchBounds(note, findings_);
    default:
      return;
  }
}

void ScalarCheck::Blame(const Site& site) {
  if (!Explains(site)) places_.push_back(site.place);
}

std::optional<Instruction> ScalarCheck::Affected(const Event& note, uint64_t position) const {
  const std::span<const uint64_t> list = note.instruction.list;
  if (list.size() < forms::kFirstOperand) return std::nullopt;
  Instruction instruction{FindInstruction(list[0]), {}, list.data() + forms::kFirstOperand};
  for (size_t i = 0; i < instruction.types.size(); ++i) {
    instruction.types[i] = list[1 + i] < kTypeCount ? static_cast<Type>(list[1 + i]) : Type::kNone;
  }
  const size_t count = list.size() - forms::kFirstOperand;
  if (instruction.info == nullptr || instruction.info->operands.size() != count ||
      position >= count || !OperandMatters(instruction, *note.registers, position)) {
    return std::nullopt;
  }
  return instruction;
}

void ScalarCheck::ReportUndefined(const Event& note) {
  if (origin_ == nullptr || has_overrun_) return;
  // The user cannot give a value to a local variable of a call such as Matmul.
  if (IsInLibrary(*origin_) && IsInHighLevelApi(*origin_)) return;
  const auto [warp, lanes, use, operand] = note.instruction.As<forms::UndefinedUse>();
  const std::string subject = Subject(*note.site, "the kernel");
  std::string what;
  if (use == forms::kInOperand) {
    const std::optional<Instruction> instruction = Affected(note, operand);
    if (!instruction) return;
    what = Cat(Subject(*note.site, instruction->info->name), " takes ",
               OperandName(*instruction, operand), " from ");
  } else if (use == forms::kInStore) {
    // The library sends whole messages between cores, with the fields that they do not use.
    if (IsInLibrary(*note.site) && subject != "SetValue" && note.actor.lanes == 0) return;
    what = Cat(subject, " stores ");
  } else {
    what = Cat(subject, use == forms::kInBranch ? " depends on " : " forms an address from ");
  }
  has_bad_value_ = true;
  Blame(*note.site);
  // One variable is one finding, wherever it is used.
  const Frame* declared = UserFrame(*origin_);
  const bool has_line = declared != nullptr && !declared->library && declared->line != 0;
  Finding& finding = findings_.Report(kUndefinedValue, note.actor, has_line ? origin_ : note.site);
  finding.Cite("used", note.site);
  if (!finding.is_new()) return;
  if (origin_kind_ == forms::kInactiveLane) {
    finding.message = Cat(what, "a value that ", Subject(*origin_, "a shuffle"),
                          " took from a thread which was not at that call");
    finding.fix = Cat("make every thread that is read from reach ", Where(*origin_),
                      ", or do not use what comes from the others");
    finding.Cite("shuffled", origin_);
    return;
  }
  finding.message = Cat(what, "a local variable or member that nothing has written");
  finding.fix = has_line ? Cat("give a value on every path to the variable at ", Where(*origin_),
                               ", and to each of its members")
                         : "give it a value on every path";
  if (has_line) finding.Cite("declared", origin_);
}

void ScalarCheck::ReportZeroDivisor(const Event& note) {
  if (has_bad_value_) return;
  std::erase_if(divisions_, [&](const Division& old) { return old.site == note.site; });
  divisions_.push_back({note.site, last_load_});
  Finding& finding = findings_.Report(kUnusedDivision, note.actor, note.site);
  if (last_load_ != nullptr) finding.DependOn(ValueOf(last_load_));
  if (!finding.is_new()) return;
  finding.message = Cat(Subject(*note.site, "the kernel"),
                        " divides an integer by zero, but no use of the result was seen");
  finding.Cite("divided", note.site);
}

void ScalarCheck::ReportUsedQuotient(const Event& note) {
  const auto [warp, lanes, use, operand] = note.instruction.As<forms::UndefinedUse>();
  if (divisions_.empty() || (use == forms::kInOperand && !Affected(note, operand))) return;
  // An origin has no callers, and the optimizer may have taken its line.
  const auto found = std::ranges::find_if(divisions_.rbegin(), divisions_.rend(), [&](auto& old) {
    return StartOnOneLine(*old.site, *origin_);
  });
  const auto [site, last_load] = found == divisions_.rend() ? divisions_.back() : *found;
  Finding& finding = findings_.Report(kDivisionByZero, note.actor, site);
  if (last_load != nullptr) finding.DependOn(ValueOf(last_load));
  if (!finding.is_new()) return;
  finding.message = Cat(Subject(*site, "the kernel"), " divides an integer by zero");
  finding.Cite("divided", site);
  if (note.site->place != site->place) finding.Cite("used", note.site);
}

void ScalarCheck::ReportOverrun(const Event& note) {
  has_bad_value_ = has_overrun_ = true;
  Finding& finding = findings_.Report(kOutOfBounds, note.actor, note.site);
  if (!finding.is_new()) return;
  const std::string subject = Subject(*note.site, "the kernel");
  if (note.instruction.op() == Op::npusan_bad_index) {
    const auto bad = note.instruction.As<forms::BadIndex>();
    finding.message = Cat(subject, " uses the index ", static_cast<int64_t>(bad.index),
                          " in an array of ", Count(bad.elements, "element"));
    return finding.Cite("indexed", note.site);
  }
  const auto overrun = note.instruction.As<forms::LocalOverrun>();
  const AccessKind kind = overrun.stores != 0 ? AccessKind::kWrite : AccessKind::kRead;
  finding.message = Cat(subject, " ", Verb(kind), " ", Count(overrun.bytes, "byte"),
                        overrun.size == 0 ? " outside the local variable that its pointer came from"
                                          : Cat(" at offset ", static_cast<int64_t>(overrun.offset),
                                                " of a variable of ", Count(overrun.size, "byte")));
  finding.Cite(Participle(kind), note.site);
}

}  // namespace npusan
