#include "analyzer/views/timeline/timeline.h"

#include <algorithm>
#include <deque>
#include <future>
#include <thread>

#include "absl/strings/str_join.h"
#include "analyzer/examine.h"
#include "analyzer/text.h"
#include "analyzer/views/memory/memory_history.h"
#include "analyzer/views/signals.h"
#include "common/host/aten_mark.h"
#include "common/host/notes.h"

namespace npusan {
namespace {

using Track = TimelineWriter::Track;

class Timeline {
 public:
  Timeline(const Operators& operators, std::ostream& out)
      : operators_(operators), trace_(operators.trace), calls_(trace_.calls()), writer_(out) {
    // Calls are in the order of their numbers, which threads take just before they read the clock.
    times_.reserve(calls_.size() + 1);
    for (const HostCall& call : calls_) {
      times_.push_back(
          std::max(MicrosecondsOf(call) * 1000, times_.empty() ? 0 : times_.back() + 1));
    }
    times_.push_back(times_.empty() ? 0 : times_.back() + 1000);
  }

  void WriteRun() {
    for (uint32_t index = 0; index < calls_.size(); ++index) {
      if (calls_[index].site->call != nullptr) WriteCall(index);
    }
    // What still waits has a record that never ran.
    for (auto& [key, stream] : streams_) {
      while (!stream.held.empty()) RunHeldTasks(stream, true);
    }
    WriteSteps();
    WriteProfile();
    WriteMemory();
    for (auto& [key, lanes] : lanes_) lanes.Finish(writer_);
  }

  void WriteFindings(const Report& report) {
    constexpr size_t kMostMarks = 100;
    for (const Finding& finding : report.findings) {
      std::vector<uint32_t> calls = finding.scope.calls;
      if (calls.empty()) calls.push_back(calls_.size());
      std::ranges::sort(calls);
      calls.resize(
          std::min<size_t>(std::unique(calls.begin(), calls.end()) - calls.begin(), kMostMarks));
      for (const uint32_t call : calls) {
        MarkFinding(finding, TrackOf(calls_[call - 1].process, "findings"), times_[call - 1],
                    writer_);
      }
    }
  }

 private:
  struct Stream {
    Track track = 0;
    uint64_t free_from = 0;
    std::deque<uint32_t> held;  // Tasks, from a wait whose record has no time yet.
  };

  uint64_t TimeOf(uint32_t call) const { return times_[std::min<size_t>(call, calls_.size())]; }

  Track ProcessTrack(uint32_t process) {
    Track& track = processes_[process];
    if (track == 0) track = writer_.AddProcess(process, operators_.ProcessName(process));
    return track;
  }

  Track TrackOf(uint32_t process, const std::string& name) {
    const Track parent = ProcessTrack(process);
    Track& track = named_[{process, name}];
    if (track == 0) track = writer_.AddTrack(parent, name);
    return track;
  }

  Track ThreadTrack(const HostCall& call) {
    Track& track = threads_[{call.process, call.thread}];
    if (track != 0) return track;
    ProcessTrack(call.process);
    return track = writer_.AddThread(call.process, call.thread);
  }

  SliceLanes& LanesOf(uint32_t process, uint32_t thread, std::string_view what) {
    const auto found = lanes_.find({process, thread, what});
    if (found != lanes_.end()) return found->second;
    const std::string name = thread == 0 ? std::string(what) : Cat(what, " of thread ", thread);
    return lanes_.try_emplace({process, thread, what}, ProcessTrack(process), name).first->second;
  }

  // The stream that a call gives a task to, or null.
  Stream* StreamOf(const HostCall& call) {
    const CallInfo& info = *call.site->call;
    auto [known, is_new] = stream_operands_.try_emplace(&info, kNowhere);
    if (is_new &&
        (info.role != CallInfo::Role::kSetup || info.call == Call::aclrtResetEvent ||
         info.call == Call::aclrtLaunchHostFunc || info.call == Call::aclrtLaunchCallback ||
         Signal::Of(call).role != Signal::kNone)) {
      const auto operand = std::ranges::find(info.arguments, "stream");
      if (operand != info.arguments.end()) known->second = operand - info.arguments.begin();
    }
    if (known->second == kNowhere) return nullptr;
    const uint64_t handle = state_.Canonical(call[known->second]);
    const uint32_t device = state_.DeviceOfStream(call[known->second]);
    // What a capture takes does not run until its graph does.
    const bool is_captured = state_.IsCaptured(handle);
    Stream& stream = streams_[{call.process, device, handle, is_captured}];
    if (stream.track == 0) {
      stream.track = writer_.AddTrack(
          ProcessTrack(call.process),
          Cat("device ", device, handle == 0 ? " default stream" : " stream " + Hex(handle),
              is_captured ? " (captured)" : ""));
    }
    return &stream;
  }

  // Each call has two flows: the one to its task, and the one that ends at it if it is a wait.
  static uint64_t TaskFlow(uint32_t call) { return 2 * uint64_t{call} + 1; }
  static uint64_t WaitFlow(uint32_t wait) { return 2 * uint64_t{wait} + 2; }

  // A trace has no times from the device. A task is drawn for as long as the host took until its
  // next call, and no earlier than its stream and its event allow.
  void RunHeldTasks(Stream& stream, bool by_force = false) {
    std::vector<Stream*> woken;
    for (Stream* current = &stream; current != nullptr;) {
      for (; !current->held.empty(); current->held.pop_front(), by_force = false) {
        if (!RunTask(*current, current->held.front(), by_force, woken)) break;
      }
      current = woken.empty() ? nullptr : woken.back();
      if (current != nullptr) woken.pop_back();
    }
  }

  // False if it has to wait for a record. Adds the streams that it releases to `woken`.
  bool RunTask(Stream& stream, uint32_t index, bool by_force, std::vector<Stream*>& woken) {
    const HostCall& call = calls_[index];
    const uint64_t begin = std::max(times_[index], stream.free_from);
    uint64_t end = begin + times_[index + 1] - times_[index];
    const auto record = signals_.record_of_wait.find(index);
    const bool waits = record != signals_.record_of_wait.end() && !by_force;
    if (waits && !recorded_.contains(record->second)) {
      sleepers_[record->second].push_back(&stream);
      return false;
    }
    if (waits) end = std::max(end, recorded_[record->second] + 1);
    stream.free_from = end;
    const uint32_t own = operators_.places[index].own;
    writer_
        .Begin(stream.track, begin, own == kNowhere ? call.site->name() : operators_.all[own].name)
        .InFlow(TaskFlow(index));
    if (call.is_launch())
      writer_.With("ordinal", operators_.all[own].ordinal).With("blocks", call[1]);
    if (const auto found = signals_.waits_of_record.find(index);
        found != signals_.waits_of_record.end()) {
      for (const uint32_t wait : found->second) writer_.InFlow(WaitFlow(wait));
      recorded_[index] = end;
      if (const auto sleepers = sleepers_.extract(index)) {
        woken.insert(woken.end(), sleepers.mapped().begin(), sleepers.mapped().end());
      }
    }
    // An arrow runs forward in time, so it ends where the wait does.
    if (waits) writer_.Mark(stream.track, end, "released").InFlow(WaitFlow(index));
    writer_.End(stream.track, end);
    return true;
  }

  void Describe(uint32_t op) {
    const Operators::Details* details = operators_.DetailsOf(op);
    writer_.With("ordinal", operators_.all[op].ordinal);
    if (details == nullptr) return;
    std::array<std::string, 2> tensors;
    for (const DeclaredTensor& tensor : operators_.TensorsOf(op)) {
      std::string& list = tensors[tensor.is_output ? 1 : 0];
      list +=
          Cat(list.empty() ? "" : ", ", tensor.type, "[", absl::StrJoin(tensor.shape, ","), "]");
    }
    writer_.With("type", details->type).With("attributes", details->attributes);
    writer_.With("collective", details->collective)
        .With("inputs", tensors[0])
        .With("outputs", tensors[1]);
  }

  void WriteCall(uint32_t index) {
    using Kind = Operator::Kind;
    const HostCall& call = calls_[index];
    const Call id = call.site->call->call;
    state_.Follow(call);
    const uint32_t own = operators_.places[index].own;
    if (own != kNowhere && !operators_.all[own].is_task()) {
      const Operator& op = operators_.all[own];
      if (op.first != index || op.kind == Kind::kStep || op.kind == Kind::kProfiled) return;
      // An operator that threw has no end.
      const uint32_t last = op.last == kNowhere && op.kind == Kind::kAten ? index + 1 : op.last;
      LanesOf(call.process, call.thread, op.kind == Kind::kRange ? "ranges" : "operators")
          .Begin(writer_, times_[index], TimeOf(last), op.name)
          .At(*call.site);
      return Describe(own);
    }
    if (IsInsightNote(call)) return;
    const std::string_view text = id == Call::mstxDomainMarkA ? TextOf(trace_, call[1]) : "";
    if (AtenMark::Parse(text)) return;
    Stream* stream = call.status() == 0 ? StreamOf(call) : nullptr;
    const Track thread = ThreadTrack(call);
    writer_.Mark(thread, times_[index], text.empty() ? call.site->name() : text).At(*call.site);
    if (call.status() != 0) writer_.With("status", static_cast<uint32_t>(call.status()));
    if (stream != nullptr) {
      writer_.InFlow(TaskFlow(index));
      stream->held.push_back(index);
      if (stream->held.size() == 1) RunHeldTasks(*stream);
    } else if (const auto record = signals_.record_of_wait.find(index);
               record != signals_.record_of_wait.end()) {
      const auto done = recorded_.find(record->second);
      if (done != recorded_.end()) {
        writer_.Mark(thread, std::max(done->second, times_[index]), "released")
            .InFlow(WaitFlow(index));
      }
    }
  }

  void WriteSteps() {
    for (const Operators::Step& step : operators_.steps) {
      LanesOf(step.process, 0, "steps")
          .Begin(writer_, times_[step.first], TimeOf(step.last), Cat("step ", step.number));
    }
  }

  void WriteProfile() {
    struct Span {
      uint64_t begin;
      uint64_t end;
      uint32_t call;
    };
    const Profile& profile = operators_.profile;
    std::vector<Span> spans;
    for (uint32_t index = 0; index < calls_.size(); ++index) {
      const HostCall& note = calls_[index];
      if (note.site->call == nullptr) continue;
      const Call id = note.site->call->call;
      if (id != Call::ProfilerSpanNote && id != Call::ProfilerEventNote) continue;
      const uint64_t time = profile.Nanoseconds(note.process, note[1]);
      if (id == Call::ProfilerSpanNote) {
        spans.push_back({time, profile.Nanoseconds(note.process, note[2]), index});
      } else {
        const Track track = TrackOf(note.process, "profiler events");
        writer_.Mark(track, time, profile.Title(note[3], note[4], note[5]))
            .With("request", note[2]);
      }
    }
    std::ranges::stable_sort(spans, {},
                             [](const Span& span) { return std::pair(span.begin, ~span.end); });
    for (const Span& span : spans) {
      const HostCall& note = calls_[span.call];
      LanesOf(note.process, note[0], "profiled calls")
          .Begin(writer_, span.begin, span.end, profile.Title(note[3], note[4], note[5]));
      if (operators_.places[span.call].own != kNowhere) Describe(operators_.places[span.call].own);
    }
    for (const Profile::Task& task : profile.tasks) {
      const HostCall& note = *task.note;
      const Track track =
          TrackOf(note.process, Cat("device ", note[5], " profiled stream ", task.stream));
      writer_
          .Mark(track, profile.Nanoseconds(note.process, note[1]),
                profile.Title(abi::profile::kRuntime, note[3], note[4]))
          .With("task", note[7]);
      if (!task.was_hooked) writer_.With("seen by", "the profiler only");
    }
  }

  void WriteMemory() {
    MemoryHistory history(trace_);
    history.Complete();
    for (const MemoryHistory::Heap& heap : history.heaps) {
      if (heap.changes.empty()) continue;
      const Track process = ProcessTrack(heap.process);
      const std::array tracks{
          writer_.AddByteCounter(process, Cat("device ", heap.device, " memory in use")),
          writer_.AddByteCounter(process, Cat("device ", heap.device, " memory reserved"))};
      std::array<uint64_t, 2> last{};
      history.ForEachTotal(
          heap, [&](const MemoryHistory::Change& change, uint64_t in_use, uint64_t reserved) {
            const std::array now{in_use, reserved};
            for (const size_t i : {0, 1}) {
              if (now[i] != last[i]) writer_.Count(tracks[i], times_[change.call], now[i]);
            }
            last = now;
          });
    }
  }

  const Operators& operators_;
  const Trace& trace_;
  const std::vector<HostCall>& calls_;
  TimelineWriter writer_;
  std::vector<uint64_t> times_;  // Of each call, and of the end.
  HostState state_;
  const SignalPairs signals_{trace_};
  std::map<uint32_t, Track> processes_;
  std::map<std::pair<uint32_t, uint32_t>, Track> threads_;
  std::map<std::pair<uint32_t, std::string>, Track> named_;
  std::map<std::tuple<uint32_t, uint32_t, std::string_view>, SliceLanes> lanes_;
  std::map<std::tuple<uint32_t, uint32_t, uint64_t, bool>, Stream> streams_;
  absl::flat_hash_map<const CallInfo*, uint32_t> stream_operands_;
  absl::flat_hash_map<uint32_t, uint64_t> recorded_;  // When each record is done.
  absl::flat_hash_map<uint32_t, std::vector<Stream*>>
      sleepers_;  // By the record that they wait for.
};

}  // namespace

void MarkFinding(const Finding& finding, Track track, uint64_t time, TimelineWriter& writer) {
  writer.Mark(track, time, Cat(NameOf(finding.kind->severity), ": ", finding.kind->name))
      .With("message", finding.message)
      .With("fix", finding.fix)
      .With("count", finding.count);
  if (!finding.locations.empty()) writer.At(*finding.locations[0].site);
}

void WriteTimeline(const std::shared_ptr<const Trace>& trace, bool with_findings,
                   std::ostream& out) {
  const Operators operators(*trace);
  std::future<Report> report;
  if (with_findings) {
    report = std::async(std::launch::async, [&] {
      return Examine(trace, "", {.jobs = std::max(1U, std::thread::hardware_concurrency())},
                     &operators);
    });
  }
  Timeline timeline(operators, out);
  timeline.WriteRun();
  if (with_findings && !trace->calls().empty()) timeline.WriteFindings(report.get());
}

}  // namespace npusan
