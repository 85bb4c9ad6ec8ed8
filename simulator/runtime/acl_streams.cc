// AscendCL calls on streams, and host functions that run in their order.
#include "runtime/rt.h"
#include "simulator/runtime/runtime.h"

using npusan::simulator::CallWithTimeout;
using npusan::simulator::ProfiledCall;
using npusan::simulator::Runtime;
using npusan::simulator::Stream;
using npusan::simulator::Submit;
using npusan::simulator::Work;
using enum Runtime::Reach;

namespace {

aclError Destroy(aclrtStream handle, bool waits) {
  if (handle == nullptr) return ACL_ERROR_INVALID_PARAM;
  return Runtime::WithStream(handle, [&](Stream& stream, auto& lock) {
    Runtime& runtime = Runtime::Get();
    for (const auto& [key, context] : runtime.contexts) {
      if (context->default_stream == handle) return ACL_ERROR_RT_PARAM_INVALID;
    }
    if (stream.graph != nullptr && stream.graph->capture) return ACL_ERROR_RT_STREAM_CAPTURED;
    if (!waits) stream.Abort();
    runtime.Synchronize(lock, stream);
    for (const auto& [key, context] : runtime.contexts) context->streams.erase(handle);
    return ACL_SUCCESS;
  });
}

// Once a stream calls the program, that knows all that the stream does.
void UnguardForHostCode() { Unguard(Stream::Current().ended_copies()); }

}  // namespace

aclError aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t, uint32_t flags) {
  if (stream == nullptr) return ACL_ERROR_INVALID_PARAM;
  Runtime& runtime = Runtime::Get();
  const auto lock = runtime.Lock();
  const auto context = runtime.CurrentContext();
  if (context == nullptr) return ACL_ERROR_RT_CONTEXT_NULL;
  *stream = runtime.NewHandle();
  context->streams[*stream] = std::make_shared<Stream>(runtime.monitor, runtime.memory, flags);
  context->streams[*stream]->device = context->device;
  return ACL_SUCCESS;
}

aclError aclrtCreateStream(aclrtStream* stream) {
  return aclrtCreateStreamWithConfig(stream, 0, 0);
}

aclError aclrtCtxGetCurrentDefaultStream(aclrtStream* stream) {
  if (stream == nullptr) return ACL_ERROR_INVALID_PARAM;
  return Runtime::WithStream(nullptr, [stream](Stream&, auto&) {
    *stream = Runtime::Get().CurrentContext()->default_stream;
    return ACL_SUCCESS;
  });
}

aclError aclrtDestroyStream(aclrtStream stream) { return Destroy(stream, true); }
aclError aclrtDestroyStreamForce(aclrtStream stream) { return Destroy(stream, false); }

aclError aclrtStreamAbort(aclrtStream handle) {
  return Runtime::WithStream(handle, [](Stream& stream, auto&) {
    stream.Abort();
    return ACL_SUCCESS;
  });
}

aclError aclrtSynchronizeStreamWithTimeout(aclrtStream handle, int32_t milliseconds) {
  constexpr uint32_t kNeverAwaited =
      ACL_STREAM_PERSISTENT | ACL_STREAM_CPU_SCHEDULE | ACL_STREAM_DEVICE_USE_ONLY;
  if (!npusan::simulator::IsTimeout(milliseconds)) return ACL_ERROR_RT_PARAM_INVALID;
  const ProfiledCall profiled(ProfiledCall::kSynchronize);
  return Runtime::WithStream(
      handle,
      [&](Stream& stream, auto& lock) {
        return (stream.flags & kNeverAwaited) != 0
                   ? ACL_SUCCESS
                   : Runtime::Get().Synchronize(lock, stream, CallWithTimeout(milliseconds));
      },
      kAnyContext);
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
  return aclrtSynchronizeStreamWithTimeout(stream, -1);
}

aclError aclrtStreamQuery(aclrtStream handle, aclrtStreamStatus* status) {
  if (status == nullptr) return ACL_ERROR_INVALID_PARAM;
  return Runtime::WithStream(
      handle,
      [status](Stream& stream, auto&) {
        if (stream.graph != nullptr && stream.graph->capture) return ACL_ERROR_RT_STREAM_CAPTURED;
        stream.idle() ? Unguard(stream.ended_copies()) : npusan::simulator::NoteQuery();
        *status = stream.idle() ? ACL_STREAM_STATUS_COMPLETE : ACL_STREAM_STATUS_NOT_READY;
        return ACL_SUCCESS;
      },
      kAnyContext);
}

rtError_t rtStreamQuery(rtStream_t stream) {
  aclrtStreamStatus state{};
  const aclError status = aclrtStreamQuery(stream, &state);
  return status != ACL_SUCCESS || state == ACL_STREAM_STATUS_COMPLETE
             ? status
             : ACL_ERROR_RT_STREAM_NOT_COMPLETE;
}

extern "C" ACL_FUNC_VISIBILITY rtError_t npusan_rtsStreamQuery(rtStream_t stream) {
  return rtStreamQuery(stream);
}

aclError aclrtLaunchHostFunc(aclrtStream stream, aclrtHostFunc function, void* data) {
  if (function == nullptr) return ACL_ERROR_RT_PARAM_INVALID;
  return Submit(stream, {[=](auto&) {
                  UnguardForHostCode();
                  function(data);
                  return ACL_SUCCESS;
                }});
}

// A callback runs on whichever thread calls aclrtProcessReport.
aclError aclrtSubscribeReport(uint64_t thread, aclrtStream handle) {
  return Runtime::WithStream(handle, [thread](Stream& stream, auto&) {
    stream.subscriber = thread;
    return ACL_SUCCESS;
  });
}

aclError aclrtUnSubscribeReport(uint64_t thread, aclrtStream handle) {
  return Runtime::WithStream(handle, [thread](Stream& stream, auto&) {
    if (stream.subscriber != thread) return ACL_ERROR_RT_STREAM_SUBSCRIBE;
    stream.subscriber.reset();
    return ACL_SUCCESS;
  });
}

aclError aclrtLaunchCallback(aclrtCallback function, void* data, aclrtCallbackBlockType blocking,
                             aclrtStream handle) {
  if (function == nullptr) return ACL_ERROR_INVALID_PARAM;
  const auto done = std::make_shared<std::atomic<bool>>();
  const auto hand_over = [=] {
    *done = false;
    UnguardForHostCode();
    Runtime::Get().callbacks.emplace_back([=] {
      function(data);
      *done = true;
    });
  };
  return Runtime::WithStream(handle, [&](Stream& stream, auto&) {
    if (!stream.subscriber) return ACL_ERROR_RT_STREAM_NO_CB_REG;
    const aclError status = stream.Submit({.on_done = hand_over, .is_callback = true});
    if (status != ACL_SUCCESS || blocking != ACL_CALLBACK_BLOCK) return status;
    return stream.Submit({.may_start = [done] { return done->load(); }});
  });
}

aclError aclrtProcessReport(int32_t milliseconds) {
  Runtime& runtime = Runtime::Get();
  auto lock = runtime.Lock();
  const auto limit = std::chrono::milliseconds(static_cast<uint32_t>(milliseconds));
  const auto has_callback = [&] { return !runtime.callbacks.empty(); };
  const auto is_subscribed = [](const auto& stream) { return stream->subscriber.has_value(); };
  if (!has_callback() && std::ranges::none_of(runtime.AllStreams(), is_subscribed)) {
    return ACL_ERROR_RT_THREAD_SUBSCRIBE;
  }
  // The time that the simulator needs to get to a callback does not count.
  const auto has_waited_enough = [&] {
    return has_callback() || std::ranges::none_of(runtime.AllStreams(), &Stream::has_callback);
  };
  if (milliseconds < 0) {
    runtime.monitor.changed.wait(lock, has_callback);
  } else if (!runtime.monitor.changed.wait_for(lock, limit, has_callback)) {
    runtime.Await(lock, has_waited_enough, CallWithTimeout(milliseconds));
  }
  if (!has_callback()) return ACL_ERROR_RT_REPORT_TIMEOUT;
  const std::function<void()> callback = std::move(runtime.callbacks.front());
  runtime.callbacks.pop_front();
  lock.unlock();
  {
    const Work work(Work::Kind::kOther);
    callback();
  }
  lock.lock();
  runtime.monitor.changed.notify_all();
  return ACL_SUCCESS;
}
