// Names synchronization in the words of the interface that a kernel is written in. Plug-ins include
// this.
#pragma once

#include <string>

#include "analyzer/event.h"

namespace npusan {

// In rising order of abstraction.
enum class Dialect : uint8_t { kBuiltins, kCApi, kAscendc };

Dialect DialectOf(const Site& site);

// "SetFlag<HardEvent::MTE2_V>(id)" or "set_flag(PIPE_MTE2, PIPE_V, id)", and likewise the wait.
std::string SetFlagCall(Dialect dialect, Pipe from, Pipe to, const std::string& id);
std::string WaitFlagCall(Dialect dialect, Pipe from, Pipe to, const std::string& id);
// "CrossCoreWaitFlag" or "wait_flag_dev".
std::string CoreWaitCall(Dialect dialect);
// "PipeBarrier<PIPE_V>()" or "pipe_barrier(PIPE_V)".
std::string BarrierCall(Dialect dialect, Pipe pipe);
// "DataCacheCleanAndInvalid" or "dcci".
std::string FlushCall(Dialect dialect);

// The fix for a race between two pipes of one core, or within one pipe.
std::string OrderPipes(const Touch& earlier, const Touch& later, Space space);
// The fix for an access that a signal of its own core does not cover. It `follows` the signal, or
// else is not complete by then.
std::string OrderBeforeSignal(const Touch& access, const Site& signal, bool follows);
// The fix for another race between two cores. The pipe of `first` may be Pipe::kAll.
std::string OrderCores(const Touch& first, const Touch& second);

}  // namespace npusan
