#include "recorder/collector/collector.h"

#include <iostream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "recorder/collector/signal_relay.h"

namespace npusan::recorder {
namespace {

using namespace std::chrono_literals;

// For a program to end after a signal. A CI job is killed some seconds after its SIGTERM.
constexpr auto kGrace = 3s;

}  // namespace

Collector::Collector(SharedMemory& shared, TraceFile& file, CaseWriter& captured,
                     Descendants& descendants)
    : shared_(shared),
      file_(file),
      descendants_(descendants),
      writer_([&file](std::string_view bytes) { file.Write(bytes); }),
      kernels_(writer_, shared.probes.layout),
      buffers_(shared.probes, kernels_),
      calls_(shared, writer_, kernels_, buffers_, captured),
      pages_(shared.pool, writer_, kernels_) {}

RecordResult Collector::Follow(const RecordOptions& options) {
  SignalRelay::SetProgram(descendants_.program());
  writer_.AddLabel(options.label);
  writer_.NoteSources(options.embed_sources);
  while (descendants_.program() != 0) {
    Step();
    HandleSignals();
    HandleTimeout();
  }
  AwaitDescendants(std::chrono::seconds(options.child_timeout));
  // A launcher may die ahead of its ranks.
  Collect(false);
  if (calls_.HasMonitors()) ReadBack();
  if (timed_out_) SignalAll(SIGKILL);
  Collect(true);
  if (options.check_nan && !pages_.saw_nan_check()) {
    losses_.emplace_back("--check-nan checked nothing, because no kernel ran on the simulator");
  }
  return Finish(options);
}

void Collector::AwaitDescendants(std::chrono::seconds limit) {
  const auto start = Clock::now();
  bool has_told = false;
  for (std::set<std::string> running; !timed_out_ && !(running = descendants_.Running()).empty();) {
    const std::string names = absl::StrJoin(running, " and ");
    const bool was_stopped = was_signalled_ || descendants_.end().signal != 0;
    if (was_stopped || Clock::now() - start >= limit) {
      has_survivors_ = true;
      losses_.push_back(absl::StrCat(
          "a child process was still running when the recording ended: ", names,
          was_stopped ? ""
                      : absl::StrCat(" outlived the program by the --child-timeout of ",
                                     limit.count(), " s; raise that, or give --trust NAME")));
      return;
    }
    if (Clock::now() - start > 2s && !std::exchange(has_told, true)) {
      std::cerr << "npusan: the program has ended; waiting for its children\n";
    }
    Step();
    HandleSignals();
    HandleTimeout();
  }
}

void Collector::Step() {
  // Writers ring long before they would have to wait, so this only bounds how old news can be.
  doorbell::Await(shared_.pool.doorbell, 50ms);
  descendants_.Reap();
  SignalRelay::SetProgram(descendants_.program());
  const bool had_work = calls_.saw_work();
  Collect(false);
  // The first work is written at once, so that a killed collector leaves a trace.
  if (calls_.saw_work() != had_work || Clock::now() - flushed_ > 1s) {
    calls_.Flush();
    writer_.Flush();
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
    const pid_t program = descendants_.program();
    if (signal->is_to_be_passed_on && program != 0) kill(program, signal->number);
    was_signalled_ = true;
    if (!interrupted_ && (signal->number == SIGINT || signal->number == SIGTERM)) {
      interrupted_ = Clock::now();
    }
  }
  if (!interrupted_ || Clock::now() - *interrupted_ < kGrace) return;
  // A handler, such as Python's, cannot end a program whose wait never returns.
  if (Standstill() >= Clock::now() - *std::exchange(interrupted_, std::nullopt)) {
    losses_.emplace_back(
        "the program was killed, because a wait kept it from acting on a signal for 3 s");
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
    losses_.emplace_back(
        "a process that was asked for its launches in flight did not answer within 5 s");
    return;
  }
}

void Collector::SignalAll(int number) {
  const pid_t program = descendants_.program();
  for (const pid_t process : calls_.Processes()) {
    if (process != program) kill(process, number);
  }
  if (program != 0) kill(program, number);
}

Collector::Clock::duration Collector::Standstill() {
  const uint64_t ended = shared_.stop.launches_ended;
  if (std::exchange(launches_ended_, ended) != ended) launch_ended_ = Clock::now();
  return Clock::now() - std::max(launch_ended_, calls_.OldestWait());
}

RecordResult Collector::Finish(const RecordOptions& options) {
  pages_.Finish();
  std::ranges::copy(calls_.losses(), std::back_inserter(losses_));
  std::ranges::copy(buffers_.Finish(), std::back_inserter(losses_));
  std::ranges::copy(descendants_.Unrecorded(), std::back_inserter(losses_));
  for (const std::string& loss : losses_) writer_.AddLoss(loss);
  if (calls_.Finish() != 0 && !timed_out_ && !has_survivors_) {
    writer_.AddLoss("a child process was still running when the recording ended");
  }
  if (const uint64_t lost = shared_.lost_calls) {
    writer_.AddLoss(absl::StrCat(lost, " records were lost because more than ",
                                 SharedMemory::kRings, " threads made NPU calls at once"));
  }
  const ProcessEnd end = descendants_.end();
  writer_.Finish(end.exit_status, end.signal, options.trusted_programs);
  file_.Finish();
  return {end.exit_status, calls_.saw_work(), file_.status(), calls_.pools(), losses_};
}

}  // namespace npusan::recorder
