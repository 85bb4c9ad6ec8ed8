// AscendCL calls that store tasks in a graph and execute it.
#include <fstream>
#include <utility>

#include "simulator/runtime/runtime.h"

using npusan::simulator::Graph;
using npusan::simulator::Lookup;
using npusan::simulator::Runtime;
using npusan::simulator::Stream;
using npusan::simulator::Task;

namespace {

thread_local aclmdlRICaptureMode thread_mode = ACL_MODEL_RI_CAPTURE_MODE_GLOBAL;

// These need the lock.
std::shared_ptr<Graph> NewGraph() {
  auto graph = std::make_shared<Graph>();
  return Runtime::Get().graphs[graph->handle = Runtime::Get().NewHandle()] = graph;
}

std::shared_ptr<Graph> FindFinished(aclmdlRI model) {
  const auto graph = Lookup(Runtime::Get().graphs, model);
  return graph == nullptr || graph->capture ? nullptr : graph;
}

void DetachStreams(const Graph& graph) {
  for (const auto& stream : Runtime::Get().AllStreams()) {
    if (stream->graph.get() == &graph) stream->graph = nullptr;
  }
}

// Runners stay with the runtime, because a graph may end where a stream cannot be destroyed.
std::shared_ptr<Stream> UnusedRunner() {
  Runtime& runtime = Runtime::Get();
  for (const auto& runner : runtime.graph_runners) {
    if (runner.use_count() == 1 && runner->idle()) return runner;
  }
  return runtime.graph_runners.emplace_back(
      std::make_shared<Stream>(runtime.monitor, runtime.memory));
}

void Start(Graph& graph) {
  graph.running = true;
  for (const auto& reached : graph.records) *reached = false;
  for (auto& [origin, lane] : graph.lanes) {
    if (lane.runner == nullptr) lane.runner = UnusedRunner();
    for (const Task& task : lane.tasks) lane.runner->Submit(task);
  }
}

bool HasEnded(const Graph& graph) {
  return std::ranges::all_of(graph.lanes, [](const auto& entry) {
    return entry.second.runner == nullptr || entry.second.runner->idle();
  });
}

aclError Finish(Graph& graph) {
  const auto lock = Runtime::Get().Lock();
  graph.running = false;
  aclError first = ACL_SUCCESS;
  for (const auto& [origin, lane] : graph.lanes) {
    const aclError status = lane.runner == nullptr ? ACL_SUCCESS : lane.runner->TakeStatus();
    if (first == ACL_SUCCESS) first = status;
  }
  return first;
}

// Executions of one graph take turns.
aclError Execute(aclmdlRI model, Stream& stream) {
  const std::shared_ptr<Graph> graph = FindFinished(model);
  if (graph == nullptr) return ACL_ERROR_INVALID_PARAM;
  if (stream.graph != nullptr) return ACL_ERROR_RT_STREAM_CAPTURED;
  stream.Submit(
      {.may_start = [graph] { return !graph->running; }, .on_done = [graph] { Start(*graph); }});
  stream.Submit({.work = [graph](auto&) { return Finish(*graph); },
                 .may_start = [graph] { return HasEnded(*graph); }});
  return ACL_SUCCESS;
}

}  // namespace

bool Runtime::CaptureForbidsTransfers() {
  if (thread_mode == ACL_MODEL_RI_CAPTURE_MODE_RELAXED) return false;
  const auto lock = Lock();
  return std::ranges::any_of(graphs, [](const auto& entry) {
    const auto& capture = entry.second->capture;
    if (!capture || capture->mode == ACL_MODEL_RI_CAPTURE_MODE_RELAXED) return false;
    return capture->thread == std::this_thread::get_id() ||
           (capture->mode == ACL_MODEL_RI_CAPTURE_MODE_GLOBAL && thread_mode == capture->mode);
  });
}

aclError aclmdlRICaptureThreadExchangeMode(aclmdlRICaptureMode* mode) {
  if (mode == nullptr) return ACL_ERROR_INVALID_PARAM;
  std::swap(*mode, thread_mode);
  return ACL_SUCCESS;
}

aclError aclmdlRICaptureBegin(aclrtStream handle, aclmdlRICaptureMode mode) {
  return Runtime::WithStream(handle, [mode](Stream& stream, auto&) {
    if (stream.graph != nullptr) return ACL_ERROR_RT_STREAM_CAPTURED;
    stream.graph = NewGraph();
    stream.graph->capture = {&stream, mode, std::this_thread::get_id()};
    return ACL_SUCCESS;
  });
}

aclError aclmdlRICaptureEnd(aclrtStream handle, aclmdlRI* model) {
  if (model == nullptr) return ACL_ERROR_INVALID_PARAM;
  return Runtime::WithStream(handle, [model](Stream& stream, auto&) {
    const std::shared_ptr<Graph> graph = stream.graph;
    if (graph == nullptr || !graph->capture) return ACL_ERROR_RT_STREAM_NOT_CAPTURED;
    if (graph->capture->origin != &stream) return ACL_ERROR_RT_STREAM_CAPTURE_UNMATCHED;
    graph->capture.reset();
    DetachStreams(*graph);
    *model = graph->handle;
    return ACL_SUCCESS;
  });
}

aclError aclmdlRICaptureGetInfo(aclrtStream handle, aclmdlRICaptureStatus* status,
                                aclmdlRI* model) {
  return Runtime::WithStream(handle, [&](Stream& stream, auto&) {
    const bool active = stream.graph != nullptr && stream.graph->capture;
    if (status != nullptr)
      *status = active ? ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE : ACL_MODEL_RI_CAPTURE_STATUS_NONE;
    if (model != nullptr) *model = active ? stream.graph->handle : nullptr;
    return ACL_SUCCESS;
  });
}

aclError aclmdlRIBuildBegin(aclmdlRI* model, uint32_t) {
  if (model == nullptr) return ACL_ERROR_INVALID_PARAM;
  const auto lock = Runtime::Get().Lock();
  *model = NewGraph()->handle;
  return ACL_SUCCESS;
}

aclError aclmdlRIBindStream(aclmdlRI model, aclrtStream handle, uint32_t) {
  return Runtime::WithStream(handle, [model](Stream& stream, auto&) {
    if (stream.graph != nullptr) return ACL_ERROR_RT_STREAM_MODEL;
    stream.graph = FindFinished(model);
    return stream.graph == nullptr ? ACL_ERROR_INVALID_PARAM : ACL_SUCCESS;
  });
}

aclError aclmdlRIEndTask(aclmdlRI model, aclrtStream handle) {
  return Runtime::WithStream(handle, [model](Stream& stream, auto&) {
    return stream.graph != nullptr && stream.graph->handle == model ? ACL_SUCCESS
                                                                    : ACL_ERROR_RT_STREAM_MODEL;
  });
}

aclError aclmdlRIUnbindStream(aclmdlRI model, aclrtStream handle) {
  return Runtime::WithStream(handle, [model](Stream& stream, auto&) {
    if (stream.graph == nullptr || stream.graph->handle != model) return ACL_ERROR_RT_STREAM_MODEL;
    stream.graph = nullptr;
    return ACL_SUCCESS;
  });
}

aclError aclmdlRIBuildEnd(aclmdlRI model, void*) {
  const auto lock = Runtime::Get().Lock();
  return FindFinished(model) == nullptr ? ACL_ERROR_INVALID_PARAM : ACL_SUCCESS;
}

aclError aclmdlRIExecuteAsync(aclmdlRI model, aclrtStream handle) {
  return Runtime::WithStream(handle,
                             [model](Stream& stream, auto&) { return Execute(model, stream); });
}

aclError aclmdlRIExecute(aclmdlRI model, int32_t) {
  auto lock = Runtime::Get().Lock();
  const std::shared_ptr<Stream> stream = UnusedRunner();
  const aclError status = Execute(model, *stream);
  return status == ACL_SUCCESS ? Runtime::Get().Synchronize(lock, *stream) : status;
}

// Without a timing model, all there is to tell is how many tasks each stream has.
aclError aclmdlRIDebugJsonPrint(aclmdlRI model, const char* path, uint32_t) {
  const auto lock = Runtime::Get().Lock();
  const std::shared_ptr<Graph> graph = FindFinished(model);
  if (graph == nullptr || path == nullptr) return ACL_ERROR_INVALID_PARAM;
  std::ofstream out(path);
  out << '[';
  const char* separator = "";
  for (const auto& [origin, lane] : graph->lanes) {
    out << std::exchange(separator, ", ") << R"({"tasks": )" << lane.tasks.size() << '}';
  }
  return (out << "]\n").flush() ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM;
}

aclError aclmdlRIDestroy(aclmdlRI model) {
  const auto lock = Runtime::Get().Lock();
  const std::shared_ptr<Graph> graph = FindFinished(model);
  if (graph == nullptr) return ACL_ERROR_INVALID_PARAM;
  DetachStreams(*graph);
  Runtime::Get().graphs.erase(model);
  return ACL_SUCCESS;
}
