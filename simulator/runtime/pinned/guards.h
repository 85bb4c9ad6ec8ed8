// Tells the recorder when the program touches pinned memory that a copy may still be using.
//
// From the submission of a copy until the host has waited for it, its pages are protected. The
// first access to its bytes is reported, and replay judges whether that is a race. All of this is
// thread-safe, and does nothing in a program that is not recorded.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>

#include "common/geometry/box.h"

namespace npusan::simulator {

// One end of a copy.
struct PinnedUse {
  Range bytes;
  Range block;  // Around it. Its first and last page are the block's alone if it `owns_pages`.
  bool owns_pages = false;
  bool is_target = false;
};

// Guarded copies are numbered as they end. This is 0 for one that has not.
using CopyNumber = std::shared_ptr<std::atomic<uint64_t>>;

// The copies that have ended before some point of a stream.
struct EndedCopies {
  const void* stream = nullptr;
  uint64_t own = 0;     // Those of that stream, up to this number.
  uint64_t others = 0;  // Those of any stream.
};

// Null if nothing is guarded.
CopyNumber GuardPinned(std::span<const PinnedUse> uses, const void* stream);
void NoteCopyEnded(const CopyNumber& copy);
uint64_t CopiesEnded();
// The host has waited for these.
void Unguard(const EndedCopies& copies);
void Unguard(Range bytes);
void UnguardAll();

// The simulator's own accesses, which pass the guards.
void MovePastGuards(void* target, const void* source, size_t bytes);
class OwnAccess {
 public:
  OwnAccess();
  OwnAccess(const OwnAccess&) = delete;
  OwnAccess& operator=(const OwnAccess&) = delete;
  ~OwnAccess();
};

// A system call fails on a protected page, so the pages of its buffer stay open while this lives.
class SystemCallBuffer {
 public:
  SystemCallBuffer(const void* memory, size_t bytes);
  SystemCallBuffer(const SystemCallBuffer&) = delete;
  SystemCallBuffer& operator=(const SystemCallBuffer&) = delete;
  ~SystemCallBuffer();

 private:
  Range pages_;
  std::optional<size_t> slot_;
};

// Reports the bytes that a system call has moved, if they are guarded.
void NoteSystemAccess(const void* memory, size_t bytes, bool writes, const void* caller);
// Whether the program's calls of the C library come to system_calls.cc.
bool SeesSystemCalls();

}  // namespace npusan::simulator
