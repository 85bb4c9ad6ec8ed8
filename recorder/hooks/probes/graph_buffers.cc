#include "recorder/hooks/probes/graph_buffers.h"

#include <deque>
#include <list>
#include <map>
#include <mutex>

#include "common/host/launch_facts.h"
#include "common/host/statuses.h"
#include "recorder/hooks/originals.h"
#include "recorder/hooks/process_state.h"
#include "recorder/hooks/recording.h"

namespace npusan::recorder {
namespace {

using vendor::Ending;

// The device memory that graphs hold.
struct Holdings {
  uint64_t bytes = 0;
  std::multimap<std::pair<int32_t, uint64_t>, void*> spare;  // By device and size.

  void AfterFork() { *this = {}; }
};

// One launch that a graph stores or has stored.
struct Version {
  explicit Version(const ProbeBuffer& buffer) : buffer(buffer) {}
  Version(const Version&) = delete;
  Version& operator=(const Version&) = delete;
  ~Version() {
    ReturnToGraphs(buffer.memory);
    if (heads) ReturnToGraphs(*heads);
  }

  ProbeBuffer buffer;
  uint64_t executions = 0;
  std::optional<DeviceMemory> heads;  // What a stream clears the buffer from.
};

// The place of one launch in a graph.
struct Slot {
  std::deque<std::shared_ptr<Version>> versions;  // That may yet run, oldest first.
  bool was_updated = false;
};

// Lock this inside the lock of the launches in flight, and never around it.
struct Graph {
  std::mutex mutex;
  std::list<Slot> slots;
  const Records* unread = nullptr;  // The execution whose records the buffers hold.
  bool is_spoilt = false;           // They may hold those of several.
};

struct Group {
  std::shared_ptr<Graph> graph;
  std::vector<Slot*> slots;
  size_t updated = 0;
  bool is_update = false;
};

struct Graphs {
  std::map<void*, std::shared_ptr<Graph>> by_model;
  std::map<void*, Group> groups;       // By handle.
  std::map<void*, Group> open_groups;  // By stream.
};

std::shared_ptr<Graph> GraphOf(void* model) {
  const Locked<Graphs> graphs;
  const auto found = graphs->by_model.find(model);
  return found == graphs->by_model.end() ? nullptr : found->second;
}

void* CapturedModel(void* stream) {
  uint32_t status = 0;
  void* model = nullptr;
  runtime::aclmdlRICaptureGetInfo(stream, {&status}, {&model});
  return status != 0 ? model : nullptr;
}

// The records of one execution, in the graph's own buffers or in copies of them.
class Execution : public Records {
 public:
  struct Part {
    Slot* slot;
    std::shared_ptr<Version> version;
    DeviceMemory memory;
  };

  explicit Execution(std::shared_ptr<Graph> graph, std::optional<std::vector<Part>> copies = {})
      : graph_(std::move(graph)), copies_(std::move(copies)) {}

  // Needs the graph's lock.
  static std::vector<Part> PartsOf(Graph& graph) {
    std::vector<Part> parts;
    for (Slot& slot : graph.slots) {
      for (const auto& version : slot.versions) {
        parts.push_back({&slot, version, version->buffer.memory});
      }
    }
    return parts;
  }

  uint64_t BytesStored() const override {
    const std::lock_guard lock(graph_->mutex);
    uint64_t bytes = 0;
    for (const Part& part : PartsOf(*graph_)) bytes += part.version->buffer.BytesStored();
    return bytes;
  }

  void Send(Ending ending, bool is_final, bool has_ended) override {
    const std::lock_guard lock(graph_->mutex);
    // A copy is made only when its execution has ended, and then stands for it.
    const bool has_records = copies_ ? has_ended : !has_ended || graph_->unread == this;
    if (!has_records || graph_->is_spoilt) return;
    for (const Part& part : copies_ ? *copies_ : PartsOf(*graph_)) {
      SendPart(part, ending, is_final, has_ended);
    }
    if (is_final && !has_ended) graph_->is_spoilt = true;
    if (is_final && graph_->unread == this) graph_->unread = nullptr;
    if (is_final && copies_) copies_->clear();
  }

  void SendReturn() const override {
    for (const ProbeBuffer& buffer : sent_) buffer.SendReturn();
  }

 private:
  void SendPart(const Part& part, Ending ending, bool is_final, bool has_ended) {
    ProbeBuffer buffer = part.version->buffer;
    buffer.memory = part.memory;
    if (!part.slot->was_updated || buffer.BytesStored() != 0) {
      buffer.launch = ExecutionOf(buffer.launch, part.version->executions);
      buffer.Send(ending, is_final);
      if (!is_final) return;
      ++part.version->executions;
      sent_.push_back(buffer);
      auto& versions = part.slot->versions;
      const auto own = std::ranges::find(versions, part.version);
      if (own != versions.end()) versions.erase(versions.begin(), own);
      if (!copies_ && has_ended && !buffer.WriteHeads()) graph_->is_spoilt = true;
    }
    if (copies_) ReturnToGraphs(part.memory);
  }

  std::shared_ptr<Graph> graph_;
  std::optional<std::vector<Part>> copies_;
  std::vector<ProbeBuffer> sent_;
};

bool PrepareHeads(Version& version, const ProbeSettings& settings) {
  constexpr uint32_t kToDevice = 1;
  if (version.heads) return true;
  const std::string head = version.buffer.plan.Head();
  version.heads = ReserveForGraph(settings, head.size()).memory;
  return version.heads && runtime::aclrtMemcpy(version.heads->address, head.size(), head.data(),
                                               head.size(), kToDevice) == 0;
}

// Makes the stream copy the buffers aside and clear them. Needs the graph's lock.
std::optional<std::vector<Execution::Part>> CopyAside(Graph& graph, void* stream,
                                                      const ProbeSettings& settings) {
  constexpr uint32_t kOnDevice = 3;
  std::vector<Execution::Part> copies;
  for (const Execution::Part& part : Execution::PartsOf(graph)) {
    const auto room = PrepareHeads(*part.version, settings)
                          ? ReserveForGraph(settings, part.memory.bytes).memory
                          : std::nullopt;
    if (!room) {
      for (const Execution::Part& copy : copies) ReturnToGraphs(copy.memory);
      return std::nullopt;
    }
    copies.push_back({part.slot, part.version, *room});
  }
  for (const auto& [slot, version, room] : copies) {
    if (runtime::aclrtMemcpyAsync(room.address, room.bytes, version->buffer.memory.address,
                                  room.bytes, kOnDevice, stream) != 0 ||
        !version->buffer.CopyHeads(*version->heads, stream)) {
      SendLoss("the runtime refused a copy of the records of a graph");
      graph.is_spoilt = true;
      break;
    }
  }
  graph.unread = nullptr;
  return copies;
}

// Null if the graph has no buffers to read.
std::shared_ptr<Execution> StartExecution(void* model) {
  const std::shared_ptr<Graph> graph = GraphOf(model);
  if (graph == nullptr) return nullptr;
  const std::lock_guard lock(graph->mutex);
  // An update may yet give a launch a buffer, if the program has an instrumented kernel at all.
  if (graph->slots.empty() || graph->is_spoilt || !HasVendorProbes()) return nullptr;
  auto execution = std::make_shared<Execution>(graph);
  graph->unread = execution.get();
  return execution;
}

}  // namespace

void StartGraph(void* stream) {
  void* const model = CapturedModel(stream);
  auto graph = std::make_shared<Graph>();
  if (model != nullptr) Locked<Graphs>()->by_model[model].swap(graph);
}

void StartGroup(void* stream) {
  if (const std::shared_ptr<Graph> graph = GraphOf(CapturedModel(stream))) {
    Locked<Graphs>()->open_groups[stream] = {graph};
  }
}

void StartUpdate(void* stream, void* group) {
  const Locked<Graphs> graphs;
  const auto found = graphs->groups.find(group);
  if (found != graphs->groups.end()) (graphs->open_groups[stream] = found->second).is_update = true;
}

void EndGroup(void* stream, void* group) {
  const Locked<Graphs> graphs;
  auto open = graphs->open_groups.extract(stream);
  if (open && group != nullptr) graphs->groups[group] = std::move(open.mapped());
}

void EndGraph(void* model) {
  const std::shared_ptr<Graph> graph = GraphOf(model);
  const Locked<Graphs> graphs;
  graphs->by_model.erase(model);
  std::erase_if(graphs->groups, [&](const auto& entry) { return entry.second.graph == graph; });
}

bool StoresBuffers(void* stream) {
  if (Locked<Graphs>()->open_groups.contains(stream)) return true;
  return GraphOf(CapturedModel(stream)) != nullptr;
}

Reserved ReserveForGraph(const ProbeSettings& settings, uint64_t bytes) {
  const int32_t device = runtime::CurrentDevice();
  std::vector<void*> unwanted;
  {
    const Locked<Holdings> held;
    if (const auto spare = held->spare.extract({device, bytes})) {
      return {DeviceMemory{spare.mapped(), bytes, device}};
    }
    const auto fits = [&] {
      return held->bytes == 0 || held->bytes + bytes <= settings.budget_mib << 20;
    };
    while (!fits() && !held->spare.empty()) {
      const auto spare = held->spare.extract(held->spare.begin());
      held->bytes -= spare.key().second;
      unwanted.push_back(spare.mapped());
    }
    if (fits()) {
      held->bytes += bytes;
    } else {
      bytes = 0;
    }
  }
  for (void* address : unwanted) runtime::aclrtFree(address);
  if (bytes == 0) {
    return {{},
            "the launches in graphs held all of --buffer-budget; raise it, lower --buffer-size, or "
            "choose kernels with --kernel-name"};
  }
  if (const auto memory = DeviceMemory::Zeroed(bytes)) return {memory};
  Locked<Holdings>()->bytes -= bytes;
  return {{}, NoRoomFor(bytes)};
}

void ReturnToGraphs(const DeviceMemory& memory) {
  Locked<Holdings>()->spare.emplace(std::pair(memory.device, memory.bytes), memory.address);
}

void ForgetGraphMemory(int32_t device) {
  const Locked<Holdings> held;
  std::erase_if(held->spare, [&](const auto& spare) {
    if (spare.first.first == device) held->bytes -= spare.first.second;
    return spare.first.first == device;
  });
}

void StoreLaunch(void* stream, const ProbeBuffer* buffer) {
  std::shared_ptr<Graph> graph;
  Slot* slot = nullptr;
  bool is_in_group = false;
  {
    const Locked<Graphs> graphs;
    const auto open = graphs->open_groups.find(stream);
    is_in_group = open != graphs->open_groups.end();
    if (is_in_group) graph = open->second.graph;
    if (is_in_group && open->second.is_update) {
      if (open->second.updated == open->second.slots.size()) return;
      slot = open->second.slots[open->second.updated++];
    }
  }
  if (!is_in_group && buffer != nullptr) graph = GraphOf(CapturedModel(stream));
  if (graph == nullptr) return;
  const bool is_update = slot != nullptr;
  {
    const std::lock_guard lock(graph->mutex);
    if (!is_update) slot = &graph->slots.emplace_back();
    slot->was_updated = is_update;
    if (buffer != nullptr) slot->versions.push_back(std::make_shared<Version>(*buffer));
  }
  if (is_in_group && !is_update) Locked<Graphs>()->open_groups[stream].slots.push_back(slot);
}

void PrepareExecution(void* model, std::optional<void*> stream) {
  const std::shared_ptr<Graph> graph = GraphOf(model);
  const auto is_read = [&] {
    const std::lock_guard lock(graph->mutex);
    return graph->unread == nullptr || graph->is_spoilt;
  };
  const SharedMemory* shared = Shared();
  if (graph == nullptr || shared == nullptr || is_read()) return;
  ReadWhatHasEnded();
  const runtime::RelaxedCapture relaxed;
  std::unique_lock lock(graph->mutex);
  if (graph->unread == nullptr) return;
  auto copies = stream ? CopyAside(*graph, *stream, shared->probes) : std::nullopt;
  lock.unlock();
  if (stream && copies)
    return Follow(*stream, std::make_shared<Execution>(graph, std::move(copies)));
  if (ReadUntil(is_read)) return;
  SendLoss(
      "a graph was executed again before its records could be read or copied; wait for each "
      "execution, or raise --buffer-budget");
  lock.lock();
  graph->is_spoilt = true;
}

void FollowExecution(void* model, void* stream) {
  if (auto execution = StartExecution(model)) Follow(stream, std::move(execution));
}

void ReadExecution(void* model, int32_t status) {
  const StatusKind kind = KindOfStatus(status);
  const auto execution = kind == StatusKind::kRefused ? nullptr : StartExecution(model);
  if (execution == nullptr) return;
  const bool has_returned = kind == StatusKind::kSuccess || kind == StatusKind::kOverflow;
  if (!has_returned) SendLoss("a graph failed, so the records of its kernels may end early");
  const runtime::RelaxedCapture relaxed;
  execution->Send(has_returned ? Ending::kReturned : Ending::kFaulted, true, has_returned);
}

}  // namespace npusan::recorder
