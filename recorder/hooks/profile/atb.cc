// Names the operators of ATB, the vendor's library for transformers, by hooking its runners.
#include "recorder/hooks/originals.h"
#include "recorder/hooks/profile/atb_abi.h"
#include "recorder/hooks/profile/profiler.h"
#include "recorder/hooks/recording.h"
#include "recorder/hooks/watch/watch.h"

#define NPUSAN_ATB_EXECUTE "_ZN3atb6Runner7ExecuteERNS_17RunnerVariantPackE"

namespace npusan::recorder {
namespace {

using namespace abi::atb;

void* FindInAtb(const char* name) { return FindIn({"libatb.so"}, name); }

// A std::string of the C++ library's older ABI, for which ATB is also built.
struct OldString {
  ~OldString() {
    static const auto destroy = reinterpret_cast<void (*)(OldString*)>(FindInAtb("_ZNSsD1Ev"));
    if (destroy != nullptr) destroy(this);
  }

  const char* text;
};

std::string NameOf(const void* runner) {
  static const auto get = reinterpret_cast<std::string (*)(const void*)>(
      FindInAtb("_ZNK3atb6Runner16GetOperationNameB5cxx11Ev"));
  static const auto get_old = reinterpret_cast<OldString (*)(const void*)>(
      FindInAtb("_ZNK3atb6Runner16GetOperationNameEv"));
  if (get != nullptr) return get(runner);
  return get_old != nullptr ? get_old(runner).text : "atb::Runner";
}

void NoteTensors(const Tensors& tensors, bool are_outputs, const void* caller) {
  const bool is_inline = tensors.heap == nullptr;
  // A count that cannot be means another layout.
  if (tensors.count > (is_inline ? Tensors::kMostInline : tensors.heap_capacity)) return;
  for (const Tensor& tensor :
       std::span(is_inline ? tensors.storage : tensors.heap, tensors.count)) {
    if (tensor.dimensions > Tensor::kMostDimensions) return;
    Annotate(Call::OperatorTensorNote, caller, {tensor.shape, tensor.shape + tensor.dimensions},
             tensor.memory, tensor.bytes, are_outputs, tensor.type);
  }
}

}  // namespace

__attribute__((visibility("default"))) int32_t
ExecuteRunner(void* runner, VariantPack& pack) __asm__(NPUSAN_ATB_EXECUTE);

// The private layout is read only when an option asks for operators.
int32_t ExecuteRunner(void* runner, VariantPack& pack) {
  static const auto original =
      reinterpret_cast<decltype(&ExecuteRunner)>(FindInAtb(NPUSAN_ATB_EXECUTE));
  if (original == nullptr) return Unsupported<Call::OperatorBeginNote>();
  if (!IsProfiling() && !IsWatchOn()) return original(runner, pack);
  const void* caller = __builtin_return_address(0);
  Annotate(Call::OperatorBeginNote, caller, {}, Text{NameOf(runner).c_str()});
  const int32_t status = original(runner, pack);
  NoteTensors(pack.inputs, false, caller);
  NoteTensors(pack.outputs, true, caller);
  Annotate(Call::OperatorEndNote, caller, {});
  return status;
}

}  // namespace npusan::recorder
