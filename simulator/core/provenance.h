// What one core knows of its on-chip buffers, and of the tensors and arguments that its pointers
// came from.
#pragma once

#include <array>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "common/isa/footprint.h"
#include "common/isa/scramble.h"
#include "common/isa/tensor_forms.h"

namespace npusan::simulator {

class Provenance {
 public:
  void Clear();

  // Gives the buffer its number. `record` is where the library keeps it, and tells apart buffers
  // that share their bytes. Returns whether the trace needs the note.
  bool Declare(const void* record, forms::Buffer& buffer);
  // What to add to an address, so that it carries this view.
  uint64_t TagOf(uint32_t origin, uint32_t address, uint32_t bytes, bool has_position);
  // The pointer at `offset` among the kernel's arguments, with its tag.
  uint64_t TagArgument(uint64_t pointer, uint64_t offset);
  // The kernel has read a pointer as a number.
  void Expose(uint64_t pointer);

  // Returns the address of one operand of the next instruction, and keeps where it came from.
  uint64_t Take(uint64_t operand, uint64_t pointer);
  // The position, from 1, of the argument that its address in GM came from. Otherwise 0.
  uint32_t TakeArgument() { return std::exchange(argument_, 0); }
  // Adds the views of those accesses whose addresses went through numbers.
  void Match(const Instruction& instruction, const Registers& registers,
             const Footprint& footprint) {
    if (++instructions_ - last_exposure_ <= kLifeOfExposure) {
      MatchExposed(instruction, registers, footprint);
    }
  }
  // Those of the next instruction. Its issuer records and removes them.
  std::vector<forms::View>& taken() { return taken_; }
  // All that a trial must put back. The views that it adds do no harm.
  auto Recent() {
    return std::tie(taken_, argument_, exposures_, exposure_count_, instructions_, last_exposure_);
  }

 private:
  // In instructions that touch memory. A select issues two ahead of the one that reads its bits.
  static constexpr uint64_t kLifeOfExposure = 4;

  using Key = std::array<uint64_t, 3>;
  struct Hash {
    size_t operator()(const Key& key) const { return Scramble(key[0] * 31 + key[1], key[2]); }
  };
  struct Exposure {
    uint64_t address = 0;
    size_t view = 0;
    uint64_t time = 0;
  };

  const forms::View* ViewOf(uint64_t pointer) const;
  // The view of the latest exposure in `space` that starts in `addresses`.
  const forms::View* Exposed(Space space, Range addresses) const;
  void MatchExposed(const Instruction& instruction, const Registers& registers,
                    const Footprint& footprint);
  void MatchRows(const Access& access, std::span<const uint64_t> rows);
  void Add(forms::View view, const Access& access);

  std::unordered_map<Key, uint32_t, Hash> buffer_numbers_;
  std::vector<Space> spaces_;  // Of each buffer.
  std::unordered_map<Key, uint32_t, Hash> view_numbers_;
  std::vector<forms::View> views_;
  std::vector<forms::View> taken_;
  std::array<uint16_t, 64> argument_tags_{};  // By position.
  uint32_t argument_ = 0;
  std::array<Exposure, 64> exposures_;  // A ring.
  uint64_t exposure_count_ = 0;
  uint64_t instructions_ = kLifeOfExposure;
  uint64_t last_exposure_ = 0;
};

}  // namespace npusan::simulator
