// A function with a stack of its own, which can pause, go on in another thread, and be abandoned.
#pragma once

#include <boost/context/detail/fcontext.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <functional>
#include <vector>

#include "common/geometry/box.h"

namespace npusan::simulator {

// Boost's own fiber class unwinds an abandoned stack with an exception, which a kernel's noexcept
// frames would turn into std::terminate.
class Fiber {
 public:
  Fiber() : stack_(Allocator().allocate()) {}
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber();

  // Forgets whatever was running. `body` runs at the next Switch(), and must not return.
  void Start(std::function<void()> body);
  // Goes into the fiber from outside, or back out from inside.
  void Switch();

  // From outside, a paused fiber can be put back to where it was.
  struct Checkpoint {
    boost::context::detail::fcontext_t context;
    std::vector<std::byte> stack;
  };
  Checkpoint Save() const;
  void Restore(const Checkpoint& checkpoint);

  Range stack() const {
    const auto top = reinterpret_cast<uint64_t>(stack_.sp);
    return {top - stack_.size, top};
  }

 private:
  static boost::context::protected_fixedsize_stack Allocator() {
    return boost::context::protected_fixedsize_stack(2 << 20);
  }

  void Arrive(boost::context::detail::fcontext_t from, void* fake_stack);
  void Abandon();

  boost::context::stack_context stack_;
  std::function<void()> body_;
  // The side that is not running, and what the host's sanitizers know it by.
  boost::context::detail::fcontext_t other_ = nullptr;
  [[maybe_unused]] void* other_fiber_ = nullptr;
  const void* other_stack_ = nullptr;
  size_t other_stack_bytes_ = 0;
};

}  // namespace npusan::simulator
