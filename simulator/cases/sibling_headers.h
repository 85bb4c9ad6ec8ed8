// The headers that a kernel takes from other operators of its library.
//
// The vendor's build copies each op_kernel folder to ascendc/OPERATOR, so a kernel includes
// "../other/x.h" for a file that lies at other/op_kernel/x.h, anywhere in the library. The headers
// that all operators share go to ascendc/inc and ascendc/common, which is on the include path.
#pragma once

#include <filesystem>

#include "simulator/compiler/words.h"

namespace npusan::operators {

// Writes a header below `scratch` for each such include, which leads to the real file, so that
// findings cite that. Returns the compiler flags that make them visible. `installation` may be
// empty.
compiler::Words ForwardSiblingHeaders(const std::filesystem::path& kernel,
                                      const std::filesystem::path& installation,
                                      const std::filesystem::path& scratch);

}  // namespace npusan::operators
