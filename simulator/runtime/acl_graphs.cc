// AscendCL calls that store tasks in a graph and execute it.
#include <fstream>
#include <utility>

#include "runtime/rt.h"
#include "simulator/chip/unsupported.h"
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
  graph->context = Runtime::CurrentHandle();
  return Runtime::Get().graphs[graph->handle = Runtime::Get().NewHandle()] = graph;
}

std::shared_ptr<Graph> FindFinished(aclmdlRI model) {
  const auto graph = Lookup(Runtime::Get().graphs, model);
  return graph == nullptr || graph->capture ? nullptr : graph;
}

// Why the calling thread cannot execute or destroy the graph, if it cannot.
aclError CheckGraph(aclmdlRI model) {
  const auto graph = Lookup(Runtime::Get().graphs, model);
  return model == nullptr                             ? ACL_ERROR_INVALID_PARAM
         : graph == nullptr                           ? ACL_ERROR_RT_INVALID_HANDLE
         : Runtime::Get().CurrentContext() == nullptr ? ACL_ERROR_RT_CONTEXT_NULL
         : graph->context != Runtime::CurrentHandle() ? ACL_ERROR_RT_MODEL_CONTEXT
         : graph->capture                             ? ACL_ERROR_RT_MODEL_CAPTURED
                                                      : ACL_SUCCESS;
}

// Why a capture gives no graph, if it gives none.
aclError CheckCapture(const Graph& graph) {
  if (graph.capture->mode != ACL_MODEL_RI_CAPTURE_MODE_RELAXED &&
      graph.capture->thread != std::this_thread::get_id()) {
    return ACL_ERROR_RT_STREAM_CAPTURE_WRONG_THREAD;
  }
  if (graph.capture->has_failed) return ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED;
  const bool is_joined = std::ranges::all_of(graph.lanes, [&](const auto& entry) {
    const Graph::Lane& lane = entry.second;
    return entry.first == graph.capture->origin || lane.is_added ||
           lane.joined == lane.tasks.size();
  });
  return is_joined ? ACL_SUCCESS : ACL_ERROR_RT_STREAM_UNJOINED;
}

void DetachStreams(const Graph& graph) {
  for (const auto& stream : Runtime::Get().AllStreams()) {
    if (stream->graph.get() != &graph) continue;
    stream->graph = nullptr;
    stream->group = nullptr;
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
    if (const auto activated = lane.activated) {
      lane.runner->Submit({.may_start = [activated] { return *activated; }});
    }
    for (Task task : lane.tasks) {
      task.pinned.clear();
      lane.runner->Submit(std::move(task));
    }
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
  if (const aclError status = CheckGraph(model)) return status;
  if (stream.graph != nullptr) return ACL_ERROR_RT_STREAM_CAPTURED;
  const std::shared_ptr<Graph> graph = FindFinished(model);
  // The host may not touch the pinned memory of any copy until the whole execution has ended.
  Task finish{.work = [graph](auto&) { return Finish(*graph); },
              .may_start = [graph] { return HasEnded(*graph); }};
  for (const auto& [origin, lane] : graph->lanes) {
    for (const Task& task : lane.tasks)
      std::ranges::copy(task.pinned, std::back_inserter(finish.pinned));
  }
  stream.Submit(
      {.may_start = [graph] { return !graph->running; }, .on_done = [graph] { Start(*graph); }});
  return stream.Submit(std::move(finish));
}

}  // namespace

aclError Runtime::CheckImmediateTransfer() {
  const auto lock = Lock();
  if (CurrentContext() == nullptr) return ACL_ERROR_RT_CONTEXT_NULL;
  if (thread_mode == ACL_MODEL_RI_CAPTURE_MODE_RELAXED) return ACL_SUCCESS;
  const bool is_forbidden = std::ranges::any_of(graphs, [](const auto& entry) {
    const auto& capture = entry.second->capture;
    if (!capture || capture->mode == ACL_MODEL_RI_CAPTURE_MODE_RELAXED) return false;
    return capture->thread == std::this_thread::get_id() ||
           (capture->mode == ACL_MODEL_RI_CAPTURE_MODE_GLOBAL && thread_mode == capture->mode);
  });
  return is_forbidden ? ACL_ERROR_RT_CAPTURE_MODE_NOT_SUPPORT : ACL_SUCCESS;
}

aclError aclmdlRICaptureThreadExchangeMode(aclmdlRICaptureMode* mode) {
  if (mode == nullptr) return ACL_ERROR_INVALID_PARAM;
  std::swap(*mode, thread_mode);
  return ACL_SUCCESS;
}

aclError aclmdlRICaptureBegin(aclrtStream handle, aclmdlRICaptureMode mode) {
  if (handle == nullptr) return ACL_ERROR_INVALID_PARAM;
  if (static_cast<uint32_t>(mode) > ACL_MODEL_RI_CAPTURE_MODE_RELAXED)
    return ACL_ERROR_RT_PARAM_INVALID;
  return Runtime::WithStream(handle, [mode](Stream& stream, auto&) {
    if (stream.graph != nullptr) return ACL_ERROR_RT_STREAM_CAPTURED;
    stream.graph = NewGraph();
    stream.graph->was_captured = true;
    stream.graph->capture = {&stream, mode, std::this_thread::get_id()};
    return ACL_SUCCESS;
  });
}

aclError aclmdlRICaptureEnd(aclrtStream handle, aclmdlRI* model) {
  if (model == nullptr) return ACL_ERROR_RT_PARAM_INVALID;
  return Runtime::WithStream(handle, [model](Stream& stream, auto&) {
    const std::shared_ptr<Graph> graph = stream.graph;
    if (graph == nullptr || !graph->capture) return ACL_ERROR_RT_STREAM_NOT_CAPTURED;
    if (graph->capture->origin != &stream) return ACL_ERROR_RT_STREAM_CAPTURE_UNMATCHED;
    const aclError status = CheckCapture(*graph);
    graph->capture.reset();
    DetachStreams(*graph);
    if (status != ACL_SUCCESS) Runtime::Get().graphs.erase(graph->handle);
    *model = status == ACL_SUCCESS ? graph->handle : nullptr;
    return status;
  });
}

aclError aclmdlRICaptureGetInfo(aclrtStream handle, aclmdlRICaptureStatus* status,
                                aclmdlRI* model) {
  return Runtime::WithStream(
      handle,
      [&](Stream& stream, auto&) {
        const bool active = stream.graph != nullptr && stream.graph->capture;
        if (status != nullptr)
          *status = active ? ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE : ACL_MODEL_RI_CAPTURE_STATUS_NONE;
        if (model != nullptr) *model = active ? stream.graph->handle : nullptr;
        return ACL_SUCCESS;
      },
      Runtime::Reach::kAnyContext);
}

rtError_t rtStreamAddToModel(rtStream_t handle, void* model) {
  return Runtime::WithStream(handle, [model](Stream& stream, auto&) {
    const auto graph = Lookup(Runtime::Get().graphs, model);
    if (graph == nullptr || !graph->capture) return ACL_ERROR_RT_PARAM_INVALID;
    if (stream.graph != nullptr && stream.graph != graph) return ACL_ERROR_RT_STREAM_CAPTURED;
    (stream.graph = graph)->lanes[&stream].is_added = true;
    return ACL_SUCCESS;
  });
}

aclError aclrtActiveStream(aclrtStream activated, aclrtStream handle) {
  return Runtime::WithStream(handle, [activated](Stream& stream, auto&) {
    const std::shared_ptr<Stream> other = Runtime::Get().FindStream(activated);
    if (other == nullptr || stream.graph == nullptr || other->graph != stream.graph) {
      return ACL_ERROR_RT_STREAM_MODEL;
    }
    std::shared_ptr<bool>& flag = stream.graph->lanes[other.get()].activated;
    if (flag != nullptr) npusan::simulator::ExitForLackOf("a stream that is activated twice");
    stream.graph->records.push_back(flag = std::make_shared<bool>());
    return stream.Submit({.on_done = [flag] { *flag = true; }});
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
  if (const auto graph = FindFinished(model); graph != nullptr && graph->was_captured) {
    return ACL_ERROR_RT_PARAM_INVALID;
  }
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
  if (const aclError status = CheckGraph(model)) return status;
  DetachStreams(*FindFinished(model));
  std::erase_if(Runtime::Get().task_groups,
                [&](const auto& entry) { return entry.second.first == model; });
  Runtime::Get().graphs.erase(model);
  return ACL_SUCCESS;
}
