#include "analyzer/replay/host/host_replay.h"

#include "analyzer/text.h"
#include "analyzer/wording.h"
#include "common/host/notes.h"
#include "common/host/statuses.h"

namespace npusan {

void HostReplay::Run() {
  context_.trace.ForEachCall([&](const HostCall& call) { Survey(call); });
  uint32_t number = 0;
  context_.trace.ForEachCall([&](const KeptCall& call) {
    for (; !returns_.empty() && returns_.top().call.return_number() < call.entry_number();
         returns_.pop()) {
      Leave(returns_.top());
    }
    ++number;
    if (call.site->call == nullptr) {
      ++context_.gaps[Cat("call ", call.site->code, " of a newer npusan was skipped")];
    } else {
      Enter(call, number);
    }
  });
  for (; !returns_.empty(); returns_.pop()) Leave(returns_.top());
  Finish();
}

// Finds the calls that change how earlier ones are replayed.
void HostReplay::Survey(const HostCall& call) {
  hangs_.Survey(call);
  if (call.site->call == nullptr) return;
  const Call id = call.site->call->call;
  history_.keeps_clocks |= id == Call::aclrtValueWait;
  if (call.status() != 0) return;
  if (id == Call::aclrtIpcMemGetExportKey) allocations_.ExpectExport(call.process, call[0]);
  // Copies are whole blocks of 32 bytes, and the device keeps that much to spare.
  if (id == Call::ArgumentBlockNote) argument_blocks_[call[0]] = RangeAt(call[1], call[2] + 32);
  if (call.is_launch()) kernels_.Expect(call);
  functions_.Survey(call);
}

const Caller*& HostReplay::CallerOf(uint32_t process) {
  const Caller*& caller = callers_[process];
  if (caller == nullptr) caller = &context_.callers.emplace_back(Caller{process});
  return caller;
}

void HostReplay::Enter(const KeptCall& call, uint32_t number) {
  if (IsInsightNote(call)) {
    if (IsUnseenWrite(call)) allocations_.DefineAll(call.process);
    return;
  }
  const CallInfo& info = *call.site->call;
  const Caller*& caller = CallerOf(call.process);
  if (info.call == Call::RankNote || info.call == Call::TestNote) {
    Caller& next = context_.callers.emplace_back(*caller);
    if (info.call == Call::RankNote) next.rank = call[0];
    if (info.call == Call::TestNote) next.test = TextOf(context_.trace, call[0]);
    caller = &next;
    return;
  }
  context_.caller = caller;
  if (context_.tells_calls) {
    Caller& own = context_.callers.emplace_back(*caller);
    own.call = number;
    context_.caller = &own;
  }
  ++context_.coverage.host_calls;
  saw_work_ |= info.role != CallInfo::Role::kSetup;
  if (!TryFree(call, false)) return;
  Return pending{call, context_.caller};
  const bool succeeded = call.status() == 0;
  if (succeeded && info.role == CallInfo::Role::kUnmodelled) {
    EnterUnmodelled(call);
  } else if (succeeded || IsTaskStatus(call.status())) {
    EnterWork(call, pending) || EnterWait(call, pending) || EnterStreamCall(call) ||
        EnterSignalCall(call) || EnterDeviceCall(call, pending) || EnterMemoryCall(call);
  } else if (info.call == Call::aclmdlRICaptureEnd) {
    streams_.EndCapture(call);
  } else if (info.call != Call::aclrtStreamQuery && info.call != Call::aclrtQueryEvent) {
    // A wait that failed orders nothing, but tells which streams were blocked.
    EnterWait(call, pending);
  }
  returns_.push(std::move(pending));
}

void HostReplay::Leave(const Return& pending) {
  const HostCall& call = pending.call;
  const int32_t status = call.status();
  context_.caller = pending.caller;
  if (status == kNeverReturned) hangs_.NoteBlocked(call, pending.awaited);
  bool is_explained = status == 0 || status == kNeverReturned;
  if (status == 0 || (IsTaskStatus(status) && kernels_.has_failed_launch())) {
    is_explained = true;
    if (const Site* wait = order_.Complete(pending.awaited)) {
      history_.knows_order = false;
      ++context_.gaps[Cat("something that the trace does not show ended the wait at ", Where(*wait),
                          ", so no later race between streams was looked for")];
    }
  } else {
    is_explained |= order_.GiveUp(pending.awaited);
    if (IsTaskStatus(status)) order_.Complete(pending.awaited);
  }
  // A task that is held back has the clock of its submission.
  if (!order_.AnyIsHeld()) history_.ForgetComplete(order_.host().clock);
  if (!TryFree(call, true)) return;
  if (status != 0 && call.is_launch()) ++context_.gaps["the runtime refused a launch"];
  if (!is_explained) context_.Tell(&Checker::OnFailedCall, *call.site, status);
  if (status == 0) LeaveWithSuccess(pending);
}

void HostReplay::Finish() {
  const Trace& trace = context_.trace;
  const Coverage& coverage = context_.coverage;
  // A program that was stopped had no chance to free its memory or to record its events.
  const bool has_ended = trace.gaps.empty() && trace.signal == 0;
  hangs_.Report(order_.host(), callers_);
  const auto [waits, caller] = order_.Finish(!has_ended);
  context_.caller = caller;
  if (!waits.empty() && history_.knows_order) {
    context_.Tell(&Checker::OnStreamDeadlock, std::span(waits));
  } else if (order_.AnyIsHeld()) {
    ++context_.gaps["a stream was still waiting at the end, so its last tasks were not checked"];
  }
  const bool ran_all = has_ended && !order_.AnyIsHeld();
  allocations_.ReportLeaks(ran_all);
  if (ran_all) aliases_.ReportLeaks();
  if (const uint32_t status = trace.exit_status.value_or(0)) {
    ++context_.gaps[trace.signal != 0 ? Cat("the program was killed by signal ", trace.signal)
                                      : Cat("the program exited with status ", status)];
  }
  if (!saw_work_) {
    ++context_.gaps["nothing was recorded: the program used no NPU memory and launched no kernel"];
  } else if (coverage.launches != 0 && coverage.launches == coverage.launches_without_probes) {
    ++context_.gaps["kernels ran, and none of them had probes"];
  } else if (coverage.launches != 0 && kernels_.checked() == 0) {
    ++context_.gaps
          ["--kernel-name, --launch-skip or --launch-count left out every launch that "
           "had probes"];
  }
}

}  // namespace npusan
