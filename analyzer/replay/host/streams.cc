#include "analyzer/replay/host/streams.h"

#include <algorithm>
#include <utility>

namespace npusan {

void Streams::NoteDevice(const HostCall& call) {
  processes_[call.process].devices[call[0]] = call[1];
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
  Process& process = processes_[call.process];
  Context*& context = process.current[call.thread];
  if (context == nullptr) {
    const auto& defaults = process.default_contexts;
    context = &DefaultContext(call, defaults.empty() ? kUnknownDevice : defaults.begin()->first);
  } else if (context->is_destroyed) {
    context = &DefaultContext(call, context->device);
  }
  return *context;
}

void Streams::SetDevice(const HostCall& call) {
  Context& context = DefaultContext(call, DeviceOf(call, call[0]));
  ++context.references;
  processes_[call.process].current[call.thread] = &context;
}

void Streams::GetDevice(const HostCall& call) {
  const uint32_t device = DeviceOf(call, call[0]);
  Context*& context = processes_[call.process].current[call.thread];
  if (context == nullptr || context->device != device) context = &DefaultContext(call, device);
}

bool Streams::ResetDevice(const HostCall& call, bool is_forced, Awaited& awaited) {
  Context& context = DefaultContext(call, DeviceOf(call, call[0]));
  if (--context.references > 0 && !is_forced) return false;
  Await(context, awaited);
  context.is_destroyed = true;
  // A context that the program created keeps the device open.
  return std::ranges::none_of(processes_[call.process].contexts, [&](const auto& entry) {
    return entry.second->device == context.device && !entry.second->is_destroyed;
  });
}

void Streams::CreateContext(const HostCall& call) {
  Process& process = processes_[call.process];
  process.current[call.thread] = process.contexts[call[0]] =
      &NewContext(call, DeviceOf(call, call[1]));
}

void Streams::SetCurrentContext(const HostCall& call) {
  Process& process = processes_[call.process];
  const auto found = process.contexts.find(call[0]);
  process.current[call.thread] = found == process.contexts.end() ? nullptr : found->second;
}

void Streams::GetCurrentContext(const HostCall& call) {
  processes_[call.process].contexts[call[0]] = &CurrentContext(call);
}

void Streams::DestroyContext(const HostCall& call, Awaited& awaited) {
  if (const auto context = processes_[call.process].contexts.extract(call[0])) {
    Await(*context.mapped(), awaited);
    context.mapped()->is_destroyed = true;
  }
}

void Streams::SynchronizeDevice(const HostCall& call, Awaited& awaited) {
  Await(CurrentContext(call), awaited);
}

void Streams::Await(const Context& context, Awaited& awaited) {
  for (const Stream* stream : context.streams) order_.Await(stream->id, awaited);
}

Stream& Streams::Of(const HostCall& call, uint64_t handle) {
  if (handle == 0) return *CurrentContext(call).default_stream;
  auto& [stream, context] = processes_[call.process].streams[handle];
  if (stream == nullptr) {
    context = &CurrentContext(call);
    stream = context->streams.emplace_back(&NewStream(call.process, context->device));
  }
  return *stream;
}

void Streams::Create(const HostCall& call, uint64_t flags) {
  constexpr uint64_t kPersistent = 0x4, kCpuScheduled = 0x10, kDeviceOnly = 0x20;
  processes_[call.process].streams.erase(call[0]);
  Of(call, call[0]).ignores_synchronization =
      (flags & (kPersistent | kCpuScheduled | kDeviceOnly)) != 0;
}

void Streams::GetDefaultStream(const HostCall& call) {
  Context& context = CurrentContext(call);
  processes_[call.process].streams[call[0]] = {context.default_stream, &context};
}

void Streams::Synchronize(const HostCall& call, Awaited& awaited) {
  Stream& stream = Of(call, call[0]);
  if (stream.ignores_synchronization) {
    stream.state.idle_synchronization = call.site;
  } else {
    order_.Await(stream.id, awaited);
  }
}

void Streams::Destroy(const HostCall& call, Awaited* awaited) {
  Stream& stream = Of(call, call[0]);
  stream.destroyer = call.entry_number();
  awaited != nullptr ? order_.Await(stream.id, *awaited) : order_.Abort(stream.id);
}

void Streams::Forget(const HostCall& call) {
  auto& streams = processes_[call.process].streams;
  const auto found = streams.find(call[0]);
  // Another thread may have got the same handle for a new stream by now.
  if (found == streams.end() || found->second.first->destroyer != call.entry_number()) return;
  const auto [stream, context] = found->second;
  streams.erase(found);
  if (stream != context->default_stream && order_.RemoveStream(stream->id)) {
    std::erase(context->streams, stream);
  }
}

void Streams::BeginCapture(const HostCall& call) {
  const auto graph = std::make_shared<Graph>();
  graph->is_capturing = true;
  Join(Of(call, call[0]), graph);
}

void Streams::Join(Stream& stream, const std::shared_ptr<Graph>& graph) {
  if (stream.graph != nullptr) return;
  stream.graph = graph;
  stream.lane = graph->lanes.size();
  graph->lanes.push_back(&stream);
}

void Streams::EndCapture(const HostCall& call) {
  const std::shared_ptr<Graph> graph = Of(call, call[0]).graph;
  if (graph == nullptr || !graph->is_capturing) return;
  graph->is_capturing = false;
  for (Stream* stream : graph->lanes) stream->graph.reset();
  if (call.status() == 0) processes_[call.process].graphs[call[1]] = graph;
}

void Streams::Bind(const HostCall& call) {
  std::shared_ptr<Graph>& graph = processes_[call.process].graphs[call[0]];
  if (graph == nullptr) graph = std::make_shared<Graph>();
  Join(Of(call, call[1]), graph);
}

void Streams::Unbind(const HostCall& call) { Of(call, call[1]).graph.reset(); }

void Streams::DestroyGraph(const HostCall& call) { processes_[call.process].graphs.erase(call[0]); }

void Streams::ExecuteAsync(const HostCall& call) { Submit(call, Of(call, call[1])); }

void Streams::Execute(const HostCall& call, Awaited& awaited) {
  Context& context = CurrentContext(call);
  if (context.model_stream == nullptr) {
    context.model_stream = &NewStream(call.process, context.device);
  }
  Submit(call, *context.model_stream);
  order_.Await(context.model_stream->id, awaited);
}

void Streams::Submit(const HostCall& call, Stream& stream) {
  const auto& graphs = processes_[call.process].graphs;
  const auto found = graphs.find(call[0]);
  if (found == graphs.end()) {
    ++context_.gaps["a graph was executed whose tasks the trace does not hold"];
    return;
  }
  Enqueue(stream, [this, graph = std::weak_ptr(found->second), site = call.site](Stream& target) {
    const auto alive = graph.lock();
    if (alive == nullptr || std::exchange(alive->is_executing, true)) return;
    Unroll(*alive, target, site);
    alive->is_executing = false;
  });
}

// All of a graph's streams start when `stream` gets to it, and `stream` goes on when all are done.
void Streams::Unroll(const Graph& graph, Stream& stream, const Site* site) {
  std::vector<Stream*> lanes{&stream};
  const auto start = order_.Mark(stream.id);
  for (size_t lane = 1; lane < graph.lanes.size(); ++lane) {
    if (stream.helpers.size() < lane) {
      stream.helpers.push_back(&NewStream(stream.state.process, stream.state.device));
    }
    order_.SubmitWait(lanes.emplace_back(stream.helpers[lane - 1])->id, start, site);
  }
  const Site* outer = std::exchange(executing_, site);
  for (const Graph::Step& step : graph.steps) step.submit(*lanes[step.lane]);
  executing_ = outer;
  for (size_t lane = 1; lane < lanes.size(); ++lane) {
    order_.SubmitWait(stream.id, order_.Mark(lanes[lane]->id), site);
  }
}

}  // namespace npusan
