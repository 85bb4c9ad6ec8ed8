#include "aclrtlaunch_fill.h"
#include "check_fill.h"
#include "opdev/bfloat16.h"
#include "opdev/fp16_t.h"
#include "tiling/platform/platform_ascendc.h"

int main(int argc, char**) {
  const auto* chip = platform_ascendc::PlatformAscendCManager::GetInstance();
  uint64_t ub_bytes = 0;
  chip->GetCoreMemSize(platform_ascendc::CoreMemType::UB, ub_bytes);
  std::printf("%u cores, %d bytes\n", chip->GetCoreNumAic(), static_cast<int>(ub_bytes));
  for (const float number : {2049.0F, 2051.0F, -1e-7F, 65520.0F}) {
    std::printf("%g %g, ", float{op::fp16_t(number)}, float{op::bfloat16(number)});
  }
  std::printf("%g\n", float{op::fp16_t(2048) + op::fp16_t(1)});
  return CheckFill(argc, [](aclrtStream stream, void* out, FillTiling tiling) {
    aclrtlaunch_fill(1, stream, out, &tiling);
  });
}
