// Notifies. A plain one is a queue, in which each wait takes one record. A counting one holds a
// number, and a wait takes the fewest records that bring it to a value which ends the wait.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <set>

#include "analyzer/replay/host/signals/signals.h"
#include "common/host/counting_notify.h"

namespace npusan {

class Notifies : public Signals {
 public:
  using Signals::Signals;

  // Takes each call of the trace, ahead of the replay.
  void Survey(const HostCall& call);

  // For a notify of either kind that is created or destroyed.
  void Forget(const HostCall& call, uint64_t handle);
  void Export(const HostCall& call, calls::aclrtNotifyGetExportKey row);
  void Import(const HostCall& call, calls::aclrtNotifyImportByKey row);
  void Record(const KeptCall& call, calls::aclrtRecordNotify row);
  void Wait(const KeptCall& call, calls::aclrtWaitAndResetNotify row);
  void Reset(const HostCall& call, uint64_t handle);
  // `stream` has just got a task that may record notifies from the device, as HCCL's do.
  void NoteDeviceRecorder(const HostCall& call, const Stream& stream);

  void RecordCount(const KeptCall& call, calls::aclrtCntNotifyRecord row);
  void WaitCount(const KeptCall& call, calls::aclrtCntNotifyWaitWithTimeout row);
  void ResetCount(const KeptCall& call, calls::aclrtCntNotifyReset row);

 private:
  struct Notify {
    std::deque<Marker> records;  // That no wait has taken.
    bool is_shared = false;
    bool peer_records = false;  // A host call may record it under another handle.
  };
  // One change of a counting notify, and the value that it left.
  struct Count {
    uint32_t value = 0;
    calls::CountItem change{kSetCount};
    TaskStamp stamp;
    Marker marker;
  };
  using Counts = std::vector<Count>;  // In replay order, and never empty.

  std::shared_ptr<Notify>& NotifyOf(const HostCall& call, uint64_t handle);
  static bool IsNeeded(std::span<const Count> counts, const Count& record, calls::CountItem wait);
  std::shared_ptr<Counts> CountsOf(const HostCall& call, uint64_t handle);
  void SubmitCount(const KeptCall& call, uint64_t handle, uint64_t stream, calls::CountItem item);

  std::map<Handle, std::shared_ptr<Notify>> notifies_;
  std::map<Handle, std::shared_ptr<Counts>> counts_;
  std::map<uint64_t, std::shared_ptr<Notify>> exported_;          // By key.
  std::map<uint64_t, std::set<Handle>> sharers_;                  // By key, in all of the trace.
  std::set<Handle> recorded_;                                     // By any call of the trace.
  std::map<uint32_t, std::shared_ptr<Marker>> device_recorders_;  // The latest, by process.
};

}  // namespace npusan
