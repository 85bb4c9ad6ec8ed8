// The GM accesses of all cores of one launch: finds conflicts between cores, and is the summary
// with which the launch enters the order of the host and its streams.
#pragma once

#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analyzer/replay/context.h"
#include "analyzer/replay/history/clock.h"
#include "analyzer/replay/launch/sent_signals.h"
#include "analyzer/replay/memory/memory_map.h"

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
    bool polls = false;  // Then it races with no other core or task.

    bool operator==(const Origin&) const = default;
  };
  struct SharedTrack {
    Origin origin;
    RunIndex runs;             // Owned by cores.
    uint32_t first_block = 0;  // Of the slice that began it. See AddApart().
  };

  explicit LaunchHistory(const ReplayContext& context) : context_(context) {}

  void Start(const Launch& launch, bool has_polls);

  // Checks a core's run against those of other cores, and adds it. A core must add its runs before
  // it signals or its view changes. Then no run that is here comes after one that is added.
  void Add(const Origin& origin, const Run& run, uint32_t core, const View& view);

  // The sites of the core whose runs are being added, in the order in which it first ran them since
  // it last synchronized with others.
  const std::vector<const Site*>* phase = nullptr;
  SentSignals sent;

  // Adds runs of a slice of the launch whose cores synchronize with no core outside it. Slices come
  // in the order of their blocks. Returns false, and tells nobody, at a conflict with an earlier
  // slice.
  bool AddApart(const Origin& origin, const Run& run, uint32_t core, uint32_t first_block);
  bool AddApart(const Origin& origin, RunIndex& runs, uint32_t first_block);

  // `observer` has seen that one write is complete, at `tick` of its scalar pipe. The write must
  // have been added as a run of its own.
  void NoteComplete(const Actor& writer, uint32_t number, uint32_t observer, uint32_t tick) {
    observers_[{writer.core, writer.pipe, number}].emplace_back(observer, tick);
  }

  // Whether `core` knows from a poll that this write is complete.
  bool IsSeenComplete(const Actor& writer, uint32_t number, uint32_t core, const View& view) const;

  // A write to `bytes` that `now` knows of and `then` does not, but for the scalar stores of
  // `core`.
  std::optional<Touch> FindWriteBetween(const Block& block, Range bytes, uint32_t core,
                                        const View& then, const View& now) const;

  std::span<const std::unique_ptr<SharedTrack>> tracks() const { return {tracks_.data(), used_}; }

 private:
  // Calls visit(track) for the tracks that `origin` needs an order with, and returns its own.
  template <typename Visit>
  SharedTrack& Meet(const Origin& origin, uint32_t first_block, Visit&& visit);
  // Calls visit(conflict) for those with the cores that counts(core) selects, until it returns
  // true.
  template <typename Counts, typename Visit>
  bool AnyConflict(const SharedTrack& other, const Origin& origin, const Run& run, uint32_t core,
                   const View& view, Counts&& counts, Visit&& visit) const;
  void Tell(Conflict conflict) const;
  Touch TouchOf(const Origin& origin, uint32_t core, Range hull) const;
  // Quick. Returns whether it has found and reported a race with an access to the very same bytes.
  bool TellOfSame(const SharedTrack& other, const Origin& origin, Range bytes, uint32_t core,
                  const View& view) const;
  bool MeetsEarlierPart(const SharedTrack& other, const Origin& origin, const Run& run,
                        uint32_t first_block) const;

  const ReplayContext& context_;
  const Launch* launch_ = nullptr;
  std::vector<std::unique_ptr<SharedTrack>> tracks_;
  size_t used_ = 0;
  bool has_polls_ = false;
  absl::flat_hash_map<const Block*, absl::InlinedVector<SharedTrack*, 4>> by_block_;
  absl::flat_hash_map<std::tuple<uint32_t, Pipe, uint32_t>,
                      std::vector<std::pair<uint32_t, uint32_t>>>
      observers_;
};

}  // namespace npusan
