#include "analyzer/sync_wording.h"

#include <algorithm>

#include "analyzer/text.h"
#include "analyzer/wording.h"

namespace npusan {
namespace {

using enum Pipe;

// Ascend C's HardEvent lacks these pairs of pipes.
bool HasHardEvent(Pipe from, Pipe to) {
  const auto is = [&](Pipe a, Pipe b) { return (from == a && to == b) || (from == b && to == a); };
  if (from == kScalar) return to == kVector || to == kMte2 || to == kMte3;
  return !is(kMte1, kScalar) && !is(kMatrix, kMte3) && !(from == kMte3 && to == kFix);
}

// Whether a TQue can carry a tensor from the first pipe to the second.
bool HasQueue(Pipe writer, Pipe reader) {
  constexpr std::array<std::pair<Pipe, Pipe>, 6> kQueues{{{kMte2, kVector},
                                                          {kVector, kMte3},
                                                          {kMte2, kMte3},
                                                          {kMte2, kMte1},
                                                          {kMte1, kMatrix},
                                                          {kMatrix, kFix}}};
  return std::ranges::count(kQueues, std::pair(writer, reader)) != 0;
}

std::string FlagCall(Dialect dialect, const std::array<const char*, 3>& names, Pipe from, Pipe to,
                     const std::string& id) {
  if (dialect == Dialect::kAscendc && HasHardEvent(from, to)) {
    return Cat(names[Index(dialect)], "<HardEvent::", NameOf(from), "_", NameOf(to), ">(", id, ")");
  }
  return Cat(names[dialect == Dialect::kCApi ? 1 : 0], "(PIPE_", NameOf(from), ", PIPE_",
             NameOf(to), ", ", id, ")");
}

}  // namespace

Dialect DialectOf(const Site& site) {
  const Frame* user = UserFrame(site);
  if (user == nullptr || user == site.frames.data()) return Dialect::kBuiltins;
  const std::string& called = (user - 1)->function;
  if (called.starts_with("asc_")) return Dialect::kCApi;
  const bool is_capitalized = called[0] >= 'A' && called[0] <= 'Z';
  return is_capitalized || called.starts_with("operator") ? Dialect::kAscendc : Dialect::kBuiltins;
}

std::string SetFlagCall(Dialect dialect, Pipe from, Pipe to, const std::string& id) {
  return FlagCall(dialect, {"set_flag", "asc_sync_notify", "SetFlag"}, from, to, id);
}

std::string WaitFlagCall(Dialect dialect, Pipe from, Pipe to, const std::string& id) {
  return FlagCall(dialect, {"wait_flag", "asc_sync_wait", "WaitFlag"}, from, to, id);
}

std::string CoreWaitCall(Dialect dialect) {
  return dialect == Dialect::kAscendc ? "CrossCoreWaitFlag" : "wait_flag_dev";
}

std::string BarrierCall(Dialect dialect, Pipe pipe) {
  if (dialect == Dialect::kAscendc) return Cat("PipeBarrier<PIPE_", NameOf(pipe), ">()");
  return Cat(dialect == Dialect::kCApi ? "asc_sync_pipe" : "pipe_barrier", "(PIPE_", NameOf(pipe),
             ")");
}

std::string FlushCall(Dialect dialect) {
  return dialect == Dialect::kAscendc ? "DataCacheCleanAndInvalid" : "dcci";
}

// A set that its wait follows at once needs no set before a loop and no wait after it. So it is the
// one form that is right wherever the earlier access is, in an earlier iteration too.
std::string OrderPipes(const Touch& earlier, const Touch& later, Space space) {
  const Dialect dialect = std::max(DialectOf(*earlier.site), DialectOf(*later.site));
  const Pipe from = earlier.actor.pipe, to = later.actor.pipe;
  const std::string before = Before(*earlier.site, *later.site);
  if (from == to) return Cat("add ", BarrierCall(dialect, from), " just before ", before);
  std::string fix = Cat("add ", SetFlagCall(dialect, from, to, "id"), " and ",
                        WaitFlagCall(dialect, from, to, "id"), " just before ", before,
                        ", with an event id that is free");
  if (space == Space::kGm) {
    if (from != kScalar || earlier.site->instruction->op != Op::npusan_store) return fix;
    return Cat(fix, ", and a ", FlushCall(dialect), " after the store at ", Where(*earlier.site));
  }
  if (dialect != Dialect::kAscendc) return fix;
  const std::string after = Before(*later.site, *earlier.site);
  if (earlier.kind != AccessKind::kRead && HasQueue(from, to)) {
    fix += Cat("; or use a TQue, with EnQue after ", after, " and DeQue before ", before);
  } else if (earlier.kind == AccessKind::kRead && HasQueue(to, from)) {
    fix +=
        Cat("; or use a TQue, with FreeTensor after ", after, " and AllocTensor before ", before);
  }
  return fix;
}

std::string OrderBeforeSignal(const Touch& access, const Site& signal, bool follows) {
  const Dialect dialect = std::max(DialectOf(*access.site), DialectOf(signal));
  const std::string at = Before(*access.site, signal), barrier = BarrierCall(dialect, kAll);
  const bool is_cached = access.site->instruction->op == Op::npusan_store;
  const std::string flush = is_cached ? Cat("a ", FlushCall(dialect), " and ") : "";
  if (follows) {
    return Cat("move ", Before(signal, *access.site), " above ", at,
               ", which lets the other core go on, and add ", flush, barrier, " between them");
  }
  std::string fix =
      Cat("add ", flush, barrier, " just before ", at, ", which lets the other core go on before ",
          Before(signal, *access.site), " is complete");
  if (signal.instruction->op != Op::ffts_cross_core_sync || access.actor.pipe == kScalar)
    return fix;
  return Cat(fix, "; or signal from PIPE_", NameOf(access.actor.pipe));
}

// A signal in mode 0 arrives only when all cores have sent it, so a core that skips it blocks all.
std::string OrderCores(const Touch& first, const Touch& second) {
  const Dialect dialect = std::max(DialectOf(*first.site), DialectOf(*second.site));
  const bool is_ascendc = dialect == Dialect::kAscendc;
  const LaunchShape& shape = first.actor.launch->shape;
  const CoreKind kind = shape.KindOf(first.actor.core);
  const bool are_alike = kind == shape.KindOf(second.actor.core);
  const bool in_one_block = shape.BlockOf(first.actor.core) == shape.BlockOf(second.actor.core);
  // A signal cannot come from the scalar pipe, or from all pipes at once.
  const bool drains = first.actor.pipe == kScalar || first.actor.pipe == kAll;
  const std::string_view pipe = NameOf(!drains                   ? first.actor.pipe
                                       : kind == CoreKind::kCube ? kFix
                                                                 : kMte3);
  const auto signal = [&](int mode) {
    return is_ascendc ? Cat("CrossCoreSetFlag<", mode, ", PIPE_", pipe, ">")
                      : Cat("ffts_cross_core_sync(PIPE_", pipe, ", ...) in mode ", mode);
  };
  const std::string wait = CoreWaitCall(dialect);
  std::string fix = "order the cores: add ";
  if (first.site->instruction->op == Op::npusan_store) fix += Cat("a ", FlushCall(dialect), ", ");
  if (drains) fix += Cat(BarrierCall(dialect, kAll), ", ");
  if (are_alike) {
    return Cat(fix, signal(0), " and ", wait, " ", Between(*first.site, *second.site),
               ", where all ", NameOf(kind), " cores reach them equally often",
               is_ascendc && kind == CoreKind::kVector ? "; SyncAll() does the same" : "");
  }
  // Mode 2 stays within a block, so the senders of all blocks must first meet.
  if (!in_one_block) fix += Cat(signal(0), ", ", wait, " and ");
  return Cat(fix, signal(2), " after ", Before(*second.site, *first.site), " on every ",
             NameOf(kind), " core, and ", wait, " before ", Before(*first.site, *second.site),
             " on every ", NameOf(shape.KindOf(second.actor.core)), " core");
}

}  // namespace npusan
