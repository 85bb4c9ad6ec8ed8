// Operands of the vector unit. Strides count 32-byte blocks.
#pragma once

#include "common/isa/operand.h"

namespace npusan::forms {

// What vcmax and vcmin write for each repeat.
enum ExtremeOrder : uint8_t { kValueIndex, kIndexValue, kValueOnly, kIndexOnly };

// Where vsel finds its bits, and its second candidate.
enum SelectMode : uint8_t {
  kBitsInRegister,     // The compare mask serves every repeat.
  kScalarInRegister,   // src1 is the bit string, and the compare mask holds the other candidate.
  kAddressInRegister,  // The compare mask holds the address of the bit string.
};

// The lanes that a built-in pattern of vreducev2 keeps: `first`, and every `step`th after it.
struct KeptLanes {
  uint64_t first;
  uint64_t step;

  static constexpr KeptLanes Of(uint64_t pattern) {
    if (pattern == 7) return {0, 1};
    return pattern <= 2 ? KeptLanes{pattern - 1, 2} : KeptLanes{pattern - 3, 4};
  }
};

// A sorted record is a score, then from its fifth byte an index.
constexpr uint64_t kRecordBytes = 8;
constexpr uint64_t kSortedPerRepeat = 32;
// A table of quantization parameters has one word for each lane of a block.
constexpr uint64_t kQuantizeTableWords = 16;

// clang-format off
#define NPUSAN_REPEATS(F) F(repeats, kU8.Packed(0, 63, 56))
#define NPUSAN_DST_REPEAT(F) F(dst_repeat, kU16.Packed(0, 39, 32).Upper(55, 52))

#define NPUSAN_UNARY_STRIDES(F)                                                       \
  NPUSAN_REPEATS(F) F(dst_block, kU16.Packed(0, 15, 0))                               \
  F(src_block, kU16.Packed(0, 31, 16)) NPUSAN_DST_REPEAT(F)                           \
  F(src_repeat, kU16.Packed(0, 51, 40))

#define NPUSAN_UNARY(F) F(dst, kAddress) F(src, kAddress) NPUSAN_UNARY_STRIDES(F)
NPUSAN_FORM(Unary, NPUSAN_UNARY);
NPUSAN_FORM(Convert, NPUSAN_UNARY);
NPUSAN_FORM(Quantize, NPUSAN_UNARY);
NPUSAN_FORM(CopyLanes, NPUSAN_UNARY);

#define NPUSAN_WITH_SCALAR(F)                                                         \
  F(dst, kAddress) F(src, kAddress) F(scalar, kScalar) NPUSAN_UNARY_STRIDES(F)
NPUSAN_FORM(WithScalar, NPUSAN_WITH_SCALAR);
NPUSAN_FORM(ScaleAndAdd, NPUSAN_WITH_SCALAR);
NPUSAN_FORM(CompareWithScalar, NPUSAN_WITH_SCALAR);

#define NPUSAN_SHIFT(F)                                                               \
  F(dst, kAddress) F(src, kAddress) F(distance, kShiftDistance.BesideWords())         \
  NPUSAN_UNARY_STRIDES(F) F(rounds, kBool.Optional().BesideWords())
NPUSAN_FORM(Shift, NPUSAN_SHIFT);

#define NPUSAN_DUPLICATE(F) F(dst, kAddress) F(scalar, kScalar) NPUSAN_UNARY_STRIDES(F)
NPUSAN_FORM(Duplicate, NPUSAN_DUPLICATE);

#define NPUSAN_TWO_SOURCES(F)                                                         \
  F(src0, kAddress) F(src1, kAddress) NPUSAN_REPEATS(F)                               \
  F(dst_block, kU8.Packed(0, 7, 0)) F(src0_block, kU8.Packed(0, 15, 8))               \
  F(src1_block, kU8.Packed(0, 23, 16)) F(dst_repeat, kU8.Packed(0, 31, 24))           \
  F(src0_repeat, kU8.Packed(0, 39, 32)) F(src1_repeat, kU8.Packed(0, 47, 40))
NPUSAN_FORM(CompareIntoRegister, NPUSAN_TWO_SOURCES);

#define NPUSAN_BINARY(F) F(dst, kAddress) NPUSAN_TWO_SOURCES(F)
NPUSAN_FORM(Binary, NPUSAN_BINARY);
NPUSAN_FORM(MultiplyAdd, NPUSAN_BINARY);
NPUSAN_FORM(Compare, NPUSAN_BINARY);

#define NPUSAN_NARROWING(F) NPUSAN_BINARY(F) F(high_half, kBool.BesideWords())
NPUSAN_FORM(Narrowing, NPUSAN_NARROWING);
NPUSAN_FORM(QuantizeBinary, NPUSAN_NARROWING);

#define NPUSAN_SCALE(F) F(value, kU64)
NPUSAN_REGISTER_FORM(Scale, NPUSAN_SCALE);

// `dst_repeat` counts in all the results of one repeat.
#define NPUSAN_REDUCE(F)                                                              \
  F(dst, kAddress) F(src, kAddress) NPUSAN_REPEATS(F)                                 \
  F(dst_repeat, kU16.Packed(0, 15, 0)) F(src_block, kU16.Packed(0, 31, 16))           \
  F(src_repeat, kU16.Packed(0, 47, 32))
NPUSAN_FORM(ReduceParts, NPUSAN_REDUCE);

#define NPUSAN_SUM_REPEATS(F) NPUSAN_REDUCE(F) F(into_register, kBool.Optional().BesideWords())
NPUSAN_FORM(SumRepeats, NPUSAN_SUM_REPEATS);

#define NPUSAN_FIND_EXTREME(F) NPUSAN_REDUCE(F) F(order, kU8.Optional().BesideWords())
NPUSAN_FORM(FindExtreme, NPUSAN_FIND_EXTREME);

#define NPUSAN_COMPARE_MASK(F) F(address, kAddress)
NPUSAN_FORM(StoreCompareMask, NPUSAN_COMPARE_MASK);
NPUSAN_FORM(LoadCompareMask, NPUSAN_COMPARE_MASK);

// With kAddressInRegister, the list holds that address.
#define NPUSAN_SELECT(F) NPUSAN_BINARY(F) F(mode, kU8.Enumerated().Optional().Packed(0, 49, 48))
NPUSAN_FORM(Select, NPUSAN_SELECT);

// With pattern 0, `bits` says which lanes to keep, and the list holds how many those are.
#define NPUSAN_COMPACT(F)                                                             \
  F(dst, kAddress) F(src, kAddress) F(bits, kAddress)                                 \
  F(repeats, kU16.Packed(0, 7, 0).Upper(63, 56)) F(src_block, kU8.Packed(0, 15, 8))   \
  F(pattern, kU8.Enumerated().Packed(0, 23, 16).AtMost(7))                            \
  F(src_repeat, kU16.Packed(0, 39, 24)) F(bits_repeat, kU16.Packed(0, 55, 40))
NPUSAN_FORM(Compact, NPUSAN_COMPACT);

#define NPUSAN_BROADCAST(F)                                                           \
  F(dst, kAddress) F(src, kAddress) F(dst_block, kU16.Packed(0, 15, 0))               \
  NPUSAN_DST_REPEAT(F) NPUSAN_REPEATS(F)
NPUSAN_FORM(Broadcast, NPUSAN_BROADCAST);

// The list holds the offsets that are used, two to a word.
#define NPUSAN_GATHER_START(F)                                                        \
  F(dst, kAddress) F(offsets, kAddress) F(base, kU32.Packed(0, 31, 0)) NPUSAN_DST_REPEAT(F)
#define NPUSAN_GATHER(F) NPUSAN_GATHER_START(F) NPUSAN_REPEATS(F)
NPUSAN_FORM(Gather, NPUSAN_GATHER);
#define NPUSAN_GATHER_BLOCKS(F)                                                       \
  NPUSAN_GATHER_START(F) F(dst_block, kU8.Packed(0, 47, 40)) NPUSAN_REPEATS(F)
NPUSAN_FORM(GatherBlocks, NPUSAN_GATHER_BLOCKS);

#define NPUSAN_TRANSPOSE(F) F(dst, kAddress) F(src, kAddress)
NPUSAN_FORM(Transpose, NPUSAN_TRANSPOSE);

// Each side is 16 rows, whose addresses are in the register that it names and the next. If any
// register was loaded from memory, the list holds the words of all eight.
#define NPUSAN_TRANSPOSE_ROWS(F)                                                      \
  F(dst_register, kU8.BesideWords()) F(src_register, kU8.BesideWords())               \
  NPUSAN_REPEATS(F) F(dst_repeat, kU16.Packed(0, 15, 0))                              \
  F(src_repeat, kU16.Packed(0, 31, 16))
NPUSAN_FORM(TransposeRows, NPUSAN_TRANSPOSE_ROWS);
#define NPUSAN_TRANSPOSE_HALF_ROWS(F)                                                 \
  NPUSAN_TRANSPOSE_ROWS(F) F(dst_high_half, kBool.BesideWords())                      \
  F(src_high_half, kBool.BesideWords())
NPUSAN_FORM(TransposeHalfRows, NPUSAN_TRANSPOSE_HALF_ROWS);

// Eight addresses, two to a word.
#define NPUSAN_ROW_ADDRESSES(F)                                                       \
  F(name, kU8) F(pair0, kU64) F(pair1, kU64) F(pair2, kU64) F(pair3, kU64)
NPUSAN_REGISTER_FORM(RowAddresses, NPUSAN_ROW_ADDRESSES);

#define NPUSAN_LOAD_ROW_ADDRESSES(F) F(name, kU8) F(src, kAddress) F(high_half, kBool)
NPUSAN_FORM(LoadRowAddresses, NPUSAN_LOAD_ROW_ADDRESSES);

#define NPUSAN_SORT(F) F(dst, kAddress) F(scores, kAddress) F(indices, kAddress) F(repeats, kU8)
NPUSAN_FORM(Sort, NPUSAN_SORT);

// `lengths` has 16 bits for each source. `config` holds the repeats in bits 7:0, and in 11:8 which
// sources are valid. With bit 12 the merge stops when a source ends, and the list holds the lengths
// that it consumed.
#define NPUSAN_MERGE(F)                                                               \
  F(dst, kAddress) F(src0, kAddress) F(src1, kAddress) F(src2, kAddress)              \
  F(src3, kAddress) F(lengths, kU64) F(config, kU64)
NPUSAN_FORM(Merge, NPUSAN_MERGE);
// clang-format on

}  // namespace npusan::forms
