// Turns a fault of the host's processor in a kernel's code into a trap of that kernel.
#pragma once

#include <csignal>
#include <cstdint>
#include <span>
#include <string_view>

#include "common/isa/instruction.h"
#include "simulator/core/scalar/local_memory.h"

namespace npusan::simulator {

// A kernel leaves this much of its stack to the simulator and the C library.
constexpr uint64_t kReservedStackBytes = 64 << 10;

// Lets `filter` see each fault of any thread first. If it returns true, the thread goes on.
void FilterFaults(bool (*filter)(int number, const siginfo_t& info, ucontext_t& context));

// An AI Core or a SIMT block, as far as a crash or a check of scalar code concerns it.
class KernelHost {
 public:
  // The one whose kernel is running on this thread, if any.
  static KernelHost* Current() { return current; }

  // Of the kernel's code that is running.
  virtual Range stack() const = 0;
  virtual Range image() const = 0;
  // Ends that code. `frames` is empty if its call stack is lost.
  [[noreturn]] virtual void Crash(std::string_view cause, std::span<const uint64_t> frames) = 0;

  virtual LocalMemory& Locals() = 0;
  // Whether an address is that of one of the kernel's variables, and so not the device's memory.
  virtual bool HoldsVariable(uint64_t address) const = 0;
  // Records all that the code has done so far. Returns its warp and its lane's bit, or zeros.
  virtual std::pair<uint32_t, uint32_t> PrepareNote() { return {}; }
  virtual void Note(const Instruction& note, std::span<const uint64_t> frames) = 0;
  // Waits until the code may write to the program's output. False if it is only being tried.
  virtual bool PreparePrint() { return true; }

 protected:
  ~KernelHost() = default;

  // Call on each thread before it runs a kernel's code.
  static void CatchCrashes();

  static inline constinit thread_local KernelHost* current = nullptr;
};

}  // namespace npusan::simulator
