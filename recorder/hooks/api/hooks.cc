// The exported hooks, one for each row of calls.def on each layer of the runtime.
#include <tuple>

#include "recorder/hooks/api/forwarding.h"
#include "recorder/hooks/capture/capture.h"
#include "recorder/hooks/probes/graph_buffers.h"
#include "recorder/hooks/probes/in_flight.h"
#include "recorder/hooks/probes/probe_pool.h"
#include "recorder/hooks/streams.h"

namespace npusan::recorder {
namespace {

constexpr bool IsWait(Call meaning) {
  return meaning == Call::aclrtSynchronizeDevice || meaning == Call::aclrtSynchronizeStream ||
         meaning == Call::aclrtSynchronizeStreamWithTimeout ||
         meaning == Call::aclrtSynchronizeEvent || meaning == Call::aclrtDestroyStream ||
         meaning == Call::aclmdlRIExecute || meaning == Call::aclrtResetDevice ||
         meaning == Call::aclrtResetDeviceForce || meaning == Call::aclrtDestroyContext ||
         meaning == Call::aclrtFreeWithDevSync || meaning == Call::aclrtFreeHostWithDevSync;
}

// What a hook does around a call for the launches in flight. It gets the call's operands.
template <Call kMeaning>
struct Around {
  Recording& recording;

  static void* Handle(auto operand) { return (void*)(uintptr_t)operand; }  // Or a literal 0.

  void Before(auto... operands) {
    [[maybe_unused]] const std::tuple all(operands...);
    if constexpr (IsWait(kMeaning)) recording.Wait(operands...);
    if constexpr (kMeaning == Call::aclrtLaunchKernelWithHostArgs) {
      recording.launch = {Handle(std::get<0>(all)), static_cast<uint32_t>(std::get<1>(all)),
                          std::get<2>(all)};
    } else if constexpr (OneOf<kMeaning, Call::aclrtStreamAbort, Call::aclrtDestroyStreamForce>) {
      ReadBeforeAbort(std::get<0>(all));
    } else if constexpr (kMeaning == Call::aclrtDestroyContext) {
      ReadBeforeContextEnds(std::get<0>(all));
    } else if constexpr (OneOf<kMeaning, Call::aclrtResetDevice, Call::aclrtResetDeviceForce>) {
      ReleaseDevice(*recording.shared, std::get<0>(all), kMeaning == Call::aclrtResetDeviceForce);
    } else if constexpr (kMeaning == Call::aclmdlRIExecuteAsync) {
      PrepareExecution(std::get<0>(all), std::get<1>(all));
    } else if constexpr (kMeaning == Call::aclmdlRIExecute) {
      PrepareExecution(std::get<0>(all), std::nullopt);
    } else if constexpr (kMeaning == Call::aclFinalize) {
      ReadBeforeExit();
    }
  }

  void After([[maybe_unused]] auto... operands) {
    [[maybe_unused]] const std::tuple all(operands...);
    if constexpr (kMeaning == Call::aclrtLaunchKernelWithHostArgs) {
      FinishLaunch(recording, recording.status());
      CaptureOutputs(recording, recording.status());
    } else if constexpr (OneOf<kMeaning, Call::aclrtSynchronizeStream, Call::aclrtDestroyStream,
                               Call::aclrtSynchronizeStreamWithTimeout>) {
      ReadAfterWait(std::get<0>(all), recording.status());
    } else if constexpr (OneOf<kMeaning, Call::aclrtSynchronizeDevice, Call::aclrtFreeWithDevSync,
                               Call::aclrtFreeHostWithDevSync>) {
      ReadAfterWait(std::nullopt, recording.status());
    } else if constexpr (kMeaning == Call::aclrtSynchronizeEvent) {
      ReadAfterEventWait(std::get<0>(all), recording.status());
    } else if constexpr (kMeaning == Call::aclmdlRIExecuteAsync) {
      if (recording.status() == 0) FollowExecution(std::get<0>(all), std::get<1>(all));
    } else if constexpr (kMeaning == Call::aclmdlRIExecute) {
      ReadExecution(std::get<0>(all), recording.status());
    } else if constexpr (kMeaning == Call::aclmdlRICaptureTaskGrpEnd) {
      EndGroup(std::get<0>(all), recording.status() == 0 ? *std::get<1>(all).value : nullptr);
    } else if constexpr (kMeaning == Call::aclmdlRICaptureTaskUpdateEnd) {
      NoteBinding(std::get<0>(all), false);
      EndGroup(std::get<0>(all), nullptr);
    }
  }
};

// Called with the arguments of the hook.
template <Call kCall, typename Original>
auto Forwarder(Recording& recording, Original original) {
  return [&recording, original](auto... arguments) {
    return Forward(Tag<kCall>(), recording, original, arguments...);
  };
}

}  // namespace

#define NPUSAN_EXPORT extern "C" __attribute__((visibility("default")))
#define NPUSAN_SPREAD(...) __VA_OPT__(, ) __VA_ARGS__

// What the layers of one row share. A program may take an exported hook as proof that the runtime
// has the function, so a missing one is an error and no crash.
#define NPUSAN_BODY(name, meaning, parameters, arguments, operands)                  \
  [[gnu::noinline]] static Result<Call::name> Hook_##name(                           \
      const char* hooked, std::atomic<void*>& remembered,                            \
      const void* caller NPUSAN_SPREAD parameters) {                                 \
    void* const found = FindOriginal(hooked, remembered);                            \
    if (found == nullptr) return Unsupported<Call::name>();                          \
    const auto original = reinterpret_cast<Result<Call::name>(*) parameters>(found); \
    Recording recording(Call::name, Call::meaning, caller);                          \
    if (!recording.active()) return original arguments;                              \
    Around<Call::meaning>{recording}.Before operands;                                \
    const auto result = Forwarder<Call::name>(recording, original) arguments;        \
    recording.SetResult(result);                                                     \
    recording.Finish operands;                                                       \
    Around<Call::meaning>{recording}.After operands;                                 \
    return result;                                                                   \
  }
#define NPUSAN_HOOK(symbol, name, parameters, arguments)                                        \
  NPUSAN_EXPORT Result<Call::name> symbol parameters {                                          \
    static constinit std::atomic<void*> original;                                               \
    return Hook_##name(#symbol, original, __builtin_return_address(0) NPUSAN_SPREAD arguments); \
  }

#define NPUSAN_RT_ALIAS(id, name, meaning, parameters, arguments, operands) \
  NPUSAN_BODY(name, meaning, parameters, arguments, operands)               \
  NPUSAN_HOOK(name, name, parameters, arguments)
#define NPUSAN_ALIAS(id, name, meaning, parameters, arguments, operands) \
  NPUSAN_RT_ALIAS(id, name, meaning, parameters, arguments, operands)    \
  NPUSAN_HOOK(name##Impl, name, parameters, arguments)
#define NPUSAN_RT_CALL(id, name, role, parameters, arguments) \
  NPUSAN_RT_ALIAS(id, name, name, parameters, arguments, arguments)
#define NPUSAN_CALL(id, name, role, parameters, arguments) \
  NPUSAN_ALIAS(id, name, name, parameters, arguments, arguments)
#define NPUSAN_ANNOTATION(...)
#include "common/host/calls.def"

// The vendor's compiler calls these two around each <<<>>> of an instrumented kernel.
NPUSAN_EXPORT void* __sanitizer_init(uint64_t /*blocks*/) { return BeginChevronLaunch(); }
NPUSAN_EXPORT void __sanitizer_finalize(void* /*buffer*/, uint64_t /*blocks*/) {
  EndChevronLaunch();
}

NPUSAN_EXPORT void __sanitizer_report_malloc(void* memory, uint64_t bytes) {
  Annotate(Call::__sanitizer_report_malloc, __builtin_return_address(0), {}, memory, bytes);
}

NPUSAN_EXPORT void __sanitizer_report_free(void* memory) {
  Annotate(Call::__sanitizer_report_free, __builtin_return_address(0), {}, memory);
}

// A runtime calls this from its handler of the fault that the access caused at `instruction`.
NPUSAN_EXPORT void __sanitizer_report_access(void* memory, uint32_t writes,
                                             const void* instruction) {
  Annotate(Call::__sanitizer_report_access, instruction, {}, memory, writes);
}

// Makes the check incomplete. A runtime calls this before it gives a process up, because a script
// may hide the exit status.
NPUSAN_EXPORT void __sanitizer_report_gap(const char* clause) {
  if (Shared() != nullptr) SendLoss(clause);
}

}  // namespace npusan::recorder
