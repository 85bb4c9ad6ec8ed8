#include "analyzer/replay/host/kernel_tasks.h"

#include <algorithm>

#include "analyzer/replay/host/memory/transfer_replay.h"
#include "common/host/launch_facts.h"
#include "common/trace/instruction_walk.h"
#include "common/trace/reasons.h"
#include "common/vendor/unrecorded_access.h"

namespace npusan {
namespace {

using Role = Argument::Role;

void Apply(const LaunchFacts::Fact& fact, LaunchCall& launch) {
  TaskMemory& reach = launch.reach;
  const auto describe = [&](Role role) {
    const auto found = std::ranges::find(reach.arguments, fact.position + 1, &Argument::position);
    if (found == reach.arguments.end()) return;
    found->role = role;
    if (fact.value == 0 || role == Role::kPeerContext) return;
    found->bytes = fact.value;
    reach.has_sizes = true;
  };
  switch (fact.kind) {
    case LaunchFacts::kTensor:
      return describe(Role::kUnknown);
    case LaunchFacts::kInput:
      return describe(Role::kInput);
    case LaunchFacts::kOutput:
      return describe(Role::kOutput);
    case LaunchFacts::kWorkspace:
      return describe(Role::kWorkspace);
    case LaunchFacts::kPeerContext:
      reach.has_peer_context = true;
      return describe(Role::kPeerContext);
    case LaunchFacts::kInlineData:
      // One piece is the tiling data. Another may be a list of tensors.
      reach.has_tables = std::exchange(reach.has_inline_data, true);
      return;
    case LaunchFacts::kTilingKey:
      launch.tiling_key = fact.value;
      return;
    case LaunchFacts::kLeftOut:
      launch.was_left_out = true;
      return;
    case LaunchFacts::kOnAiCpu:
      launch.may_record_notifies = true;
      return;
    case LaunchFacts::kBatchMode:
      launch.has_batch_mode = true;
      return;
    default:
      return;
  }
}

}  // namespace

LaunchCall KernelTasks::Describe(const HostCall& call) {
  const KernelInfo& kernel = context_.trace.KernelOf(call);
  LaunchCall launch{call.site, call.process, call.entry_number(), &kernel, ShapeOf(call, kernel)};
  const LaunchFacts facts = LaunchFacts::Decode(call.list);
  for (const auto [address, position] : facts.arguments) {
    launch.reach.arguments.push_back({address, position + 1});
  }
  for (const LaunchFacts::Fact& fact : facts.facts) Apply(fact, launch);
  launch.may_record_notifies |= call.As<calls::aclrtLaunchKernelWithHostArgs>()->function == 0;
  // The hooks cannot read most arguments for the AI CPU, which is not the doing of a filter.
  if (launch.may_record_notifies)
    launch.has_unknown_arguments = std::exchange(launch.was_left_out, false);
  return launch;
}

LaunchCall KernelTasks::DescribeTaskList(const HostCall& call) {
  static const KernelInfo kernel{"a list of FFTS+ tasks"};
  LaunchCall launch{call.site, call.process, call.entry_number(), &kernel, {1}};
  launch.has_unknown_arguments = launch.may_record_notifies = true;
  return launch;
}

KernelTasks::Execution KernelTasks::Submit(const std::shared_ptr<LaunchCall>& shared,
                                           const Task& task) {
  LaunchCall& call = *shared;
  const KernelInfo& kernel = *call.kernel;
  const bool is_checked = !call.was_left_out && context_.filter.Admits(kernel.name);
  Coverage& coverage = context_.coverage;
  ++coverage.launches;
  coverage.launches_left_out += is_checked ? 0 : 1;
  coverage.launches_without_probes += kernel.probed ? 0 : 1;
  checked_ += is_checked && kernel.probed ? 1 : 0;
  const uint32_t number = context_.launches.Add(
      Launch{.kernel = kernel.name,
             .site = call.site,
             .shape = call.shape,
             .caller = task.caller,
             .device = task.stream->device,
             .tiling_key = call.tiling_key,
             .arguments = {call.reach.arguments.data(), call.reach.arguments.size()},
             .records = ExecutionOf(call.entry_number, call.executions++),
             .trace = &context_.info},
      task.call_index);
  return {shared, number, is_checked};
}

void KernelTasks::Run(const Execution& execution, const Task& task, Agent& agent) {
  const CallerScope scope(context_, task);
  history_.Start(task, execution.number, agent);
  if (!launches_) return;
  Replay(execution, context_.launches.Open(execution.number), agent);
  context_.launches.Close(execution.number);
}

void KernelTasks::Replay(const Execution& execution, const Launch& launch, const Agent& agent) {
  const LaunchCall& call = *execution.call;
  const uint32_t process = call.process;
  const MemoryMap& memory = allocations_.MapOf(process);
  Placer placer(context_, memory, call.reach, launch.device);
  const auto define_arguments = [&] {
    for (const Argument& argument : call.reach.arguments) {
      if (const Block* block = memory.LiveBlockAt(argument.address)) {
        allocations_.Define(*block, placer.ExtentOf(argument, *block));
      }
    }
  };
  if (call.has_unknown_arguments) return allocations_.DefineAll(process);
  if (!execution.is_checked && !call.was_left_out && context_.trace.gaps.empty()) {
    DefineWhatItWrote(launch, memory);
    return define_arguments();
  }
  if (execution.is_checked && !call.kernel->probed) {
    RunFromMetadata(launch, call.reach, memory, placer, agent);
    return define_arguments();
  }
  if (execution.is_checked && !context_.trace.chip) {
    context_.NoteGap(reason::kUnknownChip());
  } else if (execution.is_checked) {
    CountSegmentBounds(call.reach, memory, placer);
    if (!call.kernel->probe_layout.empty() &&
        vendor::UnrecordedAccessIn(context_.trace, launch.records) != nullptr) {
      define_arguments();
    }
    allocations_.NoteUndefinedBytes();
    if (RunInstructions(launch, *call.kernel, placer, agent)) return;
    // It has all its records, and ended in a deadlock.
    if (context_.gaps.empty() && context_.trace.gaps.empty()) {
      DefineWhatItWrote(launch, memory);
      return define_arguments();
    }
  }
  // What was not replayed may have written anywhere, through pointers that it loaded.
  allocations_.DefineAll(process);
}

bool KernelTasks::RunInstructions(const Launch& launch, const KernelInfo& kernel, Placer& placer,
                                  const Agent& agent) {
  const std::vector<InstructionChunk> chunks = context_.trace.ChunksOf(launch.records);
  if (!chunks.empty()) {
    context_.kernels.insert(launch.kernel);
    context_.most_blocks = std::max(context_.most_blocks, launch.shape.blocks);
  }
  const bool finished = launches_->Run(launch, kernel, chunks, placer);
  has_failed_launch_ |= !finished;
  bool stores = false;
  for (const auto& track : launches_->history().tracks()) {
    stores |= track->origin.kind != AccessKind::kRead;
    history_.Take(*track, launch, agent);
  }
  context_.coverage.launches_with_stores += stores ? 1 : 0;
  return finished;
}

// Takes the kernel to read all of each input, and to write all of each output and workspace.
void KernelTasks::RunFromMetadata(const Launch& launch, const TaskMemory& reach,
                                  const MemoryMap& memory, Placer& placer, const Agent& agent) {
  const auto is_known = [&](const Argument& argument) {
    return (argument.bytes && argument.role != Role::kUnknown) ||
           memory.BlockAt(argument.address) == nullptr;
  };
  if (reach.has_peer_context || !std::ranges::all_of(reach.arguments, is_known)) return;
  for (const Argument& argument : reach.arguments) {
    const Block* block = memory.BlockAt(argument.address);
    if (block == nullptr) continue;
    Touch touch{launch.site,
                {&launch},
                argument.role == Role::kInput ? AccessKind::kRead : AccessKind::kWrite,
                placer.ExtentOf(argument, *block)};
    const Placer::Result placed = placer.Place(argument.address, touch);
    const Placement& placement = placed.placement;
    if (placed.violation || placement.fault != Placement::Fault::kNone)
      context_.launches.Keep(launch.number);
    touch.hull = Shifted(touch.hull, placement.shift);
    const Box box = Box::Of(touch.hull);
    if (placement.fault == Placement::Fault::kFreed) {
      Footprint footprint;
      AddAccess(footprint, touch.kind, Space::kGm, box);
      context_.Tell(&Checker::OnTransfer, Event{.site = launch.site,
                                                .actor = touch.actor,
                                                .effect = Effect::kLanes,
                                                .footprint = &footprint,
                                                .placements = {&placement, 1}});
    } else if (placement.fault == Placement::Fault::kNone && placement.block != nullptr) {
      history_.Check(Block::Of(*placement.block), touch, box, agent);
      history_.Record(Block::Of(*placement.block), touch, box);
    }
  }
}

// A kernel may write through pointers that it loads, so its arguments do not tell it all.
void KernelTasks::DefineWhatItWrote(const Launch& launch, const MemoryMap& memory) {
  Registers registers;
  uint32_t last_core = Actor::kNoCore;
  const auto follow = [&](uint32_t core, const Site& site, const Instruction& instruction) {
    if (std::exchange(last_core, core) != core) registers = {};
    if (instruction.info == nullptr) return;
    if (instruction.info->effect == Effect::kRegister) return registers.Apply(instruction);
    if (!instruction.info->touches_memory()) return;
    for (const Access& access : footprints_[&site].Get(instruction, registers).accesses) {
      if (access.space != Space::kGm || !access.writes()) continue;
      if (const Block* block = memory.BlockAt(access.hull.begin)) {
        allocations_.Define(*block, access.hull);
      }
    }
  };
  ForEachInstruction(context_.trace, launch.records, follow);
}

void KernelTasks::CountSegmentBounds(const TaskMemory& reach, const MemoryMap& memory,
                                     const Placer& placer) {
  bool has_segment = false;
  for (const Argument& argument : reach.arguments) {
    const Block* block = memory.LiveBlockAt(argument.address);
    if (block == nullptr || block->kind != Buffer::Kind::kDevice || argument.bytes ||
        argument.role == Role::kPeerContext ||
        placer.RegionOf(*block, argument.address) != nullptr) {
      continue;
    }
    has_segment |= block->is_pool || argument.address != block->range.begin;
  }
  context_.coverage.launches_with_segment_bounds += has_segment ? 1 : 0;
}

}  // namespace npusan
