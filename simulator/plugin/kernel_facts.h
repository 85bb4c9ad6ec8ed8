// What a pass of the plugin tells the driver about each kernel.
#pragma once

#include <istream>
#include <ostream>

#include "common/image/manifest.h"

namespace npusan::plugin {

struct KernelFacts {
  Manifest::Kernel kernel;  // Has no cores if its type has yet to be inferred.
  bool has_workspace = false;
  bool uses_own_unit = false;     // It reaches the unit or the buffers of this pass's kind of core.
  bool meets_other_kind = false;  // It synchronizes a cube core with its vector cores.
};

inline std::ostream& operator<<(std::ostream& out, const KernelFacts& facts) {
  return out << facts.has_workspace << ' ' << facts.uses_own_unit << ' ' << facts.meets_other_kind
             << ' ' << facts.kernel << '\n';
}

inline std::istream& operator>>(std::istream& in, KernelFacts& facts) {
  return in >> facts.has_workspace >> facts.uses_own_unit >> facts.meets_other_kind >> facts.kernel;
}

}  // namespace npusan::plugin
