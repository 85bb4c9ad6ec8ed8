// AscendCL calls on events.
#include "simulator/runtime/runtime.h"

using npusan::simulator::Event;
using npusan::simulator::Runtime;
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
  const auto found = runtime.events.find(handle);
  if (found == runtime.events.end()) return ACL_ERROR_INVALID_PARAM;
  return use(std::shared_ptr(found->second), lock);
}

// Queues the task that make(event) gives.
template <typename Make>
aclError SubmitFor(aclrtEvent handle, aclrtStream stream, Make&& make) {
  return WithEvent(handle, [&](const std::shared_ptr<Event>& event, auto&) {
    const auto found = Runtime::Get().FindStream(stream);
    if (found == nullptr) return ACL_ERROR_RT_STREAM_CONTEXT;
    Task task;
    if (!make(event, task)) return ACL_ERROR_RT_PARAM_INVALID;
    found->Submit(std::move(task));
    return ACL_SUCCESS;
  });
}

std::function<bool()> LatestRecordIsDone(const Event& event) {
  return [done = event.latest_is_done] { return done == nullptr || *done; };
}

}  // namespace

aclError aclrtCreateEvent(aclrtEvent* event) { return Create(event, {.needs_record = true}); }

aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t flags) {
  const bool is_latch = (flags & (ACL_EVENT_SYNC | ACL_EVENT_EXTERNAL)) != 0;
  return Create(event, {.is_latch = is_latch, .needs_record = !is_latch});
}

aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t) { return Create(event, {}); }

aclError aclrtDestroyEvent(aclrtEvent event) {
  return WithEvent(event, [event](const auto&, auto&) {
    Runtime::Get().events.erase(event);
    return ACL_SUCCESS;
  });
}

aclError aclrtRecordEvent(aclrtEvent handle, aclrtStream stream) {
  return SubmitFor(handle, stream, [](const std::shared_ptr<Event>& event, Task& task) {
    event->latest_is_done = std::make_shared<bool>(false);
    task.on_done = [event, done = event->latest_is_done] { event->is_set = *done = true; };
    return true;
  });
}

aclError aclrtResetEvent(aclrtEvent handle, aclrtStream stream) {
  return SubmitFor(handle, stream, [](const std::shared_ptr<Event>& event, Task& task) {
    task.on_done = [event] { event->is_set = false; };
    return true;
  });
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent handle) {
  return SubmitFor(handle, stream, [](const std::shared_ptr<Event>& event, Task& task) {
    task.may_start =
        event->is_latch ? [event] { return event->is_set; } : LatestRecordIsDone(*event);
    return !event->needs_record || event->latest_is_done != nullptr;
  });
}

aclError aclrtSynchronizeEvent(aclrtEvent handle) {
  return WithEvent(handle, [](const std::shared_ptr<Event>& event, auto& lock) {
    return Runtime::Get().Await(lock, LatestRecordIsDone(*event));
  });
}

aclError aclrtQueryEventStatus(aclrtEvent handle, aclrtEventRecordedStatus* status) {
  if (status == nullptr) return ACL_ERROR_INVALID_PARAM;
  return WithEvent(handle, [status](const std::shared_ptr<Event>& event, auto&) {
    *status = LatestRecordIsDone(*event)() ? ACL_EVENT_RECORDED_STATUS_COMPLETE
                                           : ACL_EVENT_RECORDED_STATUS_NOT_READY;
    return ACL_SUCCESS;
  });
}
