#include "simulator/runtime/stream.h"

#include <utility>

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

void Stream::Submit(Task task) {
  ProfiledCall::NoteTask(device, id_, submitted_++);
  if (graph != nullptr) return graph->lanes[this].tasks.push_back(std::move(task));
  if (!thread_.joinable()) thread_ = std::thread([this] { Work(); });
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

void Stream::Work() {
  std::unique_lock lock(monitor_.mutex);
  while (true) {
    while (resting()) {
      if (closing_) return;
      if (idle() || tasks_.front().awaits == Task::Awaits::kThisRuntime) {
        monitor_.changed.wait(lock);
      } else {
        monitor_.changed.wait_for(lock, std::chrono::milliseconds(1));
      }
    }
    const Task& task = tasks_.front();
    if (task.work) {
      running_ = true;
      lock.unlock();
      const aclError status = task.work(runner_);
      lock.lock();
      running_ = false;
      if (status_ == ACL_SUCCESS) status_ = status;
    }
    if (task.on_done) task.on_done();
    tasks_.pop_front();
    monitor_.changed.notify_all();
  }
}

}  // namespace npusan::simulator
