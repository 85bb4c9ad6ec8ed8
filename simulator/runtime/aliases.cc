// Serves each alias of calls.def by the function whose meaning it has. The definitions are weak, so
// that one written out in another file takes its place.
#include "acl/acl.h"
#include "common/host/abi.h"
#include "runtime/rt.h"
#include "simulator/chip/unsupported.h"

namespace npusan::abi {
namespace {

// Kernel images register no variables with the simulator, so no symbol names any memory.
void* InSymbol(const void*, size_t) {
  simulator::ExitForLackOf("aclrtMemcpyToSymbol, aclrtMemcpyFromSymbol and their Async forms");
}

template <typename To, typename From>
To Converted(From from) {
  if constexpr (std::is_class_v<From>) {
    return Converted<To>(from.value);
  } else {
    return (To)(uint64_t)from;  // Integers, enumerations and pointers.
  }
}

template <Call kMeaning, typename... Parameters>
struct Meaning {
  aclError (*function)(Parameters...);
  const char* name;

  template <typename... Operands>
  aclError operator()(Operands... operands) const {
    // The operands of a launch do not hold its arguments, and a key cannot be converted.
    if constexpr (kMeaning == Call::aclrtLaunchKernelWithHostArgs ||
                  kMeaning == Call::aclrtIpcOpenEventHandle) {
      simulator::ExitForLackOf(name);
    } else if constexpr (sizeof...(Operands) < sizeof...(Parameters)) {
      return (*this)(operands..., 0);
    } else {
      return function(Converted<Parameters>(operands)...);
    }
  }
};

template <Call kMeaning, typename... Parameters>
Meaning<kMeaning, Parameters...> MeaningOf(aclError (*function)(Parameters...), const char* name) {
  return {function, name};
}

}  // namespace

#pragma GCC diagnostic ignored "-Wunused-parameter"
#define NPUSAN_CALL(...)
#define NPUSAN_ALIAS(id, name, meaning, parameters, arguments, operands)                   \
  extern "C" [[gnu::weak, gnu::visibility("default")]] aclError npusan_##name parameters { \
    return MeaningOf<Call::meaning>(::meaning, #name) operands;                            \
  }
#include "common/host/calls.def"  // NOLINT(misc-unused-parameters)

}  // namespace npusan::abi
