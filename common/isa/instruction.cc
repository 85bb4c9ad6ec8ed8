#include "common/isa/instruction.h"

#include <algorithm>

#include "common/isa/control_forms.h"
#include "common/isa/cube_forms.h"
#include "common/isa/footprint_builder.h"
#include "common/isa/move_forms.h"
#include "common/isa/scalar_forms.h"
#include "common/isa/simt_forms.h"
#include "common/isa/tensor_forms.h"
#include "common/isa/vector_forms.h"
#include "common/isa/vendor_forms.h"

namespace npusan {
namespace {

template <typename Form>
constexpr InstructionInfo WithForm(InstructionInfo info) {
  if constexpr (requires { Form::kOperands; }) {
    static_assert(std::size(Form::kOperands) <= kMaxOperands);
    info.operands = Form::kOperands;
  }
  for (size_t i = 0; i < info.operands.size(); ++i) {
    if (info.operands[i].kind == Operand::Kind::kAddress) info.address_mask |= 1U << i;
  }
  if constexpr (requires { &Form::Describe; }) {
    info.describe = [](FootprintBuilder& out) { out.Describe<Form>(); };
  }
  if constexpr (requires { &Form::Apply; }) {
    info.apply = [](const Instruction& instruction, Registers& registers) {
      instruction.As<Form>().Apply(instruction.op(), registers);
    };
  }
  return info;
}

constexpr InstructionInfo kTable[] = {
#define NPUSAN_INSTRUCTION(id, name, pipe, form, effect, target, source, bits)                \
  WithForm<forms::form>({Op::name, #name, Pipe::k##pipe, Effect::k##effect, Space::k##target, \
                         Space::k##source, bits}),
#include "common/isa/instructions.def"
#undef NPUSAN_INSTRUCTION
};

constexpr size_t kIdLimit = Index(std::ranges::max(kTable, {}, &InstructionInfo::op).op) + 1;

constexpr auto kById = [] {
  std::array<const InstructionInfo*, kIdLimit> by_id{};
  for (const InstructionInfo& info : kTable) by_id[Index(info.op)] = &info;
  return by_id;
}();

}  // namespace

std::span<const InstructionInfo> AllInstructions() { return kTable; }

const InstructionInfo* FindInstruction(uint32_t id) { return id < kIdLimit ? kById[id] : nullptr; }

}  // namespace npusan
