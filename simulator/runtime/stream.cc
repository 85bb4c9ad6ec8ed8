#include "simulator/runtime/stream.h"

#include <utility>

namespace npusan::simulator {

Stream::Stream(Monitor& monitor, const GlobalMemory& memory) : monitor_(monitor), runner_(memory) {}

Stream::~Stream() {
  {
    const std::lock_guard lock(monitor_.mutex);
    closing_ = true;
  }
  monitor_.changed.notify_all();
  if (thread_.joinable()) thread_.join();
}

void Stream::Submit(Task task) {
  if (!thread_.joinable()) thread_ = std::thread([this] { Work(); });
  tasks_.push_back(std::move(task));
  monitor_.changed.notify_all();
}

bool Stream::resting() const {
  return idle() || (!running_ && tasks_.front().may_start && !tasks_.front().may_start());
}

aclError Stream::TakeStatus() { return std::exchange(status_, ACL_SUCCESS); }

void Stream::Work() {
  std::unique_lock lock(monitor_.mutex);
  while (true) {
    monitor_.changed.wait(lock, [this] { return closing_ || !resting(); });
    if (resting()) return;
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
