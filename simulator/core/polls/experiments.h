// Finds out, by trials, whether a read is a wait and which writes it needs.
//
// A read is a wait if other contents make the core read again. It needs a write if the core would
// go on differently without that write and those that may have followed from it.
#pragma once

#include <functional>
#include <unordered_set>
#include <vector>

#include "simulator/core/polls/trial.h"
#include "simulator/core/polls/write_log.h"

namespace npusan::simulator {

// A read that a core is about to make.
struct Read {
  uint64_t site;  // As in its Step.
  uint64_t key;
  Box extent;           // Empty for a load from UB.
  Range copied = {};    // Where a copy puts it in UB.
  bool cached = false;  // It goes through the scalar cache.
};

// What is known of the reads that one call stack makes.
struct ReadSite {
  bool waits = false;
  // Its loop can go round for ever, so the core must let others run there. True if it `waits`.
  bool spins = false;
  bool refreshes_cache = false;
  SiteSet waiting;  // The sites of its loop.
  // These bound the effort spent on a read that has not been seen to wait.
  uint64_t examined_counts = 0;
  uint32_t searches = 0;
  uint32_t finds = 0;
};

struct Needs {
  struct Write {
    size_t index;
    // The write after which an older value would no longer do. The wait must be known to follow it.
    std::optional<size_t> spoiler = {};
  };
  // A word that was written from outside the launch.
  struct Outside {
    Range bytes;
    // The values that would do, as in forms::OutsideWait.
    int32_t least = 0;
    int32_t most = 0;
    std::optional<uint32_t> small = {};
  };

  bool empty() const { return writes.empty() && outside.empty(); }
  void Add(const Needs& other) {
    writes.insert(writes.end(), other.writes.begin(), other.writes.end());
    outside.insert(outside.end(), other.outside.begin(), other.outside.end());
  }

  std::vector<Write> writes;
  std::vector<Outside> outside;
};

class Experiments {
 public:
  // What the core that reads knows.
  struct Reader {
    uint32_t core;
    Lens& lens;
    WriteLog& log;
    const std::unordered_set<size_t>& followed;            // The writes that earlier waits needed.
    const std::unordered_map<uint64_t, Granule>& refused;  // Granules that it had to read again.
  };
  struct Outcome {
    bool is_stuck = false;
    Needs needs;
    Needs unused;  // What it reads while it is stuck, and does not remember.
    std::unordered_set<uint64_t> next_reads;  // The keys of the steps that follow.
    size_t undecided = SIZE_MAX;    // How many instructions follow before it acts on the value.
    bool reaches_gm_early = false;  // One of those is a deed in GM.
  };
  using Run = std::function<Trial(const Trial::Plan&)>;

  Experiments(const Reader& reader, const Read& read, ReadSite& site, Run run)
      : reader_(reader), read_(read), site_(site), run_(std::move(run)) {}

  // The changes that other cores have made to the bytes, and that the core does not yet follow.
  static std::vector<size_t> News(const Reader& reader, const Box& extent);

  // `is_thorough` also finds a loop that moves much data on each turn.
  void Classify(bool is_thorough);
  Outcome FindNeeds();

 private:
  enum class Guess { kZero, kOne, kAllBits, kOneLess };

  Lens::Supposition Without(size_t index) const;
  Lens::Supposition WithoutNews() const;
  static Lens::Supposition Guessing(const Box& extent, Guess guess);
  Trial Try(const Lens::Supposition* supposition, uint32_t deeds);
  // `is_thorough` looks far ahead before it says no.
  bool Matters(const Lens::Supposition& supposition, bool is_thorough);
  void NeedWritesOfOneCore(std::span<const size_t> writes);
  bool MattersOutside(Range part);
  void NeedOutside(Range part);
  std::vector<Needs::Outside> WordsOf(Range part, bool with_zeros) const;
  void FindBounds(Needs::Outside& word);
  bool Remembers(const Needs& seen);
  std::vector<Range> UnexplainedParts() const;

  Reader reader_;
  Read read_;
  ReadSite& site_;
  Run run_;
  std::optional<Trial> real_, far_;  // With memory as it is.
  Outcome outcome_;
};

}  // namespace npusan::simulator
