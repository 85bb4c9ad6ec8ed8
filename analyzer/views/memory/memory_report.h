// `npusan memory`: what each process held on each device, and why.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/attribution/memory_history.h"
#include "common/trace/trace.h"

namespace npusan {

struct MemoryOptions {
  uint64_t idle_launches = 3000;  // A block is idle if more launches pass between two of its uses.
};

// Blocks that have a call site, a pool or an operator in common.
struct BlockGroup {
  std::string name;
  const Site* site = nullptr;
  uint64_t bytes = 0;
  uint64_t blocks = 0;
};

// Microseconds, or calls, since the start of the trace. Loading and warming up take much of the
// first and few of the second.
enum Axis : uint8_t { kByTime, kByCall };
using Moment = std::array<uint64_t, 2>;

struct HeapReport {
  struct StepUse {
    uint32_t number;
    Moment begin;
    Moment end;
    uint64_t peak = 0;
    uint64_t bytes_at_end = 0;
    int64_t growth = 0;  // Since the end of the step before, or else since its own start.
  };
  struct Growth : BlockGroup {
    std::string op;
    uint64_t steps = 0;  // In how many it grew.
  };
  struct Waste : BlockGroup {
    uint64_t bytes_at_peak = 0;  // Of the blocks that were waiting then.
    uint64_t most_launches = 0;
  };
  // The highest moment in a short span of an axis, or how the span ended.
  struct Sample {
    static constexpr size_t kSeries = 6;  // The first of `charted`, and then all other sites.

    uint64_t position;
    std::array<uint64_t, kSeries> bytes;
    uint64_t reserved;
  };

  std::string process;
  uint32_t device = 0;
  uint64_t peak = 0;
  Moment peak_moment{};
  std::string peak_surroundings;
  std::optional<uint32_t> peak_step;
  const Site* peak_site = nullptr;
  uint64_t reserved_at_peak = 0;
  uint64_t peak_reserved = 0;
  // Each list has its largest first.
  std::vector<BlockGroup> by_site;
  std::vector<BlockGroup> by_pool;
  std::vector<BlockGroup> by_operator;
  std::vector<StepUse> steps;
  std::vector<Growth> growing;
  std::vector<BlockGroup> never_freed;
  std::array<std::vector<Waste>, 3> waste;  // By MemoryHistory::Wait::Kind.
  std::vector<std::string> charted;
  std::array<std::vector<Sample>, 2> samples;  // By Axis.
};

struct MemoryReport {
  std::string trace_name;
  std::vector<std::string> gaps;
  Moment end{};
  std::vector<HeapReport> heaps;
};

MemoryReport ReportMemory(const Trace& trace, std::string trace_name,
                          const MemoryOptions& options = {});

// "pool.h:12 in Take, from train.cc:80 in Step": the innermost frames of the user's code.
std::string CallSite(const Site& site);
// "1.50 MiB".
std::string Bytes(uint64_t bytes);
std::string SignedBytes(int64_t bytes);

// Text and HTML show the first `rows` of each list.
std::string TextOf(const MemoryReport& report, size_t rows);
std::string HtmlOf(const MemoryReport& report, size_t rows);
std::string JsonOf(const MemoryReport& report);

}  // namespace npusan
