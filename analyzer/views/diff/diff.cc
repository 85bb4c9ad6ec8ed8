#include "analyzer/views/diff/diff.h"

#include <algorithm>

#include "analyzer/checkers/watch/watches.h"
#include "analyzer/replay/host/host_events.h"
#include "analyzer/text.h"
#include "analyzer/views/diff/align.h"
#include "analyzer/views/memory/memory_report.h"
#include "analyzer/wording.h"

namespace npusan {
namespace {

using Boundary = Operators::Boundary;
using Tokens = absl::flat_hash_map<std::tuple<Operator::Kind, std::string_view, bool>, uint32_t>;

// What one process did in one run.
struct Sequence {
  uint32_t process = 0;
  std::deque<Boundary> boundaries;
  std::vector<uint32_t> tokens;  // Equal for boundaries that may correspond.
  std::vector<const MemoryHistory::Heap*> heaps;
};

struct Seen {
  const WatchedTensor* tensor;
  const Snapshot* snapshot;
};

class RecordedRun {
 public:
  RecordedRun(const Trace& trace, Tokens& tokens) : trace(trace) {
    const bool is_watched = Watches::AreIn(trace.sites);
    ForEachHostEvent(trace, [&](const HostEvent& event) {
      operators.Follow(event);
      memory.Follow(event);
      if (is_watched) watches.Follow(event, operators);
    });
    operators.Finish();
    std::map<uint32_t, size_t> positions;
    const auto sequence_of = [&](uint32_t process) -> Sequence& {
      const auto [position, is_new] = positions.try_emplace(process, sequences.size());
      return is_new ? sequences.emplace_back(Sequence{process}) : sequences[position->second];
    };
    for (const Boundary boundary : operators.boundaries) {
      const Operator& op = operators.all[boundary.op];
      // Only one of the runs may have been profiled.
      if (op.kind() == Operator::Kind::kProfiled) continue;
      Sequence& sequence = sequence_of(op.type->process);
      sequence.boundaries.push_back(boundary);
      sequence.tokens.push_back(
          tokens.try_emplace({op.kind(), op.name(), boundary.is_end != 0}, tokens.size())
              .first->second);
    }
    for (const MemoryHistory::Heap& heap : memory.heaps)
      sequence_of(heap.process).heaps.push_back(&heap);
    for (const WatchedTensor& tensor : watches.tensors) {
      for (const Snapshot& snapshot : tensor.snapshots) {
        seen_[{snapshot.call.index, snapshot.is_after}].push_back({&tensor, &snapshot});
      }
    }
  }

  std::span<const Seen> SeenAt(uint32_t call, bool is_after) const {
    const auto found = seen_.find(std::pair(call, is_after));
    return found == seen_.end() ? std::span<const Seen>() : found->second;
  }

  const Trace& trace;
  Operators operators;
  MemoryHistory memory;
  Watches watches;
  std::deque<Sequence> sequences;

 private:
  absl::flat_hash_map<std::pair<uint32_t, bool>, std::vector<Seen>> seen_;
};

// The memory that one process has in use, as the comparison moves through its run.
class MemoryInUse {
 public:
  MemoryInUse(const MemoryHistory& history, const Sequence& sequence)
      : history_(history), heaps_(sequence.heaps), done_(heaps_.size()) {}

  // Calls come in rising order.
  uint64_t Before(uint32_t call) {
    for (size_t i = 0; i < heaps_.size(); ++i) {
      const auto& changes = heaps_[i]->changes;
      for (; done_[i] < changes.size() && changes[done_[i]].call < call; ++done_[i]) {
        const MemoryHistory::Block& block = history_.blocks[changes[done_[i]].block];
        if (!block.is_in_use()) continue;
        total_ += history_.BytesOf(changes[done_[i]]);
        by_site[block.site] += history_.BytesOf(changes[done_[i]]);
      }
    }
    return total_;
  }

  // A process with several devices gets the sum of their peaks.
  uint64_t Peak() const {
    uint64_t sum = 0;
    for (const MemoryHistory::Heap* heap : heaps_) {
      uint64_t peak = 0;
      history_.ForEachTotal(*heap,
                            [&](auto, uint64_t in_use, auto) { peak = std::max(peak, in_use); });
      sum += peak;
    }
    return sum;
  }

  absl::flat_hash_map<const Site*, uint64_t> by_site;

 private:
  const MemoryHistory& history_;
  const std::vector<const MemoryHistory::Heap*>& heaps_;
  std::vector<size_t> done_;  // Of each heap's changes.
  uint64_t total_ = 0;
};

class Comparison {
 public:
  Comparison(Both<const RecordedRun*> runs, Both<const Sequence*> sequences)
      : runs_(runs),
        sequences_(sequences),
        memory_{MemoryInUse(runs[0]->memory, *sequences[0]),
                MemoryInUse(runs[1]->memory, *sequences[1])} {}

  ProcessDiff Make() {
    const auto pairs = Align(sequences_[0]->tokens, sequences_[1]->tokens);
    for (const size_t side : {0, 1}) CountOperators(side, pairs);
    for (const auto& pair : pairs) {
      const Point at{sequences_[0]->boundaries[pair.first], sequences_[1]->boundaries[pair.second]};
      diff_.aligned += at[0].is_end;
      CompareTensors(at);
      const Both<uint64_t> in_use{memory_[0].Before(CallAt(at, 0)),
                                  memory_[1].Before(CallAt(at, 1))};
      if (in_use[0] == in_use[1]) continue;
      if (!diff_.first_memory) {
        diff_.first_memory = MemoryAt(at, in_use);
      } else if (&pair == &pairs.back()) {
        diff_.last_memory = MemoryAt(at, in_use);
      }
    }
    return std::move(diff_);
  }

 private:
  using Point = Both<Boundary>;

  uint32_t CallAt(Point at, size_t side) const { return runs_[side]->operators.CallOf(at[side]); }
  const Operator& OperatorAt(Point at, size_t side) const {
    return runs_[side]->operators.all[at[side].op];
  }

  void CountOperators(size_t side, const std::vector<std::pair<uint32_t, uint32_t>>& pairs) {
    constexpr size_t kMostUnmatched = 5;
    const Operators& operators = runs_[side]->operators;
    const Sequence& sequence = *sequences_[side];
    diff_.names[side] = operators.ProcessName(sequence.process);
    diff_.peaks[side] = memory_[side].Peak();
    std::vector<bool> is_matched(sequence.boundaries.size());
    for (const auto& pair : pairs) is_matched[side == 0 ? pair.first : pair.second] = true;
    for (size_t i = 0; i < is_matched.size(); ++i) {
      const Boundary boundary = sequence.boundaries[i];
      if (!boundary.is_end) continue;
      ++diff_.operators[side];
      if (is_matched[i] || diff_.unmatched[side].size() == kMostUnmatched) continue;
      const Operator& op = operators.all[boundary.op];
      diff_.unmatched[side].push_back(op.Label() + operators.Surroundings(op.last));
    }
  }

  DiffPoint Describe(Point at) const {
    const Operators& operators = runs_[1]->operators;
    const Operator& op = OperatorAt(at, 1);
    return {{OperatorAt(at, 0).Label(), op.Label()},
            at[1].is_end != 0,
            op.kind() == Operator::Kind::kStep ? "" : operators.Surroundings(op.first),
            operators.StepNumber(CallAt(at, 1)),
            CallAt(at, 1)};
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
    ForEachPair({CallAt(at, 0), CallAt(at, 1)}, at[0].is_end, [&](const Both<Seen>& seen) {
      ++diff_.compared_snapshots;
      if (diff_.tensor || seen[0].snapshot->checksum == seen[1].snapshot->checksum) return;
      TensorDifference& difference = diff_.tensor.emplace();
      difference.point = Describe(at);
      difference.tensor = seen[1].tensor->name;
      difference.bytes = {seen[0].tensor->range.size(), seen[1].tensor->range.size()};
      difference.checksums = {seen[0].snapshot->checksum, seen[1].snapshot->checksum};
      ForEachPair({OperatorAt(at, 0).first, OperatorAt(at, 1).first}, false,
                  [&](const Both<Seen>& before) {
                    difference.was_equal_before |=
                        before[1].tensor == seen[1].tensor &&
                        before[0].snapshot->checksum == before[1].snapshot->checksum;
                  });
      CompareContents(seen, difference);
    });
  }

  void CompareContents(const Both<Seen>& seen, TensorDifference& difference) const {
    ContentReader first(*seen[0].tensor), second(*seen[1].tensor);
    const std::string *a = first.Read(*seen[0].snapshot), *b = second.Read(*seen[1].snapshot);
    if (a == nullptr || b == nullptr || a->size() != b->size()) return;
    difference.first_offset = std::ranges::mismatch(*a, *b).in1 - a->begin();
    difference.differing_bytes = 0;
    for (size_t i = 0; i < a->size(); ++i)
      *difference.differing_bytes += (*a)[i] != (*b)[i] ? 1 : 0;
  }

  MemoryDifference MemoryAt(Point at, Both<uint64_t> in_use) const {
    MemoryDifference difference{Describe(at), in_use};
    // Sites are known by their text, because two traces number them differently.
    std::map<std::string, Both<uint64_t>> sites;
    for (const size_t side : {0, 1}) {
      for (const auto& [site, bytes] : memory_[side].by_site) sites[CallSite(*site)][side] += bytes;
    }
    for (const auto& [name, bytes] : sites) {
      if (bytes[0] != bytes[1]) difference.sites.push_back({name, bytes});
    }
    std::ranges::stable_sort(difference.sites, std::greater(),
                             [](const MemoryDifference::SiteUse& site) {
                               return std::ranges::max(site.bytes) - std::ranges::min(site.bytes);
                             });
    return difference;
  }

  Both<const RecordedRun*> runs_;
  Both<const Sequence*> sequences_;
  Both<MemoryInUse> memory_;
  ProcessDiff diff_;
};

void FindSites(const Trace& trace, Diff& diff) {
  std::multimap<uint32_t, DiffPoint*> points;
  const auto add = [&](auto& difference) {
    if (difference) points.emplace(difference->point.call, &difference->point);
  };
  for (ProcessDiff& process : diff.processes) {
    add(process.tensor);
    add(process.first_memory);
    add(process.last_memory);
  }
  CallCursor cursor(trace.call_log, trace.sites);
  const HostCall* call = nullptr;
  for (const auto& [index, point] : points) {
    while (call == nullptr || call->index < index) call = cursor.Next();
    point->site = call->site;
  }
}

}  // namespace

bool ProcessDiff::differs() const {
  return tensor || first_memory || peaks[0] != peaks[1] ||
         operators != Both<uint64_t>{aligned, aligned};
}

bool Diff::differs() const {
  return !unpaired[0].empty() || !unpaired[1].empty() ||
         std::ranges::any_of(processes, &ProcessDiff::differs);
}

Diff Compare(const Trace& a, const Trace& b, Both<std::string> trace_names) {
  Tokens tokens;
  const RecordedRun first(a, tokens), second(b, tokens);
  Diff diff{std::move(trace_names)};
  const auto rank_of = [](const RecordedRun& run, const Sequence& sequence) {
    const auto found = run.operators.ranks.find(sequence.process);
    return found == run.operators.ranks.end() ? kNowhere : found->second;
  };
  // By rank, and otherwise in the order in which they began to work.
  std::vector<const Sequence*> left;
  left.reserve(second.sequences.size());
  for (const Sequence& sequence : second.sequences) left.push_back(&sequence);
  const bool are_single = first.sequences.size() == 1 && left.size() == 1;
  for (const Sequence& sequence : first.sequences) {
    const auto other = std::ranges::find_if(left, [&](const Sequence* candidate) {
      return are_single || rank_of(second, *candidate) == rank_of(first, sequence);
    });
    if (other == left.end()) {
      diff.unpaired[0].push_back(first.operators.ProcessName(sequence.process));
      continue;
    }
    diff.processes.push_back(Comparison({&first, &second}, {&sequence, *other}).Make());
    left.erase(other);
  }
  for (const Sequence* sequence : left)
    diff.unpaired[1].push_back(second.operators.ProcessName(sequence->process));
  for (const RecordedRun* run : {&first, &second}) {
    const std::string& name = diff.traces[run == &second ? 1 : 0];
    for (const Gap& gap : run->trace.gaps) diff.gaps.push_back(Cat(name, ": ", gap.text));
    for (const Gap& gap : run->watches.Gaps()) diff.gaps.push_back(Cat(name, ": ", gap.text));
    if (run->sequences.empty())
      diff.gaps.push_back(Cat(name, ": it has no operator and no allocation"));
  }
  if (first.watches.snapshots + second.watches.snapshots != 0 &&
      std::ranges::count(diff.processes, 0, &ProcessDiff::compared_snapshots) ==
          std::ssize(diff.processes)) {
    diff.gaps.emplace_back(
        "the runs watched no tensor in common; record both with the same --watch");
  }
  FindSites(b, diff);
  return diff;
}

}  // namespace npusan
