// Answers the platform queries from the table of chips, where there is no CANN installation.
#include "stand_ins/tiling/platform/platform_ascendc.h"

#include <dlfcn.h>

#include <array>

#include "common/isa/chip.h"
#include "runtime/rt.h"
#include "simulator/chip/chip_choice.h"

class fe::PlatFormInfos : public npusan::Chip {};

namespace platform_ascendc {
namespace {

using npusan::Space;

constexpr uint32_t kMib = 1 << 20;
constexpr uint32_t kAtlasA2 = 2201;

// A program with SIMT code is on another chip than the chosen one, which only its runtime knows.
std::string SimulatedModel() {
  const auto ask =
      reinterpret_cast<decltype(&rtGetSocVersion)>(dlsym(RTLD_DEFAULT, "rtGetSocVersion"));
  std::array<char, 64> name{};
  return ask != nullptr && ask(name.data(), name.size()) == RT_ERROR_NONE
             ? name.data()
             : npusan::simulator::ChosenModel();
}

}  // namespace

// Atlas A3 gives the same answer as A2.
SocVersion PlatformAscendC::GetSocVersion() const {
  return chip_->architecture == kAtlasA2 ? SocVersion::ASCEND910B : SocVersion::ASCEND950;
}

NpuArch PlatformAscendC::GetCurNpuArch() const { return static_cast<NpuArch>(chip_->architecture); }

uint32_t PlatformAscendC::GetCoreNum() const { return chip_->vector_cores; }
uint32_t PlatformAscendC::GetCoreNumAic() const { return chip_->cube_cores; }
uint32_t PlatformAscendC::GetCoreNumAiv() const { return chip_->vector_cores; }
// This counts a kind of core that only the Ascend 310P has.
uint32_t PlatformAscendC::GetCoreNumVector() const { return 0; }

uint32_t PlatformAscendC::CalcTschNumBlocks(uint32_t slices, uint32_t cubes,
                                            uint32_t vectors) const {
  if (cubes == 0 || vectors < cubes) return slices;
  const uint32_t per_block = vectors / cubes, blocks = (slices + per_block - 1) / per_block;
  return per_block == 2 && blocks > cubes ? 0 : blocks;
}

uint32_t PlatformAscendC::CalcTschBlockDim(uint32_t slices, uint32_t cubes,
                                           uint32_t vectors) const {
  return CalcTschNumBlocks(slices, cubes, vectors);
}

void PlatformAscendC::GetCoreMemSize(const CoreMemType& memory, uint64_t& bytes) const {
  const auto capacity = [this](Space space) { return chip_->capacity[Index(space)]; };
  // The Matmul library keeps the end of both for its messages.
  const uint64_t kept = chip_->architecture == kAtlasA2 ? 256 : 0;
  switch (memory) {
    case CoreMemType::L0_A:
      bytes = capacity(Space::kL0A);
      break;
    case CoreMemType::L0_B:
      bytes = capacity(Space::kL0B);
      break;
    case CoreMemType::L0_C:
      bytes = capacity(Space::kL0C);
      break;
    case CoreMemType::L1:
      bytes = capacity(Space::kL1) - kept;
      break;
    case CoreMemType::L2:
      bytes = chip_->l2_bytes;
      break;
    case CoreMemType::UB:
      bytes = capacity(Space::kUb) - kept - reserved_bytes_;
      break;
    case CoreMemType::HBM:
      bytes = chip_->gm_bytes;
      break;
    case CoreMemType::FB:
      bytes = capacity(Space::kFixpipe);
      break;
    case CoreMemType::BT:
      bytes = capacity(Space::kBias);
      break;
    case CoreMemType::RESERVED:
      bytes = 0;
      break;
  }
}

void PlatformAscendC::GetCoreMemBw(const CoreMemType& memory, uint64_t& bytes_per_cycle) const {
  if (chip_->architecture != kAtlasA2)
    npusan::simulator::ExitForLackOf("GetCoreMemBw for this chip");
  bytes_per_cycle = memory == CoreMemType::L2 ? 110 : memory == CoreMemType::HBM ? 32 : 0;
}

void PlatformAscendC::ReserveLocalMemory(ReservedSize size) {
  reserved_bytes_ = 8192U << static_cast<int>(size);
}

// Only the Ascend 950 has vector registers.
uint32_t PlatformAscendC::GetVecRegLen() const { return chip_->architecture == kAtlasA2 ? 0 : 256; }

uint32_t PlatformAscendC::GetLibApiWorkSpaceSize() const { return 16 * kMib; }
uint32_t PlatformAscendC::GetResCubeGroupWorkSpaceSize() const { return kMib; }
uint32_t PlatformAscendC::GetResGroupBarrierWorkSpaceSize() const { return kMib; }

PlatformAscendC* PlatformAscendCManager::platformInfo = nullptr;
std::mutex PlatformAscendCManager::platformInitMtx;

PlatformAscendC* PlatformAscendCManager::PlatformAscendCManagerInit(const char* name) {
  const auto found = npusan::FindChip(name != nullptr ? name : SimulatedModel());
  if (!found) return nullptr;
  static fe::PlatFormInfos chip{*found};
  static PlatformAscendC platform(&chip);
  return platformInfo = &platform;
}

}  // namespace platform_ascendc
