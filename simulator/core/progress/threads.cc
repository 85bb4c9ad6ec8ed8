#include "simulator/core/progress/threads.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <string>

#include "common/isa/scramble.h"

namespace npusan::simulator {
namespace {

namespace fs = std::filesystem;

struct Status {
  explicit Status(const fs::path& task) {
    std::ifstream file(task / "status");
    for (std::string line; std::getline(file, line);) {
      const std::string value = line.substr(line.find('\t') + 1);
      if (line.starts_with("Name:")) name = value;
      if (line.starts_with("State:")) state = value[0];
      if (line.starts_with("SigBlk:")) blocks_signals = value.starts_with("fffffff");
      if (line.starts_with("SigCgt:")) caught_signals = std::stoull(value, nullptr, 16);
      if (line.find("ctxt_switches:") != std::string::npos) switches += std::stoull(value);
    }
  }

  std::string name;
  char state = 'X';
  bool blocks_signals = false;
  uint64_t caught_signals = 0;  // The lowest bit is for signal 1.
  uint64_t switches = 0;
};

// A timer or a child may send a signal whose handler wakes a thread, as with sem_post.
bool MayHandleSignal(const Status& status) {
  constexpr uint64_t kRealTime = ~uint64_t{0} << 33;
  const auto bit = [](int signal) { return uint64_t{1} << (signal - 1); };
  const uint64_t wakers = bit(SIGALRM) | bit(SIGUSR1) | bit(SIGUSR2) | bit(SIGCHLD) | kRealTime;
  if ((status.caught_signals & wakers) == 0) return false;
  itimerval alarm{};
  getitimer(ITIMER_REAL, &alarm);
  siginfo_t child{};
  return timerisset(&alarm.it_value) || std::ifstream("/proc/self/timers").peek() != EOF ||
         waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
}

bool OnlyWatches(const Status& status) {
#ifdef __SANITIZE_THREAD__
  // ThreadSanitizer's own thread has no name.
  if (status.blocks_signals) return true;
#endif
  return status.name == std::string(kThreadPrefix) + "monitor";
}

// Mutexes, condition variables, semaphores, futures and joins all end in this system call.
bool IsBlocked(const fs::path& task) {
  std::ifstream file(task / "syscall");
  int64_t number = 0;
  uint64_t word = 0, operation = 0, value = 0, timeout = 0;
  if (!(file >> number >> std::hex >> word >> operation >> value >> timeout)) return false;
  const uint64_t command = operation & FUTEX_CMD_MASK & UINT32_MAX;
  return number == SYS_futex && (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET) &&
         timeout == 0 &&
         ((operation & FUTEX_PRIVATE_FLAG) != 0 || SharingOf({word}) == Sharing::kNobody);
}

// `skipped` is null for another process.
Threads Scan(const fs::path& process, const std::set<pid_t>* skipped) {
  static uint64_t scans = 0;
  Threads threads;
  std::error_code error;
  for (fs::directory_iterator task(process / "task", error), end; task != end;
       task.increment(error)) {
    const pid_t id = std::stoi(task->path().filename());
    const Status status(*task);
    if (status.state == 'X' || status.state == 'Z') continue;
    threads.any_lives = true;
    threads.any_stopped |= status.state == 'T' || status.state == 't';
    if (skipped == nullptr ? status.name.starts_with(kThreadPrefix)
                           : skipped->contains(id) || OnlyWatches(status)) {
      continue;
    }
    threads.history += Scramble(status.switches, id) + (status.state == 'R' ? ++scans : 0);
    threads.all_blocked =
        threads.all_blocked && skipped != nullptr && IsBlocked(*task) && !MayHandleSignal(status);
  }
  threads.all_blocked &= !error;
  return threads;
}

}  // namespace

Threads Threads::OfThisProcess(const std::set<pid_t>& skipped) {
  return Scan("/proc/self", &skipped);
}

Threads Threads::Of(pid_t process) { return Scan("/proc/" + std::to_string(process), nullptr); }

Sharing SharingOf(const std::set<uint64_t>& addresses) {
  Sharing widest = Sharing::kNobody;
  if (addresses.empty()) return widest;
  std::ifstream maps("/proc/thread-self/maps");
  uint64_t begin = 0, end = 0;
  char dash = 0;
  for (std::string rights, rest;
       maps >> std::hex >> begin >> dash >> end >> rights && std::getline(maps, rest);) {
    if (!rights.ends_with('s') || addresses.lower_bound(begin) == addresses.lower_bound(end)) {
      continue;
    }
    const bool is_ours = rest.find(kDeviceFileName) != std::string::npos;
    widest = std::max(widest, is_ours ? Sharing::kPeers : Sharing::kAnybody);
  }
  return widest;
}

}  // namespace npusan::simulator
