// A stream: tasks that a thread of its own runs in order.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "acl/acl.h"
#include "simulator/core/launch_runner.h"

namespace npusan::simulator {

// One lock guards all streams and events, and is not held while a task runs.
struct Monitor {
  std::mutex mutex;
  std::condition_variable changed;
};

struct Task {
  // Runs without the lock. May be empty.
  std::function<aclError(LaunchRunner&)> work;
  // These run with the lock, before and after the work. Either may be empty.
  std::function<bool()> may_start;
  std::function<void()> on_done;
};

// Call the methods with the monitor's lock held, but destroy a stream without it.
class Stream {
 public:
  Stream(Monitor& monitor, const GlobalMemory& memory);
  ~Stream();

  void Submit(Task task);
  bool idle() const { return tasks_.empty(); }
  // Idle, or waiting for something that only another stream or the host can bring about.
  bool resting() const;
  // The status of the first task that failed since the last call.
  aclError TakeStatus();

 private:
  void Work();

  Monitor& monitor_;
  LaunchRunner runner_;
  std::deque<Task> tasks_;  // The first one stays here while it runs.
  bool running_ = false;
  bool closing_ = false;
  aclError status_ = ACL_SUCCESS;
  std::thread thread_;
};

}  // namespace npusan::simulator
