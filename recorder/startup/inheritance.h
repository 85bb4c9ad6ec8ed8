// How every descendant of a recorded program comes to be recorded, or is known not to be.
//
// The collector starts the first program, and the hooks start all others, through StartProgram. It
// puts back what a launcher has taken out of the environment. If the hooks may still fail to load,
// or to reach the collector, it also opens a ticket. The hooks close that once they run in the same
// process, provided that the process has started no other in between. So the tickets that are open
// at the end name all programs that may have used the NPU unseen.
//
// All of this runs after vfork too, so it allocates nothing and takes no lock.
#pragma once

#include <alloca.h>
#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <string_view>

namespace npusan::recorder {

// Holds a path that opens the shared memory, such as /proc/COLLECTOR/fd/N. Python closes inherited
// descriptors, so a path is all that reaches a child.
constexpr char kSharedMemoryVariable[] = "NPUSAN_SHARED_MEMORY";

// Why a program may run unrecorded.
enum class Obstacle : uint8_t {
  kNone,
  kStatic,
  kOwnSystemCalls,  // It starts programs without the C library, as Go does.
  kSetUid,
  kForeign,  // It is built for another processor or C library.
  kUnreadable,
  kOtherUser,
  kUnreachable,
  kOtherRecording,
  kNoAddressSpace,
};

struct Ticket {
  std::atomic<uint32_t> serial;  // 0 while it is free.
  Obstacle obstacle;
  // The first is known for a process that replaces itself, and the second for a new one.
  pid_t process;
  pid_t parent;
  int64_t faults_of_children;  // This grows with each child that the process has waited for.
  char program[64];
};

// A call of exec or posix_spawn.
struct Startup {
  const char* file;
  bool searches_path;
  bool is_new_process;
  char* const* environment;
  bool is_first = false;  // Its environment may be that of an outer recording.
};

// What decides whether a process may open the collector's descriptors.
struct Credentials {
  static Credentials OfThisProcess();
  bool operator==(const Credentials&) const = default;

  uid_t user, effective_user;
  gid_t group, effective_group;
  uint64_t capabilities;  // Those that a program which it starts will have.
};

// A part of the shared memory. The collector fills in all but the tickets.
struct Inheritance {
  struct Variable {
    // The last two add an item to a list with colons, unless it is there.
    enum Rule : uint8_t { kUnused, kSet, kPrepend, kAppendLibrary };

    Rule rule;
    char name[31];
    char value[4096];
  };

  // Makes the call, start(environment), and returns what that does, which is 0 for success.
  int StartProgram(const Startup& startup, auto start) {
    Ticket* ticket = nullptr;
    const int result = start(Prepare(startup, alloca(BytesFor(startup.environment)), ticket));
    if (result != 0 && ticket != nullptr) ticket->serial = 0;
    return result;
  }
  // For the hooks to call as soon as they are loaded.
  void NoteArrival();
  // Null if the user trusts the program, or if all tickets are taken.
  Ticket* OpenTicket(Obstacle obstacle, std::string_view program);

  // `name` is compared with the first `length` bytes of each name.
  bool Trusts(std::string_view name, size_t length = SIZE_MAX) const;

  Credentials collector;
  Variable variables[12];  // The first is kSharedMemoryVariable.
  char trusted[4096];      // Names of programs, each ended by a zero, up to an empty one.
  std::atomic<uint32_t> last_serial;
  std::atomic<bool> ran_out_of_tickets;
  Ticket tickets[256];

 private:
  size_t BytesFor(char* const* environment) const;
  char* const* Prepare(const Startup& startup, void* room, Ticket*& ticket);
};

}  // namespace npusan::recorder
