#include "recorder/hooks/probes/in_flight.h"

#include <pthread.h>

#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

#include "common/host/statuses.h"
#include "recorder/hooks/originals.h"
#include "recorder/hooks/probes/monitor.h"
#include "recorder/hooks/recording.h"
#include "recorder/hooks/streams.h"

namespace npusan::recorder {
namespace {

using namespace std::chrono_literals;
using vendor::Ending;
using Clock = std::chrono::steady_clock;

// A launch that writes no record for this long may be waiting for the thread that waits for it.
constexpr auto kPatience = 3s;

class LaunchRecords : public Records {
 public:
  explicit LaunchRecords(const ProbeBuffer& buffer) : buffer_(buffer) {}

  uint64_t BytesStored() const override { return buffer_.BytesStored(); }
  void Send(Ending ending, bool is_final, bool) override { buffer_.Send(ending, is_final); }
  void SendReturn() const override { buffer_.SendReturn(); }

 private:
  ProbeBuffer buffer_;
};

struct PendingLaunch {
  uint64_t launch;  // 0 for an execution of a graph.
  std::shared_ptr<Records> records;
  std::optional<DeviceMemory> memory;  // That its context has lent it.
  void* event = nullptr;
};

struct StreamQueue {
  std::deque<PendingLaunch> running;
  std::vector<PendingLaunch> unread;  // They have ended.
  // Read early to make room, so only the next wait tells whether they faulted.
  std::vector<std::shared_ptr<Records>> unconfirmed;
  Clock::time_point since;  // When the first of `running` became that.
};

struct Context {
  int32_t device = 0;
  std::map<void*, StreamQueue> queues;  // By stream.
  std::vector<void*> spare_events;
  std::vector<DeviceMemory> spare_buffers;
  std::vector<DeviceMemory> abandoned;  // A kernel may still write to these.
  uint64_t bytes = 0;                   // Of all its buffers but those.
  void* inert = nullptr;
};

struct LaunchTracker {
  std::mutex mutex;
  std::map<void*, Context> contexts;
  std::set<void*> explicit_contexts;
  std::map<void*, void*> stream_of_event;
  uint64_t ended = 0;
  std::optional<uint64_t> ended_when_stalled;
};

constinit std::atomic<bool> is_following;

// The lock is held across calls of the runtime, which has fork handlers of its own. So a fork does
// not wait for it, and the child, which has no device, starts afresh.
LaunchTracker& State() {
  static LaunchTracker* tracker = [] {
    pthread_atfork(nullptr, nullptr, [] {
      tracker = new LaunchTracker;
      is_following = false;
    });
    return new LaunchTracker;
  }();
  return *tracker;
}

void* CurrentContext() {
  void* context = nullptr;
  runtime::aclrtGetCurrentContext({&context});
  return context;
}

Context& Current(LaunchTracker& tracker) {
  const auto [entry, is_new] = tracker.contexts.try_emplace(CurrentContext());
  if (is_new) entry->second.device = runtime::CurrentDevice();
  return entry->second;
}

// Lets the thread use a context's events and memory, without breaking anyone's capture.
class InContext {
 public:
  explicit InContext(void* context) : before_(CurrentContext()) {
    if (context == before_) {
      before_ = nullptr;
    } else {
      runtime::aclrtSetCurrentContext(context);
    }
    // A thread without a context cannot change its mode.
    relaxed_.emplace();
  }
  InContext(const InContext&) = delete;
  InContext& operator=(const InContext&) = delete;
  ~InContext() {
    if (before_ != nullptr) runtime::aclrtSetCurrentContext(before_);
  }

 private:
  void* before_;
  std::optional<runtime::RelaxedCapture> relaxed_;
};

// Calls visit(context, stream, queue) with the queue's context current.
void ForEachQueue(LaunchTracker& tracker, auto visit) {
  for (auto& [handle, context] : tracker.contexts) {
    for (auto& [stream, queue] : context.queues) {
      if (queue.running.empty() && queue.unread.empty() && queue.unconfirmed.empty()) continue;
      const InContext in_context(handle);
      visit(context, stream, queue);
    }
  }
}

// Without an `ending`, the launches count as cut off until a later call has one.
void ReadEnded(Context& context, StreamQueue& queue, std::optional<Ending> ending) {
  if (ending == Ending::kReturned) {
    for (const auto& records : queue.unconfirmed) records->SendReturn();
  }
  if (ending) queue.unconfirmed.clear();
  for (const PendingLaunch& launch : queue.unread) {
    launch.records->Send(ending.value_or(Ending::kFaulted), true, true);
    if (launch.memory) context.spare_buffers.push_back(*launch.memory);
    if (!ending) queue.unconfirmed.push_back(launch.records);
  }
  queue.unread.clear();
}

// Launches behind the first that has a buffer have not started.
Records* RunningBuffer(const StreamQueue& queue) {
  const auto found = std::ranges::find_if(
      queue.running, [](const PendingLaunch& launch) { return launch.records != nullptr; });
  return found == queue.running.end() ? nullptr : found->records.get();
}

// Whether some launch of the queue has records whose ending is not known yet.
bool AwaitsStatus(const StreamQueue& queue) {
  return !queue.unread.empty() || !queue.unconfirmed.empty() || RunningBuffer(queue) != nullptr;
}

void ReadRunning(const StreamQueue& queue) {
  if (Records* records = RunningBuffer(queue)) records->Send(Ending::kRunning, false, false);
}

// Gives up the queue's running launches, whose kernels may yet write to their buffers.
void ForgetRunning(Context& context, StreamQueue& queue) {
  for (const PendingLaunch& launch : queue.running) {
    runtime::aclrtDestroyEvent(launch.event);
    if (!launch.memory) continue;
    context.abandoned.push_back(*launch.memory);
    context.bytes -= launch.memory->bytes;
  }
  queue.running.clear();
}

// The status does not say which launch failed, so none of them counts as whole. A stream that
// stops at a failure never gets to the events, so any of its running launches may have records.
void ReadFailed(Context& context, StreamQueue& queue, int32_t status) {
  const Ending ending =
      KindOfStatus(status) == StatusKind::kTaskTimeout ? Ending::kAtRest : Ending::kFaulted;
  if (ending == Ending::kFaulted && AwaitsStatus(queue)) {
    SendLoss("a wait for instrumented kernels failed with status " + std::to_string(status) +
             ", so their records may end early");
  }
  ReadEnded(context, queue, ending);
  for (const PendingLaunch& launch : queue.running) {
    if (launch.records != nullptr) launch.records->Send(ending, true, false);
  }
  ForgetRunning(context, queue);
}

// Takes the launches that have ended off the front of a queue. With stop-on-failure, a fault makes
// every query of its context fail from then on. All queues are then read, so that none asks again.
void Advance(LaunchTracker& tracker, Context& context, StreamQueue& queue) {
  for (uint32_t is_complete = 0; !queue.running.empty(); queue.running.pop_front()) {
    PendingLaunch& launch = queue.running.front();
    const int32_t status = runtime::aclrtQueryEventStatus(launch.event, {&is_complete});
    if (IsDeviceFailure(status)) {
      for (auto& [stream, other] : context.queues) ReadFailed(context, other, status);
    }
    if (status != 0 || is_complete != 1) return;
    context.spare_events.push_back(launch.event);
    if (launch.records != nullptr) queue.unread.push_back(launch);
    queue.since = Clock::now();
    ++tracker.ended;
    if (SharedMemory* shared = Shared()) ++shared->stop.launches_ended;
  }
}

// After this, the queue's events would say that its launches have ended.
void Abandon(LaunchTracker& tracker, Context& context, StreamQueue& queue) {
  Advance(tracker, context, queue);
  ReadEnded(context, queue, Ending::kReturned);
  ReadRunning(queue);
  ForgetRunning(context, queue);
}

// `status` is that of a wait for the queue's stream.
void ReadQueue(LaunchTracker& tracker, Context& context, StreamQueue& queue, int32_t status) {
  if (!IsDeviceFailure(status)) {
    Advance(tracker, context, queue);
    return ReadEnded(context, queue, Ending::kReturned);
  }
  ReadFailed(context, queue, status);
  for (auto& [stream, other] : context.queues) Advance(tracker, context, other);
}

// Reads the buffers of launches that have ended until is_done() or no launch writes records any
// more. Returns whether it is done.
bool AwaitLaunches(std::unique_lock<std::mutex>& lock, LaunchTracker& tracker,
                   const auto& is_done) {
  std::pair<uint64_t, uint64_t> progress;
  auto progressed = Clock::now();
  for (auto pause = 50us; !is_done(); pause = std::min<decltype(pause)>(2 * pause, 20ms)) {
    uint64_t stored = 0;
    ForEachQueue(tracker, [&](Context& context, void*, StreamQueue& queue) {
      Advance(tracker, context, queue);
      ReadEnded(context, queue, std::nullopt);
      const Records* records = pause > 10ms ? RunningBuffer(queue) : nullptr;
      if (records != nullptr) stored += records->BytesStored();
    });
    if (is_done()) break;
    if (std::exchange(progress, {tracker.ended, stored}) != std::pair(tracker.ended, stored)) {
      progressed = Clock::now();
    }
    if (tracker.ended_when_stalled == tracker.ended || Clock::now() - progressed > kPatience) {
      tracker.ended_when_stalled = tracker.ended;
      return false;
    }
    lock.unlock();
    std::this_thread::sleep_for(pause);
    lock.lock();
  }
  return true;
}

bool HasRunningBuffers(const Context& context) {
  return std::ranges::any_of(
      context.queues, [](const auto& entry) { return RunningBuffer(entry.second) != nullptr; });
}

void FreeSpareBuffers(Context& context) {
  for (const DeviceMemory& memory : context.spare_buffers) {
    runtime::aclrtFree(memory.address);
    context.bytes -= memory.bytes;
  }
  context.spare_buffers.clear();
}

void EndContext(LaunchTracker& tracker, void* handle, int32_t status) {
  auto entry = tracker.contexts.extract(handle);
  if (entry.empty()) return;
  Context& context = entry.mapped();
  const InContext in_context(handle);
  for (auto& [stream, queue] : context.queues) {
    ReadQueue(tracker, context, queue, status);
    if (status == 0) Abandon(tracker, context, queue);
  }
  FreeSpareBuffers(context);
  for (void* event : context.spare_events) runtime::aclrtDestroyEvent(event);
  if (context.inert != nullptr && status == 0 && context.abandoned.empty()) {
    runtime::aclrtFree(context.inert);
  }
}

void Follow(PendingLaunch launch, void* stream) {
  constexpr uint32_t kTracksProgress = 2;
  LaunchTracker& tracker = State();
  if (!is_following.exchange(true)) StartMonitor();
  const std::lock_guard lock(tracker.mutex);
  const runtime::RelaxedCapture relaxed;
  Context& context = Current(tracker);
  StreamQueue& queue = context.queues[stream];
  Advance(tracker, context, queue);
  void*& event = launch.event;
  if (context.spare_events.empty()) {
    runtime::aclrtCreateEventExWithFlag({&event}, kTracksProgress);
  } else {
    event = context.spare_events.back();
    context.spare_events.pop_back();
  }
  if (event != nullptr && runtime::aclrtRecordEvent(event, stream) == 0) {
    if (queue.running.empty()) queue.since = Clock::now();
    queue.running.push_back(std::move(launch));
  } else if (launch.records != nullptr) {
    SendLoss("the runtime refused the event that tells when a launch has ended");
    if (launch.memory) context.abandoned.push_back(*launch.memory);
  }
}

}  // namespace

bool FollowsLaunches() { return is_following.load(std::memory_order_relaxed); }

Reserved ReserveBuffer(const ProbeSettings& settings, uint64_t bytes) {
  LaunchTracker& tracker = State();
  std::unique_lock lock(tracker.mutex);
  std::optional<DeviceMemory> memory;
  const auto try_to_take = [&] {
    Context& context = Current(tracker);
    const auto spare = std::ranges::find(context.spare_buffers, bytes, &DeviceMemory::bytes);
    if (!memory && spare != context.spare_buffers.end()) {
      memory = *spare;
      context.spare_buffers.erase(spare);
    }
    if (memory) return true;
    // One buffer is always tried, so that a size which the user asked for needs no second option.
    const auto fits = [&] {
      return context.bytes == 0 || context.bytes + bytes <= settings.budget_mib << 20;
    };
    if (!fits()) FreeSpareBuffers(context);
    if (!fits()) return false;
    memory = DeviceMemory::Zeroed(bytes);
    if (!memory && !context.spare_buffers.empty()) {
      FreeSpareBuffers(context);
      memory = DeviceMemory::Zeroed(bytes);
    }
    if (memory) context.bytes += bytes;
    return memory || context.bytes == 0;
  };
  if (!AwaitLaunches(lock, tracker, try_to_take)) {
    const uint64_t needed = Current(tracker).bytes + bytes;
    if (needed > settings.budget_mib << 20) {
      return {{}, "launches that wrote no record for 3 s held all of --buffer-budget; raise it"};
    }
  }
  if (memory) return {memory};
  return {{}, NoRoomFor(bytes)};
}

std::string NoRoomFor(uint64_t bytes) {
  return "the device had no room for a buffer of " + std::to_string((bytes >> 20) + 1) +
         " MiB; lower --buffer-size or launch fewer blocks";
}

void ReturnBuffer(const DeviceMemory& memory) {
  LaunchTracker& tracker = State();
  const std::lock_guard lock(tracker.mutex);
  Current(tracker).spare_buffers.push_back(memory);
}

void* InertBlock() {
  // The probes read a buffer's head, and one of zeros turns them off.
  constexpr uint64_t kBytes = 1 << 16;
  if (CurrentContext() == nullptr) return nullptr;
  LaunchTracker& tracker = State();
  const std::lock_guard lock(tracker.mutex);
  void*& inert = Current(tracker).inert;
  if (inert == nullptr) inert = DeviceMemory::Zeroed(kBytes).value_or(DeviceMemory()).address;
  return inert;
}

void Follow(uint64_t launch, void* stream, const std::optional<ProbeBuffer>& buffer) {
  Follow(buffer ? PendingLaunch{launch, std::make_shared<LaunchRecords>(*buffer), buffer->memory}
                : PendingLaunch{launch},
         stream);
}

void Follow(void* stream, std::shared_ptr<Records> records) {
  Follow(PendingLaunch{0, std::move(records)}, stream);
}

bool ReadUntil(const std::function<bool()>& is_done) {
  std::unique_lock lock(State().mutex);
  return AwaitLaunches(lock, State(), is_done);
}

void ReadWhatHasEnded() {
  LaunchTracker& tracker = State();
  const std::lock_guard lock(tracker.mutex);
  ForEachQueue(tracker, [&](Context& context, void*, StreamQueue& queue) {
    Advance(tracker, context, queue);
    ReadEnded(context, queue, std::nullopt);
  });
}

void NoteEventRecord(void* event, void* stream) {
  if (!FollowsLaunches()) return;
  const std::lock_guard lock(State().mutex);
  State().stream_of_event[event] = stream;
}

void ReadAfterWait(std::optional<void*> stream, int32_t status) {
  if (!FollowsLaunches()) return;
  LaunchTracker& tracker = State();
  const std::lock_guard lock(tracker.mutex);
  void* const current = CurrentContext();
  // The default stream has a handle too, and either spelling may be the queue's.
  void* default_stream = nullptr;
  if (stream) runtime::aclrtCtxGetCurrentDefaultStream({&default_stream});
  const auto spelled_out = [&](void* given) { return given == nullptr ? default_stream : given; };
  for (auto& [handle, context] : tracker.contexts) {
    for (auto& [own, queue] : context.queues) {
      // Only a stream's handle can name a queue of another context.
      if (handle != current && (!stream || own == nullptr)) continue;
      if (stream && spelled_out(own) != spelled_out(*stream)) continue;
      const InContext in_context(handle);
      ReadQueue(tracker, context, queue, status);
    }
  }
}

void ReadAfterEventWait(void* event, int32_t status) {
  if (!FollowsLaunches()) return;
  std::unique_lock lock(State().mutex);
  const auto found = State().stream_of_event.find(event);
  if (found == State().stream_of_event.end()) return;
  void* const stream = found->second;
  lock.unlock();
  ReadAfterWait(stream, status);
}

void ReadBeforeAbort(void* stream) {
  LaunchTracker& tracker = State();
  const std::lock_guard lock(tracker.mutex);
  for (auto& [handle, context] : tracker.contexts) {
    const auto queue = context.queues.find(stream);
    if (queue == context.queues.end() || (stream == nullptr && handle != CurrentContext()))
      continue;
    const InContext in_context(handle);
    Abandon(tracker, context, queue->second);
  }
}

void ReadBeforeContextEnds(void* context) {
  LaunchTracker& tracker = State();
  std::unique_lock lock(tracker.mutex);
  tracker.explicit_contexts.erase(context);
  const auto found = tracker.contexts.find(context);
  if (found == tracker.contexts.end()) return;
  int32_t status = 0;
  if (found->second.inert != nullptr ||
      std::ranges::any_of(found->second.queues,
                          [](const auto& entry) { return AwaitsStatus(entry.second); })) {
    // The call that follows would wait for these anyway.
    lock.unlock();
    const InContext in_context(context);
    status = runtime::aclrtSynchronizeDevice();
    lock.lock();
  }
  EndContext(tracker, context, status);
}

void ReadBeforeReset(int32_t device, bool by_force) {
  LaunchTracker& tracker = State();
  std::vector<void*> ending;
  {
    const std::lock_guard lock(tracker.mutex);
    for (const auto& [handle, context] : tracker.contexts) {
      if (context.device == device && (by_force || !tracker.explicit_contexts.contains(handle))) {
        ending.push_back(handle);
      }
    }
  }
  for (void* context : ending) ReadBeforeContextEnds(context);
}

void ReadBeforeExit() {
  LaunchTracker& tracker = State();
  std::unique_lock lock(tracker.mutex);
  AwaitLaunches(lock, tracker, [&] {
    return std::ranges::none_of(tracker.contexts,
                                [](const auto& entry) { return HasRunningBuffers(entry.second); });
  });
  ForEachQueue(tracker, [&](Context& context, void* stream, StreamQueue& queue) {
    // The program will not ask for the status any more. The wait of an idle stream cannot block.
    if (queue.running.empty() && !IsStoredInGraph(stream) && Drains(stream, kPatience)) {
      ReadQueue(tracker, context, queue, runtime::aclrtSynchronizeStream(stream));
    }
    if (!AwaitsStatus(queue)) return ForgetRunning(context, queue);
    // A kernel that is only slow must not be taken for one that hangs.
    SendLoss(
        "the program ended with instrumented kernels in flight, whose stream then made no progress "
        "for 3 s; wait for the stream before exiting");
    ReadEnded(context, queue, Ending::kFaulted);
    if (Records* records = RunningBuffer(queue)) records->Send(Ending::kFaulted, true, false);
    ForgetRunning(context, queue);
  });
  tracker.contexts.clear();
}

void NoteExplicitContext(void* context) {
  const std::lock_guard lock(State().mutex);
  State().explicit_contexts.insert(context);
}

void ReadAll(SharedMemory& shared) {
  LaunchTracker& tracker = State();
  const std::lock_guard lock(tracker.mutex);
  SendNote(shared, Call::PendingLaunchNote, {0});
  ForEachQueue(tracker, [&](Context& context, void*, StreamQueue& queue) {
    ReadQueue(tracker, context, queue, 0);
    if (queue.running.empty()) return;
    if (const uint64_t launch = queue.running.front().launch) {
      SendNote(shared, Call::PendingLaunchNote, {launch});
    }
    ReadRunning(queue);
  });
}

Clock::duration LongestLaunch() {
  LaunchTracker& tracker = State();
  const std::lock_guard lock(tracker.mutex);
  Clock::duration longest{};
  ForEachQueue(tracker, [&](Context& context, void*, StreamQueue& queue) {
    Advance(tracker, context, queue);
    if (!queue.running.empty()) longest = std::max(longest, Clock::now() - queue.since);
  });
  return longest;
}

}  // namespace npusan::recorder
