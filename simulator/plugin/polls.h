// Tells the simulator which reads are polls, and where their loops turn.
#pragma once

#include <cstdint>

#include "llvm/IR/Module.h"

namespace npusan::plugin {

void MarkPolls(llvm::Module& module);

// What MarkPolls adds to the flags of __npusan_access for a read.
uint32_t PollFlags(const llvm::Instruction& read);

}  // namespace npusan::plugin
