// Follows a running program to its end: writes what its hooks send, and stops it if it hangs.
#pragma once

#include <chrono>

#include "recorder/collector/call_collector.h"
#include "recorder/collector/descendants.h"
#include "recorder/collector/page_collector.h"

namespace npusan::recorder {

class Collector {
 public:
  Collector(SharedMemory& shared, TraceFile& file, CaseWriter& captured, Descendants& descendants);

  RecordResult Follow(const RecordOptions& options);

 private:
  using Clock = std::chrono::steady_clock;

  // Sleeps until the doorbell rings or a moment has passed, and collects.
  void Step();
  // Goes on recording while processes outlive the program, for at most this long.
  void AwaitDescendants(std::chrono::seconds limit);
  void Collect(bool is_end);
  void HandleSignals();
  void HandleTimeout();
  // Has each process read its launches in flight from the device.
  void ReadBack();
  // Of the program and each process that it was recorded in.
  void SignalAll(int number);
  // How long some thread has waited while no launch ended.
  Clock::duration Standstill();
  RecordResult Finish(const RecordOptions& options);

  SharedMemory& shared_;
  TraceFile& file_;
  Descendants& descendants_;
  TraceWriter writer_;
  KernelCatalog kernels_;
  BufferCollector buffers_;
  CallCollector calls_;
  PageCollector pages_;
  Clock::time_point flushed_ = Clock::now();
  uint64_t launches_ended_ = 0;
  Clock::time_point launch_ended_ = Clock::now();
  std::optional<Clock::time_point> interrupted_;  // By SIGINT or SIGTERM.
  bool was_signalled_ = false;
  bool has_survivors_ = false;
  std::optional<Clock::time_point> timed_out_;
  std::vector<std::string> losses_;
};

}  // namespace npusan::recorder
