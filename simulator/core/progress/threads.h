// What Linux tells of a process's threads and mappings.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <set>

namespace npusan::simulator {

// Threads of npusan's own have names that begin with this.
constexpr char kThreadPrefix[] = "npusan-";
// The files that hold device memory have this name.
constexpr char kDeviceFileName[] = "npusan-device";

// A look at the threads of a process. If two are equal, none of the threads has run in between.
struct Threads {
  // Leaves out `skipped`, and the threads that only watch the program.
  static Threads OfThisProcess(const std::set<pid_t>& skipped);
  // Leaves out all of npusan's threads, and never finds the others blocked.
  static Threads Of(pid_t process);

  bool operator==(const Threads&) const = default;

  uint64_t history = 0;  // A hash of their ids and of how long each has run.
  bool any_lives = false;
  bool any_stopped = false;  // By a signal or a debugger.
  bool all_blocked = true;   // Each waits, with no timeout, for another thread of its process.
};

// Who else can write an address of this process.
enum class Sharing { kNobody, kPeers, kAnybody };
// The widest of any of the addresses.
Sharing SharingOf(const std::set<uint64_t>& addresses);

}  // namespace npusan::simulator
