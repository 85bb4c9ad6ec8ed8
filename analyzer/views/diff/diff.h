// `npusan diff`: where two runs of a program part. Each pair has the first run's value first.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "common/trace/trace.h"

namespace npusan {

template <typename Value>
using Both = std::array<Value, 2>;

// The start or the end of an operator that both runs have.
struct DiffPoint {
  Both<std::string> op;  // "Add#3".
  bool is_after = false;
  std::string surroundings;
  std::optional<uint32_t> step;
  uint32_t call = 0;  // Its index in the second run.
  const Site* site = nullptr;
};

struct TensorDifference {
  DiffPoint point;
  std::string tensor;
  Both<uint64_t> bytes{};
  Both<uint64_t> checksums{};
  bool was_equal_before = false;  // At the same operator's start.
  // Known if both traces have the content.
  std::optional<uint64_t> differing_bytes;
  uint64_t first_offset = 0;
};

struct MemoryDifference {
  struct SiteUse {
    std::string name;
    Both<uint64_t> bytes;
  };

  DiffPoint point;
  Both<uint64_t> in_use{};
  std::vector<SiteUse> sites;  // Those that differ there, the largest difference first.
};

struct ProcessDiff {
  Both<std::string> names;
  Both<uint64_t> operators{};
  uint64_t aligned = 0;
  Both<std::vector<std::string>> unmatched;  // The first few.
  uint64_t compared_snapshots = 0;
  std::optional<TensorDifference> tensor;
  Both<uint64_t> peaks{};
  std::optional<MemoryDifference> first_memory;
  std::optional<MemoryDifference> last_memory;  // If they differ at the last common operator.

  bool differs() const;
};

struct Diff {
  Both<std::string> traces;
  std::vector<ProcessDiff> processes;
  Both<std::vector<std::string>> unpaired;  // Processes.
  std::vector<std::string> gaps;

  bool differs() const;
  int exit_status() const { return differs() ? 1 : gaps.empty() ? 0 : 3; }
};

Diff Compare(const Trace& a, const Trace& b, Both<std::string> trace_names);

std::string TextOf(const Diff& diff);
std::string JsonOf(const Diff& diff);

}  // namespace npusan
