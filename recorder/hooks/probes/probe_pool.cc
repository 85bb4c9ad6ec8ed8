#include "recorder/hooks/probes/probe_pool.h"

#include <map>

#include "recorder/hooks/channel.h"
#include "recorder/hooks/originals.h"
#include "recorder/hooks/probes/graph_buffers.h"
#include "recorder/hooks/process_state.h"
#include "recorder/hooks/watch/snapshots.h"

namespace npusan::recorder {
namespace {

struct Devices {
  std::map<int32_t, int> references;
  std::map<int32_t, void*> pools;
  int contexts = 0;  // Explicit ones, which keep their device open.

  void AfterFork() { *this = {}; }
};

}  // namespace

// The lock is never held across a call of the runtime, which has fork handlers of its own.
void* PoolOnDevice(SharedMemory& shared) {
  const int32_t device = runtime::CurrentDevice();
  if (const Locked<Devices> devices; devices->pools.contains(device)) return devices->pools[device];
  Send(MessageHeader::kChip, {}, runtime::ChipName());
  const runtime::RelaxedCapture relaxed;
  void* pool = nullptr;
  if (runtime::aclrtHostRegister(&shared.pool, sizeof shared.pool, 0, {&pool}) != 0 &&
      runtime::aclrtHostGetDevicePointer(&shared.pool, {&pool}, 0) != 0) {
    return nullptr;
  }
  return Locked<Devices>()->pools[device] = pool;
}

void NoteDeviceReference(int32_t device) { ++Locked<Devices>()->references[device]; }
void NoteContexts(int change) { Locked<Devices>()->contexts += change; }

void ReleaseDevice(SharedMemory& shared, int32_t device, bool by_force) {
  {
    const Locked<Devices> devices;
    if (--devices->references[device] > 0 && !by_force) return;
    devices->references.erase(device);
  }
  ReadBeforeReset(device, by_force);
  ForgetGraphMemory(device);
  StopWatching([&](const WatchedRange& range) { return range.device == device; });
  {
    const Locked<Devices> devices;
    if (devices->contexts > 0 || devices->pools.erase(device) == 0 || !devices->pools.empty())
      return;
  }
  // Kernels that are still queued write to the pool. The reset would wait for them anyway.
  int32_t current = -1;
  if (runtime::aclrtGetDevice({&current}) == 0 && current == device &&
      runtime::aclrtSynchronizeDevice() == 0) {
    runtime::aclrtHostUnregister(&shared.pool);
  }
}

}  // namespace npusan::recorder
