// Registers the plugin's steps. The driver configures them through the environment.
#include "simulator/plugin/plugin.h"

#include <cstdlib>
#include <fstream>
#include <functional>

#include "llvm/IR/PassManager.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Passes/PassPlugin.h"
#include "simulator/plugin/scalar/scalar.h"
#include "simulator/plugin/simt.h"

namespace npusan::plugin {
namespace {

struct LambdaPass : llvm::PassInfoMixin<LambdaPass> {
  explicit LambdaPass(std::function<void(llvm::Module&)> body) : body(std::move(body)) {}
  llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager&) {
    body(module);
    return llvm::PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }

  std::function<void(llvm::Module&)> body;
};

std::string Setting(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

void Report(const std::vector<KernelFacts>& kernels) {
  std::ofstream out(Setting("NPUSAN_FACTS"));
  for (const KernelFacts& facts : kernels) out << facts;
}

void Register(llvm::PassBuilder& builder) {
  const std::string pass = Setting("NPUSAN_PASS");
  const auto facts = std::make_shared<std::vector<KernelFacts>>();
  const auto is_simt = std::make_shared<bool>();
  builder.registerPipelineStartEPCallback([=](auto& passes, auto) {
    passes.addPass(LambdaPass([=](llvm::Module& module) {
      *is_simt = IsSimt(module);
      if (*is_simt) FindUbArrays(module);
      KeepLaunchBounds(module);
      std::vector<Kernel> kernels = TakeKernels(module);
      if (*is_simt) AddShapeArguments(kernels);
      std::ranges::transform(kernels, std::back_inserter(*facts), Describe);
      PlaceOnChipArrays(module, kernels, pass != "host" && !*is_simt);
      LowerAssembly(module);
      ListLoweredNames(module);
      if (pass == "host") {
        Report(*facts);
        ReplaceKernelsWithStubs(kernels, Setting("NPUSAN_IMAGE"));
      } else {
        SetApartNoinline(module, kernels);
        KeepDeviceCode(module, kernels, pass == "cube");
        RouteCrashes(module);
        HideViewTags(module);
        IssueGmPointers(module);
        if (*is_simt) PrepareSimt(module, kernels);
        PrepareScalarChecks(module, kernels, *is_simt);
      }
      KeepCallsApart(module);
    }));
  });
  if (pass == "host") return;
  builder.registerOptimizerLastEPCallback([=](auto& passes, auto) {
    passes.addPass(LambdaPass([=](llvm::Module& module) {
      AddReachedFacts(module, pass == "cube", *facts);
      Report(*facts);
      if (!*is_simt) HideArgumentTags(module);
      *is_simt ? InstrumentSimtAccesses(module) : InstrumentAccesses(module);
      const auto tests = *is_simt ? LoopTests() : MarkLoops(module);
      FinishScalarChecks(module);
      if (*is_simt) return;
      ReportTests(module, tests);
      GuardSharedVariables(module);
      LowerBlockLocals(module);
    }));
    passes.addPass(LambdaPass(GuardStacksAndDeadEnds));
  });
  // These move or merge accesses, which would lose their source lines and their order.
  builder.getPassInstrumentationCallbacks()->registerShouldRunOptionalPassCallback(
      [](llvm::StringRef name, const llvm::Any&) {
        return name != "LICMPass" && name != "LoopIdiomRecognizePass" && name != "MemCpyOptPass" &&
               name != "LoopRotatePass";
      });
}

}  // namespace
}  // namespace npusan::plugin

extern "C" __attribute__((visibility("default"))) llvm::PassPluginLibraryInfo
llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "npusan", NPUSAN_VERSION, npusan::plugin::Register};
}
