#include "recorder/collector/collector.h"

#include <sys/wait.h>

#include "absl/strings/str_cat.h"
#include "common/process/process.h"
#include "recorder/collector/signal_relay.h"

namespace npusan::recorder {
namespace {

using namespace std::chrono_literals;

// For a program to end after a signal. A CI job is killed some seconds after its SIGTERM.
constexpr auto kGrace = 3s;

bool HasEnded(pid_t child) {
  siginfo_t info{};
  return waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

}  // namespace

Collector::Collector(SharedMemory& shared, TraceFile& file, pid_t program)
    : shared_(shared),
      file_(file),
      program_(program),
      writer_([&file](std::string_view bytes) { file.Write(bytes); }),
      kernels_(writer_, shared.probes.layout),
      buffers_(shared.probes, kernels_),
      calls_(shared, writer_, kernels_, buffers_),
      pages_(shared.pool, writer_, kernels_) {}

RecordResult Collector::Follow(const RecordOptions& options) {
  SignalRelay::SetProgram(program_);
  writer_.AddLabel(options.label);
  writer_.NoteSources(options.embed_sources);
  while (!HasEnded(program_)) {
    Step();
    HandleSignals();
    HandleTimeout();
  }
  // A launcher may die ahead of its ranks.
  Collect(false);
  if (calls_.HasMonitors()) ReadBack();
  if (timed_out_) SignalAll(SIGKILL);
  SignalRelay::SetProgram(0);
  Collect(true);
  if (options.check_nan && !pages_.saw_nan_check()) {
    losses_.emplace_back("--check-nan checked nothing, because no kernel ran on the simulator");
  }
  return Finish(AwaitEnd(program_));
}

void Collector::Step() {
  // Writers ring long before they would have to wait, so this only bounds how old news can be.
  doorbell::Await(shared_.pool.doorbell, 50ms);
  const bool had_work = calls_.saw_work();
  Collect(false);
  // The first work is written at once, so that a killed collector leaves a trace.
  if (calls_.saw_work() != had_work || Clock::now() - flushed_ > 1s) {
    calls_.Flush();
    writer_.Flush();
    if (calls_.saw_work() && file_.status().ok()) file_.Publish();
    flushed_ = Clock::now();
  }
}

void Collector::Collect(bool is_end) {
  pages_.Find(is_end);
  calls_.Drain();
  pages_.Take();
  buffers_.Take();
}

void Collector::HandleSignals() {
  if (calls_.had_monitors()) SignalRelay::HoldBack();
  while (const auto signal = SignalRelay::Take()) {
    ReadBack();
    if (signal->is_to_be_passed_on) kill(program_, signal->number);
    if (!interrupted_ && (signal->number == SIGINT || signal->number == SIGTERM)) {
      interrupted_ = Clock::now();
    }
  }
  if (!interrupted_ || Clock::now() - *interrupted_ < kGrace) return;
  // A handler, such as Python's, cannot end a program whose wait never returns.
  if (Standstill() >= Clock::now() - *std::exchange(interrupted_, std::nullopt)) {
    losses_.emplace_back("the program was killed, because a wait kept it from acting on a signal");
    SignalAll(SIGKILL);
  }
}

void Collector::HandleTimeout() {
  const uint64_t seconds = shared_.stop.timeout_seconds;
  if (seconds == 0) return;
  if (timed_out_) {
    if (Clock::now() - *timed_out_ > kGrace) SignalAll(SIGKILL);
  } else if (shared_.stop.has_timed_out || Standstill() > std::chrono::seconds(seconds)) {
    losses_.push_back(
        absl::StrCat("--launch-timeout stopped the program, because a launch or a "
                     "wait had not ended after ",
                     seconds, " s"));
    ReadBack();
    SignalAll(SIGTERM);
    timed_out_ = Clock::now();
  }
}

void Collector::ReadBack() {
  constexpr auto kLongestSilence = 5s;
  const uint64_t request = ++shared_.stop.requests;
  for (auto heard = Clock::now(); calls_.HasMonitors(request);) {
    Step();
    if (calls_.TakeHeardFromMonitors()) heard = Clock::now();
    if (Clock::now() - heard < kLongestSilence) continue;
    losses_.emplace_back("a process did not answer when it was asked for its launches in flight");
    return;
  }
}

void Collector::SignalAll(int number) {
  for (const pid_t process : calls_.Processes()) {
    if (process != program_) kill(process, number);
  }
  kill(program_, number);
}

Collector::Clock::duration Collector::Standstill() {
  const uint64_t ended = shared_.stop.launches_ended;
  if (std::exchange(launches_ended_, ended) != ended) launch_ended_ = Clock::now();
  return Clock::now() - std::max(launch_ended_, calls_.OldestWait());
}

RecordResult Collector::Finish(ProcessEnd end) {
  pages_.Finish();
  std::ranges::copy(calls_.losses(), std::back_inserter(losses_));
  std::ranges::copy(buffers_.Finish(), std::back_inserter(losses_));
  for (const std::string& loss : losses_) writer_.AddLoss(loss);
  if (calls_.Finish() != 0 && !timed_out_) {
    writer_.AddLoss("a child process was still running when the program ended");
  }
  if (const uint64_t lost = shared_.lost_calls) {
    writer_.AddLoss(absl::StrCat(lost, " records were lost because more than ",
                                 SharedMemory::kRings, " threads made NPU calls at once"));
  }
  writer_.Finish(end.exit_status, end.signal);
  // `record && check` must not take an earlier trace for this run's.
  std::filesystem::path earlier;
  if (!calls_.saw_work() && file_.status().ok()) earlier = file_.SetEarlierAside();
  const bool keep = file_.status().ok() || !file_.would_replace_a_file();
  if (keep) file_.Publish();
  return {end.exit_status, calls_.saw_work(), keep,   earlier,
          file_.status(),  calls_.pools(),    losses_};
}

}  // namespace npusan::recorder
