#include "simulator/core/fiber.h"

#include <algorithm>
#include <utility>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
extern "C" void __tsan_func_entry(void* caller);
#endif

namespace npusan::simulator {

namespace context = boost::context::detail;

Fiber::~Fiber() {
  Abandon();
  Allocator().deallocate(stack_);
}

void Fiber::Abandon() {
  if (other_ == nullptr) return;
#ifdef __SANITIZE_ADDRESS__
  // The frames that never returned have left their red zones.
  __asan_unpoison_memory_region(other_, stack().end - reinterpret_cast<uint64_t>(other_));
#endif
#ifdef __SANITIZE_THREAD__
  __tsan_destroy_fiber(other_fiber_);
#endif
}

void Fiber::Start(std::function<void()> body) {
  Abandon();
  body_ = std::move(body);
  other_stack_ = reinterpret_cast<const void*>(stack().begin);
  other_stack_bytes_ = stack_.size;
#ifdef __SANITIZE_THREAD__
  other_fiber_ = __tsan_create_fiber(0);
#endif
  other_ = context::make_fcontext(stack_.sp, stack_.size, [](context::transfer_t from) {
    auto& self = *static_cast<Fiber*>(from.data);
    self.Arrive(from.fctx, nullptr);
    self.body_();
  });
}

Fiber::Checkpoint Fiber::Save() const {
  auto* top = static_cast<std::byte*>(stack_.sp);
  auto* used = static_cast<std::byte*>(other_);
#ifdef __SANITIZE_ADDRESS__
  __asan_unpoison_memory_region(used, top - used);
#endif
  return {other_, {used, top}};
}

void Fiber::Restore(const Checkpoint& checkpoint) {
  Abandon();
  other_ = checkpoint.context;
  std::ranges::copy(checkpoint.stack, static_cast<std::byte*>(other_));
#ifdef __SANITIZE_THREAD__
  // The restored frames will return, so the sanitizer's own stack needs at least as many.
  constexpr int kMostFrames = 32;
  void* own = __tsan_get_current_fiber();
  __tsan_switch_to_fiber(other_fiber_ = __tsan_create_fiber(0), 0);
  for (int i = 0; i < kMostFrames; ++i) __tsan_func_entry(__builtin_return_address(0));
  __tsan_switch_to_fiber(own, 0);
#endif
}

void Fiber::Switch() {
  void* fake_stack = nullptr;
  const context::fcontext_t to = other_;
#ifdef __SANITIZE_ADDRESS__
  __sanitizer_start_switch_fiber(&fake_stack, other_stack_, other_stack_bytes_);
#endif
#ifdef __SANITIZE_THREAD__
  __tsan_switch_to_fiber(std::exchange(other_fiber_, __tsan_get_current_fiber()), 0);
#endif
  const context::fcontext_t from = context::jump_fcontext(to, this).fctx;
  Arrive(from, fake_stack);
}

void Fiber::Arrive(context::fcontext_t from, [[maybe_unused]] void* fake_stack) {
#ifdef __SANITIZE_ADDRESS__
  __sanitizer_finish_switch_fiber(fake_stack, &other_stack_, &other_stack_bytes_);
#endif
  other_ = from;
}

}  // namespace npusan::simulator
