#include "simulator/compiler/vendor_options.h"

#include "absl/strings/ascii.h"
#include "common/system/files.h"
#include "simulator/chip/chip_choice.h"
#include "simulator/compiler/words.h"

namespace npusan::compiler {
namespace {

absl::Status SetKernelType(const std::string& word, std::string_view type, Options& options) {
  struct Choice {
    std::string_view name, vendor_name;
    uint32_t cubes, vectors;
  };
  constexpr Choice kChoices[] = {{"vector", "dav-c220-vec", 0, 1},
                                 {"cube", "dav-c220-cube", 1, 0},
                                 {"mix", "dav-c220", 1, 2},
                                 {"mix-1-1", "mix-1-1", 1, 1}};
  for (const Choice& choice : kChoices) {
    if (type != choice.name && type != choice.vendor_name) continue;
    options.default_cubes = choice.cubes;
    options.default_vectors = choice.vectors;
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      word +
      ": the simulator has the kernel types vector "
      "(dav-c220-vec), cube (dav-c220-cube), mix (dav-c220) and mix-1-1");
}

absl::Status SetCoreType(const std::string& word, std::string_view type, Options& options) {
  if (!IsOneOf(type, {"VecCore", "CubeCore"})) {
    return absl::InvalidArgumentError(word + ": the simulator's chips have VecCore and CubeCore");
  }
  return SetKernelType(word, type == "VecCore" ? "vector" : "cube", options);
}

absl::Status SetArchitecture(const std::string& name, Options& options) {
  options.simt = name == "dav-3510";
  if (options.simt || name == "dav-2201") return absl::OkStatus();
  return absl::InvalidArgumentError(
      "the simulator covers --npu-arch=dav-2201 and the SIMT kernels of dav-3510, not " + name);
}

absl::Status SetChip(const std::string& name, Options& options) {
  if (name.starts_with("Ascend950")) return SetArchitecture("dav-3510", options);
  // A build needs only the architecture, so a family of models is enough.
  if (IsOneOf(absl::AsciiStrToLower(name), {"ascend910b", "ascend910_93"}) ||
      !simulator::ModelNamed(name).empty()) {
    return SetArchitecture("dav-2201", options);
  }
  return absl::InvalidArgumentError("the simulator lacks " + simulator::UnknownModel(name));
}

// These tune the code generator, feed the vendor's tools, or allow what is always allowed here.
bool KeepsMeaning(std::string_view name) {
  return IsOneOf(name, {"cce-aicore-addr-transform",
                        "cce-aicore-auto-nop-insert",
                        "cce-aicore-fp-ceiling",
                        "cce-aicore-function-stack-size",
                        "cce-aicore-hoist-movemask",
                        "cce-aicore-input-parameter-size",
                        "cce-aicore-jump-expand",
                        "cce-aicore-long-call",
                        "cce-aicore-mask-opt",
                        "cce-aicore-or-combine",
                        "cce-aicore-record-overflow",
                        "cce-aicore-stack-size",
                        "cce-aicore-vec-misched",
                        "cce-aicore-weight-for-reg-operand-remat",
                        "cce-auto-sync-log",
                        "cce-disable-kernel-global-attr-check",
                        "cce-disable-vf-stack-reserved-ubuf",
                        "cce-enable-oom",
                        "cce-enable-print",
                        "cce-enable-sanitizer",
                        "cce-fatobj-link",
                        "cce-ignore-always-inline",
                        "cce-long-call",
                        "cce-long-scbz",
                        "cce-mask-opt",
                        "cce-pto-enable",
                        "cce-res-usage",
                        "cce-simd-vf-fusion",
                        "cce-vf-remove-membar",
                        "enable-simt",
                        "sanitizer"});
}

// A switch that the simulator can serve in only one of its positions.
struct FixedSwitch {
  std::string_view name;
  bool is_on;
  std::string_view otherwise;
};

constexpr std::string_view kAutoMode =
    "in pto-isa's auto mode the vendor's compiler places the tiles and adds the synchronization, "
    "which npusan cannot do; build the kernel's manual form";
constexpr std::string_view kNoFlush =
    "the simulator always writes the scalar cache back at a kernel's end, so it would miss the "
    "stores that this option loses";
constexpr FixedSwitch kFixedSwitches[] = {
    {"cce-pto-auto-enable", false, kAutoMode},
    {"cce-enable-pto-passes", false, kAutoMode},
    {"cce-no-dcache-flush", false, kNoFlush},
    {"cce-aicore-dcci-before-kernel-end", true, kNoFlush},
    {"cce-aicore-dcci-insert-for-scalar", false,
     "npusan adds no dcci to scalar accesses, so it would report those that lack one"},
    {"cce-host-only", false, "npusan builds a source's host code and its kernels together"},
};

absl::Status CheckSwitch(const std::string& word, std::string_view name, bool is_on) {
  const auto* fixed = std::ranges::find(kFixedSwitches, name, &FixedSwitch::name);
  if (fixed == std::end(kFixedSwitches)) {
    return absl::InvalidArgumentError(
        word + " is unknown, and may change what a kernel does; leave it out of this build");
  }
  if (fixed->is_on == is_on) return absl::OkStatus();
  return absl::InvalidArgumentError(word + " is refused: " + std::string(fixed->otherwise));
}

}  // namespace

absl::StatusOr<bool> TakeVendorOption(const std::string& word, Options& options) {
  const bool is_for_llvm = StartsWithOneOf(word, {"-mllvm=-cce-", "-mllvm=--cce-"});
  if (!is_for_llvm && (!word.starts_with("--") || word.find_first_not_of('-') != 2)) return false;
  const std::string setting =
      word.substr(word.find_first_not_of('-', is_for_llvm ? word.find('=') + 1 : 0));
  const std::string name = setting.substr(0, setting.find('='));
  const std::string value = name == setting ? "on" : setting.substr(name.size() + 1);
  const bool is_on = !IsOneOf(value, {"off", "false", "0"});
  if (name == "npu-arch") {
    NPUSAN_RETURN_IF_ERROR(SetArchitecture(value, options));
  } else if (IsOneOf(name, {"npu-soc", "cce-soc-version"})) {
    NPUSAN_RETURN_IF_ERROR(SetChip(value, options));
  } else if (name == "cce-soc-core-type") {
    NPUSAN_RETURN_IF_ERROR(SetCoreType(word, value, options));
  } else if (IsOneOf(name, {"kernel-type", "cce-aicore-arch"})) {
    NPUSAN_RETURN_IF_ERROR(SetKernelType(word, value, options));
  } else if (name == "cce-auto-sync") {
    options.auto_sync = is_on;
    if (is_on && !IsOneOf(value, {"on", "true"})) {
      return absl::InvalidArgumentError("--cce-auto-sync takes on or off, not " + value);
    }
  } else if (name == "run-mode") {
    if (!IsOneOf(value, {"npu", "sim"})) {
      return absl::InvalidArgumentError(word +
                                        " is refused: build for npu or sim, not for the "
                                        "vendor's debugging on the CPU");
    }
  } else if (IsOneOf(name, {"cce-aicore-only", "aicore-only"})) {
    if (options.goal != Goal::kText) options.goal = Goal::kImage;
  } else if (name == "cce-build-static-lib") {
    options.goal = Goal::kArchive;
  } else if (name == "cce-disable-asc-reserved-ubuf") {
    options.compile_flags.emplace_back("-D__ASC_DISABLE_RESERVED_UBUF__");
  } else if (!KeepsMeaning(name)) {
    if (!StartsWithOneOf(name, {"cce-", "asc-", "npu-"})) return false;
    NPUSAN_RETURN_IF_ERROR(CheckSwitch(word, name, is_on));
  }
  return true;
}

}  // namespace npusan::compiler
