// What a program passes to an aclnn pair. The vendor's headers leave these types opaque.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

struct aclTensor {
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;  // In elements, as the offset is.
  std::vector<int64_t> storage_shape;
  int64_t offset = 0;
  int32_t type = 0;
  int32_t format = 0;
  void* data = nullptr;
};

struct aclScalar {
  int32_t type = 0;
  long double value = 0;
};

struct aclIntArray : std::vector<long double> {};
struct aclFloatArray : std::vector<long double> {};
struct aclBoolArray : std::vector<long double> {};
// These own their items.
struct aclTensorList : std::vector<const aclTensor*> {};
struct aclScalarList : std::vector<const aclScalar*> {};

namespace npusan::aclnn {

// Each stops the program for a type that the simulator lacks.
uint64_t BytesOf(int32_t type, uint64_t count);
std::string Encode(int32_t type, const std::vector<long double>& values);

}  // namespace npusan::aclnn
