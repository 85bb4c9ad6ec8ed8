// The on-chip buffers of one core, and where each is in its way through a queue:
//
//   free -AllocTensor-> held -EnQue-> queued -DeQue-> held -FreeTensor-> free
#pragma once

#include <array>
#include <deque>

#include "analyzer/replay/context.h"
#include "analyzer/tensor_fault.h"

namespace npusan {

class CoreBuffers {
 public:
  struct Entry : Buffer {
    // A buffer that no queue has given out is always usable.
    enum class State : uint8_t { kPlain, kFree, kHeld, kQueued };

    BufferKind origin = BufferKind::kManaged;
    Space space = Space::kNone;
    bool is_librarys = false;  // One of the library's own, such as Matmul's.
    // Set if it was reported for not fitting into these bytes.
    std::optional<Range> room;

    State state = State::kPlain;
    forms::QueueCall allocation{};
    const Site* taken = nullptr;
    const Site* queued = nullptr;
    std::array<const Site*, kGenerations> frees{};
    uint32_t pipes = 0;  // That have touched it since it was last given out.
  };

  void Start(const ReplayContext& context);

  // Takes one of the notes of tensors.def, but for a view.
  void Note(const Event& event);
  // Null for a tensor that came from no known buffer.
  Entry* Find(uint64_t number) {
    return number - 1 < entries_.size() ? &entries_[number - 1] : nullptr;
  }
  // Returns false if it has told of a fault that accounts for all else about the access.
  bool Admit(const Event& event, const Access& access, const forms::View& view, Entry* entry) {
    const bool is_usual =
        entry != nullptr && !entry->room && clobbered_.empty() &&
        (entry->state == Entry::State::kPlain ||
         (entry->state == Entry::State::kHeld && view.generation == entry->allocation.generation));
    if (entry != nullptr && access.writes() && access.space == Space::kUb) {
      written_end_ = std::max(written_end_, access.hull.end);
    }
    if (!is_usual && !AdmitUnusual(event, access, view, entry)) return false;
    if (entry != nullptr) entry->pipes |= 1U << Index(event.instruction.info->pipe);
    return true;
  }
  // The kernel has returned.
  void Finish(const Actor& core) const;

  // A misuse has left the library's own records wrong, so its flags and addresses mean nothing now.
  bool is_broken() const { return is_broken_; }
  // For a queue without a free buffer: one that is still out.
  const Entry* HeldFrom(uint64_t queue) const;

 private:
  using Cause = TensorFault::Cause;

  void Declare(const Event& event);
  void CheckRoom(const Event& event, const forms::Buffer& note, Entry& entry) const;
  void UseScratch(const Event& event, Range scratch);
  void Allocate(const Event& event, const forms::QueueCall& call, Entry& entry);
  void Enqueue(const Event& event, const forms::QueueCall& call, Entry* entry);
  void Dequeue(const Event& event, const forms::QueueCall& call, Entry* entry);
  void Free(const Event& event, const forms::QueueCall& call, Entry* entry);
  void CheckOwner(const Event& event, const forms::QueueCall& call, const Entry& entry);
  bool AdmitUnusual(const Event& event, const Access& access, const forms::View& view,
                    Entry* entry);
  void Tell(const TensorFault& fault) const { context_->Tell(&Checker::OnTensorFault, fault); }
  void Break(const TensorFault& fault);

  const ReplayContext* context_ = nullptr;
  std::deque<Entry> entries_;  // Placements point to these.
  bool is_broken_ = false;
  uint64_t pipe_end_ = 0;     // Of the bytes of UB that the TPipe has given out.
  uint64_t written_end_ = 0;  // Of those that were written through a buffer.
  Range clobbered_;           // Some of those, which the library has since used as scratch.
  const Site* clobbered_by_ = nullptr;
};

}  // namespace npusan
