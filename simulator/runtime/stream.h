// A stream: tasks that a thread of its own runs in order.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "acl/acl.h"
#include "simulator/core/launch_runner.h"
#include "simulator/core/progress/wait.h"
#include "simulator/runtime/pinned/guards.h"

namespace npusan::simulator {

struct Graph;

// One lock guards all streams and events, and is not held while a task runs.
struct Monitor {
  std::mutex mutex;
  std::condition_variable changed;
  uint32_t streams = 0;  // How many were ever made.
};

struct Task {
  // Runs without the lock. May be empty.
  std::function<aclError(LaunchRunner&)> work;
  // These run with the lock, before and after the work. Either may be empty.
  std::function<bool()> may_start;
  std::function<void()> on_done;
  // Gives the memory that may_start reads, whose changes nobody announces to the monitor.
  std::function<const void*()> watched;
  bool is_callback = false;
  bool is_kernel = false;
  std::vector<PinnedUse> pinned;
  CopyNumber copy;  // The stream sets this.
};

// Launches of a graph that later ones can replace.
struct TaskGroup {
  std::vector<std::shared_ptr<Task>> launches;
  std::optional<size_t> updated;  // How many, while an update is under way.
  aclError status = ACL_SUCCESS;
};

// Call the methods with the monitor's lock held, but destroy a stream without it.
class Stream {
 public:
  Stream(Monitor& monitor, const GlobalMemory& memory, uint32_t flags = 0);
  ~Stream();

  // While a graph takes this stream's tasks, they are stored there and do not run.
  aclError Submit(Task task);
  // Drops the tasks that have not started.
  void Abort();
  bool idle() const { return tasks_.empty(); }
  bool has_callback() const { return std::ranges::any_of(tasks_, &Task::is_callback); }
  // Idle, or waiting for something that only another stream or the host can bring about.
  bool resting() const;
  // Whether its launch has polled in vain since StartRound() gave `round`.
  bool Polls(uint64_t round) const { return HasLookedInVain(thread_id_, round); }
  // The status of the first task that failed since the last call.
  aclError TakeStatus();
  EndedCopies ended_copies() const { return {this, CopiesEnded(), awaited_copies_}; }
  // The one whose task this thread is running.
  static const Stream& Current() { return *current; }

  const uint32_t flags;
  std::shared_ptr<Graph> graph;
  std::shared_ptr<TaskGroup> group;  // That it is filling or updating.
  int32_t device = 0;
  std::optional<uint64_t> subscriber;  // The thread that runs its callbacks.

 private:
  static inline constinit thread_local const Stream* current = nullptr;

  aclError SubmitToGroup(Task task);
  void Queue(Task task);
  void Serve();
  // Returns false if the stream closes first.
  bool AwaitTask(std::unique_lock<std::mutex>& lock);

  Monitor& monitor_;
  uint32_t id_;
  uint32_t submitted_ = 0;
  uint64_t awaited_copies_ = 0;  // Any of these may have come before its last wait.
  LaunchRunner runner_;
  std::deque<Task> tasks_;  // The first one stays here while it runs.
  bool running_ = false;
  bool closing_ = false;
  aclError status_ = ACL_SUCCESS;
  std::thread thread_;
  pid_t thread_id_ = 0;
};

// Stored tasks. Those of each stream form a lane, which runs on a stream of the graph's own.
struct Graph {
  struct Lane {
    std::vector<Task> tasks;
    std::shared_ptr<Stream> runner;
    size_t joined = 0;                // How many of its tasks another lane waits for.
    bool is_added = false;            // It is not tied to the others by events.
    std::shared_ptr<bool> activated;  // If another lane starts it.
  };
  struct Capture {
    const Stream* origin;
    aclmdlRICaptureMode mode;
    std::thread::id thread;
    bool has_failed = false;
  };

  aclmdlRI handle = nullptr;
  aclrtContext context = nullptr;
  bool was_captured = false;
  std::optional<Capture> capture;  // While one is under way.
  std::map<const Stream*, Lane> lanes;
  // Whether each captured record of an event has been reached in this execution.
  std::vector<std::shared_ptr<bool>> records;
  bool running = false;
};

}  // namespace npusan::simulator
