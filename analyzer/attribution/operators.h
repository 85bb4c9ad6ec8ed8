// The operator, the mstx ranges and the step that each call of a trace belongs to.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/attribution/profile.h"

namespace npusan {

// For an index of a call, an operator or a block.
constexpr uint32_t kNowhere = UINT32_MAX;

struct Operator {
  enum class Kind : uint8_t { kKernel, kGraph, kRange, kStep, kAten, kRunner, kProfiled };

  std::string_view name;
  Kind kind;
  uint32_t ordinal = 0;  // From 1, among those of its process with this kind and name.
  // The calls that begin and end it. A launch does both, and so does the profiler's report.
  uint32_t first = kNowhere;
  uint32_t last = kNowhere;
  uint32_t parent = kNowhere;  // The range around a range, or the operator around an operator.

  bool is_task() const { return kind == Kind::kKernel || kind == Kind::kGraph; }
  // "Add#3".
  std::string Label() const;
};

// An input or an output, as a framework declares it.
struct DeclaredTensor {
  uint64_t address = 0;  // 0 if only the profiler told of it.
  uint64_t bytes = 0;
  bool is_output = false;
  std::string_view type;  // Such as "float16".
  std::vector<uint64_t> shape;
};

class Operators {
 public:
  struct Place {
    uint32_t own = kNowhere;    // What this call begins or ends.
    uint32_t op = kNowhere;     // The innermost operator of a framework or the profiler.
    uint32_t range = kNowhere;  // The innermost that this thread began.
    uint32_t step = kNowhere;   // Among `steps`.
  };
  struct Step {
    uint32_t process;
    uint32_t number;
    uint32_t first;
    uint32_t last = kNowhere;
  };
  struct Details {
    std::string_view type;
    std::string_view attributes;
    std::string collective;              // "1024 x float16 in group world".
    std::vector<uint32_t> tensor_calls;  // The marks and notes that declare its tensors.
  };

  // A program that never ends its ranges or operators must not make each path as long as its run.
  static constexpr size_t kDeepest = 32;

  explicit Operators(const Trace& trace);

  // Whether a trace has anything but launches to make operators of.
  static bool AreMarkedIn(const Trace& trace);

  // The call with this entry number, or kNowhere.
  uint32_t CallNumbered(uint64_t entry_number) const;
  // Null if there are none.
  const Details* DetailsOf(uint32_t op) const;
  std::vector<DeclaredTensor> TensorsOf(uint32_t op) const;
  // "aten.add.Tensor > aclnnAdd (Add)", outermost first. Empty outside any.
  std::string OperatorPath(uint32_t call) const;
  std::string RangePath(uint32_t call) const;
  std::optional<uint32_t> StepNumber(uint32_t call) const;
  // " in aten.add.Tensor, in forward > layer 2, in step 3", or as much of that as is known.
  std::string Surroundings(uint32_t call) const;
  // "rank 2" or "process 4711".
  std::string ProcessName(uint32_t process) const;

  const Trace& trace;
  const Profile profile;
  std::vector<Operator> all;
  std::vector<Place> places;  // By call.
  std::vector<Step> steps;
  std::map<uint32_t, uint32_t> ranks;  // By process.

 private:
  class Builder;

  absl::flat_hash_map<uint32_t, Details> details_;
};

}  // namespace npusan
