// Turns the messages of the hooks' rings into the trace's host calls.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "common/symbols/symbolizer.h"
#include "common/trace/trace_writer.h"
#include "recorder/collector/kernel_catalog.h"
#include "recorder/shared_memory.h"

namespace npusan::recorder {

class CallCollector {
 public:
  CallCollector(SharedMemory& shared, TraceWriter& writer, KernelCatalog& kernels)
      : shared_(shared), writer_(writer), kernels_(kernels) {}

  // Takes all that the rings hold. Returns whether there was anything.
  bool Drain();
  // Writes the calls taken so far, and frees the rings of processes that have ended. Returns how
  // many rings still belong to running ones.
  size_t Flush();

  // Whether some call gave the checkers something to check.
  bool saw_work() const { return saw_work_; }

 private:
  struct Module {
    uint64_t base;
    uint64_t first;
    std::string path;
    std::string build_id;
  };
  struct Thread {
    std::vector<uint64_t> unread;                                // May end inside a message.
    std::map<uint64_t, Module> modules;                          // By last address.
    absl::flat_hash_map<std::vector<uint64_t>, uint32_t> sites;  // By call id and frames.
    ColumnEncoder calls;
  };

  bool DrainRing(Ring& ring, Thread& thread);
  void Close(Ring& ring, Thread& thread);
  void Handle(MessageHeader::Kind kind, std::span<const uint64_t> numbers, std::string_view bytes,
              Thread& thread);
  void AddCall(std::span<const uint64_t> numbers, std::string_view texts, Thread& thread);
  std::vector<Frame> Resolve(std::span<const uint64_t> addresses, const Thread& thread);
  Symbolizer& SymbolizerOf(const Module& module);

  SharedMemory& shared_;
  TraceWriter& writer_;
  KernelCatalog& kernels_;
  std::vector<Thread> threads_;                                     // By ring.
  std::map<std::string, std::unique_ptr<Symbolizer>> symbolizers_;  // By build id and path.
  bool has_chip_ = false;
  bool saw_work_ = false;
};

}  // namespace npusan::recorder
