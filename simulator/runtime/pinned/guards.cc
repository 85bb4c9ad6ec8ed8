#include "simulator/runtime/pinned/guards.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <map>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "common/geometry/multiples.h"
#include "simulator/core/crash.h"

// The recorder defines this, if it is loaded.
extern "C" [[gnu::weak, gnu::visibility("default")]] void __sanitizer_report_access(
    void* memory, uint32_t writes, const void* instruction);

namespace npusan::simulator {
namespace {

struct Guard {
  Range bytes;
  Range pages;
  bool blocks_reads;
  const void* stream;
  CopyNumber number;

  Range PagesIn(Range range) const {
    return {std::max(range.begin, pages.begin), std::min(range.end, pages.end)};
  }
};

struct Guards {
  std::mutex mutex;
  std::multimap<uint64_t, Guard> by_start;  // Of their bytes.
  uint64_t widest = 0;
  // Reads and writes through this file ignore the protection.
  int memory_file = open("/proc/self/mem", O_RDWR | O_CLOEXEC);
};

constinit std::atomic<Guards*> all_guards;
constinit std::atomic<bool> has_guards;
constinit std::atomic<uint64_t> copies_ended;
constinit thread_local int own_depth = 0;
constinit thread_local Range stepped;  // The pages that are open for one instruction.

// The pages that system calls are using. A call may begin before any guard exists, or in a signal
// handler, so these take no lock.
struct OpenPages {
  std::atomic<uint64_t> begin, end;
};
constinit std::array<OpenPages, 256> open_pages;

// Each step costs as much as thousands of plain accesses. Once a process has spent these, a page is
// guarded only if the copy has all of it.
constinit std::atomic<int64_t> steps_left = 1 << 14;

uint64_t PageBytes() { return getpagesize(); }
Range PagesAround(Range bytes) {
  return {bytes.begin / PageBytes() * PageBytes(), RoundUp(bytes.end, PageBytes())};
}
Range PagesWithin(Range bytes) {
  return {RoundUp(bytes.begin, PageBytes()), bytes.end / PageBytes() * PageBytes()};
}
Range RangeOf(const void* memory, size_t bytes) {
  const auto address = reinterpret_cast<uint64_t>(memory);
  return {address, address + bytes};
}
void Protect(Range pages, int rights) {
  if (!pages.empty()) mprotect(reinterpret_cast<void*>(pages.begin), pages.size(), rights);
}

// The guards, locked. The thread's own accesses and system calls then pass unseen.
class LockedGuards {
 public:
  LockedGuards() : guards_(*all_guards), lock_(guards_.mutex) {}
  LockedGuards(const LockedGuards&) = delete;
  LockedGuards& operator=(const LockedGuards&) = delete;
  ~LockedGuards() { has_guards = !guards_.by_start.empty(); }

  Guards* operator->() const { return &guards_; }

  // Calls visit(guard) for those that protect some of `pages`.
  void ForEachOn(Range pages, auto visit) const {
    const uint64_t reach = guards_.widest + PageBytes();
    for (auto it = guards_.by_start.lower_bound(pages.begin - std::min(pages.begin, reach));
         it != guards_.by_start.end() && it->first < pages.end; ++it) {
      if (!it->second.pages.empty() && it->second.pages.Overlaps(pages)) visit(it->second);
    }
  }

  void Apply(Range pages) const {
    Protect(pages, PROT_READ | PROT_WRITE);
    for (const bool blocks_reads : {false, true}) {
      ForEachOn(pages, [&](const Guard& guard) {
        if (guard.blocks_reads != blocks_reads) return;
        ProtectIdle(guard.PagesIn(pages), blocks_reads ? PROT_NONE : PROT_READ);
      });
    }
  }

  // The same for pages that need not be pinned, whose other rights must stay as they are.
  void Reapply(Range pages) const {
    ForEachOn(pages, [&](const Guard& guard) { Apply(guard.PagesIn(pages)); });
  }

  // What Apply() protects: the parts of `pages` that no system call is using.
  static void ProtectIdle(Range pages, int rights) {
    if (pages.empty()) return;
    for (const OpenPages& open : open_pages) {
      const Range used{open.begin, open.end};
      if (used.begin == 0 || used.empty() || !used.Overlaps(pages)) continue;
      ProtectIdle({pages.begin, std::max(pages.begin, used.begin)}, rights);
      return ProtectIdle({std::min(pages.end, used.end), pages.end}, rights);
    }
    Protect(pages, rights);
  }

  // Opens one page at an end of the guards on it. They keep their other pages.
  void GiveUp(Range page) const {
    ForEachOn(page, [&](Guard& guard) {
      if (guard.pages.begin == page.begin) {
        guard.pages.begin = page.end;
      } else {
        guard.pages.end = page.begin;
      }
    });
    Apply(page);
  }

  void RemoveIf(auto is_over) const {
    std::vector<Range> opened;
    std::erase_if(guards_.by_start, [&](const auto& entry) {
      const bool goes = is_over(entry.second);
      if (goes) opened.push_back(entry.second.pages);
      return goes;
    });
    for (const Range pages : opened) Apply(pages);
  }

  // Ends the guards that this access concerns, and returns the first byte that it is guarded from.
  std::optional<uint64_t> Hit(Range bytes, bool writes) const {
    const auto is_hit = [&](const Guard& guard) {
      return guard.bytes.Overlaps(bytes) && (writes || guard.blocks_reads);
    };
    std::optional<uint64_t> first;
    ForEachOn(PagesAround(bytes), [&](const Guard& guard) {
      if (!first && is_hit(guard)) first = std::max(bytes.begin, guard.bytes.begin);
    });
    if (first) RemoveIf(is_hit);
    return first;
  }

 private:
  OwnAccess own_;
  Guards& guards_;
  std::lock_guard<std::mutex> lock_;
};

#ifdef __x86_64__
constexpr greg_t kTrapFlag = 0x100;
auto& InstructionOf(ucontext_t& context) { return context.uc_mcontext.gregs[REG_RIP]; }
bool Writes(const ucontext_t& context) { return (context.uc_mcontext.gregs[REG_ERR] & 2) != 0; }
bool SetStepping(ucontext_t& context, bool is_on) {
  greg_t& flags = context.uc_mcontext.gregs[REG_EFL];
  flags = is_on ? flags | kTrapFlag : flags & ~kTrapFlag;
  return true;
}
#else
auto& InstructionOf(ucontext_t& context) { return context.uc_mcontext.pc; }
bool Writes(const ucontext_t&) { return false; }
bool SetStepping(ucontext_t&, bool) { return false; }
#endif

// The C library reads a string in aligned vectors, and the first may begin ahead of the string.
bool MayBeAheadOfString(const Guard& guard, uint64_t address, ucontext_t& context) {
  constexpr uint64_t kVectorBytes = 64;
  dl_find_object own{}, library{};
  return address % 16 == 0 && address > guard.bytes.begin &&
         address / kVectorBytes == guard.bytes.end / kVectorBytes &&
         _dl_find_object(reinterpret_cast<void*>(InstructionOf(context)), &own) == 0 &&
         _dl_find_object(stdout, &library) == 0 && own.dlfo_link_map == library.dlfo_link_map;
}

// An access to other bytes of a guarded page runs alone, and the page then closes again.
bool OnFault(int number, const siginfo_t& info, ucontext_t& context) {
  if (number == SIGTRAP && !stepped.empty()) {
    SetStepping(context, false);
    LockedGuards().Apply(std::exchange(stepped, {}));
    return true;
  }
  if (number != SIGSEGV || info.si_code != SEGV_ACCERR) return false;
  // Another thread may have opened the page since, so an access that finds no guard is tried again.
  static constinit thread_local const void* retried = nullptr;
  const bool is_own = own_depth != 0 || KernelHost::Current() != nullptr;
  const Range byte = RangeOf(info.si_addr, 1), page = PagesAround(byte);
  bool writes = Writes(context);
  {
    const LockedGuards guards;
    bool is_guarded = false, blocks_reads = false, is_string = false;
    guards.ForEachOn(page, [&](const Guard& guard) {
      is_guarded = true;
      blocks_reads |= guard.blocks_reads;
      is_string |= MayBeAheadOfString(guard, byte.begin, context);
    });
    if (!is_guarded) return std::exchange(retried, info.si_addr) != info.si_addr;
    retried = nullptr;
    writes |= !blocks_reads;
    if (is_own) {
      guards.RemoveIf([&](const Guard& guard) { return guard.pages.Overlaps(page); });
      return true;
    }
    if ((is_string && !writes) || !guards.Hit(byte, writes)) {
      if (--steps_left > 0 && SetStepping(context, true)) {
        stepped = stepped.empty() ? page : Span(stepped, page);
        Protect(page, PROT_READ | PROT_WRITE);
      } else {
        guards.GiveUp(page);
      }
      return true;
    }
  }
  // A frame is named by the address after its instruction.
  const int error = errno;
  const auto after = ++InstructionOf(context);
  __sanitizer_report_access(info.si_addr, writes ? 1 : 0, reinterpret_cast<const void*>(after));
  --InstructionOf(context);
  errno = error;
  return true;
}

// Some systems do not let the memory file pass the protection.
bool Start() {
  const int file = (all_guards = new Guards)->memory_file;
  // A child has no streams.
  pthread_atfork(nullptr, nullptr, [] {
    const Guards* parents = all_guards.exchange(new Guards);
    for (const auto& [start, guard] : parents->by_start)
      Protect(guard.pages, PROT_READ | PROT_WRITE);
    close(parents->memory_file);
    has_guards = false;
  });
  void* page = mmap(nullptr, PageBytes(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const bool passes = pwrite(file, "", 1, reinterpret_cast<off_t>(page)) == 1;
  munmap(page, PageBytes());
  return passes;
}

// The pages that can be protected without disturbing the users of other bytes.
Range PagesToGuard(const PinnedUse& use) {
  static const bool sees_calls = SeesSystemCalls();
  const bool may_share = sees_calls && steps_left > 0;
  const Range around = PagesAround(use.bytes), within = PagesWithin(use.bytes);
  const Range own = use.owns_pages ? PagesAround(use.block) : PagesWithin(use.block);
  return {std::max(own.begin,
                   may_share || use.bytes.begin <= use.block.begin ? around.begin : within.begin),
          std::min(own.end, may_share || use.bytes.end >= use.block.end ? around.end : within.end)};
}

}  // namespace

OwnAccess::OwnAccess() { ++own_depth; }
OwnAccess::~OwnAccess() { --own_depth; }

CopyNumber GuardPinned(std::span<const PinnedUse> uses, const void* stream) {
  // Each guard may split a mapping, and a process has only so many.
  constexpr size_t kMostGuards = 1 << 13;
  if (uses.empty() || &__sanitizer_report_access == nullptr) return nullptr;
  static const bool works = Start();
  if (!works) return nullptr;
  FilterFaults(OnFault);
  const auto number = std::make_shared<std::atomic<uint64_t>>();
  const LockedGuards guards;
  has_guards = true;  // From here on, a system call that begins opens its pages itself.
  for (const PinnedUse& use : uses) {
    const Guard guard{use.bytes, PagesToGuard(use), use.is_target, stream, number};
    if (guard.pages.begin >= guard.pages.end) continue;
    const auto [first, last] = guards->by_start.equal_range(use.bytes.begin);
    const auto same = std::find_if(first, last, [&](const auto& entry) {
      const Guard& old = entry.second;
      return old.bytes == guard.bytes && old.blocks_reads == guard.blocks_reads &&
             old.stream == stream;
    });
    if (same != last) {
      same->second = guard;
    } else if (guards->by_start.size() < kMostGuards) {
      guards->by_start.emplace(use.bytes.begin, guard);
    }
    guards->widest = std::max(guards->widest, use.bytes.size());
    guards.Apply(guard.pages);
  }
  return number;
}

void NoteCopyEnded(const CopyNumber& copy) {
  if (copy != nullptr) *copy = ++copies_ended;
}

uint64_t CopiesEnded() { return copies_ended; }

void Unguard(const EndedCopies& copies) {
  if (!has_guards) return;
  LockedGuards().RemoveIf([&](const Guard& guard) {
    const uint64_t number = *guard.number;
    return number != 0 && number <= (guard.stream == copies.stream ? copies.own : copies.others);
  });
}

void Unguard(Range bytes) {
  if (!has_guards) return;
  LockedGuards().RemoveIf([&](const Guard& guard) { return guard.bytes.Overlaps(bytes); });
}

void UnguardAll() {
  if (own_depth == 0) Unguard(Range{0, UINT64_MAX});
}

void MovePastGuards(void* target, const void* source, size_t bytes) {
  const OwnAccess own;
  bool guards_target = false, guards_source = false;
  if (has_guards && bytes != 0) {
    const LockedGuards guards;
    guards.ForEachOn(PagesAround(RangeOf(target, bytes)),
                     [&](const Guard&) { guards_target = true; });
    guards.ForEachOn(PagesAround(RangeOf(source, bytes)),
                     [&](const Guard& guard) { guards_source |= guard.blocks_reads; });
  }
  // What the file does not take goes the plain way, which ends the guards that it meets.
  ssize_t moved = 0;
  if (guards_target != guards_source) {
    const int file = all_guards.load()->memory_file;
    moved = guards_target ? pwrite(file, source, bytes, reinterpret_cast<off_t>(target))
                          : pread(file, target, bytes, reinterpret_cast<off_t>(source));
  }
  const size_t done = std::max<ssize_t>(moved, 0);
  std::memmove(static_cast<char*>(target) + done, static_cast<const char*>(source) + done,
               bytes - done);
}

SystemCallBuffer::SystemCallBuffer(const void* memory, size_t bytes)
    : pages_(PagesAround(RangeOf(memory, bytes))) {
  if (own_depth != 0 || bytes == 0 || pages_.begin == 0 || pages_.end < pages_.begin) return;
  for (size_t slot = 0; slot < open_pages.size() && !slot_; ++slot) {
    uint64_t unused = 0;
    if (open_pages[slot].begin.compare_exchange_strong(unused, pages_.begin)) slot_ = slot;
  }
  if (!slot_) {
    Unguard(pages_);
    return;
  }
  open_pages[*slot_].end = pages_.end;
  if (has_guards) LockedGuards().Reapply(pages_);
}

SystemCallBuffer::~SystemCallBuffer() {
  if (!slot_) return;
  const int error = errno;
  open_pages[*slot_].end = 0;
  open_pages[*slot_].begin = 0;
  if (has_guards) LockedGuards().Reapply(pages_);
  errno = error;
}

void NoteSystemAccess(const void* memory, size_t bytes, bool writes, const void* caller) {
  if (!has_guards || own_depth != 0 || bytes == 0) return;
  const std::optional<uint64_t> hit = LockedGuards().Hit(RangeOf(memory, bytes), writes);
  if (hit) __sanitizer_report_access(reinterpret_cast<void*>(*hit), writes ? 1 : 0, caller);
}

}  // namespace npusan::simulator
