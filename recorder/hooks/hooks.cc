// The exported hooks, one for each row of calls.def on each layer of the runtime.
#include "recorder/hooks/kernels.h"
#include "recorder/hooks/originals.h"

namespace npusan::recorder {
namespace {

template <Call kCall>
struct Tag {};

// Makes a call that is being recorded. Overloads follow for those that need more than that.
template <Call kCall, typename Original, typename... Arguments>
int32_t Forward(Tag<kCall>, Recording&, Original original, Arguments... arguments) {
  return original(arguments...);
}

template <typename Original>
int32_t Forward(Tag<Call::aclrtBinaryLoadFromData>, Recording& recording, Original original,
                const void* image, size_t bytes, const void* options, Out<void*> binary) {
  const int32_t status = original(image, bytes, options, binary);
  if (status == 0) NoteBinary(recording, *binary.value, {static_cast<const char*>(image), bytes});
  return status;
}

template <typename Original>
int32_t Forward(Tag<Call::aclrtBinaryGetFunction>, Recording& recording, Original original,
                void* binary, Text name, Out<void*> function) {
  const int32_t status = original(binary, name, function);
  if (status == 0) NoteFunction(recording, binary, *function.value, name.value);
  return status;
}

template <typename Original>
int32_t Forward(Tag<Call::aclrtLaunchKernelWithHostArgs>, Recording& recording, Original original,
                void* function, uint32_t blocks, void* stream, void* config, void* arguments,
                size_t bytes, Placeholder* placeholders, size_t count) {
  std::vector<uint64_t> extended = PrepareLaunch(
      recording, function, {static_cast<const char*>(arguments), arguments == nullptr ? 0 : bytes});
  if (!extended.empty() && count == 0) {
    arguments = extended.data();
    bytes = extended.size() * sizeof(uint64_t);
  }
  return original(function, blocks, stream, config, arguments, bytes, placeholders, count);
}

// Called with the arguments of the hook.
template <Call kCall>
struct Hook {
  void* original;
  const void* caller;

  template <typename... Arguments>
  Result<kCall> operator()(Arguments... arguments) const {
    // A program may take an exported hook as proof that the runtime has the function.
    if (original == nullptr) return Unsupported<kCall>();
    const auto function = reinterpret_cast<Result<kCall> (*)(Arguments...)>(original);
    Recording recording;
    if (!recording.active()) return function(arguments...);
    if constexpr (std::is_pointer_v<Result<kCall>>) {
      return function(arguments...);
    } else {
      const int32_t status = Forward(Tag<kCall>(), recording, function, arguments...);
      recording.Finish(kCall, status, caller, arguments...);
      return status;
    }
  }
};

struct Annotation {
  Call call;
  const void* caller;

  template <typename... Arguments>
  void operator()(Arguments... arguments) const {
    Recording recording;
    if (recording.active()) recording.Finish(call, 0, caller, arguments...);
  }
};

}  // namespace

#define NPUSAN_EXPORT extern "C" __attribute__((visibility("default")))
#define NPUSAN_HOOK(symbol, name, parameters, arguments)            \
  NPUSAN_EXPORT Result<Call::name> symbol parameters {              \
    static constinit std::atomic<void*> original;                   \
    return Hook<Call::name>{FindOriginal(#symbol, original),        \
                            __builtin_return_address(0)} arguments; \
  }
#define NPUSAN_CALL(id, name, role, parameters, arguments) \
  NPUSAN_HOOK(name, name, parameters, arguments)           \
  NPUSAN_HOOK(name##Impl, name, parameters, arguments)
#define NPUSAN_ANNOTATION(id, name, role, parameters, arguments)   \
  NPUSAN_EXPORT void name parameters {                             \
    Annotation{Call::name, __builtin_return_address(0)} arguments; \
  }
#define NPUSAN_ALIAS(...)
#define NPUSAN_RT_CALL(...)
#include "common/host/calls.def"

}  // namespace npusan::recorder
