// The buffers of instrumented kernels that a captured graph stores.
//
// Each such launch keeps one buffer for the graph's life, which is read and cleared after each
// execution. If the next execution comes first, its stream copies the records aside. An update may
// be submitted after the execution that runs it, so each version of a launch has its own buffer,
// and the one that holds records is the one that ran.
#pragma once

#include "recorder/hooks/probes/in_flight.h"

namespace npusan::recorder {

// Each follows the call of that meaning.
void StartGraph(void* stream);
void StartGroup(void* stream);
void StartUpdate(void* stream, void* group);
// Ends a group or an update. `group` is null unless there is a new one.
void EndGroup(void* stream, void* group);
void EndGraph(void* model);

// Whether the graph that takes the stream's tasks is one whose launches can have buffers.
bool StoresBuffers(void* stream);
// Graphs have a budget of their own, so that other launches never wait for them.
Reserved ReserveForGraph(const ProbeSettings& settings, uint64_t bytes);
void ReturnToGraphs(const DeviceMemory& memory);
// A reset takes the memory of its device.
void ForgetGraphMemory(int32_t device);
// Call after each launch that a graph has stored. `buffer` is null if it has none.
void StoreLaunch(void* stream, const ProbeBuffer* buffer);

// Call ahead of an execution. One without a stream is waited for at once.
void PrepareExecution(void* model, std::optional<void*> stream);
// One of these goes after it.
void FollowExecution(void* model, void* stream);
void ReadExecution(void* model, int32_t status);

}  // namespace npusan::recorder
