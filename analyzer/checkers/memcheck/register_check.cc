#include "analyzer/checkers/memcheck/register_check.h"

#include "analyzer/text.h"
#include "analyzer/wording.h"

namespace npusan {
namespace {

constexpr Kind kRegisterNotReset{"memcheck", "register-not-reset", Severity::kWarning};

struct Watched {
  Register name;
  uint64_t bits;
  uint64_t initial;
  std::string_view state;
  std::string_view reset;
};

constexpr uint64_t kAll = ~uint64_t{0};
constexpr std::string_view kResetMask = "ResetMask() or set_vector_mask(-1, -1)";
constexpr std::array<Watched, 7> kRegisters{{
    {Register::kMaskLow, kAll, kAll, "a partial vector mask", kResetMask},
    {Register::kMaskHigh, kAll, kAll, "a partial vector mask", kResetMask},
    {Register::kControl, uint64_t{1} << 56, 0, "the mask in counter mode",
     "SetMaskNorm() or set_mask_norm()"},
    {Register::kControl, 7 << 6, 0, "atomic mode on", "SetAtomicNone() or set_atomic_none()"},
    // Bit 63 is a command, and does not stay.
    {Register::kFixpipeTables, kAll >> 1, 0, "the fixpipe's tables set", "set_fpc(0)"},
    {Register::kQuantization, kAll, 0, "the fixpipe's quantization scale set", "set_quant_pre(0)"},
    {Register::kReluSlope, kAll, 0, "the leaky ReLU slope set", "set_lrelu_alpha(0)"},
}};

// Many calls of Ascend C leave a mask behind, and set their own before they need one.
bool IsSetByUser(const Site& writer) {
  const std::string operation = Operation(writer);
  return operation == writer.name() || operation.starts_with("Set") ||
         operation.starts_with("asc_set");
}

}  // namespace

void RegisterCheck::OnWrite(const Event& event) {
  Settle(*event.registers);
  previous_ = event.site;
}

void RegisterCheck::Settle(const Registers& registers) {
  static_assert(kRegisters.size() == kWatched);
  for (size_t i = 0; i < kWatched; ++i) {
    const uint64_t difference =
        (registers[kRegisters[i].name] ^ kRegisters[i].initial) & kRegisters[i].bits;
    if (difference != differences_[i]) writers_[i] = previous_;
    differences_[i] = difference;
  }
}

void RegisterCheck::OnEnd(const Registers& registers, const Actor& core, Findings& findings) {
  if (previous_ == nullptr) return;
  Settle(registers);
  for (size_t i = 0; i < kWatched; ++i) {
    // One instruction writes both words of the mask.
    const bool is_counted = i == 1 && differences_[0] != 0;
    if (differences_[i] == 0 || is_counted || !IsSetByUser(*writers_[i])) continue;
    Finding& finding = findings.Report(kRegisterNotReset, core, writers_[i]);
    if (!finding.is_new()) continue;
    finding.message =
        Cat("the kernel ends with ", kRegisters[i].state, ", which the next kernel inherits");
    finding.fix = Cat("call ", kRegisters[i].reset, " before the kernel ends");
    finding.Cite("set", writers_[i]);
  }
}

}  // namespace npusan
