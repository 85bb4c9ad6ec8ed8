#include "analyzer/replay/host/order/host_functions.h"

namespace npusan {

void HostFunctions::Survey(const HostCall& call) {
  const std::pair thread(call.process, call.thread);
  const auto note = call.As<calls::HostFunctionNote>();
  if (!note) {
    if (const auto found = running_.find(thread); found != running_.end()) {
      found->second->makes_calls = true;
    }
  } else if (note->has_returned == 0) {
    running_[thread] = &functions_[note->launch];
  } else {
    running_.erase(thread);
    ++functions_[note->launch].returns_to_come;
  }
}

// Only the calls that a function makes need the stream to wait for its return.
void HostFunctions::Launch(const HostCall& call, uint64_t stream, bool blocks) {
  Function* function = &functions_[call.entry_number()];
  const auto take_return = [function](Agent& agent) {
    if (function->returned.empty()) return false;
    agent.clock.Join(function->returned.front());
    function->returned.pop_front();
    return true;
  };
  streams_.Enqueue(streams_.TargetOf(call, stream), [=, this, site = call.site](Stream& target) {
    function->queued.push_back(order_.Mark(target.id));
    if (!blocks || !function->makes_calls || function->returns_to_come == 0) return;
    --function->returns_to_come;
    order_.SubmitWait(target.id, {site, function, take_return});
  });
}

void HostFunctions::Note(calls::HostFunctionNote note, Awaited& awaited) {
  Function& function = functions_[note.launch];
  if (note.has_returned == 0 && !function.queued.empty()) {
    awaited.Add(function.queued.front());
    function.queued.pop_front();
  } else if (note.has_returned != 0 && function.makes_calls) {
    function.returned.push_back(order_.host().clock);
    order_.Resume();
  }
}

}  // namespace npusan
