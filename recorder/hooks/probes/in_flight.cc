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

struct Flight {
  uint64_t launch;
  void* event;
  std::optional<ProbeBuffer> buffer;
};

struct Lane {
  std::deque<Flight> running;
  std::vector<ProbeBuffer> unread;  // Of launches that have ended.
  // Read early to make room, so only the next wait tells whether they faulted.
  std::vector<ProbeBuffer> unconfirmed;
  Clock::time_point since;  // When the first of `running` became that.
};

struct Context {
  int32_t device = 0;
  std::map<void*, Lane> lanes;  // By stream.
  std::vector<void*> spare_events;
  std::vector<DeviceMemory> spare_buffers;
  std::vector<DeviceMemory> abandoned;  // A kernel may still write to these.
  uint64_t bytes = 0;                   // Of all its buffers but those.
  void* inert = nullptr;
};

struct Flights {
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
Flights& State() {
  static Flights* flights = [] {
    pthread_atfork(nullptr, nullptr, [] {
      flights = new Flights;
      is_following = false;
    });
    return new Flights;
  }();
  return *flights;
}

void* CurrentContext() {
  void* context = nullptr;
  runtime::aclrtGetCurrentContext({&context});
  return context;
}

Context& Current(Flights& flights) {
  const auto [entry, is_new] = flights.contexts.try_emplace(CurrentContext());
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
  }
  InContext(const InContext&) = delete;
  InContext& operator=(const InContext&) = delete;
  ~InContext() {
    if (before_ != nullptr) runtime::aclrtSetCurrentContext(before_);
  }

 private:
  void* before_;
  runtime::RelaxedCapture relaxed_;
};

// Calls visit(context, stream, lane) with the lane's context current.
void ForEachLane(Flights& flights, auto visit) {
  for (auto& [handle, context] : flights.contexts) {
    for (auto& [stream, lane] : context.lanes) {
      if (lane.running.empty() && lane.unread.empty() && lane.unconfirmed.empty()) continue;
      const InContext in_context(handle);
      visit(context, stream, lane);
    }
  }
}

// Takes the launches that have ended off the front of a lane.
void Advance(Flights& flights, Context& context, Lane& lane) {
  for (uint32_t is_complete = 0; !lane.running.empty(); lane.running.pop_front()) {
    Flight& flight = lane.running.front();
    if (runtime::aclrtQueryEventStatus(flight.event, {&is_complete}) != 0 || is_complete != 1)
      return;
    context.spare_events.push_back(flight.event);
    if (flight.buffer) lane.unread.push_back(*flight.buffer);
    lane.since = Clock::now();
    ++flights.ended;
    if (SharedMemory* shared = Shared()) ++shared->stop.launches_ended;
  }
}

// Without an `ending`, the launches count as cut off until a later call has one.
void ReadEnded(Context& context, Lane& lane, std::optional<Ending> ending) {
  if (ending == Ending::kReturned) {
    for (const ProbeBuffer& buffer : lane.unconfirmed) buffer.SendReturn();
  }
  if (ending) lane.unconfirmed.clear();
  for (const ProbeBuffer& buffer : lane.unread) {
    buffer.Send(ending.value_or(Ending::kFaulted), true);
    context.spare_buffers.push_back(buffer.memory);
    if (!ending) lane.unconfirmed.push_back(buffer);
  }
  lane.unread.clear();
}

// Launches behind the first that has a buffer have not started.
const ProbeBuffer* RunningBuffer(const Lane& lane) {
  const auto found = std::ranges::find_if(
      lane.running, [](const Flight& flight) { return flight.buffer.has_value(); });
  return found == lane.running.end() ? nullptr : &*found->buffer;
}

// Whether some launch of the lane has records whose ending is not known yet.
bool AwaitsStatus(const Lane& lane) {
  return !lane.unread.empty() || !lane.unconfirmed.empty() || RunningBuffer(lane) != nullptr;
}

void ReadRunning(const Lane& lane) {
  if (const ProbeBuffer* buffer = RunningBuffer(lane)) {
    buffer->Send(Ending::kRunning, false);
  }
}

// After this, the lane's events would say that its launches have ended.
void Abandon(Flights& flights, Context& context, Lane& lane) {
  Advance(flights, context, lane);
  ReadEnded(context, lane, Ending::kReturned);
  ReadRunning(lane);
  for (const Flight& flight : lane.running) {
    runtime::aclrtDestroyEvent(flight.event);
    if (!flight.buffer) continue;
    context.abandoned.push_back(flight.buffer->memory);
    context.bytes -= flight.buffer->memory.bytes;
  }
  lane.running.clear();
}

void ReadLane(Flights& flights, Context& context, Lane& lane, int32_t status) {
  const bool has_failed = IsDeviceFailure(status);
  // The status does not say which launch failed, so none of them counts as whole.
  const Ending ending = !has_failed                                        ? Ending::kReturned
                        : KindOfStatus(status) == StatusKind::kTaskTimeout ? Ending::kAtRest
                                                                           : Ending::kFaulted;
  if (ending == Ending::kFaulted && AwaitsStatus(lane)) {
    SendLoss("a wait for instrumented kernels failed with status " + std::to_string(status) +
             ", so their records may end early");
  }
  Advance(flights, context, lane);
  ReadEnded(context, lane, ending);
  // A stream that stops at a failure never gets to the event.
  if (const ProbeBuffer* buffer = has_failed ? RunningBuffer(lane) : nullptr) {
    buffer->Send(ending, true);
  }
}

// Reads the buffers of launches that have ended until is_done() or no launch writes records any
// more. Returns whether it is done.
bool AwaitLaunches(std::unique_lock<std::mutex>& lock, Flights& flights, auto is_done) {
  std::pair<uint64_t, uint64_t> progress;
  auto progressed = Clock::now();
  for (auto pause = 50us; !is_done(); pause = std::min<decltype(pause)>(2 * pause, 20ms)) {
    uint64_t stored = 0;
    ForEachLane(flights, [&](Context& context, void*, Lane& lane) {
      Advance(flights, context, lane);
      ReadEnded(context, lane, std::nullopt);
      const ProbeBuffer* buffer = pause > 10ms ? RunningBuffer(lane) : nullptr;
      if (buffer != nullptr) stored += buffer->BytesStored();
    });
    if (is_done()) break;
    if (std::exchange(progress, {flights.ended, stored}) != std::pair(flights.ended, stored)) {
      progressed = Clock::now();
    }
    if (flights.ended_when_stalled == flights.ended || Clock::now() - progressed > kPatience) {
      flights.ended_when_stalled = flights.ended;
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
      context.lanes, [](const auto& entry) { return RunningBuffer(entry.second) != nullptr; });
}

void FreeSpareBuffers(Context& context) {
  for (const DeviceMemory& memory : context.spare_buffers) {
    runtime::aclrtFree(memory.address);
    context.bytes -= memory.bytes;
  }
  context.spare_buffers.clear();
}

void EndContext(Flights& flights, void* handle, int32_t status) {
  auto entry = flights.contexts.extract(handle);
  if (entry.empty()) return;
  Context& context = entry.mapped();
  const InContext in_context(handle);
  for (auto& [stream, lane] : context.lanes) {
    ReadLane(flights, context, lane, status);
    if (status == 0) Abandon(flights, context, lane);
  }
  FreeSpareBuffers(context);
  for (void* event : context.spare_events) runtime::aclrtDestroyEvent(event);
  if (context.inert != nullptr && status == 0 && context.abandoned.empty()) {
    runtime::aclrtFree(context.inert);
  }
}

}  // namespace

bool FollowsLaunches() { return is_following.load(std::memory_order_relaxed); }

Reserved ReserveBuffer(const ProbeSettings& settings, uint64_t bytes) {
  Flights& flights = State();
  std::unique_lock lock(flights.mutex);
  std::optional<DeviceMemory> memory;
  const auto try_to_take = [&] {
    Context& context = Current(flights);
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
  if (!AwaitLaunches(lock, flights, try_to_take)) {
    const uint64_t needed = Current(flights).bytes + bytes;
    if (needed > settings.budget_mib << 20) {
      return {{}, "launches that were still running held all of --buffer-budget; raise it"};
    }
  }
  if (memory) return {memory};
  return {{},
          "the device had no room for a buffer of " + std::to_string((bytes >> 20) + 1) +
              " MiB; lower --buffer-size or launch fewer blocks"};
}

void ReturnBuffer(const DeviceMemory& memory) {
  Flights& flights = State();
  const std::lock_guard lock(flights.mutex);
  Current(flights).spare_buffers.push_back(memory);
}

void* InertBlock() {
  // Two of the probes read the buffer's head before they test it.
  constexpr uint64_t kBytes = 1 << 16;
  if (CurrentContext() == nullptr) return nullptr;
  Flights& flights = State();
  const std::lock_guard lock(flights.mutex);
  void*& inert = Current(flights).inert;
  if (inert == nullptr) inert = DeviceMemory::Zeroed(kBytes).value_or(DeviceMemory()).address;
  return inert;
}

void Follow(uint64_t launch, void* stream, const std::optional<ProbeBuffer>& buffer) {
  constexpr uint32_t kTracksProgress = 2;
  Flights& flights = State();
  if (!is_following.exchange(true)) StartMonitor();
  const std::lock_guard lock(flights.mutex);
  const runtime::RelaxedCapture relaxed;
  Context& context = Current(flights);
  Lane& lane = context.lanes[stream];
  Advance(flights, context, lane);
  void* event = nullptr;
  if (context.spare_events.empty()) {
    runtime::aclrtCreateEventExWithFlag({&event}, kTracksProgress);
  } else {
    event = context.spare_events.back();
    context.spare_events.pop_back();
  }
  if (event != nullptr && runtime::aclrtRecordEvent(event, stream) == 0) {
    if (lane.running.empty()) lane.since = Clock::now();
    lane.running.push_back({launch, event, buffer});
  } else if (buffer) {
    SendLoss("the runtime refused the event that tells when a launch has ended");
    context.abandoned.push_back(buffer->memory);
  }
}

void NoteEventRecord(void* event, void* stream) {
  if (!FollowsLaunches()) return;
  const std::lock_guard lock(State().mutex);
  State().stream_of_event[event] = stream;
}

void ReadAfterWait(std::optional<void*> stream, int32_t status) {
  if (!FollowsLaunches()) return;
  Flights& flights = State();
  const std::lock_guard lock(flights.mutex);
  void* const current = CurrentContext();
  // The default stream has a handle too, and either spelling may be the lane's.
  void* default_stream = nullptr;
  if (stream) runtime::aclrtCtxGetCurrentDefaultStream({&default_stream});
  const auto spelled_out = [&](void* given) { return given == nullptr ? default_stream : given; };
  for (auto& [handle, context] : flights.contexts) {
    for (auto& [own, lane] : context.lanes) {
      // Only a stream's handle can name a lane of another context.
      if (handle != current && (!stream || own == nullptr)) continue;
      if (stream && spelled_out(own) != spelled_out(*stream)) continue;
      const InContext in_context(handle);
      ReadLane(flights, context, lane, status);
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
  Flights& flights = State();
  const std::lock_guard lock(flights.mutex);
  for (auto& [handle, context] : flights.contexts) {
    const auto lane = context.lanes.find(stream);
    if (lane == context.lanes.end() || (stream == nullptr && handle != CurrentContext())) continue;
    const InContext in_context(handle);
    Abandon(flights, context, lane->second);
  }
}

void ReadBeforeContextEnds(void* context) {
  Flights& flights = State();
  std::unique_lock lock(flights.mutex);
  flights.explicit_contexts.erase(context);
  const auto found = flights.contexts.find(context);
  if (found == flights.contexts.end()) return;
  int32_t status = 0;
  if (found->second.inert != nullptr ||
      std::ranges::any_of(found->second.lanes,
                          [](const auto& entry) { return AwaitsStatus(entry.second); })) {
    // The call that follows would wait for these anyway.
    lock.unlock();
    const InContext in_context(context);
    status = runtime::aclrtSynchronizeDevice();
    lock.lock();
  }
  EndContext(flights, context, status);
}

void ReadBeforeReset(int32_t device, bool by_force) {
  Flights& flights = State();
  std::vector<void*> ending;
  {
    const std::lock_guard lock(flights.mutex);
    for (const auto& [handle, context] : flights.contexts) {
      if (context.device == device && (by_force || !flights.explicit_contexts.contains(handle))) {
        ending.push_back(handle);
      }
    }
  }
  for (void* context : ending) ReadBeforeContextEnds(context);
}

void ReadBeforeExit() {
  Flights& flights = State();
  std::unique_lock lock(flights.mutex);
  AwaitLaunches(lock, flights, [&] {
    return std::ranges::none_of(flights.contexts,
                                [](const auto& entry) { return HasRunningBuffers(entry.second); });
  });
  ForEachLane(flights, [&](Context& context, void* stream, Lane& lane) {
    // The program will not ask for the status any more. The wait of an idle stream cannot block.
    if (lane.running.empty() && !IsStoredInGraph(stream) && Drains(stream, 1s)) {
      ReadLane(flights, context, lane, runtime::aclrtSynchronizeStream(stream));
    }
    Abandon(flights, context, lane);
  });
  flights.contexts.clear();
}

void NoteExplicitContext(void* context) {
  const std::lock_guard lock(State().mutex);
  State().explicit_contexts.insert(context);
}

void ReadAll(SharedMemory& shared) {
  Flights& flights = State();
  const std::lock_guard lock(flights.mutex);
  SendNote(shared, Call::PendingLaunchNote, {0});
  ForEachLane(flights, [&](Context& context, void*, Lane& lane) {
    ReadLane(flights, context, lane, 0);
    if (lane.running.empty()) return;
    SendNote(shared, Call::PendingLaunchNote, {lane.running.front().launch});
    ReadRunning(lane);
  });
}

Clock::duration LongestLaunch() {
  Flights& flights = State();
  const std::lock_guard lock(flights.mutex);
  Clock::duration longest{};
  ForEachLane(flights, [&](Context& context, void*, Lane& lane) {
    Advance(flights, context, lane);
    if (!lane.running.empty()) longest = std::max(longest, Clock::now() - lane.since);
  });
  return longest;
}

}  // namespace npusan::recorder
