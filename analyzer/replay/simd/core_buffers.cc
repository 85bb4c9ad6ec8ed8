#include "analyzer/replay/simd/core_buffers.h"

#include <algorithm>

#include "analyzer/replay/memory/memory_map.h"
#include "analyzer/wording.h"

namespace npusan {
namespace {

using Entry = CoreBuffers::Entry;
using State = Entry::State;
using Cause = TensorFault::Cause;

TensorFault FaultAt(Cause cause, const Site* site, const Actor& actor, const Entry* entry) {
  TensorFault fault{.cause = cause, .site = site, .actor = actor};
  if (entry != nullptr) {
    fault.kind = entry->origin;
    fault.space = entry->space;
    fault.buffer = fault.bytes = entry->range;
    fault.declared = entry->allocated;
    fault.allocated = entry->taken;
  }
  return fault;
}

TensorFault FaultAt(Cause cause, const Event& event, const Entry* entry,
                    const Site* earlier = nullptr) {
  TensorFault fault = FaultAt(cause, event.site, event.actor, entry);
  fault.earlier = earlier;
  return fault;
}

// The free that ended a tensor of this generation, or null if it lives.
const Site* FreeOf(const Entry& entry, uint64_t generation) {
  const bool is_current = entry.state != State::kFree && generation == entry.allocation.generation;
  return is_current ? nullptr : entry.frees[generation % kGenerations];
}

}  // namespace

void CoreBuffers::Start(const ReplayContext& context) {
  context_ = &context;
  entries_.clear();
  is_broken_ = false;
  pipe_end_ = written_end_ = 0;
  clobbered_ = {};
}

void CoreBuffers::Break(const TensorFault& fault) {
  if (!std::exchange(is_broken_, true)) Tell(fault);
}

void CoreBuffers::Note(const Event& event) {
  const Op op = event.instruction.op();
  if (op == Op::npusan_buffer) return Declare(event);
  if (op == Op::npusan_too_many_buffers) {
    TensorFault fault = FaultAt(Cause::kTooManyBuffers, event, nullptr);
    fault.count = event.instruction.As<forms::BufferCount>().wanted;
    fault.most = event.instruction.As<forms::BufferCount>().most;
    return Break(fault);
  }
  const auto call = event.instruction.As<forms::QueueCall>();
  Entry* entry = Find(call.buffer);
  if (call.queue == 0) {
    Break(FaultAt(Cause::kNoBuffers, event, nullptr));
  } else if (op == Op::npusan_enqueue) {
    Enqueue(event, call, entry);
  } else if (op == Op::npusan_dequeue) {
    Dequeue(event, call, entry);
  } else if (op == Op::npusan_free_tensor) {
    Free(event, call, entry);
  } else if (op == Op::npusan_alloc_tensor && entry != nullptr) {
    Allocate(event, call, *entry);
  }
}

void CoreBuffers::Declare(const Event& event) {
  const auto note = event.instruction.As<forms::Buffer>();
  if (note.buffer == entries_.size() + 1) entries_.emplace_back();
  Entry* entry = Find(note.buffer);
  if (entry == nullptr || note.space >= kSpaceCount) return;
  *entry = {};
  entry->kind = Buffer::Kind::kOnChip;
  entry->range = RangeAt(note.address, note.bytes);
  entry->allocated = event.site;
  entry->origin = static_cast<BufferKind>(note.kind);
  entry->space = static_cast<Space>(note.space);
  if (entry->origin == BufferKind::kScratch) return UseScratch(event, entry->range);
  entry->is_librarys = IsInHighLevelApi(*event.site);
  if (entry->origin == BufferKind::kMissing) {
    entry->room = Range();
    return;
  }
  if (entry->space == Space::kUb && note.in_pool == 0 && entry->origin <= BufferKind::kPool) {
    pipe_end_ = entry->range.end;
  }
  CheckRoom(event, note, *entry);
}

void CoreBuffers::CheckRoom(const Event& event, const forms::Buffer& note, Entry& entry) const {
  // Addresses in the fixpipe buffer also name its banks.
  if (entry.space <= Space::kGm || entry.space == Space::kFixpipe) return;
  const Range memory{0, context_->trace.chip->capacity[Index(entry.space)]};
  const Range limit = note.in_pool != 0 ? RangeAt(note.pool_address, note.pool_bytes) : memory;
  if (limit.Contains(entry.range) && memory.Contains(entry.range)) return;
  if (entry.origin != BufferKind::kFixed) entry.room = Common(limit, memory);
  // The buffers behind one that does not fit, and those in such a pool, have the same cause.
  if (limit.Contains(entry.range) ||
      (entry.range.begin > limit.end && entry.origin != BufferKind::kFixed)) {
    return;
  }
  TensorFault fault =
      FaultAt(note.in_pool != 0 ? Cause::kExceedsPool : Cause::kExceedsMemory, event, &entry);
  fault.limit = limit;
  const auto is_its_pool = [&](const Entry& pool) {
    return &pool != &entry && pool.origin == BufferKind::kPool && pool.space == entry.space &&
           pool.range == limit;
  };
  if (const auto pool = std::ranges::find_if(entries_, is_its_pool); pool != entries_.end()) {
    fault.earlier = pool->allocated;
  }
  Tell(fault);
}

void CoreBuffers::UseScratch(const Event& event, Range scratch) {
  if (written_end_ > scratch.begin) {
    clobbered_ = {scratch.begin, std::min(scratch.end, written_end_)};
    clobbered_by_ = event.site;
  }
  if (pipe_end_ <= scratch.begin) return;
  const auto covers = [&](const Entry& entry) {
    return entry.origin == BufferKind::kManaged && entry.space == Space::kUb && !entry.room &&
           !entry.is_librarys && entry.range.Overlaps(scratch);
  };
  const auto entry = std::find_if(entries_.rbegin(), entries_.rend(), covers);
  if (entry == entries_.rend()) return;
  TensorFault fault = FaultAt(Cause::kScratchInUse, event, &*entry);
  fault.bytes = Common(scratch, entry->range);
  Tell(fault);
}

void CoreBuffers::Allocate(const Event& event, const forms::QueueCall& call, Entry& entry) {
  entry.state = State::kHeld;
  entry.allocation = call;
  entry.taken = event.site;
  ++entry.lives;
  entry.pipes = 0;
}

void CoreBuffers::CheckOwner(const Event& event, const forms::QueueCall& call, const Entry& entry) {
  const forms::QueueCall& owner = entry.allocation;
  if (owner.queue == call.queue) return;
  if (entry.state != State::kPlain && (owner.from != call.from || owner.to != call.to)) {
    return Break(FaultAt(Cause::kOtherKindOfQueue, event, &entry));
  }
  Tell(FaultAt(Cause::kOtherQueue, event, &entry));
}

void CoreBuffers::Enqueue(const Event& event, const forms::QueueCall& call, Entry* entry) {
  if (entry == nullptr || entry->origin != BufferKind::kManaged) {
    return Break(FaultAt(Cause::kNeverAllocated, event, entry));
  }
  if (const Site* free = FreeOf(*entry, call.generation)) {
    return Break(FaultAt(Cause::kUsedAfterFree, event, entry, free));
  }
  if (entry->state == State::kQueued) {
    return Break(FaultAt(Cause::kQueuedTwice, event, entry, entry->queued));
  }
  if (call.depth != 0 && call.queued >= call.depth) {
    TensorFault fault = FaultAt(Cause::kBeyondDepth, event, entry);
    fault.most = call.depth;
    return Break(fault);
  }
  CheckOwner(event, call, *entry);
  if (entry->state == State::kPlain) return;
  entry->state = State::kQueued;
  entry->queued = event.site;
}

// A queue of depth 0 holds no tensors itself, and is told which one to wait for.
void CoreBuffers::Dequeue(const Event& event, const forms::QueueCall& call, Entry* entry) {
  const bool is_queued = entry != nullptr && entry->state == State::kQueued;
  if (call.depth != 0 ? call.queued == 0 : !is_queued) {
    return Break(FaultAt(Cause::kNothingQueued, event, nullptr));
  }
  if (!is_queued) return;
  entry->state = State::kHeld;
  entry->pipes = 0;
}

void CoreBuffers::Free(const Event& event, const forms::QueueCall& call, Entry* entry) {
  if (entry == nullptr || entry->state == State::kPlain) {
    return Break(FaultAt(Cause::kNeverAllocated, event, entry));
  }
  if (const Site* free = FreeOf(*entry, call.generation)) {
    return Break(FaultAt(Cause::kFreedTwice, event, entry, free));
  }
  if (entry->state == State::kQueued) {
    return Break(FaultAt(Cause::kFreedInQueue, event, entry, entry->queued));
  }
  CheckOwner(event, call, *entry);
  entry->state = State::kFree;
  entry->frees[entry->allocation.generation % kGenerations] = event.site;
}

bool CoreBuffers::AdmitUnusual(const Event& event, const Access& access, const forms::View& view,
                               Entry* entry) {
  const auto fault_of = [&](Cause cause, const Site* earlier) {
    TensorFault fault = FaultAt(cause, event, entry, earlier);
    fault.access = access.kind;
    fault.space = access.space;
    fault.bytes = access.hull;
    return fault;
  };
  if (entry == nullptr ? view.is_blank != 0 : entry->origin == BufferKind::kMissing) {
    Tell(fault_of(Cause::kNoMemory, nullptr));
    return false;
  }
  if (entry == nullptr) return true;
  if (entry->room && !entry->room->Contains(access.hull)) return false;
  if (const Site* free = FreeOf(*entry, view.generation)) {
    Tell(fault_of(Cause::kUsedAfterFree, free));
    return false;
  }
  // The pipe that made the data may go on reading it, and the scalar unit has flags of its own.
  const Pipe pipe = event.instruction.info->pipe;
  if (entry->state == State::kQueued && pipe == Pipe::kScalar) {
    if (access.writes()) Tell(fault_of(Cause::kUsedInQueue, entry->queued));
  } else if (entry->state == State::kQueued &&
             (access.writes() || (entry->pipes >> Index(pipe) & 1) == 0)) {
    Break(fault_of(Cause::kUsedInQueue, entry->queued));
    return false;
  }
  const auto meets = [&](const Piece& piece) {
    return Overlap(piece.extent, Box::Of(clobbered_)).has_value();
  };
  if (access.space == Space::kUb && access.hull.Overlaps(clobbered_) &&
      std::ranges::any_of(event.footprint->PiecesOf(access), meets)) {
    TensorFault fault = fault_of(Cause::kReadsScratch, clobbered_by_);
    fault.bytes = std::exchange(clobbered_, {});
    if (access.reads()) {
      Tell(fault);
    } else {
      // Of the two parts that a write may leave, the longer is still watched.
      const Range written = Common(access.hull, fault.bytes);
      clobbered_ = std::ranges::max(Range{fault.bytes.begin, written.begin},
                                    Range{written.end, fault.bytes.end}, {}, &Range::size);
    }
  }
  return true;
}

void CoreBuffers::Finish(const Actor& core) const {
  for (const Entry& entry : entries_) {
    if (entry.is_librarys) continue;
    if (entry.state == State::kHeld) Tell(FaultAt(Cause::kLeaked, entry.taken, core, &entry));
    if (entry.state == State::kQueued) {
      Tell(FaultAt(Cause::kLeftInQueue, entry.queued, core, &entry));
    }
  }
}

const Entry* CoreBuffers::HeldFrom(uint64_t queue) const {
  const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) {
    return entry.state >= State::kHeld && entry.allocation.queue == queue;
  });
  return found == entries_.end() ? nullptr : &*found;
}

}  // namespace npusan
