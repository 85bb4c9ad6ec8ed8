// What a pass of the plugin tells the driver about each kernel.
#pragma once

#include <istream>
#include <ostream>

#include "common/host/manifest.h"

namespace npusan::plugin {

struct KernelFacts {
  Manifest::Kernel kernel;  // Has no cores if its type has yet to be inferred.
  bool has_workspace = false;
  bool uses_own_unit = false;     // It reaches the unit or the buffers of this pass's kind of core.
  bool meets_other_kind = false;  // It synchronizes a cube core with its vector cores.
};

inline std::ostream& operator<<(std::ostream& out, const KernelFacts& facts) {
  const Manifest::Kernel& kernel = facts.kernel;
  return out << kernel.name << ' ' << kernel.cubes_per_block << ' ' << kernel.vectors_per_block
             << ' ' << kernel.argument_bytes << ' ' << facts.has_workspace << ' '
             << facts.uses_own_unit << ' ' << facts.meets_other_kind << '\n';
}

inline std::istream& operator>>(std::istream& in, KernelFacts& facts) {
  Manifest::Kernel& kernel = facts.kernel;
  return in >> kernel.name >> kernel.cubes_per_block >> kernel.vectors_per_block >>
         kernel.argument_bytes >> facts.has_workspace >> facts.uses_own_unit >>
         facts.meets_other_kind;
}

}  // namespace npusan::plugin
