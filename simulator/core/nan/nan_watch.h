// --check-nan for one core: follows each NaN and infinity that an instruction makes from finite
// operands, and notes where it was made and where in GM it is stored.
#pragma once

#include <optional>
#include <unordered_map>

#include "simulator/core/core_recorder.h"
#include "simulator/core/memory/origin_map.h"
#include "simulator/core/nan/nan_flow.h"

namespace npusan::simulator {

class NanWatch {
 public:
  // Make it on the core's fiber, which has floating-point flags of its own.
  NanWatch(CoreMemory& memory, CoreRecorder& recorder);

  // Call first whenever the kernel's code calls the simulator.
  void LeaveKernel(std::span<const uint64_t> frames);
  // `host` is where the kernel's code is about to carry it out.
  void AccessScalar(Space space, Range range, bool stores, const std::byte* host);

  // Call for an instruction that touches memory, when it has become record `number`.
  void Issue(const Instruction& instruction, std::span<const uint64_t> frames, uint64_t number);
  // Calls execute() to carry out that instruction, which may leave something in `results`.
  void Run(const Instruction& instruction, const Footprint& footprint, const Registers& registers,
           const Registers& results, uint64_t number, const std::function<void()>& execute);

 private:
  struct Issued {
    std::vector<uint64_t> frames;
    Cause scalar;
  };
  struct Store {
    Space space;
    Range range;
    const std::byte* host;
  };

  OriginMap& MapOf(Space space);
  TracedData Read(const Footprint& footprint, const Access& access, Type type, bool with_values);
  void Write(Space space, uint64_t address, std::span<const Origin> origins);
  void WriteResult(const Footprint& footprint, std::span<const Origin> origins);
  void NoteStored();
  uint64_t NoteOrigin(const forms::NonFinite& made, std::span<const uint64_t> frames);
  Origin OriginOfScalar(float value);

  CoreMemory& memory_;
  CoreRecorder& recorder_;
  std::array<OriginMap, kSpaceCount> on_chip_;
  std::unordered_multimap<uint64_t, Issued> issued_;
  std::vector<NonFiniteRun> stored_;

  // Scalar code is not followed value by value. The next non-finite value that it hands over is
  // put down to the last one that it loaded or made, and so is that value each later time.
  struct Suspect {
    Origin origin;
    bool was_loaded;
  };
  std::optional<Suspect> suspect_;
  uint32_t handed_bits_ = 0;
  Origin handed_origin_;
  std::optional<Store> open_store_;
};

}  // namespace npusan::simulator
