// What replay tells the checkers. Standard types only, because plug-ins include this.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/isa/footprint.h"
#include "common/trace/site.h"

namespace npusan {

struct Chip;

// What holds for a whole trace. Valid until the replay ends.
struct TraceInfo {
  std::string_view label;
  const Chip* chip = nullptr;          // Null if npusan does not know it. See common/isa/chip.h.
  std::span<const Site* const> sites;  // By id. Some may be null.
  std::span<const std::string> texts;  // What operands of the type Text stand for, by id.
  bool is_speculative = false;         // The checker is a copy. See CheckerInfo::is_parallel.

  // Whether any kernel of the trace has this instruction.
  bool Has(Op op) const {
    return std::any_of(sites.begin(), sites.end(), [op](const Site* site) {
      return site != nullptr && site->instruction != nullptr && site->instruction->op == op;
    });
  }
};

// A block of memory that the host obtained, or a region that it reported inside one. Or an array
// in the UB of a SIMT block, or a buffer that a kernel set aside on its core.
struct Buffer {
  enum class Kind : uint8_t { kDevice, kHost, kRegion, kUbArray, kOnChip };

  Kind kind = Kind::kDevice;
  Range range;  // As requested, without the runtime's padding.
  // Small and unique among live blocks, to index a checker's own table. Regions have none.
  uint32_t index = 0;
  const Site* allocated = nullptr;
  const Site* freed = nullptr;
  // Memory that has several addresses is replayed at one set of them, which its aliases share.
  // Subtract this from a replayed address to get the program's own.
  uint64_t shift = 0;
  uint32_t lives = 0;  // On chip: how often its queue has given it out.
};

// Who made a host call. Valid until the replay ends.
struct Caller {
  uint32_t process = 0;
  std::optional<uint32_t> rank;
  std::string_view test;
};

// A stream, and the latest of its calls that a missing order may be traced to. Valid until the
// replay ends.
struct StreamState {
  uint32_t process = 0;
  uint32_t device = 0;
  const Site* record = nullptr;  // Of an event or a notify.
  uint32_t tasks_before_record = 0;
  const Site* wait = nullptr;
  // What that wait took. Null if it came before any record.
  const Site* awaited_record = nullptr;
  const StreamState* awaited_stream = nullptr;
  // A synchronization that returned at once, as those of some kinds of stream do.
  const Site* idle_synchronization = nullptr;
};

// A launch, a copy or a fill, as one step in the order of the host and its streams.
struct Task {
  uint32_t number = 0;         // From 1, in replay order.
  uint32_t call_index = 0;     // As in HostCall.
  const Site* call = nullptr;  // That submitted it, or that executed its graph.
  const Caller* caller = nullptr;
  const StreamState* stream = nullptr;  // Null if the host itself ran it.
};

// An argument of a kernel that could be an address.
struct Argument {
  enum class Role : uint8_t { kUnknown, kInput, kOutput, kWorkspace, kPeerContext };

  uint64_t address = 0;
  uint32_t position = 0;  // From 1, counting 8-byte words. 0 if unknown.
  Role role = Role::kUnknown;
  std::optional<uint64_t> bytes;  // If the kernel's metadata gives its size.
};

// One that an Actor names is valid until the replay ends, and any other only during the call.
struct Launch {
  uint32_t number = 0;  // From 1, in the order of the calls.
  std::string_view kernel;
  const Site* site = nullptr;
  LaunchShape shape;
  const Caller* caller = nullptr;
  uint32_t device = 0;
  std::optional<uint64_t> tiling_key;
  std::span<const Argument> arguments;
  // Of a SIMT launch: its blocks, and the threads of each, in x, y and z.
  std::array<uint64_t, 3> grid{};
  std::array<uint64_t, 3> threads{};
  uint64_t records = 0;  // The id that its instructions are filed under.
  const TraceInfo* trace = nullptr;
};

// Who did something: a pipe of a core, a launch as a whole, or with no launch a host call.
struct Actor {
  static constexpr uint32_t kNoCore = UINT32_MAX;

  const Launch* launch = nullptr;
  uint32_t core = kNoCore;
  Pipe pipe = Pipe::kAll;
  // In a SIMT block, which is a core: a bit for each thread of this warp that takes part.
  uint8_t warp = 0;
  uint32_t lanes = 0;
};

// Where an access landed, and the tightest bounds known for it.
struct Placement {
  enum class Bound : uint8_t { kNone, kCapacity, kAllocation, kRegion, kTensor };
  enum class Fault : uint8_t {
    kNone,
    kOutOfBounds,
    kFreed,
    kReadsTail,  // A copy reads past its bounds in GM, but only to the end of their last block.
    kReported,   // A TensorFault accounts for it.
  };

  Bound bound = Bound::kNone;
  Fault fault = Fault::kNone;
  Range bounds;
  const Buffer* block = nullptr;   // In GM: the live block that holds its start.
  const Buffer* buffer = nullptr;  // What gave the bounds, or failing that what is near in GM.
  uint64_t shift = 0;              // As that of a Buffer. The access and the bounds include it.
};

// The place of an instruction or a copy in the happens-before order. Valid until the replay ends.
struct Epoch {
  Actor actor;
  uint32_t task = 0;    // The Task::number of its launch or copy.
  uint32_t number = 0;  // Rises along its pipe, or along its SIMT block.
  bool polls = false;   // It is a read that waits for a write, and so needs no order with it.
};

// Tells whether two accesses are ordered. Keep Now() of the first, and ask Follows() at the second.
// Like its Event, this is valid only during the call.
class Ordering {
 public:
  virtual ~Ordering() = default;

  virtual Epoch Now() const = 0;
  // Whether what `earlier` does to `bytes` is complete before the present event touches them, in
  // every run that the synchronization allows. The bytes matter because some orders hold for some
  // memory only, such as that of unit flags.
  virtual bool Follows(const Epoch& earlier, Space space, Range bytes) const = 0;
};

// An instruction, or a host call that copies or fills. Valid only during the call that gets it.
struct Event {
  const Site* site = nullptr;
  Actor actor;
  Effect effect = Effect::kNote;
  Instruction instruction;  // Has no `info` for a host call.
  const Registers* registers = nullptr;
  // If it touches memory. Pageable host memory is Space::kNone.
  const Footprint* footprint = nullptr;
  std::span<const Placement> placements;  // One for each access.
  // Issued while a pipe was held by a wait, so it may never run.
  bool behind_wait = false;
  // For synchronization: how many instructions were issued to its pipe before it.
  uint32_t position_in_pipe = 0;
  uint64_t record = 0;  // How many records of its core come before it. 0 in a SIMT block.
  // Set in OnAccess and OnTransfer.
  const Ordering* order = nullptr;
};

// A set_flag or a signal between cores, and the wait that it released.
struct SyncEdge {
  struct End {
    uint32_t core = 0;
    uint64_t record = 0;  // As in Event.
  };

  End set;
  End wait;
};

// Earlier or present accesses of one site.
struct Touch {
  const Site* site = nullptr;
  Actor actor;
  AccessKind kind = AccessKind::kRead;
  Range hull;

  // It stands for a whole tensor of a kernel that has no probes, which may touch less of it.
  bool is_assumed() const { return actor.launch != nullptr && site->call != nullptr; }
};

// Two accesses that nothing orders, or whose order the scalar cache breaks.
struct Conflict {
  enum class Kind : uint8_t {
    kRace,
    kOvertakenLoad,   // The earlier is a scalar load that was issued first, but may not be done.
    kSharedLine,      // Scalar stores to different bytes of one cache line.
    kUnflushedStore,  // The earlier is a scalar store that may still be in its cache.
    kStaleLine,       // The later may hit a line that was cached before the earlier wrote it.
  };

  Kind kind = Kind::kRace;
  Touch earlier;  // In replay order, unless `is_in_program_order`.
  Touch later;
  Space space = Space::kNone;
  Range bytes;  // Some that both touch.
  const Buffer* buffer = nullptr;
  // Set if the two belong to different tasks.
  const Task* earlier_task = nullptr;
  const Task* later_task = nullptr;
  // The trace cannot show whether this poll, barrier or collective orders the two.
  const Site* may_be_ordered_by = nullptr;
  // Within one core: the earlier and the later site of the conflict whose missing synchronization
  // would order this one. That may be this one itself.
  std::array<const Site*, 2> root{};
  bool needs_full_barrier = false;  // In the place of that synchronization, to order both.
  // Between cores or threads: one of them runs both sites between two barriers, `earlier` first.
  bool is_in_program_order = false;
  // Between cores or tasks: a signal or a flag's write on the earlier's side, which the later has
  // seen.
  const Site* signal = nullptr;
  bool follows_signal = false;  // The earlier was issued after it. Otherwise it was not complete.
};

// An access within its bounds that the memory does not allow.
struct Violation {
  enum class Cause : uint8_t {
    kNotReadable,
    kNotWritable,
    kOtherDevice,
    kPastInput,  // It is past the size of an input, which is right if that is a strided view.
  };

  Cause cause = Cause::kNotReadable;
  Touch touch;
  const Buffer* buffer = nullptr;
  const Site* restricted = nullptr;  // The call that set the permissions.
  uint32_t owner_device = 0;
  Range input;  // For kPastInput.
};

// A wait that nothing can release.
struct BlockedWait {
  const Site* site = nullptr;
  Actor actor;
  uint32_t flag = 0;
  Pipe from = Pipe::kAll;  // For a wait_flag.
  // The set that would release it, if that is itself queued behind a wait. For an AllocTensor: the
  // call that took one of the buffers that it waits for.
  const Site* held_set = nullptr;
  // For a wait_flag_dev: a signal that did arrive, and the cores whose signal did not.
  const Site* signal = nullptr;
  std::vector<uint32_t> missing_cores;
  Space memory = Space::kNone;  // For an hwait_flag.
};

// A stream waits for a record of an event, and nothing orders that record after the event's reset.
struct LostRecord {
  const Site* wait = nullptr;
  const Site* record = nullptr;
  const Site* reset = nullptr;
};

// Launches that may run at once and that each wait for all their blocks. Together they can fill the
// chip before any of them has all its cores.
struct CrowdedBarriers {
  struct Barrier {
    const Site* site;
    Actor actor;
  };

  std::vector<Barrier> barriers;
  CoreKind kind = CoreKind::kVector;
  uint32_t needed = 0;
  uint32_t available = 0;
};

// Nothing orders the update of a graph's task with an execution of that graph.
struct RacingUpdate {
  const Site* update = nullptr;
  const Site* execution = nullptr;
};

// Threads of one SIMT block that wait for others in vain.
struct StuckThreads {
  enum class Cause : uint8_t {
    kReturned,      // They are at the block's barrier, and the missing ones have returned.
    kOtherBarrier,  // They are at different barriers.
    kGroup,         // The missing members of their group are elsewhere.
    kPoll,
  };
  struct Wait {
    const Site* site;
    Actor actor;
  };

  Cause cause = Cause::kReturned;
  std::vector<Wait> waits;
  std::vector<Actor> missing;
};

// A signal between cores that may find its counter full.
struct FlagOverflow {
  const Site* signal = nullptr;
  Actor sender;
  const Site* wait = nullptr;  // Null if the receiver has none.
  Actor receiver;
  uint32_t flag = 0;
};

// A signal between cores that no wait had taken when its launch ended.
struct LeftoverSignal {
  const Site* site = nullptr;
  Actor sender;
  uint32_t flag = 0;
};

}  // namespace npusan
