// State that the hooks of one process share.
#pragma once

#include <pthread.h>

#include <mutex>

namespace npusan::recorder {

// Gives the process's one `State`, locked. That is made on first use and never destroyed, because
// hooks run before constructors and after destructors. A forked child gets it whole and unlocked,
// after a call of its AfterFork() if it has one.
template <typename State>
class Locked {
 public:
  Locked() : lock_(mutex_) {
    if (state_ == nullptr) state_ = new State;
  }

  State* operator->() const { return state_; }
  State& operator*() const { return *state_; }

 private:
  static void Register() {
    pthread_atfork([] { mutex_.lock(); }, [] { mutex_.unlock(); },
                   [] {
                     if constexpr (requires { state_->AfterFork(); }) {
                       if (state_ != nullptr) state_->AfterFork();
                     }
                     mutex_.unlock();
                   });
  }

  static constinit inline std::mutex mutex_;
  static constinit inline State* state_ = nullptr;
  static constinit inline pthread_once_t once_ = PTHREAD_ONCE_INIT;
  int registered_ = pthread_once(&once_, Register);
  std::lock_guard<std::mutex> lock_;
};

}  // namespace npusan::recorder
