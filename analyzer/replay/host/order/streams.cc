#include "analyzer/replay/host/order/streams.h"

#include <algorithm>
#include <utility>

namespace npusan {

void Streams::NoteDevice(const HostCall& call, calls::DeviceNote note) {
  processes_[call.process].devices[note.device] = note.machine_device;
}

uint32_t Streams::DeviceOf(const HostCall& call, uint64_t device) {
  const auto& devices = processes_[call.process].devices;
  const auto found = devices.find(device);
  return found == devices.end() ? device : found->second;
}

Stream& Streams::NewStream(uint32_t process, uint32_t device) {
  return streams_.emplace_back(Stream{order_.AddStream(), {process, device}});
}

Streams::Context& Streams::NewContext(const HostCall& call, uint32_t device) {
  Stream* stream = &NewStream(call.process, device);
  return contexts_.emplace_back(Context{device, stream, {stream}});
}

Streams::Context& Streams::DefaultContext(const HostCall& call, uint32_t device) {
  auto& defaults = processes_[call.process].default_contexts;
  // The first device that a process names is the one that it has used by default.
  if (auto unnamed = defaults.extract(kUnknownDevice)) {
    unnamed.key() = unnamed.mapped()->device = device;
    defaults.insert(std::move(unnamed));
  }
  Context*& context = defaults[device];
  if (context == nullptr || context->is_destroyed) context = &NewContext(call, device);
  return *context;
}

// The configuration of aclInit can give threads a device that no call shows.
Streams::Context& Streams::CurrentContext(const HostCall& call) {
  Handles& process = processes_[call.process];
  Context*& context = process.current[call.thread];
  if (context == nullptr) {
    const auto& defaults = process.default_contexts;
    context = &DefaultContext(call, defaults.empty() ? kUnknownDevice : defaults.begin()->first);
  } else if (context->is_destroyed) {
    context = &DefaultContext(call, context->device);
  }
  return *context;
}

void Streams::SetDevice(const HostCall& call, uint64_t device) {
  Context& context = DefaultContext(call, DeviceOf(call, device));
  ++context.references;
  processes_[call.process].current[call.thread] = &context;
}

void Streams::GetDevice(const HostCall& call, uint64_t device) {
  const uint32_t number = DeviceOf(call, device);
  Context*& context = processes_[call.process].current[call.thread];
  if (context == nullptr || context->device != number) context = &DefaultContext(call, number);
}

std::optional<uint32_t> Streams::ResetDevice(const HostCall& call, uint64_t device, bool is_forced,
                                             Awaited& awaited) {
  Context& context = DefaultContext(call, DeviceOf(call, device));
  if (--context.references > 0 && !is_forced) return std::nullopt;
  Await(context, awaited);
  context.is_destroyed = true;
  // A context that the program created keeps the device open.
  for (const auto& [handle, other] : processes_[call.process].contexts) {
    if (other->device == context.device && !other->is_destroyed) return std::nullopt;
  }
  return context.device;
}

void Streams::CreateContext(const HostCall& call, calls::aclrtCreateContext row) {
  Handles& process = processes_[call.process];
  process.current[call.thread] = process.contexts[row.context] =
      &NewContext(call, DeviceOf(call, row.device));
}

void Streams::SetCurrentContext(const HostCall& call, uint64_t handle) {
  Handles& process = processes_[call.process];
  const auto found = process.contexts.find(handle);
  process.current[call.thread] = found == process.contexts.end() ? nullptr : found->second;
}

void Streams::NameCurrentContext(const HostCall& call, uint64_t handle) {
  processes_[call.process].contexts[handle] = &CurrentContext(call);
}

void Streams::DestroyContext(const HostCall& call, uint64_t handle, Awaited& awaited) {
  if (const auto context = processes_[call.process].contexts.extract(handle)) {
    Await(*context.mapped(), awaited);
    context.mapped()->is_destroyed = true;
  }
}

void Streams::SynchronizeDevice(const HostCall& call, Awaited& awaited) {
  Await(CurrentContext(call), awaited);
}

void Streams::Await(const Context& context, Awaited& awaited) {
  for (const Stream* stream : context.streams) Await(*stream, awaited);
}

void Streams::Await(const Stream& stream, Awaited& awaited) {
  order_.Await(stream.id, awaited);
  if (stream.last_call != kNoCall) awaited.edges.push_back({stream.last_call, &stream.state});
}

Stream& Streams::Of(const HostCall& call, uint64_t handle) {
  if (handle == 0) return *CurrentContext(call).default_stream;
  auto& [stream, context] = processes_[call.process].streams[handle];
  if (stream == nullptr) {
    context = &CurrentContext(call);
    stream = context->streams.emplace_back(&NewStream(call.process, context->device));
    stream->handle = handle;
  }
  return *stream;
}

Stream& Streams::TargetOf(const HostCall& call, uint64_t handle) {
  Stream& stream = Of(call, handle);
  const uint32_t graph = stream.graph != nullptr ? stream.graph->number : stream.updated_graph;
  if (graph == 0) stream.last_call = call.index;
  Publish(context_, call,
          HostEvent::Submitted{&stream.state, stream.handle, Likeliest(call, stream.state.device),
                               graph});
  return stream;
}

void Streams::Create(const HostCall& call, uint64_t handle, uint64_t flags) {
  constexpr uint64_t kPersistent = 0x4, kCpuScheduled = 0x10, kDeviceOnly = 0x20;
  processes_[call.process].streams.erase(handle);
  Of(call, handle).ignores_synchronization =
      (flags & (kPersistent | kCpuScheduled | kDeviceOnly)) != 0;
}

void Streams::NameDefaultStream(const HostCall& call, uint64_t handle) {
  Context& context = CurrentContext(call);
  processes_[call.process].streams[handle] = {context.default_stream, &context};
}

void Streams::Synchronize(const HostCall& call, uint64_t handle, Awaited& awaited) {
  Stream& stream = Of(call, handle);
  if (stream.ignores_synchronization) {
    stream.state.idle_synchronization = call.site;
  } else {
    Await(stream, awaited);
  }
}

void Streams::Destroy(const HostCall& call, uint64_t handle, Awaited* awaited) {
  Stream& stream = Of(call, handle);
  stream.destroyer = call.entry_number();
  awaited != nullptr ? Await(stream, *awaited) : order_.Abort(stream.id);
}

void Streams::Forget(const HostCall& call, uint64_t handle) {
  auto& streams = processes_[call.process].streams;
  const auto found = streams.find(handle);
  // Another thread may have got the same handle for a new stream by now.
  if (found == streams.end() || found->second.first->destroyer != call.entry_number()) return;
  const auto [stream, context] = found->second;
  streams.erase(found);
  if (stream != context->default_stream && order_.RemoveStream(stream->id)) {
    std::erase(context->streams, stream);
  }
}

}  // namespace npusan
