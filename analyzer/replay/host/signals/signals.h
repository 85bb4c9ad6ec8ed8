// What events, notifies and values in memory share: each orders one stream after another.
#pragma once

#include "analyzer/replay/host/order/streams.h"
#include "analyzer/replay/host/order/task_history.h"
#include "common/trace/reasons.h"

namespace npusan {

class Signals {
 public:
  Signals(ReplayContext& context, StreamOrder& order, Streams& streams, TaskHistory& history)
      : context_(context), order_(order), streams_(streams), history_(history) {}

 protected:
  using Handle = std::pair<uint32_t, uint64_t>;  // With its process.

  // Ends a wait: orders its agent after the marker, and publishes that edge.
  void Take(const Marker& marker, const HostCall& wait, Agent& agent) const {
    agent.clock.Join(marker.clock);
    Publish(context_, wait, HostEvent::Waited{marker.record});
  }
  void NoteRecord(Stream& stream, const Site* site) const {
    stream.state.record = site;
    stream.state.tasks_before_record = history_.count();
  }
  // For a wait whose other side is not in the trace.
  void WaitForUnknown(const HostCall& call, Stream& stream) const {
    context_.NoteGap(reason::kUnknownOrder(call.site->name()));
    streams_.Enqueue(stream, [this, site = call.site](Stream& target) {
      order_.SubmitUnknownWait(target.id, site);
    });
  }

  ReplayContext& context_;
  StreamOrder& order_;
  Streams& streams_;
  TaskHistory& history_;
};

}  // namespace npusan
