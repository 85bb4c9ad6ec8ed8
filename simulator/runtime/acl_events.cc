// AscendCL calls on events.
#include "simulator/runtime/runtime.h"

using npusan::simulator::Event;
using npusan::simulator::Lookup;
using npusan::simulator::ProfiledCall;
using npusan::simulator::Runtime;
using npusan::simulator::Stream;
using npusan::simulator::Task;

namespace {

aclError Create(aclrtEvent* handle, const Event& event) {
  if (handle == nullptr) return ACL_ERROR_INVALID_PARAM;
  Runtime& runtime = Runtime::Get();
  const auto lock = runtime.Lock();
  runtime.events[*handle = runtime.NewHandle()] = std::make_shared<Event>(event);
  return ACL_SUCCESS;
}

// Calls use(event, lock) with the lock held.
template <typename Use>
aclError WithEvent(aclrtEvent handle, Use&& use) {
  Runtime& runtime = Runtime::Get();
  auto lock = runtime.Lock();
  const std::shared_ptr<Event> event = Lookup(runtime.events, handle);
  return event == nullptr ? ACL_ERROR_INVALID_PARAM : use(event, lock);
}

// Queues the task that make(event, stream, task) gives.
template <typename Make>
aclError SubmitFor(aclrtEvent handle, aclrtStream stream, Make&& make) {
  return WithEvent(handle, [&](const std::shared_ptr<Event>& event, auto&) {
    const auto found = Runtime::Get().FindStream(stream);
    if (found == nullptr) return ACL_ERROR_RT_STREAM_CONTEXT;
    Task task;
    const aclError status = make(event, *found, task);
    if (status == ACL_SUCCESS) found->Submit(std::move(task));
    return status;
  });
}

bool IsCaptured(const Event& event) {
  const auto graph = Lookup(Runtime::Get().graphs, event.captured_by);
  return graph != nullptr && graph->capture;
}

std::function<bool()> LatestRecordIsDone(const Event& event) {
  if (event.captured_by != nullptr) return [] { return true; };
  return [done = event.latest_is_done] { return done == nullptr || *done; };
}

}  // namespace

aclError aclrtCreateEvent(aclrtEvent* event) { return Create(event, {.needs_record = true}); }

aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t flags) {
  const bool is_latch = (flags & (ACL_EVENT_SYNC | ACL_EVENT_EXTERNAL)) != 0;
  return Create(event, {.is_latch = is_latch,
                        .needs_record = !is_latch,
                        .is_external = (flags & ACL_EVENT_EXTERNAL) != 0});
}

aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t) { return Create(event, {}); }

aclError aclrtDestroyEvent(aclrtEvent event) {
  return WithEvent(event, [event](const auto&, auto&) {
    Runtime::Get().events.erase(event);
    return ACL_SUCCESS;
  });
}

aclError aclrtRecordEventWithFlag(aclrtEvent handle, aclrtStream target, uint32_t flags) {
  const ProfiledCall profiled(ProfiledCall::kRecord, npusan::abi::profile::kEventRecord);
  return SubmitFor(
      handle, target, [&](const std::shared_ptr<Event>& event, Stream& stream, Task& task) {
        event->latest_is_done = std::make_shared<bool>(false);
        const bool is_inner = stream.graph != nullptr && !event->is_external &&
                              (flags & ACL_EVENT_RECORD_EXTERNAL) == 0;
        event->captured_by = is_inner ? stream.graph->handle : nullptr;
        if (is_inner) stream.graph->records.push_back(event->latest_is_done);
        task.on_done = [event, done = event->latest_is_done] { event->is_set = *done = true; };
        return ACL_SUCCESS;
      });
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
  return aclrtRecordEventWithFlag(event, stream, ACL_EVENT_RECORD_DEFAULT);
}

aclError aclrtResetEvent(aclrtEvent handle, aclrtStream stream) {
  return SubmitFor(handle, stream, [](const std::shared_ptr<Event>& event, Stream&, Task& task) {
    task.on_done = [event] { event->is_set = false; };
    return ACL_SUCCESS;
  });
}

aclError aclrtStreamWaitEventWithFlag(aclrtStream target, aclrtEvent handle, uint32_t,
                                      uint32_t flags) {
  const ProfiledCall profiled(ProfiledCall::kWait, npusan::abi::profile::kEventWait);
  return SubmitFor(
      handle, target, [&](const std::shared_ptr<Event>& event, Stream& stream, Task& task) {
        // A stream joins a capture by waiting for one of its records.
        if (IsCaptured(*event) && stream.graph == nullptr) {
          stream.graph = Lookup(Runtime::Get().graphs, event->captured_by);
        }
        if (stream.graph != nullptr && stream.graph->handle == event->captured_by) {
          task.may_start = [done = event->latest_is_done] { return *done; };
        } else if (IsCaptured(*event)) {
          return ACL_ERROR_RT_EVENT_CAPTURED;
        } else if (event->is_latch) {
          task.may_start = [event] { return event->is_set; };
        } else if (stream.graph != nullptr && (flags & ACL_EVENT_WAIT_EXTERNAL) != 0) {
          task.may_start = [event] { return LatestRecordIsDone(*event)(); };
        } else {
          task.may_start = LatestRecordIsDone(*event);
        }
        return event->needs_record && event->latest_is_done == nullptr ? ACL_ERROR_RT_PARAM_INVALID
                                                                       : ACL_SUCCESS;
      });
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
  return aclrtStreamWaitEventWithFlag(stream, event, 0, ACL_EVENT_WAIT_DEFAULT);
}

aclError aclrtSynchronizeEventWithTimeout(aclrtEvent handle, int32_t milliseconds) {
  return WithEvent(handle, [&](const std::shared_ptr<Event>& event, auto& lock) {
    if (IsCaptured(*event)) return ACL_ERROR_RT_EVENT_CAPTURED;
    return Runtime::Get().Await(lock, LatestRecordIsDone(*event),
                                npusan::simulator::CallWithTimeout(milliseconds));
  });
}

aclError aclrtSynchronizeEvent(aclrtEvent event) {
  return aclrtSynchronizeEventWithTimeout(event, -1);
}

aclError aclrtQueryEventStatus(aclrtEvent handle, aclrtEventRecordedStatus* status) {
  if (status == nullptr) return ACL_ERROR_INVALID_PARAM;
  return WithEvent(handle, [status](const std::shared_ptr<Event>& event, auto&) {
    *status = LatestRecordIsDone(*event)() ? ACL_EVENT_RECORDED_STATUS_COMPLETE
                                           : ACL_EVENT_RECORDED_STATUS_NOT_READY;
    if (*status == ACL_EVENT_RECORDED_STATUS_NOT_READY) npusan::simulator::NoteQuery();
    return IsCaptured(*event) ? ACL_ERROR_RT_EVENT_CAPTURED : ACL_SUCCESS;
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
