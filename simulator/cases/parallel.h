// Work that is shared between threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace npusan::operators {

inline size_t AllProcessors() { return std::max(1U, std::thread::hardware_concurrency()); }

// Starts work(index) in the order of the indices. An exception ends the work, and is passed on.
inline void ForEachInParallel(size_t count, size_t jobs, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  std::vector<std::future<void>> threads(std::min(count, jobs));
  for (std::future<void>& thread : threads) {
    thread = std::async(std::launch::async, [&] {
      try {
        for (size_t index = next++; index < count; index = next++) work(index);
      } catch (...) {
        next = count;
        throw;
      }
    });
  }
  for (std::future<void>& thread : threads) thread.get();
}

// Makes each value once, however many threads ask for it. All of them get its exception too.
template <typename Value, typename Key = std::string>
class Memo {
 public:
  const Value& Get(const Key& key, std::function<Value()> make) {
    std::unique_lock lock(mutex_);
    const auto [entry, is_new] = values_.try_emplace(key);
    if (is_new) entry->second = std::async(std::launch::deferred, std::move(make));
    const std::shared_future<Value> value = entry->second;
    lock.unlock();
    return value.get();
  }

 private:
  std::mutex mutex_;
  std::map<Key, std::shared_future<Value>> values_;
};

}  // namespace npusan::operators
