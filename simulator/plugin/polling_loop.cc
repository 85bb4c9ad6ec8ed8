#include "simulator/plugin/polling_loop.h"

#include <set>

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"
#include "simulator/include/npusan/device_abi.h"

namespace npusan::plugin {
namespace {

namespace pattern = llvm::PatternMatch;

using Nodes = std::set<Node>;
using Barred = std::set<std::pair<llvm::BasicBlock*, Frame*>>;

// What a function may return, as bits.
constexpr unsigned kFalse = 1;
constexpr unsigned kTrue = 2;
constexpr unsigned kAnything = kFalse | kTrue;

// How far a dependence is followed. Each takes in the one before.
enum class Reach { kValues, kAddresses, kControl };

unsigned SpaceOfLoad(Node read) {
  if (CopiesGmToUb(read.value)) return 0;
  return SourceOf(read.value)->getType()->getPointerAddressSpace();
}

bool ReadsGm(Node read) {
  if (SourceOf(read.value) == nullptr) return false;
  if (CopiesGmToUb(read.value) || SpaceOfLoad(read) == abi::kUncachedAddressSpace) return true;
  const Node object = PlaceOf(read.Beside(SourceOf(read.value))).object;
  return SpaceOfLoad(read) == 0 && !IsPrivate(SourceOf(read.value)) &&
         !llvm::isa_and_nonnull<llvm::AllocaInst, llvm::GlobalValue>(object.value);
}

bool ReadsUb(Node read) {
  return SourceOf(read.value) != nullptr && SpaceOfLoad(read) == Index(Space::kUb);
}

// The bytes of a load or a store. A block copy counts as reaching far.
int64_t BytesOf(Node access) {
  auto* instruction = access.As<llvm::Instruction>();
  if (!llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction)) return 1 << 20;
  const llvm::DataLayout& layout = instruction->getDataLayout();
  return static_cast<int64_t>(layout.getTypeStoreSize(llvm::getLoadStoreType(instruction)));
}

// What `value` can be on paths that stay in the blocks `passed`.
unsigned ResultsOf(llvm::Value* value, const std::set<llvm::BasicBlock*>& passed) {
  if (value == nullptr || !value->getType()->isIntegerTy(1)) return kAnything;
  const auto of_constant = [](const llvm::Value* constant) {
    if (!llvm::isa<llvm::ConstantInt>(constant)) return kAnything;
    return llvm::cast<llvm::ConstantInt>(constant)->isOne() ? kTrue : kFalse;
  };
  if (auto* phi = llvm::dyn_cast<llvm::PHINode>(value)) {
    unsigned results = 0;
    for (llvm::BasicBlock* from : phi->blocks()) {
      if (passed.contains(from)) results |= of_constant(phi->getIncomingValueForBlock(from));
    }
    return results;
  }
  auto* test = llvm::dyn_cast<llvm::Instruction>(value);
  if (test == nullptr) return of_constant(value);
  auto* branch = llvm::dyn_cast<llvm::BranchInst>(&test->getParent()->back());
  if (branch == nullptr || !branch->isConditional()) return kAnything;
  unsigned results = 0;
  for (const bool taken : {true, false}) {
    if (!passed.contains(branch->getSuccessor(taken ? 0 : 1))) continue;
    const auto implied =
        llvm::isImpliedCondition(branch->getCondition(), test, test->getDataLayout(), taken);
    results |= !implied ? kAnything : *implied ? kTrue : kFalse;
  }
  return results;
}

// The condition of an amount that is zero unless it holds, or null.
llvm::Value* BitBehind(llvm::Value* amount) {
  llvm::Value* bit = nullptr;
  const bool matches =
      pattern::match(amount, pattern::m_ZExtOrSExt(pattern::m_Value(bit))) ||
      pattern::match(
          amount, pattern::m_Select(pattern::m_Value(bit), pattern::m_Value(), pattern::m_Zero()));
  if (!matches || !llvm::isa<llvm::Instruction>(amount)) return nullptr;
  if (!bit->getType()->isIntegerTy(1)) {
    // A bool that has been through memory is a byte.
    const llvm::DataLayout& layout = llvm::cast<llvm::Instruction>(amount)->getDataLayout();
    return llvm::computeKnownBits(bit, layout).countMaxActiveBits() <= 1 ? bit : nullptr;
  }
  return bit;
}

class Analysis {
 public:
  Analysis(llvm::Loop& loop, CallTree& tree) : loop_(loop), tree_(tree) {}

  PollingLoop Run(const llvm::DominatorTree& dominators) {
    llvm::SmallVector<llvm::BasicBlock*> exiting;
    loop_.getExitingBlocks(exiting);
    std::vector<Node> exits;
    for (llvm::BasicBlock* block : exiting) exits.push_back({block->getTerminator(), tree_.root()});
    const Nodes slice = Closure(exits, Reach::kControl);
    if (llvm::none_of(slice, ReadsGm)) return {};

    PollingLoop result;
    result.refreshes_cache =
        llvm::any_of(Effects(), [](Node effect) { return IssuedOp(effect.value) == Op::dcci; });
    const auto is_fresh = [&](Node read) {
      return result.refreshes_cache || CopiesGmToUb(read.value) || SpaceOfLoad(read) != 0;
    };
    // A loop that cannot see a new value is a broken poll only if it does nothing else.
    const bool only_waits = llvm::none_of(slice, [&](Node node) { return Advances(node); });
    Nodes polls;
    for (const Node test : slice) {
      if (!llvm::isa<llvm::CmpInst, llvm::SwitchInst, llvm::TruncInst>(test.value) ||
          (test.As<llvm::TruncInst>() != nullptr && !test.value->getType()->isIntegerTy(1))) {
        continue;
      }
      std::vector<Node> reads;
      bool reads_gm = false;
      for (const Node node : Closure({test}, Reach::kValues)) {
        if (ReadsUb(node)) reads.push_back(node);
        if (!ReadsGm(node) || !(only_waits || is_fresh(node))) continue;
        reads.push_back(node);
        reads_gm = true;
      }
      if (reads_gm && CanStandStill(test)) polls.insert(reads.begin(), reads.end());
    }
    if (polls.empty()) return {};

    result.reads.assign(polls.begin(), polls.end());
    AddFirstReads(polls, dominators, result.reads);
    for (const Node node : slice) {
      if (IsCarried(node) || llvm::isa<llvm::LoadInst>(node.value) ||
          (llvm::isa<llvm::CallInst>(node.value) && tree_.Callee(node) == nullptr)) {
        result.inputs.push_back(node.As<llvm::Instruction>());
      }
    }
    return result;
  }

 private:
  struct Store {
    Node node;
    unsigned space;
    Place place;
  };

  const std::vector<Node>& Effects() {
    if (std::exchange(has_effects_, true)) return effects_;
    for (llvm::BasicBlock* block : loop_.blocks()) {
      tree_.CollectEffects(*block, tree_.root(), effects_);
    }
    for (const Node effect : effects_) {
      llvm::Value* target = nullptr;
      if (auto* store = effect.As<llvm::StoreInst>()) target = store->getPointerOperand();
      if (auto* copy = effect.As<llvm::MemTransferInst>()) target = copy->getRawDest();
      if (target != nullptr) {
        const Place place = PlaceOf(effect.Beside(target));
        stores_[place.object].push_back(
            {effect, target->getType()->getPointerAddressSpace(), place});
      } else if (CopiesGmToUb(effect.value)) {
        copies_.push_back(effect);
      }
    }
    return effects_;
  }

  // The copies that may have filled what a load from UB reads: those that start nearest below it,
  // or all if the addresses do not tell.
  std::vector<Node> CopiesBehind(const Place& read) const {
    std::vector<Node> nearest;
    int64_t start = INT64_MIN;
    for (const Node copy : copies_) {
      const Place target = PlaceOf(copy.Beside(copy.As<llvm::CallBase>()->getArgOperand(1)));
      if (!Alike(target.object, read.object) || target.offset > read.offset ||
          target.offset < start)
        continue;
      if (std::exchange(start, target.offset) < start) nearest.clear();
      nearest.push_back(copy);
    }
    return nearest.empty() ? copies_ : nearest;
  }

  // The stores and copies of the loop whose data `read` may get.
  const std::vector<Node>& Writers(Node read) {
    const auto [entry, is_new] = writers_.try_emplace(read);
    std::vector<Node>& writers = entry->second;
    if (!is_new) return writers;
    Effects();
    const Place place = PlaceOf(read.Beside(SourceOf(read.value)));
    if (ReadsUb(read)) writers = CopiesBehind(place);
    for (const Store& store : stores_[place.object]) {
      const Place& other = store.place;
      const bool apart = other.spread && place.spread &&
                         (other.offset + *other.spread + BytesOf(store.node) <= place.offset ||
                          place.offset + *place.spread + BytesOf(read) <= other.offset);
      if (store.space == SpaceOfLoad(read) && !apart) writers.push_back(store.node);
    }
    return writers;
  }

  void AddDependences(Node node, Reach reach, std::vector<Node>& out) {
    if (const auto* argument = node.As<llvm::Argument>()) {
      out.push_back({node.frame->call->getArgOperand(argument->getArgNo()), node.frame->parent});
      return;
    }
    auto* instruction = node.As<llvm::Instruction>();
    if (reach == Reach::kControl) {
      for (llvm::Value* decider : tree_.Deciders(instruction->getParent())) {
        out.push_back(node.Beside(decider));
      }
      if (node.frame->parent != nullptr) {
        for (llvm::Value* decider : tree_.Deciders(node.frame->call->getParent())) {
          out.push_back({decider, node.frame->parent});
        }
      }
      if (auto* phi = node.As<llvm::PHINode>()) {
        for (llvm::BasicBlock* from : phi->blocks())
          out.push_back(node.Beside(from->getTerminator()));
      }
    }
    if (Frame* callee = tree_.Callee(node)) {
      for (llvm::BasicBlock& block : *callee->function) {
        if (llvm::isa<llvm::ReturnInst>(block.back())) out.push_back({&block.back(), callee});
      }
    } else if (llvm::Value* source = SourceOf(instruction)) {
      if (reach != Reach::kValues) out.push_back(node.Beside(source));
      if (!CopiesGmToUb(instruction)) llvm::append_range(out, Writers(node));
    } else if (auto* store = node.As<llvm::StoreInst>()) {
      out.push_back(node.Beside(store->getValueOperand()));
    } else {
      for (llvm::Value* operand : instruction->operands()) out.push_back(node.Beside(operand));
    }
  }

  // `open` and all that it depends on inside the loop.
  Nodes Closure(std::vector<Node> open, Reach reach) {
    Nodes closed;
    while (!open.empty()) {
      const Node node = open.back();
      open.pop_back();
      const auto* instruction = node.As<llvm::Instruction>();
      const bool inside = node.frame == tree_.root()
                              ? instruction != nullptr && loop_.contains(instruction)
                              : llvm::isa<llvm::Instruction, llvm::Argument>(node.value);
      if (inside && closed.insert(node).second) AddDependences(node, reach, open);
    }
    return closed;
  }

  bool IsCarried(Node node) const {
    const auto* phi = node.As<llvm::PHINode>();
    return phi != nullptr && node.frame == tree_.root() && phi->getParent() == loop_.getHeader();
  }

  // Whether `node` is a variable whose next value is made from its last one.
  bool Advances(Node node) {
    if (!IsCarried(node) && !llvm::isa<llvm::StoreInst>(node.value)) return false;
    const auto [entry, is_new] = advances_.try_emplace(node);
    if (is_new) {
      std::vector<Node> sources;
      AddDependences(node, Reach::kAddresses, sources);
      entry->second = Closure(sources, Reach::kAddresses).contains(node);
    }
    return entry->second;
  }

  bool CanStandStill(Node test) {
    std::vector<std::pair<llvm::PHINode*, llvm::Value*>> goals;
    Barred barred;
    for (const Node node : Closure({test}, Reach::kAddresses)) {
      if (!Advances(node)) continue;
      if (IsCarried(node)) {
        goals.emplace_back(node.As<llvm::PHINode>(), node.value);
      } else {
        barred.emplace(node.As<llvm::Instruction>()->getParent(), node.frame);
      }
    }
    Choices choices;
    return CanKeep(goals, choices, /*may_count=*/goals.size() == 1) &&
           (barred.empty() || Pass(loop_.getHeader(), tree_.root(), barred) != 0);
  }

  // The way that a turn takes at a select (by its condition) or into a block.
  using Choices = std::map<llvm::Value*, llvm::Value*>;

  // Whether one path round the loop makes each goal's value that of its variable.
  bool CanKeep(llvm::ArrayRef<std::pair<llvm::PHINode*, llvm::Value*>> goals, Choices& choices,
               bool may_count, int depth = 0) {
    if (goals.empty()) return true;
    if (depth > 24 || ++steps_ > 1 << 16) return false;
    llvm::PHINode* variable = goals[0].first;
    llvm::Value* value = goals[0].second;
    const auto rest = [&] { return CanKeep(goals.drop_front(), choices, may_count); };
    const auto via = [&](llvm::Value* next) {
      std::vector<std::pair<llvm::PHINode*, llvm::Value*>> changed = goals;
      changed[0].second = next;
      return CanKeep(changed, choices, may_count, depth + 1);
    };
    const auto choose = [&](llvm::Value* fork, llvm::Value* way, llvm::Value* next) {
      const auto [choice, is_new] = choices.try_emplace(fork, way);
      const bool keeps = choice->second == way && via(next);
      if (is_new) choices.erase(fork);
      return keeps;
    };
    if (value == variable && depth > 0) return rest();
    if (auto* phi = llvm::dyn_cast<llvm::PHINode>(value)) {
      return llvm::any_of(phi->blocks(), [&](llvm::BasicBlock* from) {
        return loop_.contains(from) &&
               choose(phi->getParent(), from, phi->getIncomingValueForBlock(from));
      });
    }
    if (auto* select = llvm::dyn_cast<llvm::SelectInst>(value)) {
      llvm::Value* condition = select->getCondition();
      // An index that wraps round to a constant visits a few flags in turn.
      return choose(condition, condition, select->getTrueValue()) ||
             choose(condition, nullptr, select->getFalseValue()) ||
             (may_count && (llvm::isa<llvm::ConstantInt>(select->getTrueValue()) ||
                            llvm::isa<llvm::ConstantInt>(select->getFalseValue())));
    }
    auto* step = llvm::dyn_cast<llvm::Instruction>(value);
    if (step == nullptr) return false;
    if (step->isCast()) return via(step->getOperand(0));
    // These wrap round or settle, as does 1 - i.
    if (step->isBitwiseLogicOp() || step->getOpcode() == llvm::Instruction::URem ||
        step->getOpcode() == llvm::Instruction::SRem || llvm::isa<llvm::MinMaxIntrinsic>(step) ||
        pattern::match(step, pattern::m_Sub(pattern::m_Constant(), pattern::m_Value()))) {
      return rest();
    }
    // `if (ready) ++i` has become `i += ready`. Variables stand still together only on one bit.
    if (step->getOpcode() != llvm::Instruction::Add && !llvm::isa<llvm::GetElementPtrInst>(step))
      return false;
    for (unsigned side = 0; side < 2 && step->getNumOperands() == 2; ++side) {
      llvm::Value* bit = BitBehind(step->getOperand(side));
      if (bit != nullptr && choose(nullptr, bit, step->getOperand(1 - side))) return true;
    }
    return false;
  }

  // Follows the paths from `start` that avoid the barred blocks, out of the frame's function or
  // round the loop. Returns their results, which are none if there is no such path.
  unsigned Pass(llvm::BasicBlock* start, Frame* frame, const Barred& barred) {
    const bool is_root = frame == tree_.root();
    std::set<llvm::BasicBlock*> seen{start};
    std::set<llvm::BasicBlock*> passed;
    std::vector<llvm::ReturnInst*> returns;
    for (std::vector<llvm::BasicBlock*> open{start}; !open.empty();) {
      llvm::BasicBlock* block = open.back();
      open.pop_back();
      auto* branch = llvm::dyn_cast<llvm::BranchInst>(&block->back());
      llvm::Value* condition =
          branch != nullptr && branch->isConditional() ? branch->getCondition() : nullptr;
      unsigned ways = barred.contains({block, frame}) ? 0 : kAnything;
      for (llvm::Instruction& instruction : *block) {
        Frame* callee = ways == 0 ? nullptr : tree_.Callee({&instruction, frame});
        if (callee == nullptr) continue;
        const unsigned results = Pass(&callee->function->front(), callee, barred);
        if (results == 0 || &instruction == condition) ways = results;
      }
      if (ways == 0) continue;
      passed.insert(block);
      if (auto* exit = llvm::dyn_cast<llvm::ReturnInst>(&block->back())) returns.push_back(exit);
      for (llvm::BasicBlock* next : llvm::successors(block)) {
        if (ways != kAnything && next != branch->getSuccessor(ways == kTrue ? 0 : 1)) continue;
        if (is_root && next == start) return kAnything;
        if ((!is_root || loop_.contains(next)) && seen.insert(next).second) open.push_back(next);
      }
    }
    unsigned results = 0;
    for (llvm::ReturnInst* exit : returns) results |= ResultsOf(exit->getReturnValue(), passed);
    return results;
  }

  // If the flag is already set, a read ahead of the loop may be the only one that runs.
  void AddFirstReads(const Nodes& polls, const llvm::DominatorTree& dominators,
                     std::vector<Node>& reads) {
    std::vector<Node> earlier;
    for (auto* at = dominators.getNode(loop_.getHeader())->getIDom(); at != nullptr;
         at = at->getIDom()) {
      tree_.CollectEffects(*at->getBlock(), tree_.root(), earlier);
    }
    for (const Node read : earlier) {
      const auto repeats = [&](Node poll) {
        return CopiesGmToUb(poll.value) == CopiesGmToUb(read.value) &&
               Alike(read.Beside(SourceOf(read.value)), poll.Beside(SourceOf(poll.value)));
      };
      if (SourceOf(read.value) != nullptr && llvm::any_of(polls, repeats)) reads.push_back(read);
    }
  }

  llvm::Loop& loop_;
  CallTree& tree_;
  bool has_effects_ = false;
  std::vector<Node> effects_;
  std::vector<Node> copies_;
  std::map<Node, std::vector<Store>> stores_;  // By object.
  std::map<Node, std::vector<Node>> writers_;
  std::map<Node, bool> advances_;
  int steps_ = 0;
};

}  // namespace

PollingLoop FindPolls(llvm::Loop& loop, CallTree& tree, const llvm::DominatorTree& dominators) {
  return Analysis(loop, tree).Run(dominators);
}

}  // namespace npusan::plugin
