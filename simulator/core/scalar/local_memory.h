// What is known of the bytes of one stack. The kernel's code keeps it up to date; see scalar_abi.h.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "common/geometry/box.h"
#include "npusan/scalar_abi.h"

namespace npusan::simulator {

class LocalMemory {
 public:
  struct Cut {
    uint64_t value;
    uint32_t bits;
  };

  explicit LocalMemory(Range stack);
  LocalMemory(const LocalMemory&) = delete;
  LocalMemory& operator=(const LocalMemory&) = delete;
  ~LocalMemory();

  abi::Locals& shared() { return *shared_; }
  Range stack() const { return stack_; }
  // Empty unless all of `bytes` is in the stack.
  std::span<uint32_t> OriginsOf(Range bytes) const;

  // Whether an access that starts in the stack reaches something other than a variable.
  bool IsStray(uint64_t address, uint64_t bytes) const {
    if (!stack_.Contains(address) || bytes == 0) return false;
    if (bytes > stack_.end - address) return true;
    const uint8_t* first = shared_->is_variable + (address - stack_.begin);
    // Gaps are wider than any one value.
    if (bytes <= 16) return first[0] == 0 || first[bytes - 1] == 0;
    return std::find(first, first + bytes, 0) != first + bytes;
  }
  // Zeros, where an access that is skipped can go.
  void* Nowhere(uint64_t bytes);

  // What is known of the last `bytes` of the stack, to be put back after a trial.
  struct Checkpoint {
    abi::Locals shared;
    std::vector<uint32_t> origins;
    std::vector<uint8_t> is_variable;
    std::unordered_map<uint32_t, Cut> cuts;
  };
  Checkpoint Save(uint64_t bytes) const;
  void Restore(const Checkpoint& checkpoint);

  // The latest value that each conversion has cut, by origin.
  std::unordered_map<uint32_t, Cut> cuts;

 private:
  size_t mapped_bytes() const;

  Range stack_;
  abi::Locals* shared_;
  std::vector<std::vector<std::byte>> nowhere_;
};

// Records an access that IsStray, and returns where to carry it out. `frame` is as for WalkStack.
void* SkipStrayAccess(uint64_t bytes, bool stores, const void* frame);

}  // namespace npusan::simulator
