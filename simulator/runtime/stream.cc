#include "simulator/runtime/stream.h"

#include <pthread.h>
#include <unistd.h>

#include <utility>

#include "simulator/core/progress/threads.h"
#include "simulator/runtime/profiling.h"

namespace npusan::simulator {

Stream::Stream(Monitor& monitor, const GlobalMemory& memory, uint32_t flags)
    : flags(flags), monitor_(monitor), id_(monitor.streams++), runner_(memory) {}

Stream::~Stream() {
  {
    const std::lock_guard lock(monitor_.mutex);
    closing_ = true;
  }
  monitor_.changed.notify_all();
  if (thread_.joinable()) thread_.join();
}

aclError Stream::Submit(Task task) {
  ProfiledCall::NoteTask(device, id_, submitted_++);
  if (group != nullptr) return SubmitToGroup(std::move(task));
  graph != nullptr ? graph->lanes[this].tasks.push_back(std::move(task)) : Queue(std::move(task));
  return ACL_SUCCESS;
}

aclError Stream::SubmitToGroup(Task task) {
  if (!task.is_kernel) {
    if (!group->updated) group->status = ACL_ERROR_RT_TASK_TYPE_NOT_SUPPORT;
    return ACL_ERROR_RT_TASK_TYPE_NOT_SUPPORT;
  }
  if (!group->updated) {
    const auto slot = group->launches.emplace_back(std::make_shared<Task>(std::move(task)));
    graph->lanes[this].tasks.push_back({[slot, &mutex = monitor_.mutex](LaunchRunner& runner) {
      std::unique_lock lock(mutex);
      const auto work = slot->work;
      lock.unlock();
      return work(runner);
    }});
    return ACL_SUCCESS;
  }
  if (*group->updated == group->launches.size()) return ACL_ERROR_RT_INTERNAL_ERROR;
  const auto replace = [slot = group->launches[(*group->updated)++], task] { *slot = task; };
  idle() ? replace() : Queue({.on_done = replace});
  return ACL_SUCCESS;
}

void Stream::Queue(Task task) {
  task.copy = GuardPinned(task.pinned, this);
  if (!thread_.joinable()) thread_ = std::thread([this] { Serve(); });
  tasks_.push_back(std::move(task));
  monitor_.changed.notify_all();
}

void Stream::Abort() {
  tasks_.resize(running_ ? 1 : 0);
  monitor_.changed.notify_all();
}

bool Stream::resting() const {
  return idle() || (!running_ && tasks_.front().may_start && !tasks_.front().may_start());
}

aclError Stream::TakeStatus() { return std::exchange(status_, ACL_SUCCESS); }

bool Stream::AwaitTask(std::unique_lock<std::mutex>& lock) {
  for (std::optional<Wait> wait; resting();) {
    if (closing_) return false;
    if (idle()) {
      wait.reset();
      monitor_.changed.wait(lock);
      continue;
    }
    const auto& watched = tasks_.front().watched;
    if (!wait) wait.emplace(Wait::Kind::kStream);
    wait->LookedInVain(watched ? std::set{reinterpret_cast<uint64_t>(watched())}
                               : std::set<uint64_t>());
    monitor_.changed.wait_for(lock, watched ? std::chrono::milliseconds(1) : Wait::kLongestNap);
  }
  return true;
}

void Stream::Serve() {
  pthread_setname_np(pthread_self(), (std::string(kThreadPrefix) + "stream").c_str());
  std::unique_lock lock(monitor_.mutex);
  thread_id_ = gettid();
  current = this;
  while (AwaitTask(lock)) {
    const Task& task = tasks_.front();
    if (task.may_start) awaited_copies_ = CopiesEnded();
    if (task.work) {
      const Work work(Work::Kind::kOther);
      running_ = true;
      lock.unlock();
      const aclError status = task.work(runner_);
      lock.lock();
      running_ = false;
      if (status_ == ACL_SUCCESS) status_ = status;
    }
    NoteCopyEnded(task.copy);
    if (task.on_done) task.on_done();
    tasks_.pop_front();
    monitor_.changed.notify_all();
  }
}

}  // namespace npusan::simulator
