// One SIMT thread: a fiber, and what it has done since its warp's records were last written.
#pragma once

#include <boost/context/detail/fcontext.hpp>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "common/geometry/box.h"
#include "common/isa/simt_forms.h"
#include "npusan/simt_abi.h"
#include "simulator/core/scalar/local_memory.h"

namespace npusan::simulator {

// A call stack in a kernel, with what is done there.
struct SimtSite {
  Op op;
  uint32_t flags;
  uint64_t bytes;
  Space space;
  std::vector<uint64_t> frames;
  Range block;          // The block of GM that it reached last.
  uint32_t unseen = 0;  // For a poll that reads an old value, the number of later writes.
};

struct SimtThread {
  enum class State : uint8_t {
    kRunnable,
    kSpinning,  // It polls, and has seen nothing new.
    kMeeting,
    kAtBarrier,
    kDone,
  };
  struct Executed {
    const SimtSite* site;
    uint64_t address;
  };
  // The first poll of the loop that the thread is in.
  struct Watch {
    const SimtSite* site = nullptr;
    const void* host = nullptr;
    uint64_t value = 0;
    uint64_t trail = 0;  // Of the turn before.
  };

  State state = State::kDone;
  bool has_fenced = false;  // Since its last store.
  // Its first step was one whose order among threads decides what they learn from each other.
  bool starts_in_order = false;
  dim3 index;
  boost::context::detail::fcontext_t context = nullptr;
  char* stack = nullptr;  // Null until it starts, and after it ends.
  std::vector<Executed> steps;
  uint64_t trail = 0;  // A sum over its accesses since the watched poll.
  uint64_t clock = 0;
  Watch watch;
  uint64_t acted = 0;      // The time in the FlagLog of its last write or fence.
  uint64_t old_value = 0;  // Where a poll reads one.
  uint32_t old_reads = 0;
  std::vector<uint64_t> refused;  // In its polling loop, the times of writes that it did not see.

  std::vector<uint32_t> place;        // Where it is in the source, outermost first.
  const SimtSite* meeting = nullptr;  // Null if it only converges.
  uint32_t members = 0;               // Those that it waits for, and afterwards those that it met.
  uint64_t offered = 0;
  uint64_t shown = 0;  // What it offered at the last meeting that took place.
  uint32_t offered_origin = 0;
  uint32_t shown_origin = 0;
  LocalMemory* locals = nullptr;  // Of its stack, once it has asked for them.
};

// Stacks for fibers. A thread holds one only while it is under way.
class SimtStacks {
 public:
  static constexpr size_t kBytes = 256 << 10;

  SimtStacks() = default;
  SimtStacks(const SimtStacks&) = delete;
  SimtStacks& operator=(const SimtStacks&) = delete;
  ~SimtStacks();

  // The lowest address of kBytes.
  char* Take();
  void Return(char* stack) { free_.push_back(stack); }
  LocalMemory& LocalsOf(Range stack) {
    return locals_.try_emplace(stack.begin, stack).first->second;
  }

 private:
  std::vector<char*> mappings_;
  std::vector<char*> free_;
  std::unordered_map<uint64_t, LocalMemory> locals_;
};

}  // namespace npusan::simulator
