// Decides when waiting is hopeless.
//
// That is when no launch moves, every other thread is blocked for good, so is every process that
// can write the awaited memory, and each waiting thread has looked once more after all that. A
// thread that runs or sleeps may yet act, so nothing is concluded from it. It only counts towards a
// time limit, which stops the program and gives no verdict.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>

#include "simulator/core/progress/peers.h"

namespace npusan::simulator {

// Exists for as long as its thread can go on only if somebody else acts.
class Wait {
 public:
  // In a hang, the waits of the first kind that has any fail. A stream's never does.
  enum class Kind { kCallWithTimeout, kLaunch, kCall, kStream };
  enum class Verdict { kGoOn, kHopeless, kOutOfTime };

  // How often a waiting thread looks at least.
  static constexpr std::chrono::milliseconds kLongestNap{10};

  explicit Wait(Kind kind);
  Wait(const Wait&) = delete;
  Wait& operator=(const Wait&) = delete;
  ~Wait();

  // Call each time that the thread has looked at all that it waits for, and found nothing new.
  // `watched` has the addresses that it read. Only a launch is told that it is out of time, so that
  // it can end its records. The program ends with that wait.
  Verdict LookedInVain(std::set<uint64_t> watched = {});

 private:
  friend class Judge;

  Kind kind_;
  pid_t thread_;
  Verdict verdict_ = Verdict::kGoOn;
  std::set<uint64_t> watched_;
  // The rounds in which its current look and its last whole one began.
  uint64_t looking_ = 0;
  uint64_t looked_ = 0;
};

// Exists while a task or a callback runs. The time that it takes counts towards no limit.
class Work {
 public:
  enum class Kind { kLaunch, kOther };

  explicit Work(Kind kind);
  Work(const Work&) = delete;
  Work& operator=(const Work&) = delete;
  ~Work();

 private:
  Kind kind_;
};

// Paces a launch, whose cores may poll for what another stream or the host will write.
class Patience {
 public:
  void Progressed() { wait_.reset(); }
  // Call when the cores have seen all that there is. Naps, and returns whether to look again.
  bool LookedInVain(std::set<uint64_t> watched);
  // Why the launch was given up, if that is no deadlock.
  std::optional<std::string> limit() const;

 private:
  Work work_{Work::Kind::kLaunch};
  std::optional<Wait> wait_;
  Wait::Verdict verdict_ = Wait::Verdict::kGoOn;
  std::chrono::microseconds nap_{};
};

// Begins a round of looks. A launch that has looked in vain in it has seen all earlier writes.
uint64_t StartRound();
bool HasLookedInVain(pid_t launch_thread, uint64_t round);

// The host has asked for the state of the device, perhaps in a loop of its own.
void NoteQuery();
// The program is ending, so its other threads will release nothing.
void NoteExit();
void WithPeers(const std::function<void(Peers&)>& use);

}  // namespace npusan::simulator
