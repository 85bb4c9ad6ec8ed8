// AscendCL calls on events.
#include <sys/mman.h>

#include <cstring>

#include "runtime/rt.h"
#include "simulator/runtime/runtime.h"

using npusan::simulator::Event;
using npusan::simulator::Graph;
using npusan::simulator::Lookup;
using npusan::simulator::ProfiledCall;
using npusan::simulator::Runtime;
using npusan::simulator::SharedFile;
using npusan::simulator::Stream;
using npusan::simulator::Task;

namespace {

using EventRef = std::shared_ptr<Event>;

// Each other flag stands alone.
constexpr uint32_t kCombinable = 0xf;

aclError Add(aclrtEvent* handle, const Event& event) {
  if (handle == nullptr) return ACL_ERROR_INVALID_PARAM;
  Runtime& runtime = Runtime::Get();
  const auto lock = runtime.Lock();
  if (runtime.CurrentContext() == nullptr) return ACL_ERROR_RT_CONTEXT_NULL;
  runtime.events[*handle = runtime.NewHandle()] = std::make_shared<Event>(event);
  return ACL_SUCCESS;
}

aclError AddShared(aclrtEvent* handle, const std::shared_ptr<SharedFile>& file) {
  using Shared = Event::Shared;
  void* page = file == nullptr || file->bytes() != sizeof(Shared)
                   ? MAP_FAILED
                   : mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED,
                          file->descriptor(), 0);
  if (page == MAP_FAILED) return ACL_ERROR_RT_PARAM_INVALID;
  const auto unmap = [](Shared* shared) { munmap(shared, sizeof *shared); };
  return Add(handle, {.flags = ACL_EVENT_IPC,
                      .is_ex = true,
                      .shared = {static_cast<Shared*>(page), unmap},
                      .file = file});
}

// Calls use(event, lock) with the lock held.
template <typename Use>
aclError WithEvent(aclrtEvent handle, Use&& use) {
  if (handle == nullptr) return ACL_ERROR_INVALID_PARAM;
  Runtime& runtime = Runtime::Get();
  auto lock = runtime.Lock();
  const EventRef event = Lookup(runtime.events, handle);
  return event == nullptr ? ACL_ERROR_RT_INVALID_HANDLE : use(event, lock);
}

bool IsExternal(const Event& event) { return event.flags == ACL_EVENT_EXTERNAL; }

// Queues the task that make(event, stream, task) gives.
template <typename Make>
aclError SubmitFor(aclrtEvent handle, aclrtStream target, Make&& make) {
  return WithEvent(handle, [&](const EventRef& event, auto&) {
    if (event->flags == ACL_EVENT_DEVICE_USE_ONLY) return ACL_ERROR_RT_PARAM_INVALID;
    if (const aclError status = Runtime::Get().CheckStream(target)) return status;
    Stream& stream = *Runtime::Get().FindStream(target);
    if (stream.graph != nullptr && stream.graph->capture && !event->is_ex && !IsExternal(*event)) {
      return ACL_ERROR_RT_FEATURE_NOT_SUPPORT;
    }
    if (stream.group != nullptr) return stream.Submit({});
    Task task;
    const aclError status = make(event, stream, task);
    return status == ACL_SUCCESS ? stream.Submit(std::move(task)) : status;
  });
}

// An event that only tells the time or the progress has nothing on the device to wait for.
bool IsOnlyForHost(const Event& event) {
  return event.flags == ACL_EVENT_TIME_LINE || event.flags == ACL_EVENT_CAPTURE_STREAM_PROGRESS;
}

aclError KeepFlag(std::optional<uint32_t>& kept, uint32_t flag) {
  if (flag > 1) return ACL_ERROR_INVALID_PARAM;
  if (kept && *kept != flag) return ACL_ERROR_RT_PARAM_INVALID;
  kept = flag;
  return ACL_SUCCESS;
}

// The graph whose capture holds the event's latest record, if that is under way.
std::shared_ptr<Graph> CaptureOf(const Event& event) {
  const auto graph = Lookup(Runtime::Get().graphs, event.captured_by);
  return graph != nullptr && graph->capture ? graph : nullptr;
}

std::function<bool()> LatestRecordIsDone(const Event& event) {
  if (const auto shared = event.shared) {
    return [shared, latest = shared->submitted.load()] { return shared->done >= latest; };
  }
  if (event.captured_by != nullptr) return [] { return true; };
  return [done = event.latest_is_done] { return done == nullptr || *done; };
}

// A stream joins a capture by waiting for one of its records.
aclError WaitInCapture(const Event& event, const std::shared_ptr<Graph>& graph, Stream& stream) {
  if (stream.graph == nullptr) stream.graph = graph;
  if (stream.graph != graph) {
    graph->capture->has_failed = true;
    if (stream.graph->capture) stream.graph->capture->has_failed = true;
    return ACL_ERROR_STREAM_CAPTURE_CONFLICT;
  }
  const auto [lane, tasks] = event.captured_at;
  if (lane != &stream) graph->lanes[lane].joined = tasks;
  return ACL_SUCCESS;
}

aclError MakeWait(const EventRef& event, uint32_t flags, Stream& stream, Task& task) {
  if (IsOnlyForHost(*event)) return ACL_ERROR_RT_FEATURE_NOT_SUPPORT;
  if (const aclError status = KeepFlag(event->wait_flag, flags)) return status;
  const bool was_recorded = event->latest_is_done != nullptr;
  const std::shared_ptr<Graph> capture = CaptureOf(*event);
  if (capture != nullptr ||
      (stream.graph != nullptr && stream.graph->handle == event->captured_by)) {
    task.may_start = [done = event->latest_is_done] { return *done; };
    return capture == nullptr ? ACL_SUCCESS : WaitInCapture(*event, capture, stream);
  }
  if (event->is_latch) {
    task.may_start = [event] { return event->is_set; };
  } else if (stream.graph != nullptr && flags == ACL_EVENT_WAIT_EXTERNAL) {
    task.may_start = [event] { return LatestRecordIsDone(*event)(); };
  } else if (stream.graph != nullptr && stream.graph->capture && was_recorded) {
    return ACL_ERROR_RT_CAPTURE_DEPENDENCY;
  } else {
    task.may_start = LatestRecordIsDone(*event);
    if (event->shared != nullptr) task.watched = [event] { return &event->shared->done; };
  }
  return event->is_ex || event->is_latch || was_recorded ? ACL_SUCCESS : ACL_ERROR_RT_PARAM_INVALID;
}

aclError CheckForHost(const Event& event) {
  return IsExternal(event)             ? ACL_ERROR_RT_FEATURE_NOT_SUPPORT
         : CaptureOf(event) != nullptr ? ACL_ERROR_RT_EVENT_CAPTURED
                                       : ACL_SUCCESS;
}

}  // namespace

aclError aclrtCreateEvent(aclrtEvent* event) { return Add(event, {}); }

aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t flags) {
  if ((flags == 0 || flags > kCombinable) && flags != ACL_EVENT_DEVICE_USE_ONLY &&
      flags != ACL_EVENT_EXTERNAL) {
    return ACL_ERROR_RT_PARAM_INVALID;
  }
  return Add(event,
             {.flags = flags, .is_latch = (flags & (ACL_EVENT_SYNC | ACL_EVENT_EXTERNAL)) != 0});
}

aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t flags) {
  if (flags == ACL_EVENT_IPC) return AddShared(event, SharedFile::Create(sizeof(Event::Shared)));
  if (flags == 0 || flags > kCombinable) return ACL_ERROR_RT_PARAM_INVALID;
  return Add(event, {.flags = flags, .is_ex = true});
}

aclError aclrtIpcGetEventHandle(aclrtEvent handle, aclrtIpcEventHandle* key) {
  if (key == nullptr) return ACL_ERROR_INVALID_PARAM;
  return WithEvent(handle, [key](const EventRef& event, auto&) {
    if (event->file == nullptr) return ACL_ERROR_RT_PARAM_INVALID;
    npusan::simulator::WithPeers([](auto& peers) { peers.NoteExport(false); });
    const uint64_t number = event->file->key();
    std::memcpy(&(*key = {}), &number, sizeof number);
    return ACL_SUCCESS;
  });
}

aclError aclrtIpcOpenEventHandle(aclrtIpcEventHandle key, aclrtEvent* event) {
  uint64_t number = 0;
  std::memcpy(&number, &key, sizeof number);
  return AddShared(event, SharedFile::Open(number));
}

// An alias cannot pass a key by value.
extern "C" ACL_FUNC_VISIBILITY rtError_t npusan_rtIpcOpenEventHandle(aclrtIpcEventHandle key,
                                                                     aclrtEvent* event) {
  return aclrtIpcOpenEventHandle(key, event);
}

aclError aclrtDestroyEvent(aclrtEvent event) {
  return WithEvent(event, [event](const auto&, auto&) {
    Runtime::Get().events.erase(event);
    return ACL_SUCCESS;
  });
}

aclError aclrtRecordEventWithFlag(aclrtEvent handle, aclrtStream target, uint32_t flags) {
  const ProfiledCall profiled(ProfiledCall::kRecord, npusan::abi::profile::kEventRecord);
  return SubmitFor(handle, target, [&](const EventRef& event, Stream& stream, Task& task) {
    if (const aclError status = KeepFlag(event->record_flag, flags)) return status;
    event->latest_is_done = std::make_shared<bool>(false);
    const bool is_inner =
        stream.graph != nullptr && !IsExternal(*event) && flags != ACL_EVENT_RECORD_EXTERNAL;
    event->captured_by = is_inner ? stream.graph->handle : nullptr;
    if (is_inner) {
      stream.graph->records.push_back(event->latest_is_done);
      event->captured_at = {&stream, stream.graph->lanes[&stream].tasks.size() + 1};
    }
    const uint64_t number = event->shared == nullptr ? 0 : ++event->shared->submitted;
    task.on_done = [event, number, done = event->latest_is_done] {
      event->is_set = *done = true;
      event->ended_copies = Stream::Current().ended_copies();
      if (number != 0 && event->shared->done < number) event->shared->done = number;
    };
    return ACL_SUCCESS;
  });
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
  return aclrtRecordEventWithFlag(event, stream, ACL_EVENT_RECORD_DEFAULT);
}

aclError aclrtResetEvent(aclrtEvent handle, aclrtStream stream) {
  return SubmitFor(handle, stream, [](const EventRef& event, Stream&, Task& task) {
    task.on_done = [event] { event->is_set = false; };
    return event->is_ex || IsOnlyForHost(*event) ? ACL_ERROR_RT_FEATURE_NOT_SUPPORT : ACL_SUCCESS;
  });
}

aclError aclrtStreamWaitEventWithFlag(aclrtStream target, aclrtEvent handle, uint32_t,
                                      uint32_t flags) {
  const ProfiledCall profiled(ProfiledCall::kWait, npusan::abi::profile::kEventWait);
  return SubmitFor(handle, target, [flags](const EventRef& event, Stream& stream, Task& task) {
    return MakeWait(event, flags, stream, task);
  });
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
  return aclrtStreamWaitEventWithFlag(stream, event, 0, ACL_EVENT_WAIT_DEFAULT);
}

aclError aclrtSynchronizeEventWithTimeout(aclrtEvent handle, int32_t milliseconds) {
  return WithEvent(handle, [&](const EventRef& event, auto& lock) {
    if (!npusan::simulator::IsTimeout(milliseconds)) return ACL_ERROR_RT_PARAM_INVALID;
    if (const aclError status = CheckForHost(*event)) return status;
    if (Runtime::Get().Await(lock, LatestRecordIsDone(*event),
                             npusan::simulator::CallWithTimeout(milliseconds)) != ACL_SUCCESS) {
      return ACL_ERROR_RT_EVENT_SYNC_TIMEOUT;
    }
    Unguard(event->ended_copies);
    return ACL_SUCCESS;
  });
}

aclError aclrtSynchronizeEvent(aclrtEvent event) {
  return aclrtSynchronizeEventWithTimeout(event, -1);
}

aclError aclrtQueryEventStatus(aclrtEvent handle, aclrtEventRecordedStatus* status) {
  if (status == nullptr) return ACL_ERROR_INVALID_PARAM;
  return WithEvent(handle, [status](const EventRef& event, auto&) {
    if (const aclError refusal = CheckForHost(*event)) return refusal;
    const bool is_complete =
        (event->is_ex || event->latest_is_done != nullptr) && LatestRecordIsDone(*event)();
    is_complete ? Unguard(event->ended_copies) : npusan::simulator::NoteQuery();
    *status =
        is_complete ? ACL_EVENT_RECORDED_STATUS_COMPLETE : ACL_EVENT_RECORDED_STATUS_NOT_READY;
    return ACL_SUCCESS;
  });
}

aclError aclrtQueryEvent(aclrtEvent event, aclrtEventStatus* status) {
  if (status == nullptr) return ACL_ERROR_INVALID_PARAM;
  aclrtEventRecordedStatus recorded{};
  const aclError result = aclrtQueryEventStatus(event, &recorded);
  *status = recorded == ACL_EVENT_RECORDED_STATUS_COMPLETE ? ACL_EVENT_STATUS_COMPLETE
                                                           : ACL_EVENT_STATUS_NOT_READY;
  return result;
}

rtError_t rtEventQuery(rtEvent_t event) {
  aclrtEventStatus state{};
  const aclError status = aclrtQueryEvent(event, &state);
  return status != ACL_SUCCESS || state == ACL_EVENT_STATUS_COMPLETE
             ? status
             : ACL_ERROR_RT_EVENT_NOT_COMPLETE;
}
