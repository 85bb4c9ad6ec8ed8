// memcheck: accesses outside their bounds or their buffer's life, misalignment, and misused calls.
#include "absl/container/flat_hash_set.h"
#include "analyzer/checkers/checkers.h"
#include "analyzer/checkers/memcheck/kinds.h"
#include "analyzer/checkers/memcheck/parameter_check.h"
#include "analyzer/checkers/memcheck/register_check.h"
#include "analyzer/checkers/memcheck/scalar_check.h"
#include "analyzer/host_wording.h"
#include "analyzer/text.h"
#include "analyzer/undefined_use.h"
#include "analyzer/wording.h"
#include "common/isa/operand_overlap.h"
#include "common/trace/limits.h"

namespace npusan {
namespace {

constexpr Kind kReadsTail{"memcheck", "out-of-bounds", Severity::kWarning, &kOutOfBounds};
constexpr Kind kMisaligned{"memcheck", "misaligned", Severity::kError};
constexpr Kind kApiError{"memcheck", "api-error", Severity::kWarning};

// The bytes outside the bounds. Filler may lie under the data, and then it alone counts.
uint64_t CountOutside(const Footprint& footprint, const Access& access, Range bounds) {
  uint64_t total = 0;
  for (const Piece& piece : footprint.PiecesOf(access)) {
    const uint64_t outside = BytesOutside(piece.extent, bounds);
    if (piece.content == Content::kFiller && piece.extent.hull() == access.hull) return outside;
    total += outside;
  }
  return total;
}

// One buffer that is too small is overrun by all that use it.
uint64_t CauseOfOverrun(const Event& event, const Access& access, const Placement& placement) {
  if (placement.bound == Placement::Bound::kNone) return 0;
  const Buffer* buffer = placement.buffer;
  const Range range =
      buffer != nullptr && access.space != Space::kGm ? buffer->range : placement.bounds;
  // Other bounds than an allocation's may be another tensor's in the next kernel.
  const bool is_of_kernel =
      placement.bound != Placement::Bound::kAllocation && event.actor.launch != nullptr;
  return CauseNamed(Cat(is_of_kernel ? event.actor.launch->kernel : "", NameOf(access.space),
                        range.begin, "-", range.end, "@",
                        buffer != nullptr && buffer->allocated ? buffer->allocated->place : 0));
}

// Describes the occurrence that reaches furthest, because that says what size would be enough.
void ReportOutOfBounds(const Event& event, const Access& access, const Placement& placement,
                       Findings& findings) {
  const bool is_tail = placement.fault == Placement::Fault::kReadsTail;
  Finding& finding = findings.Report(is_tail ? kReadsTail : kOutOfBounds, event.actor, event.site);
  const Range bounds = placement.bounds;
  const bool is_before = access.hull.begin < bounds.begin;
  const uint64_t reach = access.hull.empty() || placement.bound == Placement::Bound::kNone ? 0
                         : is_before ? bounds.begin - access.hull.begin
                                     : access.hull.end - std::min(access.hull.end, bounds.end);
  if (!finding.Outranks(std::min<uint64_t>(reach, UINT32_MAX))) return;
  finding.cause = CauseOfOverrun(event, access, placement);
  const uint64_t outside = CountOutside(*event.footprint, access, bounds);
  const uint64_t first = bounds.Contains(access.hull.begin) ? bounds.end : access.hull.begin;
  finding.extent = ExtentOf(access.space, placement, {first, first + outside});
  const std::string what =
      Cat(Operation(*event.site), " ", Verb(access.kind), " ", Count(outside, "byte"));
  const std::string distance =
      reach == outside || reach == 0 ? "" : Cat(", up to ", Count(reach, "byte"));
  if (placement.bound == Placement::Bound::kNone) {
    finding.message = Cat(what, " at ", Hex(first), ", where nothing is allocated");
  } else if (placement.bound != Placement::Bound::kCapacity) {
    finding.message = Cat(what, distance, is_before ? " before the start of " : " past the end of ",
                          finding.extent->buffer);
  } else if (bounds.empty()) {
    finding.message = Cat(what, " of ", NameOf(access.space), ", which this kind of core lacks");
  } else {
    finding.message =
        Cat(what, distance, " outside the ", bounds.size(), " bytes of ", NameOf(access.space));
  }
  if (is_tail) {
    finding.message += ", within its last 32-byte block";
    finding.fix = "leave the extra bytes unused, or copy the exact length with DataCopyPad";
  }
  finding.Cite(Participle(access.kind), event.site);
  CiteLifetime(placement.buffer, finding);
}

// One early free is one bug, however many accesses it leaves behind.
void ReportUseAfterFree(const Buffer& buffer, const Touch& touch, bool was_in_flight,
                        Findings& findings) {
  Finding& finding = findings.Report(touch.is_assumed() ? kAssumedUseAfterFree : kUseAfterFree,
                                     touch.actor, buffer.freed);
  findings.Explain({touch.site, Space::kGm, touch.hull});
  finding.Cite(Participle(touch.kind), touch.site);
  if (!finding.is_new()) return;
  finding.extent = ExtentOf(Space::kGm, &buffer, touch.hull);
  finding.message =
      Cat(Operation(*touch.site), " ", Verb(touch.kind), " ", Describe(buffer),
          was_in_flight ? " that the host frees without waiting for it" : " after it was freed",
          Assumption(touch));
  if (was_in_flight) {
    finding.fix = OrderBeforeFree(*buffer.freed);
  }
  CiteLifetime(&buffer, finding);
  CiteLaunch(touch.actor, finding);
}

void ReportMisaligned(const Event& event, const Access& access, const Placement& placement,
                      Findings& findings) {
  Finding& finding = findings.Report(kMisaligned, event.actor, event.site);
  if (!finding.is_new()) return;
  finding.message =
      Cat(Operation(*event.site), " ", Verb(access.kind), " ", NameOf(access.space), " at ",
          Hex(access.address), ", which is not a multiple of ", access.alignment);
  finding.extent = ExtentOf(access.space, placement.buffer,
                            {access.address, access.address + access.data_bytes});
  finding.Cite(Participle(access.kind), event.site);
}

void CheckAccesses(const Event& event, Findings& findings) {
  for (size_t i = 0; i < event.placements.size(); ++i) {
    const Access& access = event.footprint->accesses[i];
    const Placement& placement = event.placements[i];
    if (placement.fault == Placement::Fault::kOutOfBounds ||
        placement.fault == Placement::Fault::kReadsTail) {
      ReportOutOfBounds(event, access, placement, findings);
    } else if (placement.fault == Placement::Fault::kFreed) {
      ReportUseAfterFree(*placement.buffer, {event.site, event.actor, access.kind, access.hull},
                         false, findings);
    }
    if ((access.address & (access.alignment - 1)) != 0 && access.piece_count != 0) {
      ReportMisaligned(event, access, placement, findings);
    }
  }
}

void CheckOverlap(const Event& event, Findings& findings) {
  const std::vector<Access>& accesses = event.footprint->accesses;
  const auto meets_target = [&](const Access& source) {
    return source.hull.Overlaps(accesses[0].hull);
  };
  if (std::none_of(accesses.begin() + 1, accesses.end(), meets_target)) return;
  // Such an access is out of bounds, or replay would have stopped at it.
  if (std::ranges::max(accesses, {}, &Access::runs).runs > limits::kRunsOfAccess) return;
  const auto shared = IllegalOperandOverlap(event.instruction, *event.footprint, *event.registers);
  if (!shared) return;
  Finding& finding = findings.Report(kOperandOverlap, event.actor, event.site);
  if (!finding.is_new()) return;
  finding.message =
      Cat(Operation(*event.site),
          " writes over a source that it has yet to read, so its result is undefined");
  finding.fix = event.effect == Effect::kLanes
                    ? "make the target the same bytes as the source, or none of them"
                    : "give the target bytes of its own";
  finding.extent = ExtentOf(Space::kUb, nullptr, *shared);
  finding.Cite("issued", event.site);
}

class MemcheckShard : public Shard {
 public:
  MemcheckShard(const Actor& core, Findings& findings)
      : core_(core), findings_(findings), scalars_(findings) {
    wants_controls = true;
  }

  void OnAccess(const Event& event) override {
    if (event.effect == Effect::kScalar) {
      scalars_.OnAccess(event);
      if (!scalars_.Explains(*event.site)) CheckAccesses(event, findings_);
      return;
    }
    if (scalars_.Explains(*event.site)) return;
    if (!event.footprint->has_valid_operands && CheckParameters(event, findings_)) return;
    CheckAccesses(event, findings_);
    if (event.actor.pipe == Pipe::kVector) {
      CheckOverlap(event, findings_);
    } else if (event.footprint->accesses[0].runs > 1) {
      CheckWrittenTwice(event, findings_);
    }
  }
  void OnControl(const Event& event) override {
    if (event.effect == Effect::kRegister) registers_.OnWrite(event);
    if (event.effect == Effect::kNote) scalars_.OnNote(event);
    if (event.footprint != nullptr) CheckIdleAddresses(event, findings_);
  }
  void OnEnd(const Registers& registers) override { registers_.OnEnd(registers, core_, findings_); }

 private:
  Actor core_;
  Findings& findings_;
  RegisterCheck registers_;
  ScalarCheck scalars_;
};

class Memcheck : public Checker {
 public:
  Memcheck(Findings& findings, bool reports_leaks)
      : findings_(findings), reports_leaks_(reports_leaks) {}

  std::unique_ptr<Shard> StartCore(const Actor& core) override {
    return std::make_unique<MemcheckShard>(core, findings_);
  }
  void OnTransfer(const Event& event) override { CheckAccesses(event, findings_); }
  void OnUndefinedUse(const UndefinedUse& use) override {
    findings_.Explain(ScalarCheck::ValueOf(use.event.site));
  }
  void OnFreeInFlight(const Buffer& buffer, const Touch& touch) override {
    ReportUseAfterFree(buffer, touch, true, findings_);
  }

  void OnInvalidFree(const Site& site, uint64_t address, const Buffer* near) override {
    if (near != nullptr && near->freed == nullptr) {
      wrongly_freed_.emplace(near->allocated, near->range.begin);
    }
    Finding& finding = findings_.Report(kInvalidFree, {}, &site);
    if (!finding.is_new()) return;
    finding.message = Cat(site.name(), " is given ");
    if (near == nullptr) {
      finding.message += Cat(Hex(address), ", which was never allocated");
    } else if (address != near->range.begin) {
      finding.message +=
          Cat("an address ", Count(address - near->range.begin, "byte"), " into ", Describe(*near));
    } else {
      finding.message +=
          Cat(Describe(*near), near->freed != nullptr ? " that was already freed"
                                                      : ", which another call must free");
    }
    if (near != nullptr) finding.extent = ExtentOf(Space::kGm, near, {address, near->range.end});
    finding.Cite("called", &site);
    CiteLifetime(near, finding);
  }

  void OnLeak(const Buffer& buffer) override {
    if (!reports_leaks_ || wrongly_freed_.contains({buffer.allocated, buffer.range.begin})) return;
    Finding& finding = findings_.Report(kLeak, {}, buffer.allocated);
    if (finding.is_new()) {
      finding.extent = ExtentOf(Space::kGm, &buffer, buffer.range);
      finding.message = Cat(Describe(buffer), " is never freed");
      CiteLifetime(&buffer, finding);
    } else {
      Extent& all = *finding.extent;
      all.buffer_size = all.size += buffer.range.size();
      all.buffer = Cat(finding.count, " allocations");
      finding.message = Cat(finding.count, " allocations, ", finding.extent->size,
                            " bytes in all, are never freed");
    }
  }

  void OnFailedCall(const Site& site, int32_t status) override {
    if (CheckRefusedLaunch(site, status, findings_)) return;
    Finding& finding = findings_.Report(kApiError, {}, &site);
    if (!finding.is_new()) return;
    finding.message = Cat(Operation(site), " fails with status ", status);
    finding.Cite("called", &site);
  }

 private:
  Findings& findings_;
  bool reports_leaks_;
  // Blocks that stay allocated because of an invalid free, and so are no leak of their own.
  absl::flat_hash_set<std::pair<const Site*, uint64_t>> wrongly_freed_;
};

}  // namespace

std::unique_ptr<Checker> MakeMemcheck(Findings& findings, const Settings& settings) {
  return std::make_unique<Memcheck>(findings, IsOn(settings, "leaks"));
}

}  // namespace npusan
