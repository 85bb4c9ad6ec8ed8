// The writes to GM of one launch, from which a trial learns what memory held without some of them.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/isa/control_forms.h"
#include "common/isa/hardware.h"
#include "simulator/core/memory/lens.h"

namespace npusan::simulator {

class WriteLog {
 public:
  // The contents of a longer write are not kept.
  static constexpr uint64_t kMostKeptBytes = 1024;

  struct Write {
    // Appends what its bytes hold now. Call it before and after the write.
    void Capture();
    size_t bytes_held() const { return sizeof *this + contents.size(); }
    bool changed() const {
      return contents.empty() ||
             contents.compare(0, contents.size() / 2, contents, contents.size() / 2) != 0;
    }

    Box extent;
    InstructionId id;
    bool atomic = false;
    Type added = Type::kNone;  // Of the elements of an atomic sum.
    // For a store into the scalar cache, one more than the number of its core's earlier dcci.
    uint64_t cache_epoch = 0;
    // Its core may have learned of the writes before this one in the log.
    size_t horizon = 0;
    bool may_be_flag = false;  // For another launch, so the trace gets its values.
    std::string contents;      // The old, then the new.
  };

  void Add(Write write);
  size_t size() const { return first_ + writes_.size(); }
  bool Holds(size_t index) const { return index >= first_; }
  const Write& operator[](size_t index) const { return writes_[index - first_]; }

  // The writes from `oldest` on that touch `extent`, latest first.
  std::vector<size_t> Find(const Box& extent, size_t oldest = 0);
  // Takes the writes from `oldest` on that are `hidden` out of a granule.
  void Undo(uint64_t granule, Granule& bytes, size_t oldest,
            const std::function<bool(size_t)>& hidden);
  // Whether the writes of this launch gave `part` of a granule the bytes that it has.
  bool Explains(Range part, const Granule& bytes);
  // The stores to a line between two dcci reach memory together, so to see one is to see the last.
  InstructionId LastOfLine(size_t index) const;

 private:
  // A write is listed in the one or two cells that it touches at the finest level where that holds.
  static constexpr int kLevels = 8;
  static constexpr int CellBits(int level) { return 6 + 5 * level; }

  // Only a launch that asks pays for the cells.
  void List();

  std::deque<Write> writes_;
  size_t bytes_ = 0;
  size_t first_ = 0;
  size_t listed_ = 0;
  std::array<std::unordered_map<uint64_t, std::vector<size_t>>, kLevels> cells_;
};

}  // namespace npusan::simulator
