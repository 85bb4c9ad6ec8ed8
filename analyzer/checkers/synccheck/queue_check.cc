// synccheck's part for Ascend C's queues.
#include "analyzer/checkers/checkers.h"
#include "analyzer/checkers/synccheck/queue_misuse.h"
#include "analyzer/tensor_fault.h"
#include "analyzer/text.h"
#include "analyzer/wording.h"

namespace npusan {
namespace {

using Cause = TensorFault::Cause;

constexpr Kind kHarmlessMisuse{"synccheck", "queue-misuse", Severity::kWarning};

struct Wording {
  std::string message;  // What follows the name of the call.
  std::string fix;
};

std::optional<Wording> WordingOf(const TensorFault& fault) {
  const std::string earlier = fault.earlier == nullptr ? "" : Where(*fault.earlier);
  switch (fault.cause) {
    case Cause::kNoBuffers:
      return {{"is called on a queue that has no buffers", "call InitBuffer for this queue first"}};
    case Cause::kBeyondDepth:
      return {{Cat("puts one more tensor into a full queue of depth ", fault.most,
                   ", so an earlier one is lost"),
               Cat("call DeQue first, or give the queue a depth above ", fault.most)}};
    case Cause::kNothingQueued:
      return {{"is called on an empty queue", "call EnQue on this queue once before each DeQue"}};
    case Cause::kQueuedTwice:
      return {{"is given a tensor that is in a queue already",
               Cat("take it out with DeQue after the EnQue at ", earlier)}};
    case Cause::kFreedInQueue:
      return {{"frees a tensor that is still in its queue",
               Cat("take it out with DeQue after the EnQue at ", earlier)}};
    case Cause::kUsedInQueue:
      return {{Cat(Verb(fault.access), " a tensor that is in its queue"),
               Cat("use it before the EnQue at ", earlier, ", or after its DeQue")}};
    case Cause::kNeverAllocated:
      if (fault.site->instruction->op != Op::npusan_enqueue) return std::nullopt;
      return {{"is given a tensor that no queue gave out", "take the tensor from AllocTensor"}};
    case Cause::kOtherKindOfQueue:
      return {{"is given a tensor of a queue at another position, which needs other flags",
               "use the queue that gave out the tensor, or a TQueBind for both positions"}};
    case Cause::kOtherQueue:
      return {{"is given a tensor that this queue did not give out",
               "use the queue that gave out the tensor"}};
    case Cause::kLeftInQueue:
      return {
          {"puts a tensor into a queue that is never emptied, so its flag is still set when "
           "the kernel ends",
           "call DeQue and FreeTensor for it, or leave out the EnQue"}};
    default:
      return std::nullopt;
  }
}

class QueueCheck : public Checker {
 public:
  explicit QueueCheck(Findings& findings) : findings_(findings) {}

  void OnTensorFault(const TensorFault& fault) override {
    const std::optional<Wording> wording = WordingOf(fault);
    if (!wording) return;
    // The queue's flags never cover a scalar store, so racecheck tells whether its own do.
    const bool is_harmless =
        fault.cause == Cause::kOtherQueue ||
        (fault.cause == Cause::kUsedInQueue && fault.site->instruction->pipe == Pipe::kScalar);
    Finding& finding =
        findings_.Report(is_harmless ? kHarmlessMisuse : kQueueMisuse, fault.actor, fault.site);
    if (!finding.is_new()) return;
    finding.message = Cat(Operation(*fault.site), " ", wording->message);
    finding.fix = wording->fix;
    finding.Cite(fault.cause == Cause::kUsedInQueue ? Participle(fault.access) : "called",
                 fault.site);
    finding.Cite("enqueued", fault.earlier);
    finding.Cite("allocated", fault.allocated);
    finding.Cite("set aside", fault.declared);
    // The calls that treat one queue's tensors in such a way are one mistake.
    if (is_harmless) finding.cause = fault.declared->place + uint64_t{1};
  }

 private:
  Findings& findings_;
};

}  // namespace

std::unique_ptr<Checker> MakeQueueCheck(Findings& findings, const Settings&) {
  return std::make_unique<QueueCheck>(findings);
}

}  // namespace npusan
