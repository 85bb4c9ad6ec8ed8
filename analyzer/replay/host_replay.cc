#include "analyzer/replay/host_replay.h"

#include "absl/strings/str_cat.h"

namespace npusan {
namespace {

constexpr uint32_t kLatchFlags = 0x1 | 0x20;  // A sync event or an external one.
constexpr int32_t kWaitTimedOut = 507046;

// A wait that returns one of these has waited: the status is that of a kernel.
bool IsKernelFailure(int32_t status) {
  return status == 507014 || status == 507015 || status == 507035;
}

bool TookEffect(const HostCall& call) {
  return call.status() == 0 || IsKernelFailure(call.status());
}

bool IsFree(Call call) { return call == Call::aclrtFree || call == Call::aclrtFreeHost; }

}  // namespace

void HostReplay::Run() {
  for (const HostCall& call : context_.trace.calls) {
    for (; !returns_.empty() && returns_.top().call->return_number() < call.entry_number();
         returns_.pop()) {
      Leave(returns_.top());
    }
    if (call.site->call == nullptr) {
      ++context_.gaps["a call that a newer npusan recorded was skipped"];
    } else {
      Enter(call);
    }
  }
  for (; !returns_.empty(); returns_.pop()) Leave(returns_.top());
  Finish();
}

void HostReplay::Enter(const HostCall& call) {
  ++context_.coverage.host_calls;
  const Call id = call.site->call->call;
  saw_work_ |= call.site->call->role != CallInfo::Role::kSetup;
  if (IsFree(id) && call[0] != 0 &&
      !memory_.Free(call, id == Call::aclrtFree ? Buffer::Kind::kDevice : Buffer::Kind::kHost,
                    call[0], order_.host())) {
    return;
  }
  Return pending{&call};
  if (TookEffect(call)) {
    EnterDeviceCall(call, pending);
    EnterEventCall(call, pending);
    EnterMemoryCall(call, pending);
  }
  returns_.push(std::move(pending));
}

void HostReplay::EnterDeviceCall(const HostCall& call, Return& pending) {
  Process& process = processes_[call.process];
  switch (call.site->call->call) {
    case Call::aclrtSetDevice:
      ++(process.current[call.thread] = &DefaultContext(call, call[0]))->references;
      return;
    case Call::aclrtResetDevice:
      if (Context& context = DefaultContext(call, call[0]); --context.references <= 0) {
        Await(context, pending);
        process.default_contexts.erase(call[0]);
      }
      return;
    case Call::aclrtCreateContext:
      process.current[call.thread] = process.contexts[call[0]] = &NewContext();
      return;
    case Call::aclrtSetCurrentContext:
      process.current[call.thread] = process.contexts[call[0]];
      return;
    case Call::aclrtDestroyContext:
      if (const Context* context = process.contexts[call[0]]) Await(*context, pending);
      return;
    case Call::aclrtSynchronizeDevice:
      return Await(CurrentContext(call), pending);
    case Call::aclrtCreateStream:
      process.streams.erase(call[0]);
      StreamOf(call, call[0]);
      return;
    case Call::aclrtStreamQuery:
      if (call[1] != 0) return;
      [[fallthrough]];
    case Call::aclrtDestroyStream:
    case Call::aclrtSynchronizeStream:
    case Call::aclrtSynchronizeStreamWithTimeout:
      return pending.awaited.push_back(order_.Mark(StreamOf(call, call[0])));
    default:
      return;
  }
}

void HostReplay::EnterEventCall(const HostCall& call, Return& pending) {
  auto& events = processes_[call.process].events;
  switch (call.site->call->call) {
    case Call::aclrtCreateEvent:
    case Call::aclrtCreateEventExWithFlag:
    case Call::aclrtDestroyEvent:
      events.erase(call[0]);
      return;
    case Call::aclrtCreateEventWithFlag:
      events[call[0]] = {nullptr,
                         (call[1] & kLatchFlags) != 0 ? std::make_shared<Marker>() : nullptr};
      return;
    case Call::aclrtRecordEvent: {
      HostEvent& event = events[call[0]];
      event.latest = order_.Mark(StreamOf(call, call[1]));
      if (event.latch != nullptr) order_.SubmitMark(StreamOf(call, call[1]), event.latch);
      return;
    }
    case Call::aclrtResetEvent:
      if (const auto latch = events[call[0]].latch) {
        order_.Submit(StreamOf(call, call[1]), [latch](Agent&) { latch->reached = false; });
      }
      return;
    case Call::aclrtStreamWaitEvent: {
      const HostEvent& event = events[call[1]];
      if (const auto& marker = event.latch != nullptr ? event.latch : event.latest) {
        order_.SubmitWait(StreamOf(call, call[0]), marker, call.site);
      }
      return;
    }
    case Call::aclrtQueryEventStatus:
      if (call[1] != 1) return;
      [[fallthrough]];
    case Call::aclrtSynchronizeEvent:
      if (const auto& latest = events[call[0]].latest) pending.awaited.push_back(latest);
      return;
    default:
      return;
  }
}

void HostReplay::EnterMemoryCall(const HostCall& call, Return& pending) {
  switch (call.site->call->call) {
    case Call::aclrtMemcpy:
      return memory_.Run(memory_.DescribeCopy(call, call[0], call[2], call[3], call[4]),
                         order_.host());
    case Call::aclrtMemset:
      return memory_.Run(memory_.DescribeFill(call, call[0], call[3]), order_.host());
    case Call::aclrtMemcpyAsync:
      return Submit(memory_.DescribeCopy(call, call[0], call[2], call[3], call[4]), call[5],
                    pending);
    case Call::aclrtMemsetAsync:
      return Submit(memory_.DescribeFill(call, call[0], call[3]), call[4], pending);
    case Call::aclrtLaunchKernelWithHostArgs:
      return order_.Submit(StreamOf(call, call[2]),
                           [this, &call, &launch = memory_.AddLaunch(call, call[1])](Agent& agent) {
                             memory_.Run(launch, call, agent);
                           });
    case Call::__sanitizer_report_malloc:
      return memory_.AddRegion(call, {call[0], call[0] + call[1]});
    case Call::__sanitizer_report_free:
      return memory_.FreeRegion(call, call[0]);
    default:
      return;
  }
}

void HostReplay::Submit(const Transfer& transfer, uint64_t stream, Return& pending) {
  const StreamId id = StreamOf(*transfer.call, stream);
  order_.Submit(id, [this, transfer](Agent& agent) { memory_.Run(transfer, agent); });
  // A copy with pageable memory waits for its stream.
  if (transfer.source &&
      (transfer.target.space == Space::kNone || transfer.source->space == Space::kNone)) {
    pending.awaited.push_back(order_.Mark(id));
  }
}

void HostReplay::Leave(const Return& pending) {
  const HostCall& call = *pending.call;
  for (const auto& marker : pending.awaited) order_.host().clock.Join(marker->clock);
  if (call.status() != 0) {
    const bool explained = (IsKernelFailure(call.status()) && memory_.has_failed_launch()) ||
                           (call.status() == kWaitTimedOut && !order_.BlockedWaits().empty());
    if (!explained) context_.Tell(&Checker::OnFailedCall, *call.site, call.status());
    return;
  }
  switch (call.site->call->call) {
    case Call::aclrtMalloc:
    case Call::aclrtMallocAlign32:
      return memory_.Allocate(call, Buffer::Kind::kDevice, {call[0], call[0] + call[1]});
    case Call::aclrtMallocHost:
      return memory_.Allocate(call, Buffer::Kind::kHost, {call[0], call[0] + call[1]});
    case Call::aclrtHostRegister:
      return memory_.Register(call, {call[3], call[3] + call[1]});
    default:
      return;
  }
}

void HostReplay::Finish() {
  const Trace& trace = context_.trace;
  const Coverage& coverage = context_.coverage;
  // A program that was stopped had no chance to free its memory or to record its events.
  constexpr uint32_t kKilled = 128;
  if (trace.gaps.empty() && trace.exit_status < kKilled) {
    memory_.ReportLeaks();
    const std::vector<BlockedWait> waits = order_.BlockedWaits();
    if (!waits.empty()) context_.Tell(&Checker::OnDeadlock, std::span(waits));
  }
  if (const uint32_t status = trace.exit_status.value_or(0)) {
    ++context_.gaps[status > kKilled
                        ? absl::StrCat("the program was killed by signal ", status - kKilled)
                        : absl::StrCat("the program exited with status ", status)];
  }
  if (!saw_work_) {
    ++context_.gaps["nothing was recorded: the program used no NPU memory and launched no kernel"];
  } else if (coverage.launches != 0 && coverage.launches == coverage.launches_without_probes) {
    ++context_.gaps["kernels ran, and none of them had probes"];
  }
}

HostReplay::Context& HostReplay::NewContext() {
  const StreamId stream = order_.AddStream();
  return contexts_.emplace_back(Context{stream, {stream}});
}

HostReplay::Context& HostReplay::DefaultContext(const HostCall& call, uint64_t device) {
  Context*& context = processes_[call.process].default_contexts[device];
  if (context == nullptr) context = &NewContext();
  return *context;
}

HostReplay::Context& HostReplay::CurrentContext(const HostCall& call) {
  Context*& context = processes_[call.process].current[call.thread];
  if (context == nullptr) context = &DefaultContext(call, 0);
  return *context;
}

StreamOrder::StreamId HostReplay::StreamOf(const HostCall& call, uint64_t handle) {
  if (handle == 0) return CurrentContext(call).default_stream;
  const auto [entry, is_new] = processes_[call.process].streams.try_emplace(handle);
  if (is_new) entry->second = CurrentContext(call).streams.emplace_back(order_.AddStream());
  return entry->second;
}

void HostReplay::Await(const Context& context, Return& pending) {
  for (const StreamId stream : context.streams) pending.awaited.push_back(order_.Mark(stream));
}

}  // namespace npusan
