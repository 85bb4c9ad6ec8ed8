// The devices, contexts, streams and graphs of all processes.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "analyzer/replay/host/order/stream_order.h"
#include "analyzer/replay/memory/memory_map.h"

namespace npusan {

struct Graph;

struct Stream {
  StreamOrder::StreamId id = 0;
  StreamState state;
  uint64_t handle = 0;
  uint32_t last_call = kNoCall;  // That gave it a task to run.
  bool ignores_synchronization = false;
  uint64_t destroyer = 0;  // The entry number of that call.
  // Where its tasks are stored instead of run, and as which of the graph's streams.
  std::shared_ptr<Graph> graph;
  uint32_t lane = 0;
  uint32_t updated_graph = 0;  // Its launches take the place of some in the graph of this number.
  // These stand in for the further streams of the graphs that it executes.
  std::vector<Stream*> helpers;
};

// The calls that were captured, to be submitted again in the same order at each execution.
struct Graph {
  struct Node {
    uint32_t lane;
    std::function<void(Stream&)> submit;
  };

  uint32_t number = 0;  // From 1.
  std::vector<Node> nodes;
  std::vector<Stream*> lanes;
  bool is_capturing = false;  // As opposed to finished, or built from bound streams.
  bool is_executing = false;
  // A lane that another one activates starts at this marker of the current execution.
  std::map<uint32_t, std::shared_ptr<Marker>> activations;
  const Site* branching = nullptr;  // A call after which the trace cannot say which tasks run.
};

// Handles and device ids are those of the process that made `call`.
class Streams {
 public:
  Streams(ReplayContext& context, StreamOrder& order) : context_(context), order_(order) {}

  void NoteDevice(const HostCall& call, calls::DeviceNote note);
  // These three give the machine's number for a device.
  uint32_t DeviceOf(const HostCall& call, uint64_t device);
  uint32_t CurrentDevice(const HostCall& call) { return CurrentContext(call).device; }
  // Takes such a number. A process that names no device most likely uses its first.
  uint32_t Likeliest(const HostCall& call, uint32_t device) {
    return device == kUnknownDevice ? DeviceOf(call, 0) : device;
  }

  void SetDevice(const HostCall& call, uint64_t device);
  void GetDevice(const HostCall& call, uint64_t device);
  // Returns the machine's number for the device, if this closes it.
  std::optional<uint32_t> ResetDevice(const HostCall& call, uint64_t device, bool is_forced,
                                      Awaited& awaited);
  void CreateContext(const HostCall& call, calls::aclrtCreateContext row);
  void SetCurrentContext(const HostCall& call, uint64_t handle);
  void NameCurrentContext(const HostCall& call, uint64_t handle);
  void DestroyContext(const HostCall& call, uint64_t handle, Awaited& awaited);
  void SynchronizeDevice(const HostCall& call, Awaited& awaited);

  // A null handle is the default stream of the current context.
  Stream& Of(const HostCall& call, uint64_t handle);
  // The same for a call that gives the stream a task, which this publishes.
  Stream& TargetOf(const HostCall& call, uint64_t handle);
  void Create(const HostCall& call, uint64_t handle, uint64_t flags);
  void NameDefaultStream(const HostCall& call, uint64_t handle);
  void Await(const Stream& stream, Awaited& awaited);
  void Synchronize(const HostCall& call, uint64_t handle, Awaited& awaited);
  // Without `awaited`, what is still held never runs. Forget follows when the call returns.
  void Destroy(const HostCall& call, uint64_t handle, Awaited* awaited);
  void Forget(const HostCall& call, uint64_t handle);

  // Calls submit(stream) now, or at each execution of the graph that takes the stream's tasks.
  template <typename Submit>
  void Enqueue(Stream& stream, Submit&& submit) {
    if (stream.graph == nullptr) return submit(stream);
    stream.graph->nodes.push_back({stream.lane, std::forward<Submit>(submit)});
  }
  // Whether a task that is enqueued now would run later.
  bool Defers(const Stream& stream) const {
    return stream.graph != nullptr || order_.IsHeld(stream.id);
  }
  // For use inside `submit`, on behalf of the call at `site`.
  Task TaskOf(const Site* site, const Stream& stream) const {
    return {0, context_.call, executing_ != nullptr ? executing_ : site, context_.caller,
            &stream.state};
  }

  void BeginCapture(const HostCall& call, uint64_t stream);
  static void Join(Stream& stream, const std::shared_ptr<Graph>& graph);
  void NameCapture(const HostCall& call, calls::aclmdlRICaptureGetInfo row);
  void AddToCapture(const HostCall& call, calls::rtStreamAddToModel row);
  // The number of the latest capture of the process that is under way, or 0.
  uint32_t CaptureUnderWay(const HostCall& call);
  void EndCapture(const HostCall& call, calls::aclmdlRICaptureEnd row);
  void Bind(const HostCall& call, uint64_t model, uint64_t stream);
  void Activate(const KeptCall& call, calls::aclrtActiveStream row);
  // Null if the trace does not know the graph.
  Graph* FindGraph(const HostCall& call, uint64_t model);
  // Both return whether the trace holds the tasks that run.
  bool ExecuteGraph(const HostCall& call, uint64_t model, Stream& stream);
  bool ExecuteGraphAndWait(const HostCall& call, uint64_t model, Awaited& awaited);
  bool Exists(uint32_t graph) const { return !lives_[graph - 1].was_destroyed; }
  bool WasExecuted(uint32_t graph) const { return lives_[graph - 1].was_executed; }
  void DestroyGraph(const HostCall& call, uint64_t model);

 private:
  struct Context {
    uint32_t device;
    Stream* default_stream = nullptr;
    std::vector<Stream*> streams;
    Stream* model_stream = nullptr;  // Runs the graphs that are given no stream.
    int references = 0;
    bool is_destroyed = false;
  };
  struct GraphLife {
    bool was_executed = false;
    bool was_destroyed = false;
  };
  // What the ids and handles of one process stand for.
  struct Handles {
    std::map<uint64_t, uint32_t> devices;
    std::map<uint32_t, Context*> default_contexts;  // By device.
    std::map<uint64_t, Context*> contexts;          // By handle.
    std::map<uint32_t, Context*> current;           // By thread.
    absl::flat_hash_map<uint64_t, std::pair<Stream*, Context*>> streams;
    std::map<uint64_t, std::shared_ptr<Graph>> graphs;
    std::vector<std::shared_ptr<Graph>> captures;  // That are under way.
  };

  Stream& NewStream(uint32_t process, uint32_t device);
  Context& NewContext(const HostCall& call, uint32_t device);
  Context& DefaultContext(const HostCall& call, uint32_t device);
  Context& CurrentContext(const HostCall& call);
  void Await(const Context& context, Awaited& awaited);
  std::shared_ptr<Graph> NewGraph();
  void Unroll(Graph& graph, Stream& stream, const Site* site);

  ReplayContext& context_;
  StreamOrder& order_;
  std::map<uint32_t, Handles> processes_;
  std::deque<Context> contexts_;
  std::deque<Stream> streams_;
  std::vector<GraphLife> lives_;     // By number.
  const Site* executing_ = nullptr;  // The call whose graph is being submitted.
};

}  // namespace npusan
