// Writes the records of one block. What the lanes of a warp did at one site becomes one record.
#pragma once

#include <initializer_list>
#include <span>

#include "simulator/core/probing.h"
#include "simulator/core/simt/simt_thread.h"

namespace npusan::simulator {

class SimtRecorder {
 public:
  SimtRecorder(probes::LaunchWords words, uint32_t block);

  void Record(Op op, std::span<const uint64_t> frames, std::initializer_list<uint64_t> operands,
              std::span<const uint64_t> list = {}) {
    Append(op, Type::kNone, frames, std::data(operands), operands.size(), list);
  }
  void Record(const Instruction& note, std::span<const uint64_t> frames) {
    Append(note.op(), Type::kNone, frames, note.operands, note.info->operands.size(), note.list);
  }
  // Records the steps of the threads in `lanes`, and clears them.
  void RecordSteps(uint32_t warp, SimtThread* threads, uint32_t lanes);

 private:
  void Append(Op op, Type type, std::span<const uint64_t> frames, const uint64_t* operands,
              size_t count, std::span<const uint64_t> list);
  void RecordTogether(const SimtSite& site, uint32_t warp, uint32_t lanes);

  probes::ProbeWriter probe_;
  WarpAccess access_;
};

}  // namespace npusan::simulator
