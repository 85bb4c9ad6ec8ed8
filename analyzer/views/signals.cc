#include "analyzer/views/signals.h"

#include <deque>
#include <memory>

namespace npusan {
namespace {

// One event or notify, with the calls that have yet to be paired.
struct State {
  bool is_latch = false;
  std::deque<uint32_t> records;
  std::deque<uint32_t> waits;
};

class States {
 public:
  std::shared_ptr<State>& Of(const HostCall& call, uint64_t handle) {
    std::shared_ptr<State>& state = states_[{call.process, handle}];
    if (state == nullptr) state = std::make_shared<State>();
    return state;
  }

  void Follow(const HostCall& call) {
    constexpr uint64_t kLatchFlags = 0x1 | 0x20;
    const Call id = call.site->call->call;
    if (id == Call::aclrtCreateEventWithFlag)
      Of(call, call[0])->is_latch = (call[1] & kLatchFlags) != 0;
    if (id == Call::aclrtDestroyEvent || id == Call::aclrtDestroyNotify)
      states_.erase({call.process, call[0]});
    if (id == Call::aclrtResetEvent) Of(call, call[0])->records.clear();
    if (id == Call::aclrtNotifyGetExportKey) exported_[call[1]] = Of(call, call[0]);
    if (id == Call::aclrtNotifyImportByKey) states_[{call.process, call[0]}] = exported_[call[1]];
  }

 private:
  absl::flat_hash_map<std::pair<uint32_t, uint64_t>, std::shared_ptr<State>> states_;
  absl::flat_hash_map<uint64_t, std::shared_ptr<State>> exported_;  // By key.
};

}  // namespace

Signal Signal::Of(const HostCall& call) {
  if (call.site->call == nullptr || call.status() != 0) return {};
  switch (call.site->call->call) {
    case Call::aclrtRecordEvent:
    case Call::aclrtRecordEventWithFlag:
      return {kRecord, call[0]};
    case Call::aclrtStreamWaitEvent:
    case Call::aclrtStreamWaitEventWithFlag:
      return {kStreamWait, call[1]};
    case Call::aclrtSynchronizeEvent:
      return {kHostWait, call[0]};
    case Call::aclrtRecordNotify:
      return {kRecord, call[0], true};
    case Call::aclrtWaitAndResetNotify:
      return {kStreamWait, call[0], true};
    default:
      return {};
  }
}

SignalPairs::SignalPairs(const Trace& trace) {
  States states;
  for (uint32_t index = 0; index < trace.calls().size(); ++index) {
    const HostCall& call = trace.calls()[index];
    if (call.site->call == nullptr || call.status() != 0) continue;
    states.Follow(call);
    const Signal signal = Signal::Of(call);
    if (signal.role == Signal::kNone) continue;
    State& state = *states.Of(call, signal.handle);
    if (signal.role == Signal::kRecord) {
      if (!signal.is_notify) state.records.clear();
      state.records.push_back(index);
    } else if (signal.is_notify || state.is_latch || !state.records.empty()) {
      state.waits.push_back(index);
    }
    for (; !state.records.empty() && !state.waits.empty(); state.waits.pop_front()) {
      record_of_wait[state.waits.front()] = state.records.front();
      waits_of_record[state.records.front()].push_back(state.waits.front());
      if (signal.is_notify) state.records.pop_front();
    }
  }
}

}  // namespace npusan
