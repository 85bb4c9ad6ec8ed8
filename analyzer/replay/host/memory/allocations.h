// The life of blocks in all processes: allocation, registration, release and leaks.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "analyzer/replay/host/order/task_history.h"

namespace npusan {

class Allocations {
 public:
  Allocations(ReplayContext& context, TaskHistory& history)
      : context_(context), history_(history) {}

  MemoryMap& MapOf(uint32_t process) { return processes_[process].memory; }

  // A block that is exported needs a backing from its start, so exports are announced first.
  void ExpectExport(uint32_t process, uint64_t address);
  // From now on, the device blocks of the process are segments of this framework's pool.
  void NotePool(uint32_t process, std::string_view framework);

  // Returns null for an empty range.
  Block* Allocate(const HostCall& call, Buffer::Kind kind, Range range, uint32_t device);
  // Returns false, after telling the checkers, if no live block of that kind starts there.
  bool Free(const HostCall& call, Buffer::Kind kind, uint64_t address, const Agent& agent);
  // The last reset of a device takes its blocks with it. They are leaks.
  void Reclaim(const HostCall& call, uint32_t device);
  // Of the blocks that a reset took, and if the program `has_ended` by itself, of the live ones.
  void ReportLeaks(bool has_ended);
  static bool IsLeak(const Block& block);
  void ReportLeak(const Block& block);

  // The live block at the start of `range`. Without one, makes one for memory that the program or
  // the runtime manages itself, which starts defined. The range may not be empty.
  Block& Adopt(const HostCall& call, Buffer::Kind kind, Range range);
  // Ends a block of any origin, once `agent` gets there.
  void Release(const HostCall& call, Block& block, const Agent& agent);

  // A block in no map, at the addresses of `range` with a tag of its own.
  std::shared_ptr<Block> NewBacking(const HostCall& call, Buffer::Kind kind, Range range);
  Block& AddView(const HostCall& call, Buffer::Kind kind, Range range);
  Mapping& Map(const HostCall& call, Block& view, Range range, std::shared_ptr<Block> backing,
               uint64_t to_backing);

  // Something unseen may have written there.
  void Define(const Block& block, Range range) const;
  void DefineAll(uint32_t process);
  // A kernel may leave some, which the next DefineAll() must cover.
  void NoteUndefinedBytes() { ++changes_; }
  // The bytes have a new owner, and count as never written.
  void Recycle(const Block& backing, Range range);

 private:
  struct Heap {
    MemoryMap memory;
    std::set<uint64_t> exported;
    std::string_view framework;
    std::vector<std::shared_ptr<Block>> reclaimed;
    uint64_t all_defined_at = 0;  // The value of `changes_` then.
  };

  std::shared_ptr<Block> NewBlock(const HostCall& call, Buffer::Kind kind, Range range);
  // Each owned block in a map is open, or its backing is. Freed ones are many, and slow to walk.
  bool HasOpenBlocks() const { return free_indices_.size() != indices_; }
  void Open(Block& block);
  void Close(Block& block, const Site* site, const Agent* agent);
  void Release(const HostCall& call, Block& block, const Agent* agent);

  ReplayContext& context_;
  TaskHistory& history_;
  std::map<uint32_t, Heap> processes_;
  uint32_t indices_ = 0;
  std::vector<uint32_t> free_indices_;
  uint64_t backings_ = 0;
  uint64_t changes_ = 1;  // Counts the calls that bring in undefined bytes.
};

}  // namespace npusan
