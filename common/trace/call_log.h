// The host calls of a trace. They stay in their columns until a cursor gets to them.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "common/trace/host_call.h"
#include "common/trace/tape.h"

namespace npusan {

// A call that keeps its operands alive, and with them those of a whole page of calls.
struct KeptCall : HostCall {
  std::shared_ptr<const void> storage;
};

struct CallLog {
  static constexpr uint32_t kCallsPerPage = 512;

  // One chunk of one thread. A thread records a call when it returns, so nested ones come first.
  struct Run {
    uint32_t process;
    uint32_t thread;
    std::string columns;
    uint32_t calls = 0;  // Those that are sound.
    // For each page of them: the least entry number in it or after it.
    std::vector<uint64_t> least_entries;
  };

  std::vector<Run> runs;
  uint64_t calls = 0;
  uint64_t last_return = UINT64_MAX;  // Calls that returned later are left out.
};

// Reads all calls by entry number, by merging the runs of all threads. A heap holds the decoded
// pages and the undecoded rests of runs, each under the least entry number that it has left. So a
// page is decoded only when one of its calls may be next, and dropped when its last has been read.
class CallCursor {
 public:
  CallCursor(const CallLog& log, std::span<const Site* const> sites);

  // Null at the end. The result is valid until the next call, and its copies for good.
  const KeptCall* Next();

 private:
  struct Page {
    std::shared_ptr<const std::vector<uint64_t>> words;
    std::vector<HostCall> calls;
    size_t next = 0;
  };
  // A decoded page, or else the rest of a run.
  struct Source {
    uint64_t entry_number;
    uint32_t run;
    uint32_t page_number;
    std::unique_ptr<Page> page;
    std::unique_ptr<ColumnDecoder> decoder;

    bool operator<(const Source& other) const {
      return std::tuple(entry_number, run, page_number) >
             std::tuple(other.entry_number, other.run, other.page_number);
    }
  };

  void Push(Source source);
  Source Pop();
  void DecodePage(Source rest);

  const CallLog& log_;
  std::span<const Site* const> sites_;
  std::vector<Source> sources_;  // A heap.
  Tape tape_;
  KeptCall current_;
  uint32_t count_ = 0;
};

}  // namespace npusan
