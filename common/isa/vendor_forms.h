// Operands of what only the vendor's records are lowered to.
#pragma once

#include "common/isa/operand.h"

namespace npusan::forms {

// clang-format off
// With `goes_on`, the instructions that follow can still be checked.
#define NPUSAN_UNDECODED(F) F(goes_on, kBool)
NPUSAN_CONTROL_FORM(Undecoded, NPUSAN_UNDECODED);

// `count` runs of `bytes`. A read is not checked for definedness.
#define NPUSAN_UNTIMED(F)                                                            \
  F(address, kAddress) F(space, kU8) F(writes, kBool) F(bytes, kU64) F(count, kU64)  \
  F(stride, kU64)
NPUSAN_FORM(Untimed, NPUSAN_UNTIMED);
// clang-format on

}  // namespace npusan::forms
