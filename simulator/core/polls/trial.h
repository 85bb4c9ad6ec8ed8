// A trial runs a core ahead from one read of GM, supposing some other contents, and is then undone.
// This is what one did, and what can be told from that.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "simulator/core/memory/lens.h"

namespace npusan::simulator {

using SiteSet = std::unordered_set<uint64_t>;

struct Step {
  enum class Kind : uint8_t {
    kTest,    // A comparison that some loop's exit depends on.
    kNest,    // It has entered or left a loop that may wait.
    kSync,    // An instruction that concerns only this core's pipes and registers.
    kFlush,   // A dcci.
    kOnChip,  // An access to on-chip memory alone.
    kGlobal,  // An access to GM, a signal, or the end.
  };

  bool is_instruction() const { return kind >= Kind::kSync; }

  Kind kind;
  uint64_t site = 0;  // A hash of its call stack.
  uint64_t key = 0;  // A hash of that and of its addresses, or of the numbers that a test compares.
  bool rereads = false;      // It reads some of the bytes that the trial began with.
  bool uses_copied = false;  // It computes with what that read has brought to UB.
  bool is_bulk = false;      // It uses the cube, or writes more to GM than a polling loop would.
  uint32_t depth = 0;        // In how many loops that may wait.
};

class Trial {
 public:
  struct Plan {
    const Lens::Supposition* supposition = nullptr;
    bool spares_first_read = false;  // From the supposition.
    // The sites of the waiting loop. Any other access or signal is a deed.
    const SiteSet* waiting = nullptr;
    // It ends at the first of these, or when it comes back to its read after a deed.
    uint32_t turns = 2;
    uint32_t deeds = UINT32_MAX;
    uint32_t steps_to_return = 1 << 14;
    uint32_t steps_outside_loops = UINT32_MAX;
    bool ends_at_bulk = false;
  };
  // The last half of a trial that came back to one read for all its turns.
  struct Circle {
    std::span<const Step> steps;
    bool is_endless;  // All its tests repeat, so only a write by someone else ends it.
    bool is_idle;     // It does nothing that it did not do in the first half.
  };

  explicit Trial(const Plan& plan) : plan_(plan) {}

  // Returns whether the trial goes on.
  bool Add(const Step& step, uint64_t work = 0);

  const Plan& plan() const { return plan_; }
  std::span<const Step> steps() const { return steps_; }
  // It came back for all its turns, and did no deed.
  bool is_stuck() const { return anchor_.has_value() && deeds_.empty(); }
  bool is_cut_short() const { return is_cut_short_; }
  std::optional<Circle> FindCircle() const;

  bool TakesTheSameSteps(const Trial& other) const { return FirstDifference(other) == SIZE_MAX; }
  // Whether the two do different deeds, or only `other` has to read again.
  bool GoesOnUnlike(const Trial& other) const;
  // How many instructions follow the read before the two part, or before this one reads again.
  size_t InstructionsBeforeDecision(const Trial* other) const;
  // One turn of a loop that reads again because of what made this differ from `other`, if any.
  std::span<const Step> FindWaitingTurn(const Trial& other) const;

  uint64_t state = 0;             // A hash of the core's own at the end, if it is stuck.
  std::vector<int32_t> compared;  // The first few numbers that its tests have compared.

 private:
  size_t FirstDifference(const Trial& other) const;
  bool RepeatsItself() const;

  Plan plan_;
  std::vector<Step> steps_;
  std::vector<uint64_t> deeds_;
  std::unordered_map<uint64_t, uint32_t> reads_;  // Of its bytes, by key.
  std::optional<uint64_t> anchor_;                // The key that it came back to for all its turns.
  uint32_t outside_loops_ = 0;
  uint64_t work_ = 0;  // This and the next count from its last read.
  uint32_t since_read_ = 0;
  bool is_cut_short_ = false;
};

}  // namespace npusan::simulator
