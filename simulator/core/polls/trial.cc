#include "simulator/core/polls/trial.h"

#include <algorithm>
#include <array>

#include "common/isa/scramble.h"

namespace npusan::simulator {
namespace {

// So many bytes moved count as one step.
constexpr uint64_t kWorkPerStep = 1024;
constexpr uint32_t kStepsToRepeat = 256;

bool StaysInLoop(std::span<const Step> steps) {
  return std::ranges::count(steps, 0U, &Step::depth) == 0;
}

bool IsPeriodic(std::span<const uint64_t> turns) {
  for (size_t period = 1; 2 * period <= turns.size(); ++period) {
    if (std::ranges::equal(turns.subspan(period), turns.first(turns.size() - period))) return true;
  }
  return false;
}

}  // namespace

bool Trial::Add(const Step& step, uint64_t work) {
  steps_.push_back(step);
  if (step.rereads) {
    const bool follows_deed = !deeds_.empty();
    work_ = since_read_ = 0;
    if (++reads_[step.key] > plan_.turns) anchor_ = step.key;
    if (anchor_ || follows_deed) return false;
  } else if (step.kind >= Step::Kind::kOnChip && plan_.waiting != nullptr &&
             !plan_.waiting->contains(step.site)) {
    deeds_.push_back(step.key);
  }
  work_ += kWorkPerStep + work;
  if (step.depth == 0) outside_loops_ += 1 + work / kWorkPerStep;
  is_cut_short_ = deeds_.size() >= plan_.deeds || work_ / kWorkPerStep > plan_.steps_to_return ||
                  outside_loops_ > plan_.steps_outside_loops ||
                  (step.is_bulk && plan_.ends_at_bulk) ||
                  (++since_read_ % kStepsToRepeat == 0 && RepeatsItself());
  return !is_cut_short_;
}

// It has gone on to another wait, which nothing ends during a trial.
bool Trial::RepeatsItself() const {
  std::array<uint64_t, kStepsToRepeat> keys;
  std::ranges::transform(steps().last(kStepsToRepeat), keys.begin(), &Step::key);
  return IsPeriodic(keys);
}

std::optional<Trial::Circle> Trial::FindCircle() const {
  if (!anchor_) return std::nullopt;
  std::unordered_set<uint64_t> known;
  std::vector<uint64_t> tests;  // Of each turn of the last half.
  size_t start = 0;
  uint32_t turns = 0;
  bool is_idle = true;
  for (size_t i = 0; i + 1 < steps_.size(); ++i) {
    const Step& step = steps_[i];
    if (step.rereads && step.key == *anchor_ && turns++ >= plan_.turns / 2) {
      if (tests.empty()) start = i;
      tests.push_back(0);
    }
    if (step.kind == Step::Kind::kTest && !tests.empty()) {
      tests.back() = Scramble(tests.back() ^ step.key);
    } else if (step.kind >= Step::Kind::kOnChip) {
      is_idle &= !known.insert(step.key).second || tests.empty();
    }
  }
  const std::span<const Step> steps = std::span(steps_).subspan(start);
  if (!StaysInLoop(steps)) return std::nullopt;
  return Circle{steps, IsPeriodic(tests), is_idle};
}

size_t Trial::FirstDifference(const Trial& other) const {
  const auto [own, theirs] =
      std::ranges::mismatch(steps_, other.steps_, {}, &Step::key, &Step::key);
  return own == steps_.end() || theirs == other.steps_.end() ? SIZE_MAX : own - steps_.begin();
}

bool Trial::GoesOnUnlike(const Trial& other) const {
  const auto [own, theirs] = std::ranges::mismatch(deeds_, other.deeds_);
  const bool has_more = own != deeds_.end(), has_fewer = theirs != other.deeds_.end();
  return (has_more && (has_fewer || !other.is_cut_short_)) || (has_fewer && !is_cut_short_) ||
         (other.is_stuck() && !is_stuck());
}

size_t Trial::InstructionsBeforeDecision(const Trial* other) const {
  const std::span<const Step> others = other == nullptr ? steps() : other->steps();
  auto theirs = others.begin() + 1;
  size_t count = 0;
  for (const Step& step : steps().subspan(1)) {
    if (!step.is_instruction()) continue;
    theirs = std::ranges::find_if(theirs, others.end(), &Step::is_instruction);
    if (step.rereads || theirs == others.end() || theirs->key != step.key) break;
    ++theirs;
    ++count;
  }
  return count;
}

std::span<const Step> Trial::FindWaitingTurn(const Trial& other) const {
  const size_t difference = FirstDifference(other);
  if (difference == SIZE_MAX) return {};
  const auto circle = FindCircle();
  if (circle && circle->is_endless) return circle->steps;
  if (!circle || !circle->is_idle) return {};
  // The loop counts towards an end. It waits if the test that saw the difference does not move on.
  const auto test = std::ranges::find(steps().subspan(difference), Step::Kind::kTest, &Step::kind);
  if (test == steps().end()) return {};
  std::unordered_set<uint64_t> reads;
  for (auto step = test + 1; step != steps().end() && step->depth != 0; ++step) {
    if (step->key == test->key && !reads.empty()) return circle->steps;
    // Bytes that it goes on to compute with are data.
    if (step->uses_copied && reads.empty()) break;
    if (step->rereads && !reads.insert(step->key).second) break;
  }
  return {};
}

}  // namespace npusan::simulator
