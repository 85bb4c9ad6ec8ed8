// The matrix product behind mmad, which takes most of a cube kernel's time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace npusan::simulator {

// Adds a times b to c, which is m by n and stored by rows. `a` has m rows and `b` has n columns, of
// k elements each, and both are used up as scratch space. Integer sums saturate.
void AddProduct(std::vector<float>& a, std::vector<float>& b, std::vector<float>& c, size_t m,
                size_t k, size_t n);
void AddProduct(std::vector<int32_t>& a, std::vector<int32_t>& b, std::vector<int32_t>& c, size_t m,
                size_t k, size_t n);

}  // namespace npusan::simulator
