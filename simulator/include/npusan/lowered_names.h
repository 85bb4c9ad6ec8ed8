// How aclrtc learns the symbols of the kernels that a program names in C++.
#pragma once

namespace npusan::abi {

// An array of the kernels' addresses, which aclrtc adds to the source.
constexpr char kNamedKernels[] = "__npusan_named_kernels";

// The image's section with their symbols, in the same order. Each ends in a zero byte.
constexpr char kLoweredNamesSection[] = ".npusan.names";

}  // namespace npusan::abi
