#include "common/isa/hardware.h"

namespace npusan {

std::string_view NameOf(Space space) {
  constexpr std::array<std::string_view, kSpaceCount> kNames{"none", "GM", "L1", "L0A", "L0B",
                                                             "L0C",  "UB", "BT", "FB"};
  return kNames[Index(space)];
}

std::string_view NameOf(Pipe pipe) {
  constexpr std::array<std::string_view, kPipeCount + 1> kNames{"S",    "V",    "M",   "MTE1",
                                                                "MTE2", "MTE3", "FIX", "ALL"};
  return kNames[Index(pipe)];
}

std::string_view NameOf(CoreKind kind) { return kind == CoreKind::kVector ? "vector" : "cube"; }

std::string_view NameOf(Type type) {
  constexpr std::array<std::string_view, kTypeCount> kNames{
      "void", "s8", "u8", "s16", "u16", "s32", "u32", "s64", "u64", "f16", "bf16", "f32", "s4"};
  return kNames[Index(type)];
}

uint32_t DefaultAlignment(Space space) {
  constexpr std::array<uint32_t, kSpaceCount> kBytes{1, 1, 32, 512, 512, 64, 32, 64, 128};
  return kBytes[Index(space)];
}

}  // namespace npusan
