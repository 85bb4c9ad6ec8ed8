// The host threads that all streams share.
#pragma once

#include <cstddef>
#include <functional>

namespace npusan::simulator {

// Calls job(i) for each i below `count`, in any order and on any thread, the caller's included.
// There is a thread for each processor that the process may use, or NPUSAN_SIMULATOR_THREADS.
void ForEachInParallel(size_t count, const std::function<void(size_t)>& job);

}  // namespace npusan::simulator
