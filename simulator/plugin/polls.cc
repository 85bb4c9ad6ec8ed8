#include "simulator/plugin/polls.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"
#include "simulator/include/npusan/device_abi.h"
#include "simulator/plugin/polling_loop.h"

namespace npusan::plugin {
namespace {

// Marks are metadata, so that a copy of a function keeps them.
constexpr char kPollMark[] = "npusan.poll";
constexpr char kRefreshedMark[] = "npusan.refreshed";
constexpr char kInputMark[] = "npusan.input";

void Mark(llvm::Instruction& instruction, const char* mark) {
  instruction.setMetadata(mark, llvm::MDNode::get(instruction.getContext(), {}));
}

void Call(llvm::IRBuilder<>& builder, const char* name, llvm::ArrayRef<llvm::Value*> arguments) {
  std::vector<llvm::Type*> types;
  for (const llvm::Value* argument : arguments) types.push_back(argument->getType());
  builder.CreateCall(builder.GetInsertBlock()->getModule()->getOrInsertFunction(
                         name, llvm::FunctionType::get(builder.getVoidTy(), types, false)),
                     arguments);
}

// A callee may serve plain reads too, so each call that leads to a poll gets a copy of its own.
class Copies {
 public:
  llvm::Instruction& Of(Node node) {
    if (node.frame->parent == nullptr) return *node.As<llvm::Instruction>();
    const auto [entry, is_new] = maps_.try_emplace(node.frame);
    if (is_new) {
      llvm::cast<llvm::CallBase>(Of({node.frame->call, node.frame->parent}))
          .setCalledFunction(llvm::CloneFunction(node.frame->function, entry->second));
    }
    return *llvm::cast<llvm::Instruction>(entry->second[node.value]);
  }

 private:
  std::map<Frame*, llvm::ValueToValueMapTy> maps_;
};

void AddTurn(const llvm::Loop& loop) {
  llvm::BasicBlock* header = loop.getHeader();
  llvm::IRBuilder<> builder(&header->getParent()->front().front());
  llvm::Value* state =
      builder.CreateAlloca(llvm::ArrayType::get(builder.getInt64Ty(), sizeof(abi::PollLoop) / 8));
  builder.SetInsertPoint(header, header->begin());
  llvm::PHINode* again = builder.CreatePHI(builder.getInt32Ty(), 2);
  for (llvm::BasicBlock* from : llvm::predecessors(header)) {
    again->addIncoming(builder.getInt32(loop.contains(from) ? 1 : 0), from);
  }
  builder.SetInsertPoint(header, header->getFirstInsertionPt());
  Call(builder, "__npusan_poll_turn", {state, again});
}

bool MarkFunction(llvm::Function& function) {
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  CallTree tree(function);
  std::vector<std::pair<llvm::Loop*, PollingLoop>> found;
  for (llvm::Loop* loop : loops.getLoopsInPreorder()) {
    PollingLoop polling = FindPolls(*loop, tree, dominators);
    for (llvm::Instruction* input : polling.inputs) Mark(*input, kInputMark);
    if (!polling.reads.empty()) found.emplace_back(loop, std::move(polling));
  }
  Copies copies;
  for (const auto& [loop, polling] : found) {
    AddTurn(*loop);
    for (const Node read : polling.reads) {
      Mark(copies.Of(read), kPollMark);
      if (polling.refreshes_cache) Mark(copies.Of(read), kRefreshedMark);
    }
  }
  return !found.empty();
}

void ReportInput(llvm::Instruction& input, uint32_t number) {
  llvm::Type* type = input.getType();
  const auto after = input.getInsertionPointAfterDef();
  if (!after || !(type->isIntOrPtrTy() || type->isFloatingPointTy())) return;
  llvm::IRBuilder<> builder((*after)->getParent(), *after);
  llvm::Value* bits = builder.CreateBitOrPointerCast(
      builder.CreateFreeze(&input),
      builder.getIntNTy(input.getDataLayout().getTypeSizeInBits(type)));
  Call(builder, "__npusan_poll_input",
       {builder.CreateZExtOrTrunc(bits, builder.getInt64Ty()), builder.getInt32(number)});
}

}  // namespace

void MarkPolls(llvm::Module& module) {
  // Callees come first, so that their copies have the marks of their own loops.
  std::vector<llvm::Function*> functions;
  llvm::CallGraph graph(module);
  for (const llvm::CallGraphNode* node : llvm::post_order(&graph)) {
    llvm::Function* function = node->getFunction();
    if (function != nullptr && !function->isDeclaration()) functions.push_back(function);
  }
  bool polls = false;
  for (llvm::Function* function : functions) polls |= MarkFunction(*function);
  if (!polls) return;

  uint32_t inputs = 0;
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      if (instruction.hasMetadata(kInputMark)) ReportInput(instruction, ++inputs);
      if (instruction.hasMetadata(kPollMark) && CopiesGmToUb(&instruction)) {
        llvm::IRBuilder<> builder(&instruction);
        Call(builder, "__npusan_poll_copy", {});
      }
    }
  }
  llvm::Constant* byte = llvm::ConstantInt::get(llvm::Type::getInt8Ty(module.getContext()), 1);
  auto* marker =
      llvm::cast<llvm::GlobalVariable>(module.getOrInsertGlobal("npusan.polls", byte->getType()));
  marker->setInitializer(byte);
  marker->setLinkage(llvm::GlobalValue::InternalLinkage);
  marker->setSection(abi::kPollsSection);
  llvm::appendToUsed(module, {marker});
}

uint32_t PollFlags(const llvm::Instruction& read) {
  if (!read.hasMetadata(kPollMark)) return 0;
  return abi::kPolls | (read.hasMetadata(kRefreshedMark) ? abi::kRefreshed : 0);
}

}  // namespace npusan::plugin
