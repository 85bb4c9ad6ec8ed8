#include "simulator/core/crash.h"

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <utility>

#include "npusan/device_abi.h"
#include "npusan/simt_abi.h"
#include "simulator/core/probing.h"

namespace npusan::simulator {
namespace {

constexpr std::array kSignals{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};
std::array<struct sigaction, NSIG> earlier_actions;
constinit std::atomic<bool (*)(int, const siginfo_t&, ucontext_t&)> fault_filter;

struct Fault {
  const char* cause;
  std::array<uint64_t, kMostFrames> frames;
  size_t frame_count;
};
constinit thread_local Fault fault{};

[[noreturn]] void EndKernel() {
  // The core may go on in another thread.
  const Fault own = fault;
  KernelHost::Current()->Crash(own.cause, std::span(own.frames).first(own.frame_count));
  std::abort();
}

// The stack may be damaged, so every link is checked.
__attribute__((no_sanitize("address"))) void FindFrames(Range stack, Range image, uint64_t pc,
                                                        uint64_t leaf_return, uint64_t link) {
  size_t count = 0;
  const auto add = [&](uint64_t address) {
    if (image.Contains(address)) fault.frames[count++] = address - image.begin;
  };
  // A frame is named by the address after its instruction.
  add(image.Contains(pc) ? pc + 1 : leaf_return);
  while (count < kMostFrames && link % 8 == 0 && stack.Contains({link, link + 16})) {
    const auto* frame = reinterpret_cast<const uint64_t*>(link);
    add(frame[1]);
    if (frame[0] <= link) break;
    link = frame[0];
  }
  // The outermost frame is the generated entry, which has no source.
  fault.frame_count = count > 1 ? count - 1 : count;
}

void PassOn(int number, siginfo_t* info, void* context) {
  // A handler may pass a signal to the one before it, which can be ours again.
  constexpr int kWasPassedOn = -1;
  struct sigaction& earlier = earlier_actions[number];
  if (std::exchange(info->si_errno, kWasPassedOn) == kWasPassedOn) earlier.sa_handler = SIG_DFL;
  if (earlier.sa_handler == SIG_DFL || earlier.sa_handler == SIG_IGN) {
    sigaction(number, &earlier, nullptr);
    std::raise(number);
  } else if ((earlier.sa_flags & SA_SIGINFO) != 0) {
    earlier.sa_sigaction(number, info, context);
  } else {
    earlier.sa_handler(number);
  }
}

// Makes the thread go on in EndKernel(), from the top of the stack that it gives up.
__attribute__((no_sanitize("address"))) void OnSignal(int number, siginfo_t* info, void* context) {
  const KernelHost* host = KernelHost::Current();
  const bool was_sent = info->si_code <= 0;
  const auto filter = fault_filter.load();
  if (filter != nullptr && !was_sent && filter(number, *info, *static_cast<ucontext_t*>(context))) {
    return;
  }
  if (host == nullptr || was_sent) return PassOn(number, info, context);
  const Range stack = host->stack();
  const uint64_t top = (stack.end - 1024) / 16 * 16;
  auto& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
#ifdef __x86_64__
  const uint64_t sp = machine.gregs[REG_RSP];
  FindFrames(stack, host->image(), machine.gregs[REG_RIP],
             stack.Contains({sp, sp + 8}) ? *reinterpret_cast<const uint64_t*>(sp) : 0,
             machine.gregs[REG_RBP]);
  machine.gregs[REG_RIP] = reinterpret_cast<greg_t>(&EndKernel);
  machine.gregs[REG_RSP] = static_cast<greg_t>(top - 8);
#else
  FindFrames(stack, host->image(), machine.pc, machine.regs[30], machine.regs[29]);
  machine.pc = reinterpret_cast<uint64_t>(&EndKernel);
  machine.sp = top;
#endif
  fault.cause = number == SIGSEGV || number == SIGBUS ? "its use of a wild pointer" : "its crash";
}

// For the handler, since the kernel's stack pointer may be wild too.
class SignalStack {
 public:
  SignalStack() {
    const stack_t own{.ss_sp = memory_.get(), .ss_flags = 0, .ss_size = kBytes};
    sigaltstack(&own, &earlier_);
  }
  SignalStack(const SignalStack&) = delete;
  SignalStack& operator=(const SignalStack&) = delete;
  ~SignalStack() { sigaltstack(&earlier_, nullptr); }

 private:
  static constexpr size_t kBytes = 128 << 10;

  std::unique_ptr<char[]> memory_ = std::make_unique_for_overwrite<char[]>(kBytes);
  stack_t earlier_{};
};

// Puts our handler in front of the one that the signal has.
bool Handle(int number) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  struct sigaction action{};
  if (sigaction(number, nullptr, &action) == 0 && action.sa_sigaction == OnSignal) return true;
  action = {};
  action.sa_sigaction = OnSignal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  return sigaction(number, &action, &earlier_actions[number]) == 0;
}

bool PrepareThread() {
  thread_local const SignalStack stack;
  sigset_t faults;
  sigemptyset(&faults);
  for (const int number : kSignals) sigaddset(&faults, number);
  pthread_sigmask(SIG_UNBLOCK, &faults, nullptr);
  [[maybe_unused]] static const bool installed = std::ranges::all_of(kSignals, Handle);
  return true;
}

[[noreturn]] void CrashAt(const void* frame, const char* cause) {
  KernelHost* host = KernelHost::Current();
  if (host == nullptr) std::abort();
  std::array<uint64_t, kMostFrames> storage;
  host->Crash(cause, WalkStack(frame, host->stack(), host->image(), storage));
  std::abort();
}

}  // namespace

void FilterFaults(bool (*filter)(int, const siginfo_t&, ucontext_t&)) {
  fault_filter = filter;
  Handle(SIGSEGV);
  Handle(SIGTRAP);
}

void KernelHost::CatchCrashes() {
  [[maybe_unused]] thread_local const bool ready = PrepareThread();
}

}  // namespace npusan::simulator

using npusan::simulator::CrashAt;

void __npusan_crash(const char* cause) noexcept { CrashAt(__builtin_frame_address(0), cause); }

void __npusan_simt_trap() noexcept { CrashAt(__builtin_frame_address(0), "its trap"); }

void __npusan_need_stack(uint64_t bytes) noexcept {
  const auto* host = npusan::simulator::KernelHost::Current();
  const void* frame = __builtin_frame_address(0);
  if (host == nullptr) return;
  const uint64_t room = reinterpret_cast<uint64_t>(frame) - host->stack().begin;
  if (bytes > room || room - bytes < npusan::simulator::kReservedStackBytes) {
    CrashAt(frame, "its stack overflow");
  }
}
