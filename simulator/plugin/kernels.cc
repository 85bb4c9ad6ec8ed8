// Splits kernels into host stubs and device entries.
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "simulator/include/npusan/device_abi.h"
#include "simulator/plugin/plugin.h"
#include "simulator/plugin/simt.h"

namespace npusan::plugin {
namespace {

constexpr llvm::Align kStructAlignment = llvm::Align::Constant<64>();

void CopyField(llvm::IRBuilder<>& builder, const Kernel& kernel, unsigned index, llvm::Value* to,
               llvm::Value* from) {
  builder.CreateMemCpy(
      to, llvm::MaybeAlign(), from, llvm::MaybeAlign(),
      kernel.function->getDataLayout().getTypeAllocSize(kernel.arguments->getElementType(index)));
}

// Goes before `call`. The cube core clears the Matmul library's mailboxes, and signals the vector
// cores. If they never wait for that signal it is left out, so that it is not blamed on the user.
void AddWorkspacePrologue(const Kernel& kernel, llvm::CallInst& call, bool for_cube) {
  llvm::Module& module = *call.getModule();
  llvm::Value* workspace = call.getArgOperand(kernel.workspace->getArgNo());
  llvm::IRBuilder<> builder(&call);
  builder.CreateCall(module.getFunction("__npusan_set_workspace"), workspace);
  // The kernel itself gets the user's part, which follows the system's.
  constexpr uint64_t kSystemBytes = 16 << 20;
  call.setArgOperand(kernel.workspace->getArgNo(),
                     builder.CreateConstGEP1_64(builder.getInt8Ty(), workspace, kSystemBytes));
  if (!for_cube) return;
  auto* waits = new llvm::GlobalVariable(module, builder.getInt8Ty(), true,
                                         llvm::GlobalValue::ExternalWeakLinkage, nullptr,
                                         WorkspaceWaitSymbol(kernel.function->getName()));
  waits->setVisibility(llvm::GlobalValue::HiddenVisibility);
  builder.SetInsertPoint(
      llvm::SplitBlockAndInsertIfThen(builder.CreateIsNotNull(waits), &call, false));
  builder.CreateCall(module.getFunction("__npusan_clear_workspace"), workspace);
}

void AddEntry(const Kernel& kernel, bool for_cube) {
  llvm::Function& function = *kernel.function;
  llvm::Module& module = *function.getParent();
  llvm::IRBuilder<> builder(module.getContext());
  auto* entry = llvm::Function::Create(
      llvm::FunctionType::get(builder.getVoidTy(), {builder.getPtrTy()}, false),
      llvm::GlobalValue::ExternalLinkage,
      function.getName() + (for_cube ? abi::kCubeSuffix : abi::kVectorSuffix), module);
  // The simulator walks frames up to the entry, and drops that one.
  entry->addFnAttr("frame-pointer", "all");
  entry->addFnAttr("disable-tail-calls", "true");
  entry->addFnAttr("npusan.entry");
  builder.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", entry));
  std::vector<llvm::Value*> arguments;
  for (unsigned index = 0; index < function.arg_size(); ++index) {
    llvm::Type* type = kernel.arguments->getElementType(index);
    llvm::Value* field = builder.CreateStructGEP(kernel.arguments, entry->getArg(0), index);
    if (kernel.is_indirect[index]) {
      // Each core may change its own copy.
      llvm::AllocaInst* copy = builder.CreateAlloca(type);
      copy->setAlignment(kStructAlignment);
      CopyField(builder, kernel, index, copy, field);
      arguments.push_back(copy);
    } else if (type == builder.getPtrTy() && !IsSimt(module)) {
      const uint64_t offset =
          module.getDataLayout().getStructLayout(kernel.arguments)->getElementOffset(index);
      arguments.push_back(TagArgument(builder, builder.CreateLoad(type, field), offset));
    } else {
      arguments.push_back(builder.CreateLoad(type, field));
    }
  }
  builder.CreateCall(module.getFunction("__npusan_enter"));
  llvm::CallInst* call = builder.CreateCall(&function, arguments);
  call->setAttributes(function.getAttributes());
  builder.CreateRetVoid();
  if (kernel.workspace != nullptr) AddWorkspacePrologue(kernel, *call, for_cube);
}

void ReplaceWithStub(const Kernel& kernel, const std::string& image) {
  llvm::Function& function = *kernel.function;
  llvm::Module& module = *function.getParent();
  llvm::IRBuilder<> builder(module.getContext());
  llvm::Type* pointer = builder.getPtrTy();
  const auto linkage = function.getLinkage();
  function.deleteBody();
  function.setLinkage(linkage);
  builder.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", &function));
  const uint64_t bytes = Describe(kernel).kernel.argument_bytes;
  llvm::Value* block = builder.CreateAlloca(kernel.arguments);
  builder.CreateMemSet(block, builder.getInt8(0), bytes, llvm::MaybeAlign());
  for (llvm::Argument& parameter : function.args()) {
    const unsigned index = parameter.getArgNo();
    llvm::Value* field = builder.CreateStructGEP(kernel.arguments, block, index);
    if (kernel.is_indirect[index]) {
      CopyField(builder, kernel, index, field, &parameter);
    } else {
      builder.CreateStore(&parameter, field);
    }
  }
  builder.CreateCall(
      module.getOrInsertFunction("__npusan_stage", builder.getVoidTy(), pointer, pointer, pointer,
                                 pointer, builder.getInt64Ty()),
      {module.getOrInsertGlobal(image + "_start", builder.getInt8Ty()),
       module.getOrInsertGlobal(image + "_end", builder.getInt8Ty()),
       builder.CreateGlobalString(function.getName()), block, builder.getInt64(bytes)});
  builder.CreateRetVoid();
}

}  // namespace

void ReplaceKernelsWithStubs(const std::vector<Kernel>& kernels, const std::string& image) {
  for (const Kernel& kernel : kernels) ReplaceWithStub(kernel, image);
}

void KeepDeviceCode(llvm::Module& module, const std::vector<Kernel>& kernels, bool for_cube) {
  for (const char* name :
       {"llvm.global_ctors", "llvm.global_dtors", "llvm.used", "llvm.compiler.used"}) {
    if (llvm::GlobalVariable* global = module.getNamedGlobal(name)) global->eraseFromParent();
  }
  // With a format alone, overload resolution picks the C library's printf.
  if (llvm::Function* host_printf = module.getFunction("printf")) {
    host_printf->replaceAllUsesWith(module.getFunction("__npusan_print_text"));
  }
  // Ascend C dumps tensors only if there is a buffer, and writes nothing to one that is blank.
  if (llvm::GlobalVariable* buffer = module.getNamedGlobal("g_sysPrintFifoSpace")) {
    auto* type = llvm::ArrayType::get(llvm::Type::getInt64Ty(module.getContext()), 32);
    buffer->setInitializer(new llvm::GlobalVariable(module, type, true,
                                                    llvm::GlobalValue::InternalLinkage,
                                                    llvm::Constant::getNullValue(type)));
  }
  // Internal linkage lets the optimizer drop the host's code, and lets the cube and the vector
  // version of one function share an image.
  for (llvm::GlobalValue& global : module.global_values()) {
    if (global.isDeclarationForLinker()) continue;
    global.setLinkage(llvm::GlobalValue::InternalLinkage);
    if (auto* object = llvm::dyn_cast<llvm::GlobalObject>(&global)) object->setComdat(nullptr);
  }
  for (const Kernel& kernel : kernels) {
    const bool is_typed = kernel.cubes_per_block + kernel.vectors_per_block != 0;
    if (!is_typed || (for_cube ? kernel.cubes_per_block : kernel.vectors_per_block) != 0) {
      AddEntry(kernel, for_cube);
    }
  }
}

}  // namespace npusan::plugin
