#include "analyzer/replay/host/signals/notifies.h"

#include <algorithm>
#include <span>

namespace npusan {

void Notifies::Survey(const HostCall& call) {
  if (const auto row = call.As<calls::aclrtRecordNotify>()) {
    recorded_.emplace(call.process, row->notify);
  } else if (const auto exported = call.As<calls::aclrtNotifyGetExportKey>()) {
    sharers_[exported->key].emplace(call.process, exported->notify);
  } else if (const auto imported = call.As<calls::aclrtNotifyImportByKey>()) {
    sharers_[imported->key].emplace(call.process, imported->notify);
  }
}

std::shared_ptr<Notifies::Notify>& Notifies::NotifyOf(const HostCall& call, uint64_t handle) {
  auto& notify = notifies_[{call.process, handle}];
  if (notify == nullptr) notify = std::make_shared<Notify>();
  return notify;
}

void Notifies::Forget(const HostCall& call, uint64_t handle) {
  notifies_.erase({call.process, handle});
  counts_.erase({call.process, handle});
}

void Notifies::Export(const HostCall& call, calls::aclrtNotifyGetExportKey row) {
  const auto& notify = exported_[row.key] = NotifyOf(call, row.notify);
  notify->is_shared = true;
  notify->peer_records |= std::ranges::any_of(
      sharers_[row.key], [&](const Handle& handle) { return recorded_.contains(handle); });
}

void Notifies::Import(const HostCall& call, calls::aclrtNotifyImportByKey row) {
  const auto found = exported_.find(row.key);
  NotifyOf(call, row.notify) =
      found != exported_.end() ? found->second : std::make_shared<Notify>(Notify{{}, true, true});
}

void Notifies::Record(const KeptCall& call, calls::aclrtRecordNotify row) {
  Stream& queue = streams_.TargetOf(call, row.stream);
  Publish(context_, call, HostEvent::Recorded{});
  streams_.Enqueue(queue, [this, notify = NotifyOf(call, row.notify), call](Stream& target) {
    const auto record = [notify, index = call.index](Agent& agent) {
      notify->records.push_back({.clock = agent.clock, .record = index});
    };
    order_.Submit(target.id, record, notify.get(), call.site);
    NoteRecord(target, call.site);
  });
}

void Notifies::Wait(const KeptCall& call, calls::aclrtWaitAndResetNotify row) {
  const std::shared_ptr<Notify> notify = NotifyOf(call, row.notify);
  const bool host_records = notify->peer_records || recorded_.contains({call.process, row.notify});
  const auto take_record = [this, notify, call](Agent& agent) {
    if (notify->records.empty()) return false;
    Take(notify->records.front(), call, agent);
    notify->records.pop_front();
    return true;
  };
  streams_.Enqueue(streams_.TargetOf(call, row.stream), [=, this](Stream& target) {
    const auto follow_device = [this, call,
                                marker = device_recorders_[call.process]](Agent& agent) {
      if (marker == nullptr || !marker->reached) return false;
      Take(*marker, call, agent);
      return true;
    };
    StreamWait wait{call.site, notify.get(), take_record, follow_device, notify->is_shared};
    if (!host_records) wait.try_pass = follow_device;
    order_.SubmitWait(target.id, std::move(wait));
    target.state.wait = nullptr;
  });
}

void Notifies::Reset(const HostCall& call, uint64_t handle) {
  NotifyOf(call, handle)->records.clear();
}

void Notifies::NoteDeviceRecorder(const HostCall& call, const Stream& stream) {
  device_recorders_[call.process] = order_.Mark(stream.id, &call);
}

std::shared_ptr<Notifies::Counts> Notifies::CountsOf(const HostCall& call, uint64_t handle) {
  auto& counts = counts_[{call.process, handle}];
  if (counts == nullptr) counts = std::make_shared<Counts>(1);
  return counts;
}

void Notifies::SubmitCount(const KeptCall& call, uint64_t handle, uint64_t stream,
                           calls::CountItem item) {
  const std::shared_ptr<Counts> counts = CountsOf(call, handle);
  streams_.Enqueue(streams_.TargetOf(call, stream), [=, this](Stream& target) {
    const auto change = [=, this, task = streams_.TaskOf(call.site, target)](Agent& agent) {
      const TaskStamp stamp = history_.Stamp(task, call.site, agent);
      counts->push_back({CountAfterRecord(counts->back().value, item.mode, item.value),
                         item,
                         stamp,
                         {.clock = agent.clock, .record = call.index}});
    };
    order_.Submit(target.id, change, counts.get(), call.site);
  });
}

// The first traces hold neither the mode nor the value.
void Notifies::RecordCount(const KeptCall& call, calls::aclrtCntNotifyRecord row) {
  SubmitCount(call, row.notify, row.stream,
              call.FirstItem<calls::CountItem>().value_or(calls::CountItem()));
  Publish(context_, call, HostEvent::Recorded{});
}

void Notifies::ResetCount(const KeptCall& call, calls::aclrtCntNotifyReset row) {
  SubmitCount(call, row.notify, row.stream, {kSetCount});
}

// Whether the wait cannot end without this record and those that are ordered after it. The first of
// `counts` sets the value.
bool Notifies::IsNeeded(std::span<const Count> counts, const Count& record, calls::CountItem wait) {
  if (record.change.mode == kSetCount) return true;
  uint32_t value = 0;
  for (const Count& count : counts) {
    if (&count != counts.data() && count.change.mode == kSetCount) break;
    if (count.marker.clock[record.stamp.agent] >= record.stamp.number) continue;
    value = CountAfterRecord(value, count.change.mode, count.change.value);
    if (CountEndsWait(value, wait.mode, wait.value)) return false;
  }
  return true;
}

void Notifies::WaitCount(const KeptCall& call, calls::aclrtCntNotifyWaitWithTimeout row) {
  Stream& queue = streams_.TargetOf(call, row.stream);
  const auto item = call.FirstItem<calls::CountItem>();
  if (!item) return WaitForUnknown(call, queue);
  const std::shared_ptr<Counts> counts = CountsOf(call, row.notify);
  streams_.Enqueue(queue, [=, this](Stream& target) {
    const auto try_pass = [=, this, task = streams_.TaskOf(call.site, target)](Agent& agent) {
      // The wait can see the changes from the last one that precedes it.
      size_t start = counts->size() - 1;
      while (start > 0 && !(*counts)[start].stamp.Precedes(agent)) --start;
      const auto ends_wait = [&](const Count& count) {
        return CountEndsWait(count.value, item->mode, item->value);
      };
      const auto first = std::find_if(counts->begin() + start, counts->end(), ends_wait);
      if (first == counts->end()) return false;
      // The value also holds the changes since the count was last set, and those may be unordered.
      size_t base = first - counts->begin();
      while (base > 0 && (*counts)[base].change.mode != kSetCount) --base;
      constexpr size_t kMostCompared = 256;
      const auto seen = std::span<const Count>(*counts).subspan(base);
      for (const Count& record : seen.first(first - counts->begin() - base + 1)) {
        if (record.marker.record == kNoCall || record.stamp.Precedes(agent)) continue;
        if (seen.size() > kMostCompared || IsNeeded(seen, record, *item)) {
          Take(record.marker, call, agent);
        }
      }
      if (item->clears != 0) counts->emplace_back().stamp = history_.Stamp(task, call.site, agent);
      return true;
    };
    order_.SubmitWait(target.id, {call.site, counts.get(), try_pass});
    target.state.wait = nullptr;
  });
}

}  // namespace npusan
