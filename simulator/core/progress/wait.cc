#include "simulator/core/progress/wait.h"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "simulator/core/progress/threads.h"

namespace npusan::simulator {
namespace {

using namespace std::chrono_literals;
using Duration = std::chrono::steady_clock::duration;

constexpr char kLimitVariable[] = "NPUSAN_SIMULATOR_STALL_LIMIT";

std::chrono::seconds ReadLimit() {
  constexpr int64_t kDefault = 60, kMost = 100'000'000;
  const char* text = std::getenv(kLimitVariable);
  if (text == nullptr || *text == 0) return std::chrono::seconds(kDefault);
  char* end = nullptr;
  const int64_t seconds = std::strtoll(text, &end, 10);
  if (seconds > 0 && *end == 0) return std::chrono::seconds(std::min(seconds, kMost));
  std::fprintf(stderr, "npusan: %s is ignored: '%s' is no number of seconds\n", kLimitVariable,
               text);
  return std::chrono::seconds(kDefault);
}

std::chrono::seconds Limit() {
  static const std::chrono::seconds limit = ReadLimit();
  return limit;
}

std::string NameOfLimit() {
  return "the simulator's limit of " + std::to_string(Limit().count()) + " s without progress (" +
         kLimitVariable + ")";
}

// How long the device has stood still while the host might have released it.
struct Standstill {
  // `asked` says that the host waits for the device, and has just had a chance to release it.
  bool ReachesLimit(Duration time, bool asked) {
    constexpr int kSleeps = 4, kGrace = 10;
    const Duration limit = Limit();
    total += time;
    since_asked += time;
    // One long sleep is a slow host, and many are a watchdog.
    if (asked) counted += std::min(std::exchange(since_asked, {}), limit / kSleeps);
    return counted >= limit || total >= kGrace * limit;
  }

  Duration total{}, counted{}, since_asked{};
};

std::atomic<bool> was_queried;

}  // namespace

class Judge {
 public:
  // Never destroyed, because a kernel may still run when the program exits.
  static Judge& Get() {
    static Judge* judge = [] {
      pthread_atfork([] { judge->mutex.lock(); }, [] { judge->mutex.unlock(); },
                     [] {
                       judge->peers.Disown();
                       parents = std::exchange(judge, new Judge);
                     });
      return new Judge;
    }();
    return *judge;
  }

  void NoteChange() {
    at_rest_.reset();
    peers.ShowStuck(false);
  }

  void NoteProgress() {
    standstill_ = {};
    peers.ShowMove();
  }

  size_t Count(Wait::Kind kind) const { return std::ranges::count(waits, kind, &Wait::kind_); }

  bool HasLookedInVain(pid_t thread, uint64_t since) const {
    return std::ranges::any_of(waits, [&](const Wait* wait) {
      return wait->thread_ == thread && wait->kind_ == Wait::Kind::kLaunch &&
             wait->looked_ >= since;
    });
  }

  void Tick() {
    const auto now = std::chrono::steady_clock::now();
    if (now - last_tick_ < Wait::kLongestNap) return;
    // A long gap is time that the process spent stopped.
    const Duration time = std::min<Duration>(now - std::exchange(last_tick_, now), 100ms);
    if (launches > Count(Wait::Kind::kLaunch)) return NoteProgress();

    std::set<pid_t> waiting;
    std::set<uint64_t> watched;
    for (const Wait* wait : waits) {
      if (wait->verdict_ != Wait::Verdict::kGoOn) return;
      waiting.insert(wait->thread_);
      watched.insert(wait->watched_.begin(), wait->watched_.end());
    }
    const Threads threads = Threads::OfThisProcess(waiting);
    const Sharing sharing = SharingOf(watched);
    const bool is_stuck = ProveStuck(threads, sharing);
    const Peers::News news = sharing == Sharing::kNobody ? Peers::News() : peers.Look();
    if (news.gave_up) return GiveUp();
    if (news.all_stuck || (is_stuck && sharing == Sharing::kNobody)) return Fail();
    if (news.moved) standstill_ = {};

    const bool ran = std::exchange(history_, threads.history) != threads.history || news.ran;
    const bool blocks = Count(Wait::Kind::kCall) + Count(Wait::Kind::kCallWithTimeout) != 0;
    const bool asked = was_queried.exchange(false) || (blocks && ran);
    if (IsAtWork() || threads.any_stopped || news.stopped || !(asked || blocks || ran)) return;
    if (standstill_.ReachesLimit(time, asked)) GiveUp();
  }

  // The signal tells the recorder and the shell that the program did not end by itself.
  void EndProgramOnceRecorded() const {
    if (Count(Wait::Kind::kLaunch) != 0) return;
    std::fprintf(stderr,
                 "npusan: stopped at %s. The device waits for something that another thread or "
                 "process might still do.\n",
                 NameOfLimit().c_str());
    std::fflush(stdout);
    std::signal(SIGALRM, SIG_DFL);
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(SIG_UNBLOCK, &alarm, nullptr);
    std::raise(SIGALRM);
  }

  std::mutex mutex;
  std::vector<Wait*> waits;
  Peers peers;
  size_t launches = 0;
  size_t tasks = 0;  // Launches included.
  uint64_t round = 0;
  bool is_exiting = false;

 private:
  bool IsAtWork() const { return tasks > launches; }

  // Whether the other threads were blocked all through a round in which each wait looked in vain.
  bool ProveStuck(Threads threads, Sharing sharing) {
    if (is_exiting && !IsAtWork()) threads = {};
    const bool holds = at_rest_ == threads && threads.all_blocked && sharing != Sharing::kAnybody;
    const auto has_looked = [this](const Wait* wait) { return wait->looked_ >= proof_round_; };
    if (holds && !std::ranges::all_of(waits, has_looked)) return false;
    at_rest_ = threads;
    proof_round_ = ++round;
    peers.ShowStuck(holds);
    return holds;
  }

  void Fail() {
    const Wait::Kind first = std::ranges::min(waits, {}, &Wait::kind_)->kind_;
    if (first == Wait::Kind::kStream) return;
    for (Wait* wait : waits) {
      if (wait->kind_ == first) wait->verdict_ = Wait::Verdict::kHopeless;
    }
  }

  void GiveUp() {
    peers.ShowGivingUp();
    for (Wait* wait : waits) {
      if (wait->kind_ == Wait::Kind::kLaunch) wait->verdict_ = Wait::Verdict::kOutOfTime;
    }
    EndProgramOnceRecorded();
  }

  static inline const Judge* parents = nullptr;  // In a forked child, which cannot destroy it.

  std::chrono::steady_clock::time_point last_tick_;
  std::optional<Threads> at_rest_;  // When the round of the proof began.
  uint64_t proof_round_ = 0;
  uint64_t history_ = 0;
  Standstill standstill_;
};

Wait::Wait(Kind kind) : kind_(kind), thread_(gettid()) {
  Judge& judge = Judge::Get();
  const std::lock_guard lock(judge.mutex);
  judge.waits.push_back(this);
  judge.NoteChange();
}

Wait::~Wait() {
  Judge& judge = Judge::Get();
  std::unique_lock lock(judge.mutex);
  std::erase(judge.waits, this);
  judge.NoteChange();
  if (verdict_ == Verdict::kOutOfTime) {
    judge.EndProgramOnceRecorded();
    lock.unlock();
    for (;;) pause();
  }
  if (kind_ == Kind::kLaunch || kind_ == Kind::kStream) judge.NoteProgress();
}

Wait::Verdict Wait::LookedInVain(std::set<uint64_t> watched) {
  Judge& judge = Judge::Get();
  const std::lock_guard lock(judge.mutex);
  watched_ = std::move(watched);
  looked_ = looking_;
  judge.Tick();
  looking_ = judge.round;
  return verdict_;
}

Work::Work(Kind kind) : kind_(kind) {
  Judge& judge = Judge::Get();
  const std::lock_guard lock(judge.mutex);
  ++(kind == Kind::kLaunch ? judge.launches : judge.tasks);
}

Work::~Work() {
  Judge& judge = Judge::Get();
  const std::lock_guard lock(judge.mutex);
  --(kind_ == Kind::kLaunch ? judge.launches : judge.tasks);
  if (kind_ == Kind::kLaunch) judge.NoteProgress();
}

bool Patience::LookedInVain(std::set<uint64_t> watched) {
  if (!wait_) {
    wait_.emplace(Wait::Kind::kLaunch);
    nap_ = 25us;
  }
  verdict_ = wait_->LookedInVain(std::move(watched));
  if (verdict_ != Wait::Verdict::kGoOn) return false;
  std::this_thread::sleep_for(nap_ = std::min<decltype(nap_)>(2 * nap_, Wait::kLongestNap));
  return true;
}

std::optional<std::string> Patience::limit() const {
  return verdict_ == Wait::Verdict::kOutOfTime ? std::optional(NameOfLimit()) : std::nullopt;
}

uint64_t StartRound() {
  const std::lock_guard lock(Judge::Get().mutex);
  return ++Judge::Get().round;
}

bool HasLookedInVain(pid_t launch_thread, uint64_t round) {
  const std::lock_guard lock(Judge::Get().mutex);
  return Judge::Get().HasLookedInVain(launch_thread, round);
}

void NoteQuery() { was_queried.store(true, std::memory_order_relaxed); }

void NoteExit() {
  const std::lock_guard lock(Judge::Get().mutex);
  Judge::Get().is_exiting = true;
}

void WithPeers(const std::function<void(Peers&)>& use) {
  const std::lock_guard lock(Judge::Get().mutex);
  use(Judge::Get().peers);
}

}  // namespace npusan::simulator
