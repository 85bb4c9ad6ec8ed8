// OpenMP and oneTBB would do this, but both draw false reports from ThreadSanitizer, and the
// program may have its own copy of either.
#include "simulator/core/workers.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <vector>

namespace npusan::simulator {
namespace {

size_t MostThreads() {
  if (const char* text = std::getenv("NPUSAN_SIMULATOR_THREADS"); text != nullptr && *text != 0) {
    char* end = nullptr;
    const int64_t count = std::strtoll(text, &end, 10);
    if (count > 0 && *end == 0) return count;
    std::fprintf(stderr, "npusan: NPUSAN_SIMULATOR_THREADS is ignored: '%s' is no count\n", text);
  }
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                             : std::thread::hardware_concurrency();
}

class Workers {
 public:
  void Run(size_t count, const std::function<void(size_t)>& job) {
    Batch batch{job, count};
    std::unique_lock lock(mutex_);
    for (; threads_ < std::min(count, most_threads_); ++threads_) {
      std::thread([this] { Serve(); }).detach();
    }
    open_.push_back(&batch);
    has_work_.notify_all();
    while (batch.begun < count) RunNext(batch, lock);
    has_finished_.wait(lock, [&] { return batch.finished == count; });
  }

 private:
  struct Batch {
    const std::function<void(size_t)>& job;
    size_t count;
    size_t begun = 0;
    size_t finished = 0;
  };

  void RunNext(Batch& batch, std::unique_lock<std::mutex>& lock) {
    const size_t index = batch.begun++;
    if (batch.begun == batch.count) std::erase(open_, &batch);
    lock.unlock();
    batch.job(index);
    lock.lock();
    if (++batch.finished == batch.count) has_finished_.notify_all();
  }

  [[noreturn]] void Serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      has_work_.wait(lock, [this] { return !open_.empty(); });
      RunNext(*open_.front(), lock);
    }
  }

  const size_t most_threads_ = MostThreads();
  size_t threads_ = 1;
  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable has_finished_;
  std::vector<Batch*> open_;  // Those with a job that has not begun.
};

}  // namespace

void ForEachInParallel(size_t count, const std::function<void(size_t)>& job) {
  // Never destroyed, because a kernel may still run when the program exits.
  static Workers* workers = [] {
    // A child has none of the threads, and could wait for them.
    pthread_atfork(nullptr, nullptr, [] { workers = new Workers; });
    return new Workers;
  }();
  if (count != 0) workers->Run(count, job);
}

}  // namespace npusan::simulator
