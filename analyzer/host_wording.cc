#include "analyzer/host_wording.h"

#include "analyzer/text.h"
#include "analyzer/wording.h"

namespace npusan {
namespace {

bool IsNotify(const Site& site) { return site.call->call == Call::aclrtRecordNotify; }

std::string WaitForStream(const Task& queued, const Task& at_once) {
  const std::string between = Between(*queued.call, *at_once.call);
  if (queued.caller->process != at_once.caller->process) {
    return Cat("add an aclrtSynchronizeStream after ", Where(*queued.call),
               ", and let the other process go on to ", Where(*at_once.call), " only after that");
  }
  if (const Site* idle = queued.stream->idle_synchronization) {
    return Cat("the ", idle->name(), " at ", Where(*idle),
               " returns at once for a stream with these flags; add an aclrtRecordEvent and an "
               "aclrtSynchronizeEvent ",
               between);
  }
  return Cat("add an aclrtSynchronizeStream ", between);
}

// Says what is wrong with the event that `second` has waited for, if it was meant for `first`.
std::string FixEvent(const Task& first, const Task& second) {
  const StreamState& waiter = *second.stream;
  if (waiter.wait == nullptr) return "";
  if (waiter.awaited_record == nullptr) {
    return Cat("the ", waiter.wait->name(), " at ", Where(*waiter.wait),
               " comes before any record of its event, so it waits for nothing; record the event "
               "first, after ",
               Where(*first.call), ", and move the wait and ", Where(*second.call), " behind that");
  }
  if (waiter.awaited_stream != first.stream) return "";
  return Cat("the event that ", Where(*waiter.wait), " waits for is recorded at ",
             Where(*waiter.awaited_record), ", which covers only earlier tasks; record it after ",
             Where(*first.call), " and wait for that");
}

std::string WaitBetweenStreams(const Task& first, const Task& second) {
  const StreamState& stream = *first.stream;
  const bool in_one_process = stream.process == second.stream->process;
  if (stream.record != nullptr && stream.tasks_before_record >= first.number &&
      (in_one_process || IsNotify(*stream.record))) {
    return Cat("add an ",
               IsNotify(*stream.record) ? "aclrtWaitAndResetNotify for the notify"
                                        : "aclrtStreamWaitEvent for the event",
               " recorded at ", Where(*stream.record), ", on the second stream before ",
               Where(*second.call));
  }
  const std::string between = Between(*first.call, *second.call);
  if (!in_one_process) {
    return Cat("share a notify through aclrtNotifyGetExportKey; add an aclrtRecordNotify after ",
               Where(*first.call), " and in the other process an aclrtWaitAndResetNotify before ",
               Where(*second.call));
  }
  if (std::string fix = FixEvent(first, second); !fix.empty()) return fix;
  if (stream.wait != nullptr && stream.awaited_record == nullptr) return FixEvent(second, first);
  if (stream.device != second.stream->device) {
    return Cat(
        "add an aclrtRecordNotify on the first device's stream and an "
        "aclrtWaitAndResetNotify on the second's ",
        between);
  }
  return Cat(
      "add an aclrtRecordEvent on the first stream and an aclrtStreamWaitEvent on the second ",
      between);
}

// A task of a graph is ordered by what is captured around it, not around the graph's execution.
Task AsCaptured(Task task, const Touch& touch) {
  task.call = touch.actor.launch != nullptr ? touch.actor.launch->site : touch.site;
  return task;
}

}  // namespace

std::string Whereabouts(const Conflict& conflict, const Touch& side) {
  if (conflict.earlier_task == nullptr) return "";
  const bool is_later = &side == &conflict.later;
  const Task& own = is_later ? *conflict.later_task : *conflict.earlier_task;
  const Task& other = is_later ? *conflict.earlier_task : *conflict.later_task;
  if (own.caller->process != other.caller->process) {
    return own.caller->rank && own.caller->rank != other.caller->rank
               ? Cat(" of rank ", *own.caller->rank)
               : Cat(" of process ", own.caller->process);
  }
  const bool on_two_devices = own.stream != nullptr && other.stream != nullptr &&
                              own.stream->device != other.stream->device;
  return on_two_devices ? Cat(" on device ", static_cast<int32_t>(own.stream->device)) : "";
}

std::string MissingOrder(const Conflict& conflict) {
  const Task& earlier = *conflict.earlier_task;
  const Task& later = *conflict.later_task;
  if (&earlier == &later)
    return "nothing orders the copies of one batch; make these two separate calls";
  if (conflict.signal != nullptr) {
    return Cat("raise the flag at ", Where(*conflict.signal), " only when the access at ",
               Where(*conflict.earlier.site), " is complete");
  }
  if (later.stream == nullptr) return WaitForStream(earlier, later);
  if (earlier.stream == nullptr) return WaitForStream(later, earlier);
  if (earlier.call != later.call) return WaitBetweenStreams(earlier, later);
  return WaitBetweenStreams(AsCaptured(earlier, conflict.earlier),
                            AsCaptured(later, conflict.later));
}

std::string Assumption(const Touch& touch) {
  if (!touch.is_assumed()) return "";
  return Cat(". ", touch.actor.launch->kernel, " has no probes, so npusan assumes that it ",
             Verb(touch.kind), " the whole tensor");
}

std::string OrderBeforeFree(const Site& free) {
  if (free.call->call == Call::aclrtMemPoolFreeAsync) {
    return Cat("make the stream of the free at ", Where(free),
               " wait for the other, with an aclrtRecordEvent and an aclrtStreamWaitEvent");
  }
  return Cat("synchronize the stream before the free at ", Where(free),
             ", which waits for nothing");
}

void CiteTasks(const Conflict& conflict, Finding& finding) {
  for (const auto& [task, touch] : {std::pair(conflict.earlier_task, &conflict.earlier),
                                    std::pair(conflict.later_task, &conflict.later)}) {
    CiteLaunch(touch->actor, finding);
    if (task->call != AsCaptured(*task, *touch).call) finding.Cite("graph executed", task->call);
  }
}

}  // namespace npusan
