// Decides whether a loop polls GM.
//
// A read is a poll if a comparison that steers the loop's exit tests its value, and the loop can
// go round without moving that comparison on. A search, a linked walk and a count up to a bound in
// GM cannot: each turn changes the address or the other side.
#pragma once

#include <vector>

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "simulator/plugin/call_tree.h"

namespace npusan::plugin {

struct PollingLoop {
  // Reads of GM, and the loads from UB that test what such a copy brought. Empty if it is no poll.
  std::vector<Node> reads;
  // Whether it has a dcci, without which a cached load cannot see a new value.
  bool refreshes_cache = false;
  // All that its exit is a function of: variables that it carries round, loads and opaque calls.
  std::vector<llvm::Instruction*> inputs;
};

// `loop` is in the root of `tree`.
PollingLoop FindPolls(llvm::Loop& loop, CallTree& tree, const llvm::DominatorTree& dominators);

}  // namespace npusan::plugin
