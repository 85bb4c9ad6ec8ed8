// The numbers and files that a case's tensors are made of.
#include <cmath>

#include "common/system/npy.h"
#include "gmock/gmock.h"
#include "simulator/cases/element_type.h"

namespace npusan::operators {
namespace {

using ::testing::HasSubstr;

uint16_t BitsOf(const ElementType& type, Number value) {
  uint16_t bits = 0;
  type.Store(value, reinterpret_cast<char*>(&bits), 0);
  return bits;
}

Number ValueOf(const ElementType& type, uint16_t bits) {
  return type.Load(reinterpret_cast<const char*>(&bits), 0);
}

TEST(ElementTypeTest, ShortFloatsRoundToNearestEven) {
  const ElementType &half = *TypeNamed("float16"), &bfloat = *TypeNamed("bfloat16");
  EXPECT_EQ(ValueOf(half, 0x7bff), 65504);
  EXPECT_EQ(ValueOf(half, 0x8001), -0x1p-24);
  EXPECT_EQ(ValueOf(bfloat, 0x3fc0), 1.5);
  EXPECT_TRUE(half.Holds(65519) && !half.Holds(65520) && half.Holds(NAN));
  for (const ElementType* type : {&half, &bfloat}) {
    for (uint16_t bits = 0; std::isfinite(ValueOf(*type, bits + 1)); ++bits) {
      const Number low = ValueOf(*type, bits), high = ValueOf(*type, bits + 1);
      ASSERT_EQ(BitsOf(*type, -low), bits | 0x8000);
      ASSERT_EQ(BitsOf(*type, (low + high) / 2), bits + bits % 2);
    }
    EXPECT_TRUE(std::isnan(ValueOf(*type, BitsOf(*type, NAN))));
  }
}

TEST(ElementTypeTest, IntegersAreExactAndPackLowFirst) {
  const ElementType &int4 = *TypeNamed("int4"), &wide = *TypeNamed("uint64");
  char bytes[8] = {};
  int4.Store(-8, bytes, 0);
  int4.Store(7, bytes, 1);
  EXPECT_EQ(bytes[0], 0x78);
  EXPECT_EQ(int4.Load(bytes, 0), -8);
  EXPECT_FALSE(int4.Holds(8) || wide.Holds(-1) || wide.Holds(0x1p64) || wide.Holds(NAN));
  wide.Store(UINT64_MAX, bytes, 0);
  EXPECT_EQ(static_cast<uint64_t>(wide.Load(bytes, 0)), UINT64_MAX);
}

TEST(NpyTest, AnyOrderOfBytesAndAxesReadsAlike) {
  std::string file = NpyHeader('i', 2, {2, 3}), error;
  EXPECT_EQ(file.size() % 64, 0);
  file.replace(file.find("<i2"), 3, ">i2").replace(file.find("False"), 5, "True ");
  file += "AaDdBbEeCcFf";
  EXPECT_EQ(ParseNpy(file, error).value().bytes, "aAbBcCdDeEfF");
  for (size_t size = 0; size < file.size(); ++size) {
    EXPECT_FALSE(ParseNpy(file.substr(0, size), error)) << size;
  }
  EXPECT_THAT(error, HasSubstr("11 bytes of data, but its shape needs 12"));
  EXPECT_FALSE(ParseNpy(NpyHeader('O', 8, {}) + "12345678", error));
}

}  // namespace
}  // namespace npusan::operators
