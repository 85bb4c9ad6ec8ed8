// One launch in logical time: each instruction takes one tick, and starts as soon as its pipe, the
// scalar unit and the flags that it waits for allow.
#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>

#include "analyzer/driver/analyze.h"
#include "analyzer/text.h"
#include "analyzer/views/timeline/timeline.h"
#include "analyzer/wording.h"
#include "common/isa/core_flags.h"
#include "common/isa/pipe_queues.h"
#include "common/trace/instruction_walk.h"

namespace npusan {
namespace {

constexpr uint64_t kTick = 1000;
constexpr uint32_t kNone = UINT32_MAX;

// A few compressed bytes can hold more than any viewer, or this machine, has the memory for.
constexpr size_t kMostEdges = 1 << 24;

// What the replay did with one launch.
struct ReplayedLaunch {
  std::optional<Launch> launch;
  std::vector<SyncEdge> edges;                    // One more than kMostEdges at most.
  std::set<std::pair<uint32_t, uint64_t>> waits;  // Those that never passed, by core and record.
};

bool IsWait(Op op) {
  return op == Op::wait_flag || op == Op::hwait_flag || op == Op::wait_flag_dev;
}

class LaunchObserver : public Checker {
 public:
  LaunchObserver(uint64_t number, ReplayedLaunch& seen) : number_(number), seen_(seen) {}

  std::unique_ptr<Shard> StartCore(const Actor& core) override {
    if (core.launch->number != number_) return nullptr;
    seen_.launch = *core.launch;
    return std::make_unique<CoreObserver>(seen_);
  }

 private:
  struct CoreObserver : Shard {
    explicit CoreObserver(ReplayedLaunch& seen) : seen(seen) {
      wants_controls = wants_edges = true;
    }

    void OnControl(const Event& event) override {
      if (IsWait(event.instruction.op())) seen.waits.emplace(event.actor.core, event.record);
    }
    void OnSyncEdge(const SyncEdge& edge) override {
      seen.waits.erase({edge.wait.core, edge.wait.record});
      if (seen.edges.size() <= kMostEdges) seen.edges.push_back(edge);
    }

    ReplayedLaunch& seen;
  };

  uint64_t number_;
  ReplayedLaunch& seen_;
};

// Instructions, and what each must wait for. Throws std::length_error if they are too many.
class LaunchGraph {
 public:
  struct Node {
    const Site* site;
    uint32_t core;
    Pipe pipe;
    uint32_t flag = kNone;
    uint32_t blockers = 0;  // The nodes before it that have no time yet.
    uint32_t time = 0;
  };
  struct Edge {
    uint32_t from;
    uint32_t to;
    bool is_flag;
  };

  LaunchGraph(const Trace& trace, const ReplayedLaunch& seen) {
    std::map<uint32_t, std::vector<uint32_t>> node_of;  // By core and record.
    ForEachInstruction(trace, seen.launch->records,
                       [&](uint32_t core, const Site& site, const Instruction& instruction) {
                         node_of[core].push_back(nodes.size());
                         if (instruction.info != nullptr &&
                             instruction.info->effect != Effect::kNote &&
                             core < seen.launch->shape.cores()) {
                           Add(core, site, instruction);
                         }
                       });
    for (const auto& [core, record] : seen.waits) ++nodes[node_of[core][record]].blockers;
    for (const auto& [set, wait] : seen.edges) {
      Link(node_of[set.core][set.record], node_of[wait.core][wait.record], true);
    }
    Schedule();
  }

  std::vector<Node> nodes;  // By core, in program order.
  std::vector<Edge> edges;  // By `from`.

 private:
  void Link(uint32_t from, uint32_t to, bool is_flag = false) {
    if (from == kNone) return;
    if (edges.size() == kMostEdges) throw std::length_error("too many edges");
    edges.push_back({from, to, is_flag});
    ++nodes[to].blockers;
  }

  void Add(uint32_t core, const Site& site, const Instruction& instruction) {
    if (nodes.empty() || nodes.back().core != core) last_.fill(kNone);
    const Pipe queue = PipeOf(instruction), pipe = queue == Pipe::kAll ? Pipe::kScalar : queue;
    const uint32_t index = nodes.size();
    Node& node = nodes.emplace_back(Node{&site, core, pipe});
    for (size_t other = 0; other < kPipeCount; ++other) {
      if (other == Index(pipe) || other == Index(Pipe::kScalar) || queue == Pipe::kAll)
        Link(last_[other], index);
    }
    last_[Index(pipe)] = index;
    const Op op = instruction.op();
    if (op == Op::set_flag || op == Op::hset_flag || op == Op::wait_flag || op == Op::hwait_flag) {
      node.flag = PipeFlag::Of(instruction).id;
    } else if (op == Op::ffts_cross_core_sync) {
      node.flag = CoreFlag::Of(instruction.As<forms::CoreSignal>()).id;
    } else if (op == Op::wait_flag_dev) {
      node.flag = instruction.operands[0] % CoreFlag::kCount;
    }
  }

  void Schedule() {
    std::ranges::stable_sort(edges, {}, &Edge::from);
    std::vector<uint32_t> ready;
    for (uint32_t index = 0; index < nodes.size(); ++index) {
      if (nodes[index].blockers == 0) ready.push_back(index);
    }
    while (!ready.empty()) {
      const uint32_t index = ready.back();
      ready.pop_back();
      for (const Edge& edge : std::ranges::equal_range(edges, index, {}, &Edge::from)) {
        Node& next = nodes[edge.to];
        next.time = std::max(next.time, nodes[index].time + 1);
        if (--next.blockers == 0) ready.push_back(edge.to);
      }
    }
  }

  std::array<uint32_t, kPipeCount> last_{};  // The latest node on each pipe of the present core.
};

class LaunchWriter {
 public:
  LaunchWriter(const Launch& launch, const LaunchGraph& graph, const Report& report,
               std::ostream& out)
      : launch_(launch), graph_(graph), writer_(out) {
    for (const Finding& finding : report.findings) {
      if (!std::ranges::binary_search(finding.launches.Sorted(), launch.number)) continue;
      findings_.push_back({&finding, finding.vector_cores.Sorted(), finding.cube_cores.Sorted()});
    }
    for (const LaunchGraph::Edge& edge : graph.edges) {
      if (!edge.is_flag || graph.nodes[edge.to].blockers != 0) continue;
      const uint64_t flow = flows_.size() + 1;
      flows_.insert(flows_.end(), {{edge.from, flow}, {edge.to, flow}});
    }
    std::ranges::sort(flows_);
    for (const Node& node : graph.nodes) end_ = std::max(end_, kTick * (node.time + 2));
  }

  void Write() {
    const Track root = writer_.AddTrack(0, Cat("launch ", launch_.number, ": ", launch_.kernel));
    for (std::span rest(graph_.nodes); !rest.empty();) {
      const uint32_t core = rest[0].core;
      const size_t count = std::ranges::upper_bound(rest, core, {}, &Node::core) - rest.begin();
      const Track track = writer_.AddTrack(root, CoreName(launch_, core));
      MarkFindings(core, track, WritePipes(rest.first(count), track));
      rest = rest.subspan(count);
    }
  }

 private:
  using Node = LaunchGraph::Node;
  using Track = TimelineWriter::Track;
  using FirstTimes = std::map<const Site*, uint64_t>;
  struct Affected {
    const Finding* finding;
    std::vector<uint32_t> vector_cores;
    std::vector<uint32_t> cube_cores;
  };

  FirstTimes WritePipes(std::span<const Node> nodes, Track parent) {
    std::array<Track, kPipeCount> pipes{};
    for (size_t pipe = 0; pipe < kPipeCount; ++pipe) {
      if (std::ranges::count(nodes, static_cast<Pipe>(pipe), &Node::pipe) == 0) continue;
      pipes[pipe] = writer_.AddTrack(parent, NameOf(static_cast<Pipe>(pipe)));
    }
    FirstTimes first_times;
    for (const Node& node : nodes) {
      Track& track = pipes[Index(node.pipe)];
      if (track == 0) continue;
      const bool is_blocked = node.blockers != 0;
      const uint64_t time = node.time * kTick;
      writer_
          .Begin(track, time,
                 is_blocked ? Cat(node.site->name(), " (blocked)") : Operation(*node.site))
          .At(*node.site);
      if (node.flag != kNone) writer_.With("flag", node.flag);
      for (; next_flow_ < flows_.size() && &graph_.nodes[flows_[next_flow_].first] == &node;
           ++next_flow_) {
        writer_.InFlow(flows_[next_flow_].second);
      }
      writer_.End(track, is_blocked ? end_ : time + kTick);
      first_times.try_emplace(node.site, time);
      // Nothing behind it on its pipe runs.
      if (is_blocked) track = 0;
    }
    return first_times;
  }

  void MarkFindings(uint32_t core, Track parent, const FirstTimes& first_times) {
    const bool is_vector = launch_.shape.KindOf(core) == CoreKind::kVector;
    Track marks = 0;
    for (const auto& [finding, vector_cores, cube_cores] : findings_) {
      const std::vector<uint32_t>& cores = is_vector ? vector_cores : cube_cores;
      if (!std::ranges::binary_search(cores, launch_.shape.IndexOf(core))) continue;
      std::set<std::pair<uint64_t, uint32_t>> times;  // With the ids of their sites.
      for (const Location& location : finding->locations) {
        const auto first = first_times.find(location.site);
        if (first != first_times.end()) times.emplace(first->second, location.site->id);
      }
      if (marks == 0 && !times.empty()) marks = writer_.AddTrack(parent, "findings");
      for (const auto& [time, site] : times) MarkFinding(*finding, marks, time, writer_);
    }
  }

  const Launch& launch_;
  const LaunchGraph& graph_;
  TimelineWriter writer_;
  std::vector<Affected> findings_;
  std::vector<std::pair<uint32_t, uint64_t>> flows_;  // Each end of a flag's edge, and its arrow.
  size_t next_flow_ = 0;
  uint64_t end_ = 0;  // Of the instructions that are blocked.
};

}  // namespace

absl::Status WriteLaunchTimeline(const std::shared_ptr<const Trace>& trace, uint64_t number,
                                 std::ostream& out) {
  ReplayedLaunch seen;
  const std::optional<Launch>& launch = seen.launch;
  CheckOptions options;
  options.more_checkers.emplace_back(
      [&](Findings&) { return std::make_unique<LaunchObserver>(number, seen); });
  const Report report = Analyze(trace, "", options);
  const size_t count = report.kernel_of_launch.size();
  if (number == 0 || number > count) {
    return absl::InvalidArgumentError(Cat("there is no launch ", number, ": the trace has ",
                                          Count(count, "launch", "launches"), ", numbered from 1"));
  }
  if (!launch) {
    return absl::InvalidArgumentError(
        Cat("launch ", number, " (", report.kernel_of_launch[number - 1],
            ") has no instructions: it had no probes, was left out or never ran"));
  }
  try {
    const LaunchGraph graph(*trace, seen);
    LaunchWriter(*launch, graph, report, out).Write();
  } catch (const std::length_error&) {
    return absl::InvalidArgumentError(Cat("launch ", number, " (", launch->kernel,
                                          ") is too large to draw; record it with less data"));
  }
  return absl::OkStatus();
}

}  // namespace npusan
