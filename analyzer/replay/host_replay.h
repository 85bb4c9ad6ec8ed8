// Replays a trace: gives each host call its meaning, in the order in which the calls were made.
#pragma once

#include <map>
#include <memory>
#include <queue>

#include "analyzer/replay/memory_replay.h"

namespace npusan {

class HostReplay {
 public:
  explicit HostReplay(ReplayContext& context) : context_(context), memory_(context) {}

  void Run();

 private:
  using StreamId = StreamOrder::StreamId;
  struct Context {
    StreamId default_stream;
    std::vector<StreamId> streams;
    int references = 0;
  };
  struct HostEvent {
    std::shared_ptr<Marker> latest;  // Of the latest record that was submitted.
    std::shared_ptr<Marker> latch;   // Set if a wait may come before its record.
  };
  struct Process {
    std::map<uint64_t, Context*> default_contexts;  // By device.
    std::map<uint64_t, Context*> contexts;          // By handle.
    std::map<uint32_t, Context*> current;           // By thread.
    absl::flat_hash_map<uint64_t, StreamId> streams;
    absl::flat_hash_map<uint64_t, HostEvent> events;
  };
  // Releases take effect when a call begins. Acquires wait here until it returns.
  struct Return {
    const HostCall* call;
    absl::InlinedVector<std::shared_ptr<const Marker>, 1> awaited;

    bool operator<(const Return& other) const {
      return call->return_number() > other.call->return_number();
    }
  };

  void Enter(const HostCall& call);
  void EnterDeviceCall(const HostCall& call, Return& pending);
  void EnterEventCall(const HostCall& call, Return& pending);
  void EnterMemoryCall(const HostCall& call, Return& pending);
  void Submit(const Transfer& transfer, uint64_t stream, Return& pending);
  void Leave(const Return& pending);
  void Finish();

  Context& NewContext();
  Context& DefaultContext(const HostCall& call, uint64_t device);
  Context& CurrentContext(const HostCall& call);
  StreamId StreamOf(const HostCall& call, uint64_t handle);
  void Await(const Context& context, Return& pending);

  ReplayContext& context_;
  MemoryReplay memory_;
  StreamOrder order_;
  std::map<uint32_t, Process> processes_;
  std::deque<Context> contexts_;
  std::priority_queue<Return> returns_;
  bool saw_work_ = false;
};

}  // namespace npusan
