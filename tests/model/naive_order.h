// The happens-before order of one launch as an explicit graph.
#pragma once

#include <functional>
#include <vector>

#include "tests/model/naive_model.h"

namespace npusan::testing {

struct Step {
  const Site* site;
  uint32_t core;
  Pipe pipe;
  std::vector<uint64_t> operands;
  Footprint footprint;
  std::vector<uint64_t> list;
  uint64_t record = 0;                // Its number among its core's records.
  bool polls = false;                 // Its read of GM is a wait.
  std::vector<uint64_t> seen_writes;  // The packed ids of those that it follows.
  uint32_t unit_flag = 0;
  std::set<uint64_t> units;  // Of L0C.

  Op op() const { return site->instruction->op; }
};

class NaiveOrder {
 public:
  // `steps` has each core's instructions together and in program order.
  NaiveOrder(const std::vector<Step>& steps, const LaunchShape& shape, Faults& faults);

  // Calls run(step) for each step that can start, in an order that the graph allows. Returns
  // whether all could.
  bool Run(const std::function<void(size_t)>& run);

  // These are for use inside run(later).
  bool CompletesBefore(size_t earlier, size_t later) const {
    return Reaches(earlier, kDone, later);
  }
  bool IsIssuedBefore(size_t earlier, size_t later) const {
    return Reaches(earlier, kIssued, later);
  }
  // Whether unit flags order the two in one unit of L0C.
  bool TakeTurns(size_t earlier, size_t later, uint64_t unit) const;
  // Makes `later` wait for all that has started on its core's `pipe`.
  void Drain(Pipe pipe, size_t later);

 private:
  enum Moment : uint8_t { kIssued, kStarted, kDone, kDrained, kMoments };
  using Bits = std::vector<uint64_t>;

  static size_t Node(size_t step, Moment moment) { return step * kMoments + moment; }
  void AddEdge(size_t from, size_t to);
  void AddProgramOrder();
  void AddPipeFlags(Faults& faults);
  void AddCoreFlags(const LaunchShape& shape);
  void AddPolls();
  void AddUnitFlags();
  bool Reaches(size_t step, Moment moment, size_t later) const;
  void Merge(size_t from, size_t to);

  const std::vector<Step>& steps_;
  std::vector<std::vector<size_t>> successors_;
  // These wait for a node too, but learn nothing from it.
  std::vector<std::vector<size_t>> gated_;
  std::multimap<uint64_t, std::pair<size_t, size_t>> turns_;  // By unit: who hands it to whom.
  std::vector<size_t> blockers_;
  std::vector<Bits> ancestors_;  // Each node is among its own.
};

}  // namespace npusan::testing
