// What the hooks can tell of a stream without disturbing it.
#pragma once

#include <chrono>

namespace npusan::recorder {

// From now on, a graph may store a launch and run it many times.
void NoteGraph();
bool HasGraphs();
// A stream that is bound to a graph, or that is updating one, stores its tasks.
void NoteBinding(void* stream, bool is_bound);
// Whether the stream's tasks are stored now, and not run.
bool IsStoredInGraph(void* stream);

// Whether the stream becomes idle in time. It is asked at least once.
bool Drains(void* stream, std::chrono::steady_clock::duration limit);

}  // namespace npusan::recorder
