#include "recorder/hooks/streams.h"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "recorder/hooks/originals.h"
#include "recorder/hooks/process_state.h"

namespace npusan::recorder {
namespace {

constinit std::atomic<bool> has_graphs;

struct BoundStreams : std::set<void*> {};

}  // namespace

void NoteGraph() { has_graphs = true; }
bool HasGraphs() { return has_graphs; }

void NoteBinding(void* stream, bool is_bound) {
  NoteGraph();
  if (is_bound) {
    Locked<BoundStreams>()->insert(stream);
  } else {
    Locked<BoundStreams>()->erase(stream);
  }
}

bool IsStoredInGraph(void* stream) {
  if (!has_graphs) return false;
  if (Locked<BoundStreams>()->contains(stream)) return true;
  uint32_t capture = 0;
  void* model = nullptr;
  return runtime::aclmdlRICaptureGetInfo(stream, {&capture}, {&model}) == 0 && capture != 0;
}

// A wait could deadlock or swallow an error, so this asks. A stream whose tasks are stored would
// refuse, and has run nothing.
bool Drains(void* stream, std::chrono::steady_clock::duration limit) {
  if (IsStoredInGraph(stream)) return true;
  const auto end = std::chrono::steady_clock::now() + limit;
  for (useconds_t pause = 20;; pause = std::min(2 * pause, 1000U)) {
    uint32_t is_busy = 0;
    if (runtime::aclrtStreamQuery(stream, {&is_busy}) != 0 || is_busy == 0) return true;
    if (std::chrono::steady_clock::now() >= end) return false;
    usleep(pause);
  }
}

}  // namespace npusan::recorder
