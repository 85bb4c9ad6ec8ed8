#include "analyzer/views/diff/diff.h"

#include <algorithm>

#include "analyzer/checkers/watch/watches.h"
#include "analyzer/text.h"
#include "analyzer/views/diff/align.h"
#include "analyzer/views/memory/memory_report.h"
#include "analyzer/wording.h"

namespace npusan {
namespace {

using Kind = Operator::Kind;
using Tokens = absl::flat_hash_map<std::tuple<Kind, std::string_view, bool>, uint32_t>;

struct Boundary {
  uint32_t call;
  bool is_after;
  uint64_t in_use = 0;
};

struct Process {
  uint32_t id = 0;
  std::vector<Boundary> boundaries;
  std::vector<uint32_t> tokens;  // Equal for boundaries that may correspond.
  uint64_t peak = 0;
};

struct Seen {
  const WatchedTensor* tensor;
  const Snapshot* snapshot;
};

class Run {
 public:
  Run(const Operators& operators, Tokens& tokens) : operators(operators) {
    history_.Complete();
    std::map<uint32_t, size_t> positions;
    const auto process_of = [&](uint32_t id) -> Process& {
      const auto [position, is_new] = positions.try_emplace(id, processes.size());
      return is_new ? processes.emplace_back(Process{id}) : processes[position->second];
    };
    for (uint32_t call = 0; call < operators.places.size(); ++call) {
      if (operators.places[call].own == kNowhere) continue;
      const Operator& op = OperatorAt(call);
      // Only one of the runs may have been profiled.
      if (op.kind == Kind::kProfiled) continue;
      Process& process = process_of(operators.trace.calls()[call].process);
      for (const bool is_after : {false, true}) {
        if ((is_after ? op.last : op.first) != call) continue;
        process.boundaries.push_back({call, is_after});
        process.tokens.push_back(
            tokens.try_emplace({op.kind, op.name, is_after}, tokens.size()).first->second);
      }
    }
    for (const MemoryHistory::Heap& heap : history_.heaps)
      AddMemory(heap, process_of(heap.process));
    for (const WatchedTensor& tensor : watches.tensors) {
      for (const Snapshot& snapshot : tensor.snapshots) {
        seen_[{snapshot.call, snapshot.is_after}].push_back({&tensor, &snapshot});
      }
    }
  }

  const Operator& OperatorAt(uint32_t call) const {
    return operators.all[operators.places[call].own];
  }

  std::span<const Seen> SeenAt(uint32_t call, bool is_after) const {
    const auto found = seen_.find(std::pair(call, is_after));
    return found == seen_.end() ? std::span<const Seen>() : found->second;
  }

  // Sites are known by their text, because two traces number them differently.
  void AddSites(uint32_t call, size_t side, std::map<std::string, Both<uint64_t>>& sites) const {
    const std::vector<HostCall>& calls = operators.trace.calls();
    std::map<const Site*, uint64_t> bytes;
    for (const MemoryHistory::Block& block : history_.blocks) {
      if (block.is_in_use() && block.born < call && call <= block.died &&
          calls[block.born].process == calls[call].process) {
        bytes[calls[block.born].site] += block.range.size();
      }
    }
    for (const auto& [site, sum] : bytes) sites[CallSite(*site)][side] += sum;
  }

  const Operators& operators;
  const Watches watches{operators};
  std::vector<Process> processes;

 private:
  // A process with several devices gets the sum of their peaks.
  void AddMemory(const MemoryHistory::Heap& heap, Process& process) const {
    auto boundary = process.boundaries.begin();
    uint64_t current = 0, peak = 0;
    const auto pass = [&](uint32_t call) {
      for (; boundary != process.boundaries.end() && boundary->call <= call; ++boundary) {
        boundary->in_use += current;
      }
    };
    history_.ForEachTotal(heap,
                          [&](const MemoryHistory::Change& change, uint64_t in_use, uint64_t) {
                            pass(change.call);
                            peak = std::max(peak, current = in_use);
                          });
    pass(kNowhere);
    process.peak += peak;
  }

  MemoryHistory history_{operators.trace};
  absl::flat_hash_map<std::pair<uint32_t, bool>, std::vector<Seen>> seen_;
};

class Comparison {
 public:
  Comparison(Both<const Run*> runs, Both<const Process*> processes)
      : runs_(runs), processes_(processes) {}

  ProcessDiff Make() {
    const auto pairs = Align(processes_[0]->tokens, processes_[1]->tokens);
    for (const size_t side : {0, 1}) CountOperators(side, pairs);
    for (const auto& pair : pairs) {
      const Point at{&processes_[0]->boundaries[pair.first],
                     &processes_[1]->boundaries[pair.second]};
      diff_.aligned += at[0]->is_after ? 1 : 0;
      CompareTensors(at);
      if (at[0]->in_use == at[1]->in_use) continue;
      if (!diff_.first_memory) {
        diff_.first_memory = MemoryAt(at);
      } else if (&pair == &pairs.back()) {
        diff_.last_memory = MemoryAt(at);
      }
    }
    return std::move(diff_);
  }

 private:
  using Point = Both<const Boundary*>;

  void CountOperators(size_t side, const std::vector<std::pair<uint32_t, uint32_t>>& pairs) {
    constexpr size_t kMostUnmatched = 5;
    const Run& run = *runs_[side];
    const Process& process = *processes_[side];
    diff_.names[side] = run.operators.ProcessName(process.id);
    diff_.peaks[side] = process.peak;
    std::vector<bool> is_matched(process.boundaries.size());
    for (const auto& pair : pairs) is_matched[side == 0 ? pair.first : pair.second] = true;
    for (size_t i = 0; i < is_matched.size(); ++i) {
      const Boundary& boundary = process.boundaries[i];
      if (!boundary.is_after) continue;
      ++diff_.operators[side];
      if (is_matched[i] || diff_.unmatched[side].size() == kMostUnmatched) continue;
      diff_.unmatched[side].push_back(run.OperatorAt(boundary.call).Label() +
                                      run.operators.Surroundings(boundary.call));
    }
  }

  DiffPoint Describe(Point at) const {
    const Operators& operators = runs_[1]->operators;
    const uint32_t call = at[1]->call;
    const Operator& op = runs_[1]->OperatorAt(call);
    return {{runs_[0]->OperatorAt(at[0]->call).Label(), op.Label()},
            at[1]->is_after,
            op.kind == Kind::kStep ? "" : operators.Surroundings(op.first),
            operators.StepNumber(call),
            operators.trace.calls()[call].site};
  }

  // A window that begins where another ends gives two tensors one key. They pair up in order.
  template <typename Visit>
  void ForEachPair(Both<uint32_t> calls, bool is_after, Visit visit) const {
    const std::span<const Seen> second = runs_[1]->SeenAt(calls[1], is_after);
    std::vector<bool> is_taken(second.size());
    for (const Seen& seen : runs_[0]->SeenAt(calls[0], is_after)) {
      for (size_t i = 0; i < second.size(); ++i) {
        if (is_taken[i] || second[i].tensor->key != seen.tensor->key) continue;
        is_taken[i] = true;
        visit(Both<Seen>{seen, second[i]});
        break;
      }
    }
  }

  void CompareTensors(Point at) {
    ForEachPair({at[0]->call, at[1]->call}, at[0]->is_after, [&](const Both<Seen>& seen) {
      ++diff_.compared_snapshots;
      if (diff_.tensor || seen[0].snapshot->checksum == seen[1].snapshot->checksum) return;
      TensorDifference& difference = diff_.tensor.emplace();
      difference.point = Describe(at);
      difference.tensor = seen[1].tensor->name;
      difference.bytes = {seen[0].tensor->range.size(), seen[1].tensor->range.size()};
      difference.checksums = {seen[0].snapshot->checksum, seen[1].snapshot->checksum};
      ForEachPair(
          {runs_[0]->OperatorAt(at[0]->call).first, runs_[1]->OperatorAt(at[1]->call).first}, false,
          [&](const Both<Seen>& before) {
            difference.was_equal_before |=
                before[1].tensor == seen[1].tensor &&
                before[0].snapshot->checksum == before[1].snapshot->checksum;
          });
      CompareContents(seen, difference);
    });
  }

  void CompareContents(const Both<Seen>& seen, TensorDifference& difference) const {
    ContentReader first(runs_[0]->operators.trace, *seen[0].tensor);
    ContentReader second(runs_[1]->operators.trace, *seen[1].tensor);
    const std::string *a = first.Read(*seen[0].snapshot), *b = second.Read(*seen[1].snapshot);
    if (a == nullptr || b == nullptr || a->size() != b->size()) return;
    difference.first_offset = std::ranges::mismatch(*a, *b).in1 - a->begin();
    difference.differing_bytes = 0;
    for (size_t i = 0; i < a->size(); ++i)
      *difference.differing_bytes += (*a)[i] != (*b)[i] ? 1 : 0;
  }

  MemoryDifference MemoryAt(Point at) const {
    MemoryDifference difference{Describe(at), {at[0]->in_use, at[1]->in_use}};
    std::map<std::string, Both<uint64_t>> sites;
    for (const size_t side : {0, 1}) runs_[side]->AddSites(at[side]->call, side, sites);
    for (const auto& [name, bytes] : sites) {
      if (bytes[0] != bytes[1]) difference.sites.push_back({name, bytes});
    }
    std::ranges::stable_sort(difference.sites, std::greater(),
                             [](const MemoryDifference::SiteUse& site) {
                               return std::ranges::max(site.bytes) - std::ranges::min(site.bytes);
                             });
    return difference;
  }

  Both<const Run*> runs_;
  Both<const Process*> processes_;
  ProcessDiff diff_;
};

}  // namespace

bool ProcessDiff::differs() const {
  return tensor || first_memory || peaks[0] != peaks[1] ||
         operators != Both<uint64_t>{aligned, aligned};
}

bool Diff::differs() const {
  return !unpaired[0].empty() || !unpaired[1].empty() ||
         std::ranges::any_of(processes, &ProcessDiff::differs);
}

Diff Compare(const Operators& a, const Operators& b, Both<std::string> trace_names) {
  Tokens tokens;
  const Run first(a, tokens), second(b, tokens);
  Diff diff{std::move(trace_names)};
  const auto rank_of = [](const Run& run, const Process& process) {
    const auto found = run.operators.ranks.find(process.id);
    return found == run.operators.ranks.end() ? kNowhere : found->second;
  };
  // By rank, and otherwise in the order in which they began to work.
  std::vector<const Process*> left;
  left.reserve(second.processes.size());
  for (const Process& process : second.processes) left.push_back(&process);
  const bool are_single = first.processes.size() == 1 && left.size() == 1;
  for (const Process& process : first.processes) {
    const auto other = std::ranges::find_if(left, [&](const Process* candidate) {
      return are_single || rank_of(second, *candidate) == rank_of(first, process);
    });
    if (other == left.end()) {
      diff.unpaired[0].push_back(a.ProcessName(process.id));
      continue;
    }
    diff.processes.push_back(Comparison({&first, &second}, {&process, *other}).Make());
    left.erase(other);
  }
  for (const Process* process : left) diff.unpaired[1].push_back(b.ProcessName(process->id));
  for (const Run* run : {&first, &second}) {
    const std::string& name = diff.traces[run == &second ? 1 : 0];
    for (const auto* gaps : {&run->operators.trace.gaps, &run->watches.gaps}) {
      for (const std::string& gap : *gaps) diff.gaps.push_back(Cat(name, ": ", gap));
    }
    if (run->processes.empty())
      diff.gaps.push_back(Cat(name, ": it has no operator and no allocation"));
  }
  if (first.watches.snapshots + second.watches.snapshots != 0 &&
      std::ranges::count(diff.processes, 0, &ProcessDiff::compared_snapshots) ==
          std::ssize(diff.processes)) {
    diff.gaps.emplace_back(
        "the runs watched no tensor in common; record both with the same --watch");
  }
  return diff;
}

}  // namespace npusan
