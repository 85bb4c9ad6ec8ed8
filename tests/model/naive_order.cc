#include "tests/model/naive_order.h"

#include <algorithm>
#include <queue>

#include "common/isa/control_forms.h"

namespace npusan::testing {

NaiveOrder::NaiveOrder(const std::vector<Step>& steps, const LaunchShape& shape, Faults& faults)
    : steps_(steps),
      successors_(steps.size() * kMoments),
      gated_(successors_.size()),
      blockers_(successors_.size()),
      ancestors_(successors_.size(), Bits(successors_.size() / 64 + 1)) {
  AddProgramOrder();
  AddPipeFlags(faults);
  AddCoreFlags(shape);
  AddPolls();
  AddUnitFlags();
}

void NaiveOrder::AddEdge(size_t from, size_t to) {
  successors_[from].push_back(to);
  ++blockers_[to];
}

void NaiveOrder::AddProgramOrder() {
  const auto blocks = [&](size_t i) {
    const Op op = steps_[i].op();
    return op == Op::wait_flag || op == Op::wait_flag_dev || op == Op::pipe_barrier ||
           op == Op::dsb;
  };
  std::map<std::pair<uint32_t, Pipe>, size_t> latest;
  for (size_t i = 0; i < steps_.size(); ++i) {
    const Step& step = steps_[i];
    AddEdge(Node(i, kIssued), Node(i, kStarted));
    AddEdge(Node(i, kStarted), Node(i, kDone));
    AddEdge(Node(i, kDone), Node(i, kDrained));
    if (i > 0 && steps_[i - 1].core == step.core) {
      const bool on_issuer =
          steps_[i - 1].pipe == Pipe::kScalar || steps_[i - 1].pipe == Pipe::kAll;
      AddEdge(Node(i - 1, !on_issuer      ? kIssued
                          : blocks(i - 1) ? kDone
                                          : kStarted),
              Node(i, kIssued));
    }
    const bool drains = step.op() == Op::set_flag || step.op() == Op::ffts_cross_core_sync ||
                        step.op() == Op::pipe_barrier || step.op() == Op::dsb;
    for (const auto& [where, previous] : latest) {
      const bool same_pipe = where.second == step.pipe;
      if (where.first != step.core || (!same_pipe && step.pipe != Pipe::kAll)) continue;
      if (same_pipe)
        AddEdge(Node(previous, blocks(previous) ? kDone : kStarted), Node(i, kStarted));
      AddEdge(Node(previous, kDrained), Node(i, drains ? kDone : kDrained));
    }
    latest[{step.core, step.pipe}] = i;
  }
}

void NaiveOrder::AddPipeFlags(Faults& faults) {
  std::map<std::array<uint64_t, 4>, std::vector<size_t>> uses;
  for (size_t i = 0; i < steps_.size(); ++i) {
    const Step& step = steps_[i];
    if (step.op() != Op::set_flag && step.op() != Op::wait_flag) continue;
    uses[{step.core, step.operands[0], step.operands[1], step.operands[2] % 8}].push_back(i);
  }
  for (const auto& [flag, list] : uses) {
    std::vector<size_t> sets;
    std::ranges::copy_if(list, std::back_inserter(sets),
                         [&](size_t i) { return steps_[i].op() == Op::set_flag; });
    size_t sets_so_far = 0, waits_so_far = 0;
    std::optional<uint32_t> raised;  // The place of a set that no wait has taken.
    for (const size_t i : list) {
      const uint32_t place = steps_[i].site->place;
      if (steps_[i].op() == Op::set_flag) {
        if (raised)
          faults.emplace("double-set", std::min(*raised, place), std::max(*raised, place));
        if (++sets_so_far > waits_so_far) raised = place;
        continue;
      }
      raised.reset();
      const size_t number = std::max(sets_so_far, ++waits_so_far);
      // A wait without a set depends on itself.
      AddEdge(Node(number <= sets.size() ? sets[number - 1] : i, kDone), Node(i, kDone));
    }
    if (raised) faults.emplace("unpaired-set", *raised, *raised);
  }
}

void NaiveOrder::AddCoreFlags(const LaunchShape& shape) {
  const auto reaches = [&](uint32_t sender, uint64_t mode, uint32_t receiver) {
    const bool same_kind = shape.KindOf(sender) == shape.KindOf(receiver);
    return mode == 0 ? same_kind
                     : shape.BlockOf(sender) == shape.BlockOf(receiver) && same_kind == (mode == 1);
  };
  std::map<std::pair<uint32_t, uint64_t>, std::vector<size_t>> signals;  // By core and flag.
  std::map<uint64_t, uint64_t> mode_of_flag;
  for (size_t i = 0; i < steps_.size(); ++i) {
    if (steps_[i].op() != Op::ffts_cross_core_sync) continue;
    signals[{steps_[i].core, steps_[i].operands[1] >> 8 & 15}].push_back(i);
    mode_of_flag[steps_[i].operands[1] >> 8 & 15] = steps_[i].operands[1] >> 4 & 3;
  }
  std::map<std::pair<uint32_t, uint64_t>, size_t> waits;
  for (size_t i = 0; i < steps_.size(); ++i) {
    if (steps_[i].op() != Op::wait_flag_dev) continue;
    const uint64_t flag = steps_[i].operands[0] % 16;
    const size_t round = waits[{steps_[i].core, flag}]++;
    bool has_sender = false;
    for (uint32_t sender = 0; sender < shape.cores(); ++sender) {
      if (!reaches(sender, mode_of_flag[flag], steps_[i].core)) continue;
      has_sender = true;
      const std::vector<size_t>& sent = signals[{sender, flag}];
      AddEdge(Node(round < sent.size() ? sent[round] : i, kDone), Node(i, kDone));
    }
    if (!has_sender) AddEdge(Node(i, kDone), Node(i, kDone));
  }
}

void NaiveOrder::AddPolls() {
  std::map<uint64_t, size_t> by_id;
  for (size_t i = 0; i < steps_.size(); ++i) {
    by_id[InstructionId{steps_[i].core, steps_[i].record}.Packed()] = i;
  }
  for (size_t i = 0; i < steps_.size(); ++i) {
    for (const uint64_t id : steps_[i].seen_writes) {
      const size_t write = by_id.at(id);
      // Scalar accesses are in order among themselves, but copies are not.
      AddEdge(Node(write, steps_[write].pipe == Pipe::kScalar ? kDrained : kDone),
              Node(i, kStarted));
    }
  }
}

void NaiveOrder::AddUnitFlags() {
  std::map<std::pair<uint32_t, uint64_t>, std::vector<size_t>> users;  // By core and unit.
  for (size_t i = 0; i < steps_.size(); ++i) {
    if (steps_[i].unit_flag < 2) continue;
    for (const uint64_t unit : steps_[i].units) users[{steps_[i].core, unit}].push_back(i);
  }
  for (const auto& [where, list] : users) {
    const auto side_of = [&](size_t i) { return steps_[i].pipe == Pipe::kFix ? 1 : 0; };
    std::array<std::vector<size_t>, 2> flips;
    for (const size_t i : list) {
      if (steps_[i].unit_flag == 3) flips[side_of(i)].push_back(i);
    }
    std::array<size_t, 2> rounds{};
    for (const size_t i : list) {
      const int side = side_of(i);
      // The mmads have the first turn.
      const size_t needed = rounds[side] + side;
      rounds[side] += steps_[i].unit_flag == 3 ? 1 : 0;
      if (needed == 0) continue;
      ++blockers_[Node(i, kStarted)];
      if (needed > flips[1 - side].size()) continue;
      gated_[Node(flips[1 - side][needed - 1], kStarted)].push_back(Node(i, kStarted));
      turns_.emplace(where.second, std::pair(flips[1 - side][needed - 1], i));
    }
  }
}

bool NaiveOrder::TakeTurns(size_t earlier, size_t later, uint64_t unit) const {
  const auto [first, end] = turns_.equal_range(unit);
  return std::any_of(first, end, [&](const auto& turn) {
    const auto [giver, taker] = turn.second;
    if (giver < earlier || steps_[giver].core != steps_[earlier].core ||
        steps_[giver].pipe != steps_[earlier].pipe) {
      return false;
    }
    return taker == later || (steps_[taker].pipe == Pipe::kFix &&
                              (CompletesBefore(taker, later) || TakeTurns(taker, later, unit)));
  });
}

void NaiveOrder::Merge(size_t from, size_t to) {
  for (size_t word = 0; word < ancestors_[to].size(); ++word)
    ancestors_[to][word] |= ancestors_[from][word];
}

bool NaiveOrder::Reaches(size_t step, Moment moment, size_t later) const {
  const size_t node = Node(step, moment);
  return (ancestors_[Node(later, kStarted)][node / 64] >> node % 64 & 1) != 0;
}

void NaiveOrder::Drain(Pipe pipe, size_t later) {
  for (size_t i = later; i-- > 0;) {
    if (steps_[i].core != steps_[later].core) return;
    if (steps_[i].pipe == pipe && blockers_[Node(i, kDrained)] == 0)
      return Merge(Node(i, kDrained), Node(later, kStarted));
  }
}

bool NaiveOrder::Run(const std::function<void(size_t)>& run) {
  std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
  for (size_t node = 0; node < blockers_.size(); ++node) {
    if (blockers_[node] == 0) ready.push(node);
  }
  size_t visited = 0;
  for (; !ready.empty(); ++visited) {
    const size_t node = ready.top();
    ready.pop();
    ancestors_[node][node / 64] |= uint64_t{1} << node % 64;
    if (node % kMoments == kStarted) run(node / kMoments);
    for (const size_t next : successors_[node]) {
      Merge(node, next);
      if (--blockers_[next] == 0) ready.push(next);
    }
    for (const size_t next : gated_[node]) {
      if (--blockers_[next] == 0) ready.push(next);
    }
  }
  return visited == blockers_.size();
}

}  // namespace npusan::testing
