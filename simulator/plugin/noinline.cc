// Records which functions the vendor's compiler could not inline, and so could not synchronize.
#include <algorithm>

#include "common/image/manifest.h"
#include "simulator/plugin/plugin.h"

namespace npusan::plugin {

void SetApartNoinline(llvm::Module& module, const std::vector<Kernel>& kernels) {
  for (llvm::Function& function : module) {
    if (!function.isDeclaration() && !function.hasSection() && !function.hasOptNone() &&
        function.hasFnAttribute(llvm::Attribute::NoInline) &&
        std::ranges::count(kernels, &function, &Kernel::function) == 0) {
      function.setSection(kNoinlineSection);
    }
  }
}

}  // namespace npusan::plugin
