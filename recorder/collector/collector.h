// Follows a running program to its end: writes what its hooks send, and stops it if it hangs.
#pragma once

#include <chrono>

#include "common/process/process.h"
#include "recorder/collector/call_collector.h"
#include "recorder/collector/page_collector.h"
#include "recorder/collector/trace_file.h"

namespace npusan::recorder {

class Collector {
 public:
  Collector(SharedMemory& shared, TraceFile& file, pid_t program);

  RecordResult Follow(const RecordOptions& options);

 private:
  using Clock = std::chrono::steady_clock;

  // Sleeps until the doorbell rings or a moment has passed, and collects.
  void Step();
  void Collect(bool is_end);
  void HandleSignals();
  void HandleTimeout();
  // Has each process read its launches in flight from the device.
  void ReadBack();
  // Of the program and each process that it was recorded in.
  void SignalAll(int number);
  // How long some thread has waited while no launch ended.
  Clock::duration Standstill();
  RecordResult Finish(ProcessEnd end);

  SharedMemory& shared_;
  TraceFile& file_;
  pid_t program_;
  TraceWriter writer_;
  KernelCatalog kernels_;
  BufferCollector buffers_;
  CallCollector calls_;
  PageCollector pages_;
  Clock::time_point flushed_ = Clock::now();
  uint64_t launches_ended_ = 0;
  Clock::time_point launch_ended_ = Clock::now();
  std::optional<Clock::time_point> interrupted_;  // By SIGINT or SIGTERM.
  std::optional<Clock::time_point> timed_out_;
  std::vector<std::string> losses_;
};

}  // namespace npusan::recorder
