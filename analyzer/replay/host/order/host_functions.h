// Functions of the program that a stream calls. Once one starts, the host knows that the stream has
// got there, and may act on that in ways that no hook sees.
#pragma once

#include <deque>
#include <map>
#include <memory>

#include "analyzer/replay/host/order/streams.h"

namespace npusan {

class HostFunctions {
 public:
  HostFunctions(StreamOrder& order, Streams& streams) : order_(order), streams_(streams) {}

  // Takes every call of the trace, ahead of the replay.
  void Survey(const HostCall& call);
  // `blocks` says whether the later tasks of the stream wait for the function to return.
  void Launch(const HostCall& call, uint64_t stream, bool blocks);
  void Note(calls::HostFunctionNote note, Awaited& awaited);

 private:
  // In a graph, one launch runs many times.
  struct Function {
    uint64_t returns_to_come = 0;
    bool makes_calls = false;
    std::deque<std::shared_ptr<Marker>> queued;
    std::deque<HostClock> returned;
  };

  StreamOrder& order_;
  Streams& streams_;
  std::map<uint64_t, Function> functions_;  // By the entry number of the launch.
  std::map<std::pair<uint32_t, uint32_t>, Function*> running_;  // By process and thread.
};

}  // namespace npusan
