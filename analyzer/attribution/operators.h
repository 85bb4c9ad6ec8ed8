// The operator, the mstx ranges and the step that each call of a trace belongs to.
//
// Each thread has a stack of open ranges and one of open operators, and each process a current
// step. Their tops are the place of a call. Places are stored only where they change, so memory
// grows with the operators and not with the calls.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/container/node_hash_map.h"
#include "analyzer/attribution/profile.h"

namespace npusan {

// For an index of a call, an operator or a block.
constexpr uint32_t kNowhere = kNoCall;

struct Operator {
  enum class Kind : uint8_t { kKernel, kGraph, kRange, kStep, kAten, kRunner, kProfiled };
  // What the operators of one name in one process share.
  struct Type {
    uint32_t process;
    Kind kind;
    std::string_view name;
    uint32_t count = 0;
  };

  const Type* type;
  uint32_t ordinal = 0;  // From 1, among those of its type.
  // The calls that begin and end it. A launch does both, and so does the profiler's report.
  uint32_t first = kNowhere;
  uint32_t last = kNowhere;
  uint32_t parent = kNowhere;  // The range around a range, or the operator around an operator.

  std::string_view name() const { return type->name; }
  Kind kind() const { return type->kind; }
  bool is_task() const { return kind() == Kind::kKernel || kind() == Kind::kGraph; }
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
    uint32_t op = kNowhere;     // The innermost operator of a framework or the profiler.
    uint32_t range = kNowhere;  // The innermost that this thread began.
    uint32_t step = kNowhere;   // Among `steps`.

    bool operator==(const Place&) const = default;
  };
  // The start or the end of an operator.
  struct Boundary {
    uint32_t op : 31;
    uint32_t is_end : 1;
  };
  struct TrainingStep {
    uint32_t process;
    uint32_t number;
    uint32_t first;
    uint32_t last = kNowhere;
  };
  // What the profiler adds.
  struct Details {
    std::string_view type;
    std::string_view attributes;
    std::string collective;  // "1024 x float16 in group world".
  };

  // A program that never ends its ranges or operators must not make each path as long as its run.
  static constexpr size_t kDeepest = 32;

  // Takes each event. Given only the Called ones, it knows all operators but kernels and graphs.
  void Follow(const HostEvent& event);
  // Places the calls in the profiler's operators, for which it needs the whole trace.
  void Finish();

  Place PlaceOf(uint32_t call) const;
  uint32_t CallOf(Boundary boundary) const {
    return boundary.is_end ? all[boundary.op].last : all[boundary.op].first;
  }
  // The operator that the call begins or ends, or kNowhere.
  uint32_t OwnOf(uint32_t call) const;
  // Null if there are none.
  const Details* DetailsOf(uint32_t op) const;
  std::vector<const DeclaredTensor*> TensorsOf(uint32_t op) const;
  // "aten.add.Tensor > aclnnAdd (Add)", outermost first. Empty outside any.
  std::string OperatorPath(uint32_t call) const;
  std::string RangePath(uint32_t call) const;
  std::optional<uint32_t> StepNumber(uint32_t call) const;
  // " in aten.add.Tensor, in forward > layer 2, in step 3", or as much of that as is known.
  std::string Surroundings(uint32_t call) const;
  // "rank 2" or "process 4711".
  std::string ProcessName(uint32_t process) const;

  Profile profile;
  std::deque<Operator> all;
  std::deque<Boundary> boundaries;  // In the order of their calls.
  std::vector<TrainingStep> steps;
  std::map<uint32_t, uint32_t> ranks;  // By process.

 private:
  using Kind = Operator::Kind;
  // A call that the profiler may yet report an operator around.
  struct TimedCall {
    uint32_t call;
    uint64_t entry_number;
    uint64_t microseconds;
    uint64_t ticks = 0;  // Of its task, if the profiler saw one.
  };
  struct ProfiledSpan {
    uint32_t op;
    calls::ProfilerSpanNote note;
    size_t calls_before;  // Of its thread's timed ones.
  };
  // A note about the operator whose span holds its time, or that has its name.
  struct Description {
    uint64_t time;
    uint64_t name;
    Details details;
    std::vector<uint32_t> tensors;
  };
  struct ThreadState {
    std::vector<uint32_t> ranges;
    std::vector<uint32_t> operators;
    std::deque<TimedCall> timed;  // Kept only while the process is profiled.
    std::vector<ProfiledSpan> spans;
    std::vector<Description> descriptions;
  };
  struct ProcessState {
    std::map<uint32_t, ThreadState> threads;
    absl::flat_hash_map<uint64_t, std::pair<uint32_t, ThreadState*>> open_ranges;  // By id.
    uint32_t step = kNowhere;
    uint32_t step_count = 0;
    bool is_profiled = false;
  };

  void FollowCall(const HostEvent& event);
  void FollowProfiler(const HostCall& call);
  uint32_t Begin(Kind kind, std::string_view name, uint32_t parent = kNowhere);
  void End(uint32_t op);
  void BeginOperator(Kind kind, std::string_view name);
  void EndOperator(Kind kind);
  void BeginStep(uint32_t number);
  void EndStep();
  void BeginRange(std::string_view name, uint64_t id);
  void EndRange(uint64_t id);
  void Mark(std::string_view text);
  uint32_t Keep(DeclaredTensor tensor);
  void Declare(uint32_t tensor);
  void PlaceInside(const ProfiledSpan& span, const ThreadState& thread);
  void Describe(const Description& description, const ThreadState& thread);

  absl::node_hash_map<std::tuple<uint32_t, Kind, std::string_view>, Operator::Type> types_;
  std::deque<std::pair<uint32_t, Place>> places_;     // Each holds from that call on.
  absl::flat_hash_map<uint32_t, uint32_t> profiled_;  // The profiler's operator, by call.
  absl::flat_hash_map<uint32_t, Details> details_;    // By operator.
  std::deque<DeclaredTensor> tensors_;
  absl::flat_hash_map<const char*, uint32_t> tensor_of_mark_;
  absl::flat_hash_map<uint32_t, absl::InlinedVector<uint32_t, 4>> declared_;  // By operator.
  std::map<uint32_t, ProcessState> processes_;
  // Of the call that is being followed.
  uint32_t call_ = 0;
  std::pair<uint32_t, uint32_t> ids_;  // Its process and thread.
  ProcessState* process_ = nullptr;
  ThreadState* thread_ = nullptr;
  Place place_;
};

}  // namespace npusan
