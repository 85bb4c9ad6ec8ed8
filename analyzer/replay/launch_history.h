// The GM accesses of all cores of one launch: finds conflicts between cores, and is the summary
// with which the launch enters the order of the host and its streams.
#pragma once

#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analyzer/replay/clock.h"
#include "analyzer/replay/context.h"
#include "analyzer/replay/memory_map.h"

namespace npusan {

class LaunchHistory {
 public:
  // What the runs of one track have in common.
  struct Origin {
    const Block* block = nullptr;
    const Site* site = nullptr;
    AccessKind kind = AccessKind::kRead;
    Pipe pipe = Pipe::kScalar;
    bool cached = false;

    bool operator==(const Origin&) const = default;
  };
  struct SharedTrack {
    Origin origin;
    RunIndex runs;  // Owned by cores.
  };

  explicit LaunchHistory(const ReplayContext& context) : context_(context) {}

  void Start(const Launch& launch);

  // Checks a core's run against those of other cores, and adds it. A core must add its runs before
  // it signals or its view changes. Then no run that is here comes after one that is added.
  void Add(const Origin& origin, const Run& run, uint32_t core, const View& view);

  std::span<const std::unique_ptr<SharedTrack>> tracks() const { return {tracks_.data(), used_}; }

 private:
  void Check(const SharedTrack& other, const Origin& origin, const Run& run, uint32_t core,
             const View& view) const;

  const ReplayContext& context_;
  const Launch* launch_ = nullptr;
  std::vector<std::unique_ptr<SharedTrack>> tracks_;
  size_t used_ = 0;
  absl::flat_hash_map<const Block*, absl::InlinedVector<SharedTrack*, 4>> by_block_;
};

}  // namespace npusan
