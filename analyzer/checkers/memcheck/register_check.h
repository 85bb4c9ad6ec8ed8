// Finds registers that a kernel leaves changed. The next kernel on that core inherits them.
#pragma once

#include <array>

#include "analyzer/checker.h"

namespace npusan {

class RegisterCheck {
 public:
  // Call for each instruction whose effect is Effect::kRegister.
  void OnWrite(const Event& event);
  void OnEnd(const Registers& registers, const Actor& core, Findings& findings);

 private:
  // Notes what the previous write changed, now that its result is known.
  void Settle(const Registers& registers);

  static constexpr size_t kWatched = 7;

  const Site* previous_ = nullptr;
  std::array<uint64_t, kWatched> differences_{};  // From the values that a core starts with.
  std::array<const Site*, kWatched> writers_{};
};

}  // namespace npusan
