// Stand-in for the platform queries. Its classes are laid out as Ascend C's, so that one library
// serves both headers.
#pragma once

#include <cstdint>
#include <mutex>

#include "../../platform/soc_spec.h"

#pragma GCC visibility push(default)

namespace fe {
class PlatFormInfos;
}

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };
enum class ReservedSize { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };
enum class SocVersion {
  ASCEND910,
  ASCEND910B,
  ASCEND310P,
  ASCEND310B,
  ASCEND950,
  ASCEND910_95 = ASCEND950,
  ASCEND910_93 = 11,
  RESERVED_VERSION = 99999,
};

class PlatformAscendC {
 public:
  explicit PlatformAscendC(fe::PlatFormInfos* chip) : chip_(chip) {}

  SocVersion GetSocVersion() const;
  NpuArch GetCurNpuArch() const;

  uint32_t GetCoreNum() const;
  uint32_t GetCoreNumAic() const;
  uint32_t GetCoreNumAiv() const;
  uint32_t GetCoreNumVector() const;
  uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cubes, uint32_t vectors) const;
  uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t cubes, uint32_t vectors) const;

  void GetCoreMemSize(const CoreMemType& memory, uint64_t& bytes) const;
  void GetCoreMemBw(const CoreMemType& memory, uint64_t& bytes_per_cycle) const;
  void ReserveLocalMemory(ReservedSize size);
  uint32_t GetVecRegLen() const;

  uint32_t GetLibApiWorkSpaceSize() const;
  uint32_t GetResCubeGroupWorkSpaceSize() const;
  uint32_t GetResGroupBarrierWorkSpaceSize() const;

 private:
  fe::PlatFormInfos* chip_;
  uint32_t reserved_bytes_ = 0;
};

class PlatformAscendCManager {
 public:
  // The first call decides the chip. Without a name, that is the simulated one.
  static PlatformAscendC* GetInstance(const char* chip = nullptr) {
    const std::lock_guard<std::mutex> lock(platformInitMtx);
    return platformInfo != nullptr ? platformInfo : PlatformAscendCManagerInit(chip);
  }

 private:
  static PlatformAscendC* PlatformAscendCManagerInit(const char* chip);

  static PlatformAscendC* platformInfo;
  static std::mutex platformInitMtx;
};

}  // namespace platform_ascendc

#pragma GCC visibility pop
