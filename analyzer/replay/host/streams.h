// The devices, contexts, streams and graphs of all processes.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "analyzer/replay/context.h"
#include "analyzer/replay/host/stream_order.h"
#include "analyzer/replay/memory/memory_map.h"

namespace npusan {

struct Graph;

struct Stream {
  StreamOrder::StreamId id = 0;
  StreamState state;
  bool ignores_synchronization = false;
  uint64_t destroyer = 0;  // The entry number of that call.
  // Where its tasks are stored instead of run, and as which of the graph's streams.
  std::shared_ptr<Graph> graph;
  uint32_t lane = 0;
  // These stand in for the further streams of the graphs that it executes.
  std::vector<Stream*> helpers;
};

// The calls that were captured, to be submitted again in the same order at each execution.
struct Graph {
  struct Step {
    uint32_t lane;
    std::function<void(Stream&)> submit;
  };

  std::vector<Step> steps;
  std::vector<Stream*> lanes;
  bool is_capturing = false;  // As opposed to finished, or built from bound streams.
  bool is_executing = false;
};

// Methods that are named after a call take that call.
class Streams {
 public:
  Streams(ReplayContext& context, StreamOrder& order) : context_(context), order_(order) {}

  void NoteDevice(const HostCall& call);
  // The machine's number for a device of the calling process.
  uint32_t DeviceOf(const HostCall& call, uint64_t device);
  uint32_t CurrentDevice(const HostCall& call) { return CurrentContext(call).device; }

  void SetDevice(const HostCall& call);
  void GetDevice(const HostCall& call);
  // Returns whether this closes the device.
  bool ResetDevice(const HostCall& call, bool is_forced, Awaited& awaited);
  void CreateContext(const HostCall& call);
  void SetCurrentContext(const HostCall& call);
  void GetCurrentContext(const HostCall& call);
  void DestroyContext(const HostCall& call, Awaited& awaited);
  void SynchronizeDevice(const HostCall& call, Awaited& awaited);

  // A null handle is the default stream of the current context.
  Stream& Of(const HostCall& call, uint64_t handle);
  void Create(const HostCall& call, uint64_t flags);
  void GetDefaultStream(const HostCall& call);
  void Synchronize(const HostCall& call, Awaited& awaited);
  // Without `awaited`, what is still held never runs. Forget follows when the call returns.
  void Destroy(const HostCall& call, Awaited* awaited);
  void Forget(const HostCall& call);

  // Calls submit(stream) now, or at each execution of the graph that takes the stream's tasks.
  template <typename Submit>
  void Enqueue(Stream& stream, Submit&& submit) {
    if (stream.graph == nullptr) return submit(stream);
    stream.graph->steps.push_back({stream.lane, std::forward<Submit>(submit)});
  }
  // Whether a task that is enqueued now would run later.
  bool Defers(const Stream& stream) const {
    return stream.graph != nullptr || order_.IsHeld(stream.id);
  }
  // For use inside `submit`, on behalf of the call at `site`.
  Task TaskOf(const Site* site, const Stream& stream) const {
    return {0, executing_ != nullptr ? executing_ : site, context_.caller, &stream.state};
  }

  void BeginCapture(const HostCall& call);
  static void Join(Stream& stream, const std::shared_ptr<Graph>& graph);
  void EndCapture(const HostCall& call);
  void Bind(const HostCall& call);
  void Unbind(const HostCall& call);
  void ExecuteAsync(const HostCall& call);
  void Execute(const HostCall& call, Awaited& awaited);
  void DestroyGraph(const HostCall& call);

 private:
  struct Context {
    uint32_t device;
    Stream* default_stream = nullptr;
    std::vector<Stream*> streams;
    Stream* model_stream = nullptr;  // Runs the graphs that are given no stream.
    int references = 0;
    bool is_destroyed = false;
  };
  struct Process {
    std::map<uint64_t, uint32_t> devices;
    std::map<uint32_t, Context*> default_contexts;  // By device.
    std::map<uint64_t, Context*> contexts;          // By handle.
    std::map<uint32_t, Context*> current;           // By thread.
    absl::flat_hash_map<uint64_t, std::pair<Stream*, Context*>> streams;
    std::map<uint64_t, std::shared_ptr<Graph>> graphs;
  };

  Stream& NewStream(uint32_t process, uint32_t device);
  Context& NewContext(const HostCall& call, uint32_t device);
  Context& DefaultContext(const HostCall& call, uint32_t device);
  Context& CurrentContext(const HostCall& call);
  void Await(const Context& context, Awaited& awaited);
  void Submit(const HostCall& call, Stream& stream);
  void Unroll(const Graph& graph, Stream& stream, const Site* site);

  ReplayContext& context_;
  StreamOrder& order_;
  std::map<uint32_t, Process> processes_;
  std::deque<Context> contexts_;
  std::deque<Stream> streams_;
  const Site* executing_ = nullptr;  // The call whose graph is being submitted.
};

}  // namespace npusan
