#include "analyzer/replay/host/host_replay.h"

#include "analyzer/wording.h"
#include "common/host/notes.h"
#include "common/host/statuses.h"
#include "common/trace/reasons.h"

namespace npusan {

using namespace calls;

void ForEachHostEvent(const Trace& trace, const std::function<void(const HostEvent&)>& follow) {
  struct Follower : Checker {
    void OnHostEvent(const HostEvent& event) override { (*follow)(event); }

    const std::function<void(const HostEvent&)>* follow = nullptr;
  } follower;
  follower.follow = &follow;
  Checker* const only = &follower;
  ReplayContext context{trace, {&only, 1}};
  HostReplay(context, false).Run();
}

void HostReplay::Run() {
  context_.trace.ForEachCall([&](const HostCall& call) { Survey(call); });
  if (host_polls_.any()) history_.ExpectHostPolls();
  const auto leave_before = [&](uint64_t number) {
    for (; !open_calls_.empty() && open_calls_.top().call.return_number() <= number;
         open_calls_.pop()) {
      Leave(open_calls_.top());
    }
  };
  context_.trace.ForEachCall([&](const KeptCall& call) {
    if (call.entry_number() != 0) leave_before(call.entry_number() - 1);
    Enter(call);
  });
  leave_before(UINT64_MAX);
  Finish();
}

// Finds the calls that change how earlier ones are replayed.
void HostReplay::Survey(const HostCall& call) {
  hangs_.Survey(call);
  history_.keeps_clocks |= call.meaning == Call::aclrtValueWait;
  if (call.site->call == nullptr || call.status() != 0) return;
  functions_.Survey(call);
  host_polls_.Survey(call);
  if (history_.awaited) history_.awaited->Survey(call);
  launches_.Survey(call);
  events_.Survey(call);
  notifies_.Survey(call);
  if (const auto row = call.As<aclrtIpcMemGetExportKey>()) {
    allocations_.ExpectExport(call.process, row->memory);
  }
}

void HostReplay::Enter(const KeptCall& call) {
  const Caller*& caller = callers_[call.process];
  if (caller == nullptr) caller = &context_.callers.emplace_back(Caller{call.process});
  context_.caller = caller;
  context_.call = call.index;
  Publish(context_, call, HostEvent::Called{});
  if (call.site->call == nullptr) return context_.NoteGap(reason::kNewerCall(call.site->code));
  if (EnterNote(call, caller)) return;
  const CallInfo::Role role = call.site->call->role;
  ++context_.coverage.host_calls;
  saw_work_ |= role != CallInfo::Role::kSetup;
  const auto freed = DeallocationOf(call);
  if (freed && !freed->waits_for_device && !Free(call, *freed)) return;
  OpenCall open{call, caller};
  if (call.status() == 0 && role == CallInfo::Role::kUnmodelled) {
    EnterUnmodelled(call);
  } else if (call.status() == 0 || IsTaskStatus(call.status())) {
    EnterWork(call) || EnterPoolCall(call) || EnterTransfer(call, open.awaited) ||
        EnterWait(call, open.awaited) || EnterSignalCall(call) || EnterStreamCall(call) ||
        EnterGraphCall(call, open.awaited) || EnterDeviceCall(call, open) ||
        EnterMappingCall(call) || EnterEnding(call);
  } else if (!EnterEnding(call) && call.meaning != Call::aclrtStreamQuery &&
             call.meaning != Call::aclrtQueryEvent) {
    // A wait that failed orders nothing, but tells which streams were blocked.
    EnterWait(call, open.awaited);
  }
  if (call.return_number() == call.entry_number() + 1) return Leave(open);
  open_calls_.push(std::move(open));
}

bool HostReplay::EnterNote(const HostCall& call, const Caller*& caller) {
  const auto change_caller = [&]() -> Caller& {
    Caller& next = context_.callers.emplace_back(*caller);
    caller = &next;
    return next;
  };
  return call.Match(
             [&](RankNote note) { change_caller().rank = note.rank; },
             [&](TestNote note) { change_caller().test = TextOf(context_.trace, note.test); },
             [&](SnapshotNote) { ++context_.coverage.snapshots; },
             [&](ProfilerTaskNote task) {
               if (IsUnseenWrite(task)) allocations_.DefineAll(call.process);
             }) ||
         IsProfileNote(call.meaning);
}

void HostReplay::Leave(const OpenCall& open) {
  const KeptCall& call = open.call;
  const int32_t status = call.status();
  context_.caller = open.caller;
  context_.call = call.index;
  if (status == kNeverReturned) hangs_.NoteBlocked(call, open.awaited);
  bool is_explained = status == 0 || status == kNeverReturned ||
                      (IsTaskStatus(status) && kernels_.has_failed_launch());
  const bool is_sure = is_explained && status != kNeverReturned;
  if (!is_sure) is_explained |= order_.GiveUp(open.awaited);
  if (status == 0 || IsTaskStatus(status)) {
    if (const Site* wait = order_.Complete(open.awaited); wait != nullptr && is_sure) {
      context_.NoteGap(reason::kUnexplainedWait(Where(*wait)));
    }
    for (const HostEvent::Waited& edge : open.awaited.edges) Publish(context_, call, edge);
  }
  // A task that is held back has the clock of its submission.
  if (!order_.AnyIsHeld()) history_.ForgetComplete(order_.host().clock);
  const auto freed = DeallocationOf(call);
  if (freed && freed->waits_for_device && !Free(call, *freed)) return;
  if (status != 0 && call.is_launch()) context_.NoteGap(reason::kLaunchRefused());
  if (!is_explained && KindOfStatus(status) != StatusKind::kNotReady)
    context_.Tell(&Checker::OnFailedCall, *call.site, status);
  if (status != 0) return;
  LeaveWithSuccess(call);
  if (!open.closed_device) return;
  allocations_.Reclaim(call, *open.closed_device);
  Publish(context_, call, HostEvent::DeviceClosed{*open.closed_device});
}

void HostReplay::Finish() {
  const Trace& trace = context_.trace;
  const Coverage& coverage = context_.coverage;
  // A program that was stopped had no chance to free its memory or to record its events.
  const bool has_ended = trace.gaps.empty() && trace.signal == 0;
  hangs_.Report(order_.host(), callers_);
  const StreamOrder::Deadlock deadlock = order_.Finish(!has_ended);
  if (history_.awaited) history_.awaited->Settle();
  context_.caller = deadlock.caller;
  context_.call = deadlock.call;
  if (!deadlock.waits.empty() && !order_.may_lack_releases()) {
    context_.Tell(&Checker::OnStreamDeadlock, std::span(deadlock.waits));
  } else if (order_.AnyIsHeld()) {
    context_.NoteGap(reason::kStreamStillWaiting());
  }
  const bool ran_all = has_ended && !order_.AnyIsHeld();
  allocations_.ReportLeaks(ran_all);
  if (ran_all) aliases_.ReportLeaks();
  if (const uint32_t status = trace.exit_status.value_or(0)) {
    context_.NoteGap(trace.signal != 0 ? reason::kProgramKilled(trace.signal)
                                       : reason::kProgramFailed(status));
  }
  if (!saw_work_) {
    context_.NoteGap(reason::kNothingRecorded());
  } else if (coverage.launches != 0 && coverage.launches == coverage.launches_without_probes) {
    context_.NoteGap(reason::kNoProbes());
  } else if (coverage.launches != 0 && kernels_.checked() == 0) {
    context_.NoteGap(reason::kAllLeftOut());
  }
}

}  // namespace npusan
