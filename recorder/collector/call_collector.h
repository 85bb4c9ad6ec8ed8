// Turns the messages of the hooks' rings into the trace's host calls.
#pragma once

#include <chrono>
#include <set>
#include <string>
#include <vector>

#include "common/trace/trace_writer.h"
#include "recorder/collector/buffer_collector.h"
#include "recorder/collector/host_stacks.h"
#include "recorder/collector/kernel_catalog.h"
#include "recorder/collector/output/case_writer.h"
#include "recorder/collector/record.h"
#include "recorder/shared_memory.h"

namespace npusan::recorder {

class CallCollector {
 public:
  CallCollector(SharedMemory& shared, TraceWriter& writer, KernelCatalog& kernels,
                BufferCollector& buffers, CaseWriter& captured)
      : shared_(shared), writer_(writer), kernels_(kernels), buffers_(buffers), case_(captured) {}

  // Takes all that the rings hold.
  void Drain();
  // Writes the calls taken so far, and frees the rings of threads that have ended. Returns how many
  // rings still belong to running ones.
  size_t Flush();
  // The same, with the waits that are still blocked in running processes.
  size_t Finish();

  // Whether a live process has a thread that reads its buffers on request, and has yet to answer
  // this one.
  bool HasMonitors(uint64_t request = UINT64_MAX) const;
  bool had_monitors() const { return had_monitors_; }
  // Whether such a thread has sent anything since the last call.
  bool TakeHeardFromMonitors() { return std::exchange(heard_from_monitors_, false); }
  // When the oldest wait that is still blocked began. Now if there is none.
  std::chrono::steady_clock::time_point OldestWait() const;
  std::set<pid_t> Processes() const;

  // Whether some call gave the checkers something to check.
  bool saw_work() const { return saw_work_; }
  const PoolFacts& pools() const { return pools_; }
  const std::set<std::string>& losses() const { return losses_; }

 private:
  struct Thread {
    std::vector<uint64_t> unread;  // May end inside a message.
    HostStacks::AddressSpace space;
    std::vector<uint32_t> stacks;   // Those of the trace, by the thread's own ids.
    std::vector<uint64_t> waiting;  // A wait that has not returned.
    std::chrono::steady_clock::time_point waiting_since;
    std::optional<uint64_t> answered;  // Only a monitor answers.
    BufferReading reading;
    ColumnEncoder calls;
  };

  void DrainRing(Ring& ring, Thread& thread);
  void WriteCalls(const Ring& ring, Thread& thread);
  void Close(Ring& ring, Thread& thread);
  void Handle(MessageHeader::Kind kind, std::span<const uint64_t> numbers, std::string_view bytes,
              Thread& thread);
  void AddCall(std::span<const uint64_t> numbers, std::string_view texts, Thread& thread);
  void NotePools(Call call, std::string_view text);

  SharedMemory& shared_;
  TraceWriter& writer_;
  KernelCatalog& kernels_;
  BufferCollector& buffers_;
  CaseWriter& case_;
  absl::flat_hash_map<uint32_t, std::vector<uint32_t>> programs_;  // By process.
  std::vector<Thread> threads_;                                    // By ring.
  HostStacks stacks_{writer_};
  absl::flat_hash_map<uint64_t, uint32_t> sites_;  // By stack and call id.
  PoolFacts pools_;
  std::set<std::string> losses_;
  bool had_monitors_ = false;
  bool heard_from_monitors_ = false;
  bool has_chip_ = false;
  bool saw_work_ = false;
};

}  // namespace npusan::recorder
