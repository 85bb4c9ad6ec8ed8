// Aligns two sequences by a longest common subsequence.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace npusan {

// The positions that correspond, in order. The result is the longest there is if the two differ by
// at most `most_edits`. Beyond that it is made of stretches that each are.
std::vector<std::pair<uint32_t, uint32_t>> Align(std::span<const uint32_t> a,
                                                 std::span<const uint32_t> b, int most_edits = 512);

}  // namespace npusan
