#include "analyzer/replay/host/launch_queue.h"

namespace npusan {

void LaunchQueue::Survey(const HostCall& call) {
  call.Match([&](calls::aclrtLaunchKernelWithHostArgs) { kernels_.Expect(call); },
             [&](calls::ArgumentBlockNote note) {
               // Copies are whole blocks of 32 bytes, and the device keeps that much to spare.
               argument_blocks_[note.launch] = RangeAt(note.memory, note.bytes + 32);
             });
}

void LaunchQueue::Submit(const KeptCall& call, uint64_t stream, LaunchCall described) {
  Stream& queue = streams_.TargetOf(call, stream);
  const auto launch = std::make_shared<LaunchCall>(std::move(described));
  TaskMemory& reach = launch->reach;
  const bool is_stored = queue.graph != nullptr || queue.updated_graph != 0;
  Publish(context_, call,
          HostEvent::Launched{launch->kernel->name,
                              {reach.arguments.data(), reach.arguments.size()},
                              is_stored ? 0 : context_.launches.size() + 1,
                              reach.has_peer_context});
  if (const auto found = argument_blocks_.find(call.entry_number());
      found != argument_blocks_.end()) {
    reach.argument_block = found->second;
  }
  if (!is_stored) regions_.DefineOutputsOfNewGraphs(call, reach);
  if (is_stored || streams_.Defers(queue)) reach.Defer(allocations_.MapOf(call.process));
  if (launch->may_record_notifies || (reach.has_peer_context && !launch->kernel->probed)) {
    history_.collectives[call.process] = call.site;
  }
  if (const auto open = open_groups_.find(&queue); open != open_groups_.end() && is_stored) {
    queue.updated_graph != 0 ? Update(queue, open->second, launch)
                             : Store(queue, *open->second.group, launch);
  } else {
    streams_.Enqueue(queue, [this, launch](Stream& target) {
      const Task task = streams_.TaskOf(launch->site, target);
      order_.Submit(target.id, [this, task, execution = kernels_.Submit(launch, task)](
                                   Agent& agent) { Run(execution, task, agent); });
    });
  }
  if (!launch->may_record_notifies) return;
  streams_.Enqueue(queue,
                   [this, call](Stream& target) { notifies_.NoteDeviceRecorder(call, target); });
}

void LaunchQueue::Run(const KernelTasks::Execution& execution, const Task& task, Agent& agent) {
  kernels_.Run(execution, task, agent);
  hangs_.NoteLaunch(execution.call->entry_number, execution.number, task, agent);
  barriers_.Note(execution, task, agent);
}

void LaunchQueue::Store(Stream& stream, Group& group, const std::shared_ptr<LaunchCall>& launch) {
  const auto slot = group.slots.emplace_back(std::make_shared<Slot>(Slot{launch}));
  streams_.Enqueue(stream, [this, slot](Stream& target) {
    order_.Submit(target.id, [=, this, task = streams_.TaskOf(nullptr, target)](Agent& agent) {
      const CallerScope scope(context_, task);
      if (!slot->update.Precedes(agent)) {
        context_.Tell(&Checker::OnRacingUpdate, RacingUpdate{slot->update.site, task.call});
      }
      Run(kernels_.Submit(slot->launch, task), task, agent);
      slot->execution = {agent.id, agent.clock[agent.id], task.call};
    });
  });
}

void LaunchQueue::Update(Stream& stream, OpenGroup& open,
                         const std::shared_ptr<LaunchCall>& launch) {
  if (open.updated == open.group->slots.size()) return;
  const Task task = streams_.TaskOf(launch->site, stream);
  order_.Submit(stream.id, [=, this, slot = open.group->slots[open.updated++]](Agent& agent) {
    const CallerScope scope(context_, task);
    if (!slot->execution.Precedes(agent)) {
      context_.Tell(&Checker::OnRacingUpdate, RacingUpdate{launch->site, slot->execution.site});
    }
    slot->launch = launch;
    slot->update = history_.Stamp(task, launch->site, agent);
  });
}

void LaunchQueue::BeginGroup(const HostCall& call, uint64_t stream) {
  const Stream& queue = streams_.Of(call, stream);
  if (queue.graph == nullptr) return;
  open_groups_[&queue] = {std::make_shared<Group>(Group{queue.graph->number})};
}

void LaunchQueue::EndGroup(const HostCall& call, calls::aclmdlRICaptureTaskGrpEnd row) {
  if (const auto open = open_groups_.extract(&streams_.Of(call, row.stream))) {
    groups_[{call.process, row.group}] = open.mapped().group;
  }
}

bool LaunchQueue::BeginUpdate(const HostCall& call, calls::aclmdlRICaptureTaskUpdateBegin row) {
  const auto found = groups_.find({call.process, row.group});
  if (found == groups_.end()) return false;
  Stream& stream = streams_.Of(call, row.stream);
  stream.updated_graph = found->second->graph;
  open_groups_[&stream] = {found->second};
  return true;
}

void LaunchQueue::EndUpdate(const HostCall& call, uint64_t stream) {
  Stream& queue = streams_.Of(call, stream);
  if (std::exchange(queue.updated_graph, 0) != 0) open_groups_.erase(&queue);
}

}  // namespace npusan
