#include "recorder/hooks/probes/monitor.h"

#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <ctime>
#include <thread>
#include <utility>

#include "recorder/hooks/probes/in_flight.h"
#include "recorder/hooks/recording.h"

namespace npusan::recorder {
namespace {

using namespace std::chrono_literals;

constinit std::atomic<pid_t> monitored_process;
constinit std::atomic<int> fatal_signal;
constinit timer_t last_resort;

void Die(int number) {
  std::signal(number, SIG_DFL);
  kill(getpid(), number);
}

// Takes the place of a signal's default action, which the monitor carries out once it has read the
// buffers. If the runtime blocks it, the timer ends the process.
void Defer(int number) {
  constexpr itimerspec kLongestDelay{.it_value = {.tv_sec = 30}};
  struct sigaction now{};
  sigaction(number, nullptr, &now);
  // A handler that the program installed later has called this one, and decides for itself.
  if (now.sa_handler != Defer) return;
  if (getpid() != monitored_process) return Die(number);
  if (int none = 0; fatal_signal.compare_exchange_strong(none, number)) {
    timer_settime(last_resort, 0, &kLongestDelay, nullptr);
  }
}

// Where the program has a handler, it lives to hear the collector's request.
void DeferFatalSignals() {
  sigevent expiry{};
  expiry.sigev_notify = SIGEV_SIGNAL;
  expiry.sigev_signo = SIGKILL;
  if (timer_create(CLOCK_MONOTONIC, &expiry, &last_resort) != 0) return;
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_DFL) continue;
    action.sa_handler = Defer;
    action.sa_flags = SA_RESTART;
    sigaction(number, &action, nullptr);
  }
}

void Monitor() {
  const Unrecorded unrecorded;
  std::optional<uint64_t> answered;
  std::chrono::steady_clock::time_point read;
  for (;; std::this_thread::sleep_for(20ms)) {
    const int number = fatal_signal;
    if (SharedMemory* shared = Shared()) {
      StopControls& stop = shared->stop;
      const uint64_t request = stop.requests;
      // The collector's request is often followed by a signal.
      const bool is_fresh = std::chrono::steady_clock::now() - read < 500ms;
      if ((answered && *answered != request) || (number != 0 && !is_fresh)) {
        ReadAll(*shared);
        read = std::chrono::steady_clock::now();
      }
      if (std::exchange(answered, request) != request) {
        Send(MessageHeader::kAnswered, {std::span(&request, 1)});
        WakeCollector();
      }
      if (stop.timeout_seconds != 0 &&
          LongestLaunch() > std::chrono::seconds(stop.timeout_seconds)) {
        stop.has_timed_out = true;
      }
    }
    if (number != 0) Die(number);
  }
}

void AtExit() {
  const Unrecorded unrecorded;
  if (getpid() != monitored_process) return;
  if (Shared() != nullptr) ReadBeforeExit();
  if (const int number = fatal_signal) Die(number);
}

}  // namespace

void StartMonitor() {
  monitored_process = getpid();
  fatal_signal = 0;
  // Signals are for the program's threads.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread;
  const auto run = [](void*) -> void* {
    pthread_setname_np(pthread_self(), "npusan-monitor");
    Monitor();
    return nullptr;
  };
  const bool has_started = pthread_create(&thread, nullptr, run, nullptr) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (has_started) DeferFatalSignals();
  // The runtime registered its own destructors earlier, so they run after this.
  std::atexit(AtExit);
}

}  // namespace npusan::recorder
