// Finds the kernels of a module, and splits them into host stubs and device entries.
#include <fstream>

#include "common/host/manifest.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IRBuilder.h"
#include "simulator/include/npusan/device_abi.h"
#include "simulator/plugin/plugin.h"

namespace npusan::plugin {
namespace {

llvm::Constant* InitializerOf(llvm::Value* global) {
  return llvm::cast<llvm::GlobalVariable>(global->stripPointerCasts())->getInitializer();
}

void Erase(llvm::Module& module, llvm::StringRef name) {
  if (llvm::GlobalVariable* global = module.getNamedGlobal(name)) global->eraseFromParent();
}

uint64_t ArgumentBytes(const llvm::Function& kernel) {
  return kernel.getDataLayout().getTypeAllocSize(ArgumentBlock(kernel));
}

void AddEntry(llvm::Function& kernel, const char* suffix) {
  llvm::Module& module = *kernel.getParent();
  llvm::IRBuilder<> builder(module.getContext());
  auto* entry = llvm::Function::Create(
      llvm::FunctionType::get(builder.getVoidTy(), {builder.getPtrTy()}, false),
      llvm::GlobalValue::ExternalLinkage, kernel.getName() + suffix, module);
  // The simulator walks frames up to the entry, and drops that one.
  entry->addFnAttr("frame-pointer", "all");
  entry->addFnAttr("disable-tail-calls", "true");
  builder.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", entry));
  builder.CreateCall(module.getFunction("__npusan_enter"));
  llvm::StructType* block = ArgumentBlock(kernel);
  std::vector<llvm::Value*> arguments;
  for (const llvm::Argument& parameter : kernel.args()) {
    const unsigned index = parameter.getArgNo();
    llvm::Value* field = builder.CreateStructGEP(block, entry->getArg(0), index);
    arguments.push_back(
        parameter.hasByValAttr() ? field : builder.CreateLoad(block->getElementType(index), field));
  }
  builder.CreateCall(&kernel, arguments)->setAttributes(kernel.getAttributes());
  builder.CreateRetVoid();
  entry->addFnAttr("npusan.entry");
}

}  // namespace

std::vector<Kernel> TakeKernels(llvm::Module& module) {
  const llvm::GlobalVariable* annotations = module.getNamedGlobal("llvm.global.annotations");
  if (annotations == nullptr) return {};
  llvm::MapVector<llvm::Value*, Kernel> found;
  for (const llvm::Use& use : annotations->getInitializer()->operands()) {
    const auto* entry = llvm::cast<llvm::ConstantStruct>(use.get());
    llvm::Value* target = entry->getOperand(0)->stripPointerCasts();
    const llvm::StringRef text =
        llvm::cast<llvm::ConstantDataArray>(InitializerOf(entry->getOperand(1)))->getAsCString();
    Kernel& kernel = found[target];
    if (text == "npusan.kernel") kernel.function = llvm::dyn_cast<llvm::Function>(target);
    if (text == "npusan.vector") kernel.vectors_per_block = 1;
    if (text == "npusan.cube") kernel.cubes_per_block = 1;
    if (text == "npusan.mix") {
      const llvm::Constant* ratio = InitializerOf(entry->getOperand(4));
      kernel.cubes_per_block = ratio->getAggregateElement(0U)->getUniqueInteger().getZExtValue();
      kernel.vectors_per_block = ratio->getAggregateElement(1U)->getUniqueInteger().getZExtValue();
    }
  }
  Erase(module, "llvm.global.annotations");
  std::vector<Kernel> kernels;
  for (auto& [target, kernel] : found) {
    if (kernel.function == nullptr || kernel.function->isDeclaration()) continue;
    if (kernel.cubes_per_block + kernel.vectors_per_block == 0) kernel.vectors_per_block = 1;
    kernels.push_back(kernel);
  }
  return kernels;
}

llvm::StructType* ArgumentBlock(const llvm::Function& kernel) {
  std::vector<llvm::Type*> fields;
  for (const llvm::Argument& parameter : kernel.args()) {
    fields.push_back(parameter.hasByValAttr() ? parameter.getParamByValType()
                                              : parameter.getType());
  }
  return llvm::StructType::get(kernel.getContext(), fields);
}

void ReplaceKernelsWithStubs(llvm::Module& module, const std::string& image) {
  llvm::IRBuilder<> builder(module.getContext());
  llvm::Type* pointer = builder.getPtrTy();
  for (const Kernel& kernel : TakeKernels(module)) {
    llvm::Function& function = *kernel.function;
    const auto linkage = function.getLinkage();
    function.deleteBody();
    function.setLinkage(linkage);
    builder.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", &function));
    llvm::StructType* type = ArgumentBlock(function);
    llvm::Value* block = builder.CreateAlloca(type);
    builder.CreateMemSet(block, builder.getInt8(0), ArgumentBytes(function), llvm::MaybeAlign());
    for (llvm::Argument& parameter : function.args()) {
      llvm::Value* field = builder.CreateStructGEP(type, block, parameter.getArgNo());
      if (parameter.hasByValAttr()) {
        builder.CreateMemCpy(
            field, llvm::MaybeAlign(), &parameter, llvm::MaybeAlign(),
            module.getDataLayout().getTypeAllocSize(parameter.getParamByValType()));
      } else {
        builder.CreateStore(&parameter, field);
      }
    }
    builder.CreateCall(module.getOrInsertFunction("__npusan_stage", builder.getVoidTy(), pointer,
                                                  pointer, pointer, pointer, builder.getInt64Ty()),
                       {module.getOrInsertGlobal(image + "_start", builder.getInt8Ty()),
                        module.getOrInsertGlobal(image + "_end", builder.getInt8Ty()),
                        builder.CreateGlobalString(function.getName()), block,
                        builder.getInt64(ArgumentBytes(function))});
    builder.CreateRetVoid();
  }
}

void KeepDeviceCode(llvm::Module& module, bool for_cube, const std::string& manifest) {
  const std::vector<Kernel> kernels = TakeKernels(module);
  for (const char* name :
       {"llvm.global_ctors", "llvm.global_dtors", "llvm.used", "llvm.compiler.used"}) {
    Erase(module, name);
  }
  // Internal linkage lets the optimizer drop the host's code, and lets the cube and the vector
  // version of one function share an image.
  for (llvm::GlobalValue& global : module.global_values()) {
    if (global.isDeclarationForLinker()) continue;
    global.setLinkage(llvm::GlobalValue::InternalLinkage);
    if (auto* object = llvm::dyn_cast<llvm::GlobalObject>(&global)) object->setComdat(nullptr);
  }
  Manifest listing;
  for (const Kernel& kernel : kernels) {
    listing.kernels.push_back({kernel.function->getName().str(), kernel.cubes_per_block,
                               kernel.vectors_per_block,
                               static_cast<uint32_t>(ArgumentBytes(*kernel.function))});
    if ((for_cube ? kernel.cubes_per_block : kernel.vectors_per_block) != 0) {
      AddEntry(*kernel.function, for_cube ? abi::kCubeSuffix : abi::kVectorSuffix);
    }
  }
  std::ofstream(manifest) << listing.ToText();
}

}  // namespace npusan::plugin
