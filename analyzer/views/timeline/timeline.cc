#include "analyzer/views/timeline/timeline.h"

#include <algorithm>
#include <deque>
#include <future>
#include <thread>

#include "absl/strings/str_join.h"
#include "analyzer/attribution/memory_history.h"
#include "analyzer/driver/analyze.h"
#include "analyzer/replay/host/host_events.h"
#include "analyzer/text.h"
#include "common/host/aten_mark.h"
#include "common/host/notes.h"

namespace npusan {
namespace {

using Track = TimelineWriter::Track;

// It follows the replay once, to learn each call's time, stream and edges, and then reads the calls
// again to write them.
class Timeline {
 public:
  Timeline(const Trace& trace, std::ostream& out) : trace_(trace), writer_(out) {
    ForEachHostEvent(trace, [&](const HostEvent& event) { Follow(event); });
    operators_.Finish();
    times_.push_back(times_.empty() ? 0 : times_.back() + 1000);
  }

  void WriteRun() {
    auto next = operators_.boundaries.begin();
    trace_.ForEachCall([&](const KeptCall& call) {
      uint32_t own = kNowhere;
      for (; next != operators_.boundaries.end() && operators_.CallOf(*next) == call.index;
           ++next) {
        own = next->op;
      }
      if (call.site->call != nullptr) WriteCall(call, own);
    });
    // What still waits has a record that never ran.
    for (StreamTrack& stream : streams_) {
      while (!stream.held.empty()) RunHeldTasks(stream, true);
    }
    WriteSteps();
    WriteProfile();
    WriteMemory();
    for (auto& [key, lanes] : lanes_) lanes.Finish(writer_);
  }

  void WriteFindings(const Report& report) {
    constexpr size_t kMostMarks = 100;
    if (process_from_.empty()) return;
    for (const Finding& finding : report.findings) {
      std::vector<uint32_t> calls = finding.scope.calls;
      if (calls.empty()) calls.push_back(times_.size() - 2);
      std::ranges::sort(calls);
      calls.resize(
          std::min<size_t>(std::unique(calls.begin(), calls.end()) - calls.begin(), kMostMarks));
      for (const uint32_t call : calls) {
        const uint32_t process = std::prev(process_from_.upper_bound(call))->second;
        MarkFinding(finding, TrackOf(process, "findings"), times_[call], writer_);
      }
    }
  }

 private:
  struct StreamTrack {
    struct HeldCall {
      KeptCall call;
      uint32_t own;  // Its operator.
    };

    std::string name;
    Track track = 0;
    uint64_t free_from = 0;
    std::deque<HeldCall> held;  // Tasks, from a wait whose record has no time yet.
  };

  void Follow(const HostEvent& event) {
    const HostCall& call = event.call;
    operators_.Follow(event);
    memory_.Follow(event);
    event.Match(
        [&](const HostEvent::Called&) {
          // Threads take a call's number just before they read the clock.
          times_.push_back(
              std::max(call.microseconds() * 1000, times_.empty() ? 0 : times_.back() + 1));
          stream_of_call_.push_back(kNowhere);
          if (process_from_.empty() || process_from_.rbegin()->second != call.process) {
            process_from_[call.index] = call.process;
          }
        },
        [&](const HostEvent::Submitted& task) {
          // What a capture takes does not run until its graph does.
          const auto [known, is_new] = stream_ids_.try_emplace(
              {call.process, task.device, task.handle, task.graph != 0}, streams_.size());
          stream_of_call_[call.index] = known->second;
          if (!is_new) return;
          streams_.push_back(
              {Cat("device ", task.device,
                   task.handle == 0 ? " default stream" : " stream " + Hex(task.handle),
                   task.graph != 0 ? " (captured)" : "")});
        },
        [&](const HostEvent::Waited& edge) {
          if (edge.stream == nullptr && stream_of_call_[edge.after] != kNowhere &&
              record_of_wait_.try_emplace(call.index, edge.after).second) {
            waits_of_record_[edge.after].push_back(call.index);
          }
        });
  }

  uint64_t TimeOf(uint32_t call) const { return times_[std::min<size_t>(call, times_.size() - 1)]; }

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

  // Each call has two flows: the one to its task, and the one that ends at it if it is a wait.
  static uint64_t TaskFlow(uint32_t call) { return 2 * uint64_t{call} + 1; }
  static uint64_t WaitFlow(uint32_t wait) { return 2 * uint64_t{wait} + 2; }

  // A trace has no times from the device. A task is drawn for as long as the host took until its
  // next call, and no earlier than its stream and its event allow.
  void RunHeldTasks(StreamTrack& stream, bool by_force = false) {
    std::vector<StreamTrack*> woken;
    for (StreamTrack* current = &stream; current != nullptr;) {
      for (; !current->held.empty(); current->held.pop_front(), by_force = false) {
        if (!RunTask(*current, by_force, woken)) break;
      }
      current = woken.empty() ? nullptr : woken.back();
      if (current != nullptr) woken.pop_back();
    }
  }

  // Takes the first held task. False if it has to wait for a record. Adds the streams that it
  // releases to `woken`.
  bool RunTask(StreamTrack& stream, bool by_force, std::vector<StreamTrack*>& woken) {
    const auto& [call, own] = stream.held.front();
    const uint32_t index = call.index;
    const uint64_t begin = std::max(times_[index], stream.free_from);
    uint64_t end = begin + times_[index + 1] - times_[index];
    const auto record = record_of_wait_.find(index);
    const bool waits = record != record_of_wait_.end() && !by_force;
    if (waits && !recorded_.contains(record->second)) {
      sleepers_[record->second].push_back(&stream);
      return false;
    }
    if (waits) end = std::max(end, recorded_[record->second] + 1);
    stream.free_from = end;
    writer_
        .Begin(stream.track, begin,
               own == kNowhere ? call.site->name() : operators_.all[own].name())
        .InFlow(TaskFlow(index));
    if (const auto launch = call.As<calls::aclrtLaunchKernelWithHostArgs>()) {
      writer_.With("ordinal", operators_.all[own].ordinal).With("blocks", launch->blocks);
    }
    if (const auto found = waits_of_record_.find(index); found != waits_of_record_.end()) {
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
    static const Operators::Details none;
    const Operators::Details* details = operators_.DetailsOf(op);
    if (details == nullptr) details = &none;
    std::array<std::string, 2> tensors;
    for (const DeclaredTensor* tensor : operators_.TensorsOf(op)) {
      std::string& list = tensors[tensor->is_output ? 1 : 0];
      list +=
          Cat(list.empty() ? "" : ", ", tensor->type, "[", absl::StrJoin(tensor->shape, ","), "]");
    }
    writer_.With("ordinal", operators_.all[op].ordinal);
    writer_.With("type", details->type).With("attributes", details->attributes);
    writer_.With("collective", details->collective)
        .With("inputs", tensors[0])
        .With("outputs", tensors[1]);
  }

  void WriteCall(const KeptCall& call, uint32_t own) {
    using Kind = Operator::Kind;
    const uint32_t index = call.index;
    if (own != kNowhere && !operators_.all[own].is_task()) {
      const Operator& op = operators_.all[own];
      if (op.first != index || op.kind() == Kind::kStep || op.kind() == Kind::kProfiled) return;
      // An operator that threw has no end.
      const uint32_t last = op.last == kNowhere && op.kind() == Kind::kAten ? index + 1 : op.last;
      LanesOf(call.process, call.thread, op.kind() == Kind::kRange ? "ranges" : "operators")
          .Begin(writer_, times_[index], TimeOf(last), op.name())
          .At(*call.site);
      return Describe(own);
    }
    if (IsProfileNote(call.meaning)) return;
    const auto mark = call.As<calls::mstxDomainMarkA>();
    const std::string_view text = mark ? TextOf(trace_, mark->message) : "";
    if (AtenMark::Parse(text)) return;
    StreamTrack* stream =
        stream_of_call_[index] == kNowhere ? nullptr : &streams_[stream_of_call_[index]];
    if (stream != nullptr && stream->track == 0) {
      stream->track = writer_.AddTrack(ProcessTrack(call.process), stream->name);
    }
    const Track thread = ThreadTrack(call);
    writer_.Mark(thread, times_[index], text.empty() ? call.site->name() : text).At(*call.site);
    if (call.status() != 0) writer_.With("status", static_cast<uint32_t>(call.status()));
    if (stream != nullptr) {
      writer_.InFlow(TaskFlow(index));
      stream->held.push_back({call, own});
      if (stream->held.size() == 1) RunHeldTasks(*stream);
    } else if (const auto record = record_of_wait_.find(index); record != record_of_wait_.end()) {
      const auto done = recorded_.find(record->second);
      if (done != recorded_.end()) {
        writer_.Mark(thread, std::max(done->second, times_[index]), "released")
            .InFlow(WaitFlow(index));
      }
    }
  }

  void WriteSteps() {
    for (const Operators::TrainingStep& step : operators_.steps) {
      LanesOf(step.process, 0, "steps")
          .Begin(writer_, times_[step.first], TimeOf(step.last), Cat("step ", step.number));
    }
  }

  void WriteProfile() {
    struct Span {
      uint64_t begin;
      uint64_t end;
      uint32_t call;
      uint32_t process;
      calls::ProfilerSpanNote note;
    };
    const Profile& profile = operators_.profile;
    std::vector<Span> spans;
    const auto collect = [&](const HostCall& call) {
      const auto time = [&](uint64_t ticks) { return profile.Nanoseconds(call.process, ticks); };
      call.Match(
          [&](calls::ProfilerSpanNote note) {
            spans.push_back({time(note.time), time(note.end), call.index, call.process, note});
          },
          [&](calls::ProfilerEventNote note) {
            const Track track = TrackOf(call.process, "profiler events");
            writer_.Mark(track, time(note.time), profile.Title(note.level, note.type, note.item))
                .With("request", note.request);
          });
    };
    if (HasCall(trace_.sites, Call::ProfilerSpanNote) ||
        HasCall(trace_.sites, Call::ProfilerEventNote)) {
      trace_.ForEachCall(collect);
    }
    std::ranges::stable_sort(spans, {},
                             [](const Span& span) { return std::pair(span.begin, ~span.end); });
    for (const auto& [begin, end, call, process, note] : spans) {
      LanesOf(process, note.thread, "profiled calls")
          .Begin(writer_, begin, end, profile.Title(note.level, note.type, note.item));
      if (const uint32_t own = operators_.OwnOf(call); own != kNowhere) Describe(own);
    }
    for (const Profile::Task& task : profile.tasks) {
      const calls::ProfilerTaskNote& note = task.note;
      const Track track =
          TrackOf(task.process, Cat("device ", note.device, " profiled stream ", task.stream));
      writer_
          .Mark(track, profile.Nanoseconds(task.process, note.time),
                profile.Title(abi::profile::kRuntime, note.type, note.kernel))
          .With("task", note.task);
      if (!task.was_hooked) writer_.With("seen by", "the profiler only");
    }
  }

  void WriteMemory() {
    for (const MemoryHistory::Heap& heap : memory_.heaps) {
      if (heap.changes.empty()) continue;
      const Track process = ProcessTrack(heap.process);
      const std::array tracks{
          writer_.AddByteCounter(process, Cat("device ", heap.device, " memory in use")),
          writer_.AddByteCounter(process, Cat("device ", heap.device, " memory reserved"))};
      std::array<uint64_t, 2> last{};
      memory_.ForEachTotal(
          heap, [&](const MemoryHistory::Change& change, uint64_t in_use, uint64_t reserved) {
            const std::array now{in_use, reserved};
            for (const size_t i : {0, 1}) {
              if (now[i] != last[i]) writer_.Count(tracks[i], times_[change.call], now[i]);
            }
            last = now;
          });
    }
  }

  const Trace& trace_;
  TimelineWriter writer_;
  Operators operators_;
  MemoryHistory memory_;
  std::deque<uint64_t> times_;  // Of each call, and of the end.
  std::deque<uint32_t> stream_of_call_;
  absl::btree_map<uint32_t, uint32_t> process_from_;  // By the call from which it holds.
  absl::flat_hash_map<uint32_t, uint32_t> record_of_wait_;
  absl::flat_hash_map<uint32_t, std::vector<uint32_t>> waits_of_record_;
  std::map<uint32_t, Track> processes_;
  std::map<std::pair<uint32_t, uint32_t>, Track> threads_;
  std::map<std::pair<uint32_t, std::string>, Track> named_;
  std::map<std::tuple<uint32_t, uint32_t, std::string_view>, SliceLanes> lanes_;
  std::map<std::tuple<uint32_t, uint32_t, uint64_t, bool>, uint32_t> stream_ids_;
  std::deque<StreamTrack> streams_;
  absl::flat_hash_map<uint32_t, uint64_t> recorded_;  // When each record is done.
  absl::flat_hash_map<uint32_t, std::vector<StreamTrack*>>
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
  std::future<Report> report;
  if (with_findings) {
    report = std::async(std::launch::async, [&] {
      return Analyze(
          trace, "",
          {.tells_calls = true, .jobs = std::max(1U, std::thread::hardware_concurrency())});
    });
  }
  Timeline timeline(*trace, out);
  timeline.WriteRun();
  if (with_findings) timeline.WriteFindings(report.get());
}

}  // namespace npusan
