// The part of Streams that stores tasks in graphs, and submits them at each execution.
#include <utility>

#include "analyzer/replay/host/order/streams.h"
#include "common/trace/reasons.h"

namespace npusan {

std::shared_ptr<Graph> Streams::NewGraph() {
  lives_.emplace_back();
  return std::make_shared<Graph>(Graph{static_cast<uint32_t>(lives_.size())});
}

void Streams::BeginCapture(const HostCall& call, uint64_t stream) {
  const auto graph = processes_[call.process].captures.emplace_back(NewGraph());
  graph->is_capturing = true;
  Join(Of(call, stream), graph);
}

void Streams::Join(Stream& stream, const std::shared_ptr<Graph>& graph) {
  if (stream.graph != nullptr) return;
  stream.graph = graph;
  stream.lane = graph->lanes.size();
  graph->lanes.push_back(&stream);
}

void Streams::NameCapture(const HostCall& call, calls::aclmdlRICaptureGetInfo row) {
  if (row.model == 0) return;
  const std::shared_ptr<Graph>& graph = Of(call, row.stream).graph;
  if (graph != nullptr && graph->is_capturing) processes_[call.process].graphs[row.model] = graph;
}

void Streams::AddToCapture(const HostCall& call, calls::rtStreamAddToModel row) {
  const Handles& process = processes_[call.process];
  const auto named = process.graphs.find(row.model);
  if (named != process.graphs.end() && named->second->is_capturing) {
    Join(Of(call, row.stream), named->second);
  } else if (!process.captures.empty()) {
    Join(Of(call, row.stream), process.captures.back());
  }
}

uint32_t Streams::CaptureUnderWay(const HostCall& call) {
  const auto& captures = processes_[call.process].captures;
  return captures.empty() ? 0 : captures.back()->number;
}

void Streams::EndCapture(const HostCall& call, calls::aclmdlRICaptureEnd row) {
  const std::shared_ptr<Graph> graph = Of(call, row.stream).graph;
  if (graph == nullptr || !graph->is_capturing) return;
  graph->is_capturing = false;
  std::erase(processes_[call.process].captures, graph);
  for (Stream* stream : graph->lanes) stream->graph.reset();
  if (call.status() == 0) processes_[call.process].graphs[row.model] = graph;
}

void Streams::Bind(const HostCall& call, uint64_t model, uint64_t stream) {
  std::shared_ptr<Graph>& graph = processes_[call.process].graphs[model];
  if (graph == nullptr) graph = NewGraph();
  Join(Of(call, stream), graph);
}

// Only a stream of the same graph can be activated.
void Streams::Activate(const KeptCall& call, calls::aclrtActiveStream row) {
  const Stream& activated = Of(call, row.activated);
  Stream& stream = TargetOf(call, row.stream);
  if (stream.graph == nullptr || activated.graph != stream.graph) return;
  const auto [start, is_first] = stream.graph->activations.try_emplace(activated.lane);
  // Streams that run again and again form a loop.
  if (!is_first || &activated == &stream) stream.graph->branching = call.site;
  Enqueue(stream, [this, start, call](Stream& target) {
    order_.SubmitMark(target.id, start->second, &call);
  });
}

Graph* Streams::FindGraph(const HostCall& call, uint64_t model) {
  const auto& graphs = processes_[call.process].graphs;
  const auto found = graphs.find(model);
  return found == graphs.end() ? nullptr : found->second.get();
}

void Streams::DestroyGraph(const HostCall& call, uint64_t model) {
  if (const auto graph = processes_[call.process].graphs.extract(model)) {
    lives_[graph.mapped()->number - 1].was_destroyed = true;
  }
}

bool Streams::ExecuteGraphAndWait(const HostCall& call, uint64_t model, Awaited& awaited) {
  Context& context = CurrentContext(call);
  if (context.model_stream == nullptr) {
    context.model_stream = &NewStream(call.process, context.device);
  }
  const bool is_known = ExecuteGraph(call, model, *context.model_stream);
  order_.Await(context.model_stream->id, awaited);
  return is_known;
}

bool Streams::ExecuteGraph(const HostCall& call, uint64_t model, Stream& stream) {
  const Graph* found = FindGraph(call, model);
  const bool is_known = found != nullptr && found->branching == nullptr;
  Publish(context_, call, HostEvent::GraphExecuted{is_known ? found->number : 0});
  if (found != nullptr) lives_[found->number - 1].was_executed = true;
  if (!is_known) {
    context_.NoteGap(found == nullptr ? reason::kUnknownGraph()
                                      : reason::kBranchingGraph(found->branching->name()));
    order_.NoteUnseenReleases();
    return false;
  }
  const std::weak_ptr<Graph> graph = processes_[call.process].graphs[model];
  Enqueue(stream, [this, graph, site = call.site](Stream& target) {
    const auto alive = graph.lock();
    if (alive == nullptr || std::exchange(alive->is_executing, true)) return;
    Unroll(*alive, target, site);
    alive->is_executing = false;
  });
  return true;
}

// All of a graph's streams start when `stream` gets to it, and `stream` goes on when all are done.
void Streams::Unroll(Graph& graph, Stream& stream, const Site* site) {
  std::vector<Stream*> lanes{&stream};
  const auto start = order_.Mark(stream.id);
  for (size_t lane = 1; lane < graph.lanes.size(); ++lane) {
    if (stream.helpers.size() < lane) {
      stream.helpers.push_back(&NewStream(stream.state.process, stream.state.device));
    }
    order_.SubmitWait(lanes.emplace_back(stream.helpers[lane - 1])->id, start, site);
  }
  for (auto& [lane, activation] : graph.activations) {
    order_.SubmitWait(lanes[lane]->id, activation = std::make_shared<Marker>(), site);
  }
  const Site* outer = std::exchange(executing_, site);
  for (const Graph::Node& node : graph.nodes) node.submit(*lanes[node.lane]);
  executing_ = outer;
  for (size_t lane = 1; lane < lanes.size(); ++lane) {
    order_.SubmitWait(stream.id, order_.Mark(lanes[lane]->id), site);
  }
}

}  // namespace npusan
