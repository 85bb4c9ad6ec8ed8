// What one core keeps about its polls. See core_polls.cc.
#pragma once

#include <array>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "simulator/core/polls/experiments.h"

namespace npusan::simulator {

// By the hash of a call stack. Only a core that is alone changes it.
using ReadSites = std::unordered_map<uint64_t, ReadSite>;

// Polling loops that keep changing what each other reads are given up after so many turns.
constexpr uint32_t kMostStirredTurns = 1 << 15;

struct PollState {
  struct RecentSite {
    uint64_t hash = 0;
    ReadSite* site = nullptr;
    uint64_t reads = 0;
  };
  // A trial has shown that the core goes round for some turns, unless memory changes.
  struct Circle {
    bool is_endless;  // It goes round until then.
    uint32_t turns_left;
    std::unordered_set<uint64_t> keys;  // Of its steps.
  };
  // A wait's order, which begins when the core acts on what it has read.
  struct Decision {
    size_t instructions_left;
    std::vector<uint64_t> frames;
    std::vector<uint64_t> writes;  // As in the list of npusan_poll_test.
    std::vector<Needs::Outside> outside;
  };

  bool is_in_vain() const { return circle || is_stuck; }
  bool is_restless() const { return stirred_turns >= kMostStirredTurns; }
  // Others may have run, or the core has gone on to something else.
  void Leave() {
    is_in_turn = is_stuck = false;
    circle.reset();
  }

  uint32_t depth = 0;  // In how many loops that may wait.
  std::array<RecentSite, 64> recent;
  uint64_t loads_from_ub = 0;  // In such loops, since its last read of GM.

  // A turn ends when a read comes round again. Others run only between turns.
  std::unordered_set<uint64_t> turn;  // The keys of its reads.
  std::vector<uint64_t> watched;      // Their addresses.
  bool is_in_turn = false;
  std::vector<uint64_t> frames;  // Of its latest read of GM.
  Lens lens;
  bool is_stuck = false;
  std::optional<Circle> circle;
  uint32_t trial_turns = 0;  // Of the last search for a circle.
  uint32_t searches_skipped = 0;
  // Turns in a row that were in vain, though others had changed what it reads.
  uint32_t stirred_turns = 0;

  std::unordered_set<size_t> followed;
  size_t horizon = 0;
  std::unordered_map<uint64_t, Granule> refused;
  // By key, for reads that were stuck: a hash of what each saw, and what it made no use of.
  std::unordered_map<uint64_t, std::pair<uint64_t, Needs>> unused;
  std::vector<Decision> decisions;
  std::unordered_map<uint64_t, uint32_t> noted_writes;  // By site.
};

}  // namespace npusan::simulator
