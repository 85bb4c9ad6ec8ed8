// What the hooks learn from calls that succeed, and what those calls' lists hold.
#pragma once

#include <span>

#include "recorder/hooks/recording.h"

namespace npusan::recorder {

// `operands` are in the order of the row `meaning` of calls.def.
void Observe(Call meaning, std::span<const uint64_t> operands, Recording& recording);

// 0 if the runtime cannot tell.
uint64_t SizeOfSymbol(const void* symbol);

}  // namespace npusan::recorder
