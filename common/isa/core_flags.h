// The flags between the cores of one launch. The simulator and the replay both follow this class.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "common/isa/control_forms.h"
#include "common/isa/hardware.h"
#include "common/isa/registers.h"

namespace npusan {

struct CoreFlag {
  static constexpr uint32_t kCount = 16;
  static constexpr uint32_t kMostPending = 15;

  uint32_t mode;
  uint32_t id;

  static CoreFlag Of(const forms::CoreSignal& signal) {
    return {static_cast<uint32_t>(Field(signal.config, 5, 4)),
            static_cast<uint32_t>(Field(signal.config, 11, 8))};
  }
};

// Consecutive core numbers.
struct CoreRange {
  uint32_t first = 0;
  uint32_t count = 0;
};

// Who must signal to complete a round, and whose counters go up then.
struct SignalParties {
  CoreRange senders;
  CoreRange receivers;

  static SignalParties Of(const LaunchShape& shape, uint32_t sender, uint32_t mode) {
    const bool is_vector = shape.KindOf(sender) == CoreKind::kVector;
    const uint32_t block = shape.BlockOf(sender);
    const CoreRange vectors{block * shape.vectors_per_block, shape.vectors_per_block};
    const CoreRange cube{shape.vectors() + block, shape.cubes_per_block};
    const CoreRange own = is_vector ? vectors : cube;
    if (mode == 0) {
      const CoreRange all =
          is_vector ? CoreRange{0, shape.vectors()} : CoreRange{shape.vectors(), shape.cubes()};
      return {all, all};
    }
    return {own, mode == 1 ? own : is_vector ? cube : vectors};
  }
};

// `Token` is what a signal carries to the wait that it releases. It needs Join(const Token&).
template <typename Token>
class CoreFlags {
 public:
  // The k-th signals of all senders form round k.
  struct Round {
    Token token;
    uint32_t arrived = 0;
  };
  struct Meeting {
    SignalParties parties;
    CoreFlag flag;
    std::vector<uint64_t> signals;  // By sender.
    uint64_t completed = 0;
    std::deque<Round> rounds;  // Those that have begun and are not complete.
  };

  explicit CoreFlags(const LaunchShape& shape) : shape_(shape) {}

  // Calls wake(core, token) for each core whose counter goes up.
  template <typename Wake>
  void Signal(uint32_t sender, CoreFlag flag, Token token, Wake&& wake) {
    const SignalParties parties = SignalParties::Of(shape_, sender, flag.mode);
    Meeting& meeting = meetings_[Key(parties.senders.first, flag.id) << 2 | flag.mode];
    if (meeting.signals.empty()) {
      meeting.parties = parties;
      meeting.flag = flag;
      meeting.signals.resize(parties.senders.count);
    }
    const uint64_t round = meeting.signals[sender - parties.senders.first]++ - meeting.completed;
    if (round == meeting.rounds.size()) {
      meeting.rounds.push_back({std::move(token)});
    } else {
      meeting.rounds[round].token.Join(token);
    }
    if (++meeting.rounds[round].arrived < parties.senders.count) return;
    for (uint32_t i = 0; i < parties.receivers.count; ++i) {
      const uint32_t receiver = parties.receivers.first + i;
      Pending(receiver, flag.id).push_back(meeting.rounds.front().token);
      wake(receiver, meeting.rounds.front().token);
    }
    meeting.rounds.pop_front();
    ++meeting.completed;
  }

  // Takes one signal from the core's counter, unless that is zero.
  std::optional<Token> TryWait(uint32_t core, uint64_t id) {
    std::deque<Token>& tokens = Pending(core, id % CoreFlag::kCount);
    if (tokens.empty()) return std::nullopt;
    std::optional<Token> token = std::move(tokens.front());
    tokens.pop_front();
    return token;
  }

  // Calls visit(core, id, tokens) for each counter that is not zero.
  template <typename Visit>
  void ForEachPending(Visit&& visit) const {
    for (uint64_t key = 0; key < pending_.size(); ++key) {
      if (pending_[key] == nullptr || pending_[key]->empty()) continue;
      visit(key / CoreFlag::kCount, key % CoreFlag::kCount, *pending_[key]);
    }
  }

  // Calls visit(meeting) for each one that some senders have reached and others not, in no fixed
  // order.
  template <typename Visit>
  void ForEachOpenMeeting(Visit&& visit) const {
    for (const auto& [key, meeting] : meetings_) {
      if (!meeting.rounds.empty()) visit(meeting);
    }
  }

 private:
  static uint64_t Key(uint64_t core, uint64_t id) { return core * CoreFlag::kCount + id; }
  std::deque<Token>& Pending(uint64_t core, uint64_t id) {
    const uint64_t key = Key(core, id);
    if (key >= pending_.size()) pending_.resize(Key(core + 1, 0));
    if (pending_[key] == nullptr) pending_[key] = std::make_unique<std::deque<Token>>();
    return *pending_[key];
  }

  LaunchShape shape_;
  std::unordered_map<uint64_t, Meeting> meetings_;
  std::vector<std::unique_ptr<std::deque<Token>>> pending_;
};

}  // namespace npusan
