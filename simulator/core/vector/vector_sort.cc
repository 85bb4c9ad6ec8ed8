// Sorting and merging of scored records: the highest score first, and on a tie the earlier record.
#include <cmath>
#include <numeric>

#include "simulator/core/vector/vector_arithmetic.h"

namespace npusan::simulator {
namespace {

// A NaN lies beyond the infinity of its sign. Kernels pad with a negative one.
bool Precedes(float a, float b) {
  const auto rank = [](float score) {
    return !std::isnan(score) ? 0 : std::signbit(score) ? -1 : 1;
  };
  return a > b || (std::isunordered(a, b) && rank(a) > rank(b));
}

void Sort(Execution& execution, Type type) {
  const std::vector<float>& scores = execution.Load<float>(1, type);
  const Bytes packed = execution.Read(1);
  const Bytes indices = execution.Read(2);
  std::vector<uint64_t>& records = Execution::Numbers<uint64_t>(0);
  records.clear();
  std::array<size_t, forms::kSortedPerRepeat> order{};
  for (size_t first = 0; first < scores.size(); first += order.size()) {
    std::iota(order.begin(), order.end(), first);
    std::ranges::sort(order, [&](size_t a, size_t b) {
      return a < b ? !Precedes(scores[b], scores[a]) : Precedes(scores[a], scores[b]);
    });
    for (const size_t i : order) {
      const uint32_t score = type == Type::kF16 ? At<uint16_t>(packed, i) : At<uint32_t>(packed, i);
      records.push_back(uint64_t{At<uint32_t>(indices, i)} << 32 | score);
    }
  }
  execution.Write(std::as_bytes(std::span(records)));
}

// The records of one source of a merge, over all repeats.
struct Queue {
  Bytes records;
  const float* scores;
  size_t scores_per_record;
  size_t per_repeat;
  int count_shift;  // Where a word of lengths keeps this source's.
  size_t next = 0;

  float head() const { return scores[next * scores_per_record]; }
};

// Fills `merged`, and returns how many records each source gave in the last repeat.
uint64_t Merge(Execution& execution, bool stops, std::vector<uint64_t>& merged) {
  const uint64_t lengths = execution.instruction.As<forms::Merge>().lengths;
  const Type type = execution.instruction.types[0];
  const std::vector<Access>& accesses = execution.footprint.accesses;
  std::vector<Queue> queues;
  for (size_t i = 1; i < accesses.size(); ++i) {
    const int shift = (accesses[i].operand - 1) * 16;
    const float* scores = execution.Load<float>(i, type).data();
    const size_t per_repeat =
        std::min(Field(lengths, shift + 15, shift), accesses[i].data_bytes / forms::kRecordBytes);
    queues.push_back({execution.Read(i), scores, 64 / BitsOf(type), per_repeat, shift});
  }
  merged.clear();
  uint64_t counts = 0;
  for (size_t repeat = 1; merged.size() * forms::kRecordBytes < accesses[0].data_bytes; ++repeat) {
    for (counts = 0;;) {
      Queue* best = nullptr;
      for (Queue& queue : queues) {
        if (queue.next == repeat * queue.per_repeat) continue;
        if (best == nullptr || Precedes(queue.head(), best->head())) best = &queue;
      }
      if (best == nullptr) break;
      merged.push_back(At<uint64_t>(best->records, best->next++));
      counts += uint64_t{1} << best->count_shift;
      if (stops && best->next == best->per_repeat) return counts;
    }
  }
  return counts;
}

bool IsScore(Type type) { return type == Type::kF16 || type == Type::kF32; }

}  // namespace

uint64_t CountMerged(Execution& merge) {
  if (!IsScore(merge.instruction.types[0])) return merge.instruction.As<forms::Merge>().lengths;
  return Merge(merge, true, Execution::Numbers<uint64_t>(0));
}

bool ExecuteSort(Execution& execution) {
  const Types& types = execution.instruction.types;
  if (execution.instruction.op() == Op::vbitsort && IsScore(types[1])) {
    Sort(execution, types[1]);
    return true;
  }
  if (execution.instruction.op() != Op::vmrgsort4 || !IsScore(types[0])) return false;
  // The footprint of a merge that stops holds just the records that it consumes.
  std::vector<uint64_t>& merged = Execution::Numbers<uint64_t>(0);
  execution.results.Set(Register::kMergedCounts, Merge(execution, false, merged));
  execution.Write(std::as_bytes(std::span(merged)));
  return true;
}

}  // namespace npusan::simulator
