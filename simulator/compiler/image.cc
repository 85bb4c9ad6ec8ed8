#include "simulator/compiler/image.h"

#include <memory>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "probes/page_pool.h"

namespace npusan::compiler {
namespace {

namespace fs = std::filesystem;
using plugin::KernelFacts;

bool IsTyped(const Manifest::Kernel& kernel) {
  return kernel.cubes_per_block + kernel.vectors_per_block != 0;
}

bool Needs(Pass pass, const std::vector<KernelFacts>& kernels) {
  return std::ranges::any_of(kernels, [pass](const KernelFacts& facts) {
    const Manifest::Kernel& kernel = facts.kernel;
    return !IsTyped(kernel) ||
           (pass == Pass::kCube ? kernel.cubes_per_block : kernel.vectors_per_block) != 0;
  });
}

// A kernel runs on each kind of core whose own unit it uses, and on a vector core if on neither.
void InferType(const KernelFacts& vector, const KernelFacts& cube, Manifest::Kernel& kernel) {
  const bool is_mixed = (vector.uses_own_unit && cube.uses_own_unit) || vector.meets_other_kind ||
                        cube.meets_other_kind;
  kernel.cubes_per_block = is_mixed || cube.uses_own_unit ? 1 : 0;
  kernel.vectors_per_block = is_mixed ? 2 : 1 - kernel.cubes_per_block;
}

// A kernel under an #if may be known to only one pass.
std::vector<Manifest::Kernel> ListKernels(const fs::path& folder) {
  struct Views {
    Manifest::Kernel kernel;
    KernelFacts vector, cube;
  };
  std::map<std::string, Views> found;
  for (const Pass pass : {Pass::kCube, Pass::kVector}) {
    for (const KernelFacts& facts : ReadFacts(pass, folder)) {
      Views& views = found[facts.kernel.name];
      if (!IsTyped(views.kernel)) views.kernel = facts.kernel;
      (pass == Pass::kCube ? views.cube : views.vector) = facts;
    }
  }
  std::vector<Manifest::Kernel> kernels;
  for (auto& [name, views] : found) {
    if (!IsTyped(views.kernel)) InferType(views.vector, views.cube, views.kernel);
    kernels.push_back(views.kernel);
  }
  return kernels;
}

// Returns the objects of the passes that the kernels need.
absl::StatusOr<Words> RunPasses(const ImagePlan& plan, const Words& flags) {
  const Pass second = plan.first == Pass::kVector ? Pass::kCube : Pass::kVector;
  const auto start = [&](Pass pass) {
    return std::make_unique<Job>(StartPass(plan.compiler(pass) + flags, pass, plan.folder));
  };
  std::unique_ptr<Job> other = plan.start_both ? start(second) : nullptr;
  NPUSAN_RETURN_IF_ERROR(start(plan.first)->Finish(false));
  const std::vector<KernelFacts> kernels = ReadFacts(plan.first, plan.folder);
  const auto ratio = MatmulRatioFlags(kernels);
  if (!ratio.ok()) return ratio.status();
  if (plan.is_source && *ratio != flags) {
    other.reset();
    return RunPasses(plan, *ratio);
  }
  if (!Needs(second, kernels)) return Words{ObjectOf(plan.first, plan.folder)};
  NPUSAN_RETURN_IF_ERROR((other ? std::move(other) : start(second))->Finish(false));
  return Words{ObjectOf(plan.first, plan.folder), ObjectOf(second, plan.folder)};
}

}  // namespace

absl::StatusOr<Words> MatmulRatioFlags(const std::vector<KernelFacts>& kernels) {
  bool one = false, two = false;
  for (const KernelFacts& facts : kernels) {
    if (!facts.has_workspace || facts.kernel.cubes_per_block == 0) continue;
    one |= facts.kernel.vectors_per_block == 1;
    two |= facts.kernel.vectors_per_block == 2;
  }
  if (one && two) {
    return absl::InvalidArgumentError(
        "__mix__(1, 1) and __mix__(1, 2) kernels that have a __kfc_workspace__ must be in "
        "different files, because the Matmul library is compiled for one ratio");
  }
  return one ? Words{"-D__MIX_CORE_AIC_RATION__=1"} : Words{};
}

absl::StatusOr<fs::path> BuildImage(const ImagePlan& plan) {
  const fs::path& folder = plan.folder;
  const auto objects = RunPasses(plan, {});
  if (!objects.ok()) return objects.status();
  Manifest manifest = plan.manifest;
  manifest.kernels = ListKernels(folder);
  std::string script = absl::StrCat("SECTIONS { ", probes::kManifestSection, " 0 (INFO) : {");
  for (const unsigned char byte : manifest.ToText()) absl::StrAppend(&script, " BYTE(", +byte, ")");
  NPUSAN_RETURN_IF_ERROR(WriteFile(folder / "manifest.ld", script + " } } INSERT AFTER .comment"));
  Job link({Linker(folder / "image") + *objects +
            Words{"-shared", "-nostartfiles", "-Wl,--no-undefined", "-T", folder / "manifest.ld",
                  "-lnpusan_aicore"}},
           folder / "log");
  if (absl::Status status = link.Finish(true); !status.ok()) {
    if (absl::StrContains(link.messages(), "undefined symbol")) {
      std::cerr << "npusan: to call a device function in another file, compile both with -dc\n";
    }
    return status;
  }
  NPUSAN_RETURN_IF_ERROR(Embed(folder / "image", plan.symbol, folder / "image.o"));
  return folder / "image.o";
}

}  // namespace npusan::compiler
