// Kernels as --cce-enable-sanitizer would leave them: each takes a buffer after its parameters, and
// calls a probe ahead of each instruction. A test finds a line by the comment at its end.
#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "tests/npu_host/mock_device.h"

// The file mapping, and metadata: kernel types, a ratio of cores, and arguments' kinds and sizes.
asm(R"(
  .pushsection .init_array_sanitizer_file_mapping, ""
  .asciz "/mapped/other.cc"; .8byte 76; .byte 0, 0, 0
  .asciz "/mapped/kernels.cc"; .8byte 77
  .macro vector_kernel name
  .section .ascend.meta.\name, ""; .2byte 1, 4; .4byte 3
  .endm
  .irp name, plain, tiled_7, table, overrun, loop, gate, stuck, spin, fault, twice, relay, careless
  vector_kernel \name
  .endr
  .macro argument kind, size
  .byte 0, 5, 0, 2, 0, 0, 0, 0, 0, 1, 0, \kind, 0, 0, 0, 0, 0, 0, 0, \size
  .endm
  .section .ascend.meta.tiled_7, ""; .2byte 4, 40; argument 2, 0; argument 7, 8
  .section .ascend.meta.twice, ""; .2byte 4, 60; argument 11, 0; argument 2, 16; argument 3, 16
  .section .ascend.meta.mixed_mix_aic, ""; .2byte 3, 4, 1, 2
  .section .ascend.meta.overrun, ""; .2byte 14, 12; .4byte 0; .8byte 12
  .popsection
)");

namespace npusan::mock {
namespace {

constexpr uint64_t kFile = 77;

template <typename T>
T Argument(const Core& core, size_t offset) {
  T value;
  std::memcpy(&value, core.arguments + offset, sizeof value);
  return value;
}

class Probes {
 public:
  Probes(const Core& core, size_t buffer_offset)
      : core_(core), buffer_(Argument<char*>(core, buffer_offset)) {
    // The vendor's probes read through the word without a test.
    if (core.has_probes && buffer_ == nullptr) std::abort();
  }

  [[gnu::noinline]] void Load(const void* address, uint64_t line = __builtin_LINE()) const {
    Store(0, {reinterpret_cast<uint64_t>(address), 4, kFile, line, Pc(__builtin_return_address(0)),
              core_.shape.IndexOf(core_.number), Index(Space::kGm)});
  }
  [[gnu::noinline]] void Write(const void* address, uint64_t line = __builtin_LINE()) const {
    Store(1, {reinterpret_cast<uint64_t>(address), 4, kFile, line, Pc(__builtin_return_address(0)),
              core_.shape.IndexOf(core_.number), Index(Space::kGm)});
  }
  // From the vector pipe to the scalar one.
  [[gnu::noinline]] void Flag(bool waits, uint64_t line = __builtin_LINE()) const {
    Store(waits ? 20001 : 20000, {kFile, line, Pc(__builtin_return_address(0)),
                                  core_.shape.IndexOf(core_.number), 1, 0, 0});
  }

 private:
  static uint64_t Pc(const void* return_address) {
    return reinterpret_cast<uint64_t>(return_address) - 1;
  }

  void Store(uint32_t type, const std::array<uint64_t, 7>& record) const {
    uint64_t magic = 0;
    if (core_.has_probes) std::memcpy(&magic, buffer_, sizeof magic);
    if (magic != vendor::kMagic) return;
    vendor::BufferPlan plan{core_.layout, core_.shape, 0};
    std::memcpy(&plan.slot_mib, buffer_ + vendor::kSlotMibAt, sizeof plan.slot_mib);
    char* head = buffer_ + plan.SlotAt(core_.number);
    auto& counters = *reinterpret_cast<vendor::SlotCounters*>(head);
    constexpr size_t kBytes = sizeof type + sizeof record;
    head[plan.layout->core_kind_at] = core_.shape.KindOf(core_.number) == CoreKind::kCube ? 1 : 0;
    std::memcpy(head + plan.layout->argument_block_at, &core_.arguments, sizeof(void*));
    ++counters.records_seen;
    counters.bytes_needed += kBytes;
    if (counters.bytes_needed + vendor::kSlotReserve >= plan.capacity()) return;
    char* place = head + plan.layout->slot_head_bytes + counters.bytes_stored;
    std::memcpy(place, &type, sizeof type);
    std::memcpy(place + sizeof type, &record, sizeof record);
    ++counters.records_stored;
    counters.bytes_stored += kBytes;
  }

  const Core& core_;
  char* buffer_;
};

// Reads its tensor, and all that is valid without an allocation.
End ReadAll(const Core& core, size_t buffer_offset) {
  static const std::array<int, 4> kConstants{1, 2, 3, 4};
  const Probes probes(core, buffer_offset);
  probes.Load(Argument<char*>(core, 0));
  probes.Load(Argument<char*>(core, 0) + kL2Offset);
  probes.Load(core.arguments + 8);
  probes.Load(kConstants.data());
  probes.Load(core.overflow_flags);
  return End::kReturns;
}

[[gnu::always_inline]] inline void LoadElement(const Probes& probes, int* tensor, uint32_t index) {
  probes.Load(tensor + index);  // inner
}

// As in Ascend C, where it has no probe.
[[gnu::always_inline]] inline void WriteGmByPassDCache(volatile int* word, int value) {
  *word = value;  // bypasses
}

[[gnu::always_inline]] inline void HandOver(const Core& core) {
  const Probes probes(core, 16);
  core.number == 0 ? probes.Write(Argument<int*>(core, 0)) : probes.Load(Argument<int*>(core, 0));
}

}  // namespace

#define KERNEL(name) extern "C" [[gnu::visibility("default")]] End name(const Core& core)

// (int* tensor, uint32_t number), but where they say otherwise.
KERNEL(plain) { return ReadAll(core, 16); }
KERNEL(mixed_mix_aic) { return ReadAll(core, 16); }
KERNEL(mixed_mix_aiv) { return ReadAll(core, 16); }
// (int* tensor, void* tiling)
KERNEL(tiled_7) { return ReadAll(core, 16); }
// (int* tensor, void* table, uint32_t number)
KERNEL(table) { return ReadAll(core, 24); }

KERNEL(overrun) {
  const Probes probes(core, 16);
  LoadElement(probes, Argument<int*>(core, 0), Argument<uint32_t>(core, 8));  // outer
  return End::kReturns;
}

KERNEL(loop) {
  for (uint32_t turn = Argument<uint32_t>(core, 8); turn > 0; --turn) {
    Probes(core, 16).Load(Argument<int*>(core, 0) + turn % 64);
  }
  return End::kReturns;
}

// Waits, with no records, until the host has set its tensor.
KERNEL(gate) {
  while (std::atomic_ref(*Argument<int*>(core, 0)) == 0) usleep(1000);
  Probes(core, 16).Load(core.arguments);
  return End::kReturns;
}

// Its cores below `number` set the flag that all wait for.
KERNEL(stuck) {
  const Probes probes(core, 16);
  const bool sets = core.number < Argument<uint32_t>(core, 8);
  if (sets) probes.Flag(false);
  probes.Flag(true);  // waits
  return sets ? End::kReturns : End::kHangs;
}

KERNEL(spin) {
  for (;; usleep(1000)) Probes(core, 16).Load(Argument<int*>(core, 0));  // polls
}

// The flag would be waited for after the load.
KERNEL(fault) {
  const Probes probes(core, 16);
  probes.Flag(false);
  probes.Load(Argument<int*>(core, 0) + Argument<uint32_t>(core, 8));  // faults
  return End::kFaults;
}

// Core 0 gives core 1 a word, with a flag that no record shows and without one.
KERNEL(relay) {
  HandOver(core);
  WriteGmByPassDCache(Argument<int*>(core, 0) + 32, 1);
  Probes(core, 16).Load(Argument<int*>(core, 0) + 32);
  return End::kReturns;
}
KERNEL(careless) {
  HandOver(core);
  return End::kReturns;
}

// (void* sync_address, int* in, int* out, int** table)
KERNEL(twice) {
  Probes(core, 32).Load(Argument<int*>(core, 8));
  for (int i = 0; i < 4; ++i) Argument<int*>(core, 16)[i] = 2 * Argument<int*>(core, 8)[i];
  return End::kReturns;
}

}  // namespace npusan::mock
