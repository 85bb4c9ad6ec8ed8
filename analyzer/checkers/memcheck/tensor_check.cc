// memcheck's part for on-chip buffers: those that do not fit, and the lives of their tensors.
#include "analyzer/checkers/checkers.h"
#include "analyzer/checkers/memcheck/kinds.h"
#include "analyzer/tensor_fault.h"
#include "analyzer/text.h"
#include "analyzer/wording.h"

namespace npusan {
namespace {

using Cause = TensorFault::Cause;

// Nothing that this run did was harmed.
constexpr Kind kMayBeOutOfBounds{"memcheck", "out-of-bounds", Severity::kWarning, &kOutOfBounds};

std::string Name(const TensorFault& fault, std::string_view noun) {
  return Sized(fault.buffer.size(), Cat(NameOf(fault.space), " ", noun));
}

Extent ExtentOf(const TensorFault& fault, std::string_view noun) {
  return {fault.space,        Name(fault, noun),
          fault.bytes.begin,  static_cast<int64_t>(fault.bytes.begin - fault.buffer.begin),
          fault.bytes.size(), fault.buffer.size()};
}

class TensorCheck : public Checker {
 public:
  TensorCheck(Findings& findings, bool reports_leaks)
      : findings_(findings), reports_leaks_(reports_leaks) {}

  void OnTensorFault(const TensorFault& fault) override {
    switch (fault.cause) {
      case Cause::kExceedsMemory:
      case Cause::kExceedsPool:
        return ReportTooLarge(fault);
      case Cause::kTooManyBuffers:
        return ReportTooMany(fault);
      case Cause::kNoMemory:
        return ReportNoMemory(fault);
      case Cause::kScratchInUse:
      case Cause::kReadsScratch:
        return ReportScratch(fault);
      case Cause::kUsedAfterFree:
        return ReportUseAfterFree(fault);
      case Cause::kFreedTwice:
      case Cause::kNeverAllocated:
        if (fault.site->instruction->op == Op::npusan_free_tensor) ReportInvalidFree(fault);
        return;
      case Cause::kLeaked:
        if (reports_leaks_) ReportLeak(fault);
        return;
      default:
        return;
    }
  }

 private:
  // Nothing is set aside for a tensor that is given its address, so only its accesses can do harm.
  void ReportTooLarge(const TensorFault& fault) {
    const bool is_fixed = fault.kind == BufferKind::kFixed;
    Finding& finding =
        findings_.Report(is_fixed ? kMayBeOutOfBounds : kOutOfBounds, fault.actor, fault.site);
    if (!finding.is_new()) return;
    const std::string what = Name(fault, is_fixed                           ? "tensor"
                                         : fault.kind == BufferKind::kPool  ? "pool"
                                         : fault.kind == BufferKind::kArray ? "array"
                                                                            : "buffer");
    const std::string excess = Count(fault.buffer.end - fault.limit.end, "byte");
    if (fault.cause == Cause::kExceedsMemory) {
      finding.message = Cat(what, " ends ", excess, " past the ", fault.limit.size(), " bytes of ",
                            NameOf(fault.space));
      finding.fix = Cat("make the buffers in ", NameOf(fault.space), " smaller or fewer");
    } else if (fault.limit.empty()) {
      finding.message = Cat(what, " is taken from a pool that has no memory");
      finding.fix = "call InitBufPool for the pool first, and again after its Reset";
    } else {
      finding.message =
          Cat(what, " ends ", excess, " past its pool of ", Count(fault.limit.size(), "byte"));
      finding.fix = "make the pool larger, or its buffers smaller";
    }
    finding.Cite("set aside", fault.site);
    finding.Cite("pool made", fault.earlier);
  }

  void ReportTooMany(const TensorFault& fault) {
    Finding& finding = findings_.Report(kOutOfBounds, fault.actor, fault.site);
    if (!finding.is_new()) return;
    finding.message =
        Cat(Operation(*fault.site), " makes ", fault.count,
            " buffers in all, but its TPipe or TBufPool has records for ", fault.most);
    finding.fix = "join some buffers into one, or raise the second template argument of a TBufPool";
    finding.Cite("called", fault.site);
  }

  // All accesses through one buffer have one cause.
  void ReportNoMemory(const TensorFault& fault) {
    const bool has_buffer = fault.declared != nullptr;
    Finding& finding =
        findings_.Report(kOutOfBounds, fault.actor, has_buffer ? fault.declared : fault.site);
    finding.Cite(Participle(fault.access), fault.site);
    if (!finding.is_new()) return;
    finding.message = Cat(Operation(*fault.site), " ", Verb(fault.access), " a tensor ",
                          has_buffer ? "of a TBuf that has no memory" : "that was never assigned");
    finding.fix = has_buffer ? Cat("call InitBuffer for the TBuf before ", Where(*fault.declared))
                             : "take the tensor from a queue or a TBuf first";
    finding.Cite("taken", fault.declared);
    if (has_buffer) return;
    // The trace cannot tell such tensors apart.
    finding.cause = UINT64_MAX;
  }

  void ReportScratch(const TensorFault& fault) {
    const bool is_read = fault.cause == Cause::kReadsScratch;
    const Site* call = is_read ? fault.earlier : fault.site;
    Finding& finding =
        findings_.Report(is_read ? kOutOfBounds : kMayBeOutOfBounds, fault.actor, call);
    finding.cause = fault.declared->place + uint64_t{1};
    if (!finding.is_new()) return;
    finding.extent = ExtentOf(fault, "buffer");
    finding.message = Cat(Operation(*call), " keeps its own data at ", Hex(fault.bytes.begin),
                          ", inside ", finding.extent->buffer,
                          is_read ? Cat(", where ", Operation(*fault.site), " then reads it") : "");
    finding.fix = "leave the last 8 KiB of UB to the library";
    finding.Cite("overwritten", call);
    if (is_read) finding.Cite("read", fault.site);
    finding.Cite("set aside", fault.declared);
  }

  // One early free is one bug, however many accesses it leaves behind.
  void ReportUseAfterFree(const TensorFault& fault) {
    const bool is_access = fault.site->instruction->touches_memory();
    Finding& finding = findings_.Report(kUseAfterFree, fault.actor, fault.earlier);
    finding.Cite(is_access ? Participle(fault.access) : "enqueued", fault.site);
    if (!finding.is_new()) return;
    finding.extent = ExtentOf(fault, "tensor");
    finding.message = Cat(Operation(*fault.site), " ", is_access ? Verb(fault.access) : "is given",
                          " ", finding.extent->buffer, " after it was freed");
    finding.fix = Cat("move the FreeTensor at ", Where(*fault.earlier), " behind the last use");
    finding.Cite("freed", fault.earlier);
    finding.Cite("set aside", fault.declared);
  }

  void ReportInvalidFree(const TensorFault& fault) {
    Finding& finding = findings_.Report(kInvalidFree, fault.actor, fault.site);
    if (!finding.is_new()) return;
    const bool is_second = fault.cause == Cause::kFreedTwice;
    finding.message = Cat(Operation(*fault.site), " is given ",
                          is_second ? Cat(Name(fault, "tensor"), " that was already freed")
                                    : "a tensor that no queue gave out");
    finding.fix = "free each tensor once, and only if AllocTensor gave it out";
    finding.Cite("called", fault.site);
    finding.Cite("freed", fault.earlier);
    finding.Cite("set aside", fault.declared);
  }

  void ReportLeak(const TensorFault& fault) {
    Finding& finding = findings_.Report(kLeak, fault.actor, fault.site);
    if (!finding.is_new()) return;
    finding.extent = ExtentOf(fault, "tensor");
    finding.message = Cat(finding.extent->buffer, " is never freed");
    finding.fix = "call FreeTensor after its last use, or take it from a TBuf";
    finding.Cite("allocated", fault.site);
    finding.Cite("set aside", fault.declared);
  }

  Findings& findings_;
  bool reports_leaks_;
};

}  // namespace

std::unique_ptr<Checker> MakeTensorCheck(Findings& findings, const Settings& settings) {
  return std::make_unique<TensorCheck>(findings, IsOn(settings, "leaks"));
}

}  // namespace npusan
