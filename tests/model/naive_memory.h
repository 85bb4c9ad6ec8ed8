// Memory as single bytes, and what each instruction does to their definedness.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "common/isa/footprint.h"

namespace npusan::testing {

// Ordered so that the greater of two undefined states wins.
enum class State : uint8_t { kUnwritten, kDefined, kUndefined, kMixed, kBlank };

struct Byte {
  State state = State::kUnwritten;
  uint32_t history = 0;  // Names the list of all accesses to it in this launch.
};

class ByteMemory {
 public:
  Byte& operator[](uint64_t address) {
    if (last_ == nullptr || address / kPage != last_page_)
      last_ = &pages_[last_page_ = address / kPage];
    return (*last_)[address % kPage];
  }
  void ForgetHistories() {
    for (auto& [number, page] : pages_) {
      for (Byte& byte : page) byte.history = 0;
    }
  }

 private:
  static constexpr uint64_t kPage = 1024;

  std::map<uint64_t, std::array<Byte, kPage>> pages_;
  std::array<Byte, kPage>* last_ = nullptr;
  uint64_t last_page_ = 0;
};

using States = std::vector<State>;

// The states of the target's data bytes, from those of each access.
States NaiveFlow(const Instruction& instruction, const Footprint& footprint,
                 const std::vector<States>& inputs);

}  // namespace npusan::testing
