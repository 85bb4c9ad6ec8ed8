// A function with a stack of its own, which can pause and be abandoned.
#pragma once

#include <boost/context/detail/fcontext.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <functional>

#include "common/geometry/box.h"

namespace npusan::simulator {

// Boost's own fiber class unwinds an abandoned stack with an exception, which a kernel's noexcept
// frames would turn into std::terminate.
class Fiber {
 public:
  Fiber() : stack_(Allocator().allocate()) {}
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber() { Allocator().deallocate(stack_); }

  // Forgets whatever was running. `body` runs at the next Switch().
  void Start(std::function<void()> body) {
    body_ = std::move(body);
    other_ = boost::context::detail::make_fcontext(stack_.sp, stack_.size, [](auto from) {
      auto& self = *static_cast<Fiber*>(from.data);
      self.other_ = from.fctx;
      self.body_();
      self.Switch();
    });
  }
  // Goes into the fiber from outside, or back out from inside.
  void Switch() { other_ = boost::context::detail::jump_fcontext(other_, this).fctx; }

  Range stack() const {
    const auto top = reinterpret_cast<uint64_t>(stack_.sp);
    return {top - stack_.size, top};
  }

 private:
  static boost::context::protected_fixedsize_stack Allocator() {
    return boost::context::protected_fixedsize_stack(2 << 20);
  }

  boost::context::stack_context stack_;
  std::function<void()> body_;
  boost::context::detail::fcontext_t other_ = nullptr;
};

}  // namespace npusan::simulator
