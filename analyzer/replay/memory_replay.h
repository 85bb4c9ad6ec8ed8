// Replays what host calls and launches do to memory, and finds conflicts between streams and the
// host.
#pragma once

#include <deque>
#include <map>

#include "analyzer/replay/launch_replay.h"
#include "analyzer/replay/stream_order.h"

namespace npusan {

// A copy, or a fill if it has no source.
struct Transfer {
  struct End {
    uint64_t address = 0;
    Space space = Space::kNone;  // kNone is pageable host memory.
  };

  const HostCall* call = nullptr;
  End target;
  std::optional<End> source;
  uint64_t bytes = 0;
};

class MemoryReplay {
 public:
  explicit MemoryReplay(ReplayContext& context) : context_(context), launches_(context) {}

  void Allocate(const HostCall& call, Buffer::Kind kind, Range range);
  // Returns false, after telling the checkers, if no live block of that kind starts there.
  bool Free(const HostCall& call, Buffer::Kind kind, uint64_t address, const Agent& host);
  // Memory that the program manages itself. It starts defined.
  void Register(const HostCall& call, Range range);
  void AddRegion(const HostCall& call, Range range);
  void FreeRegion(const HostCall& call, uint64_t address);
  void ReportLeaks();

  // The runtime goes by the addresses, and so does this, where it knows them.
  Transfer DescribeCopy(const HostCall& call, uint64_t target, uint64_t source, uint64_t bytes,
                        uint64_t kind);
  Transfer DescribeFill(const HostCall& call, uint64_t target, uint64_t bytes);
  void Run(const Transfer& transfer, Agent& agent);

  // Numbers a launch when it is submitted. It runs when its stream gets to it.
  const Launch& AddLaunch(const HostCall& call, uint32_t blocks);
  void Run(const Launch& launch, const HostCall& call, Agent& agent);
  // Whether a launch has failed in a way that the report explains already.
  bool has_failed_launch() const { return has_failed_launch_; }

 private:
  Block& AddBlock(const HostCall& call, Buffer::Kind kind, Range range, bool is_owned);
  uint32_t StartTask(const Launch* launch);
  void Check(const Block& block, const Touch& touch, const Box& box, const Agent& agent) const;
  static void Record(const Block& block, const Touch& touch, const Box& box, const Agent& agent,
                     uint32_t number);
  void DefineWhatPointersReach(MemoryMap& memory, std::span<const uint64_t> pointers) const;
  Touch TouchOf(const Track& track, const npusan::Run& run) const {
    return {track.site, {tasks_[run.first]}, track.kind, run.hull};
  }

  ReplayContext& context_;
  LaunchReplay launches_;
  std::map<uint32_t, MemoryMap> memories_;  // By process.
  std::vector<uint32_t> free_indices_;
  std::vector<bool> is_owned_;  // By Buffer::index: whether the runtime allocated it.
  std::vector<const Launch*> tasks_{nullptr};  // By number. Null for a transfer.
  Footprint transfer_footprint_;
  bool has_failed_launch_ = false;
};

}  // namespace npusan
