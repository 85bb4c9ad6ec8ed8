#include "simulator/cases/library.h"

#include <set>

#include "simulator/cases/refusal.h"
#include "simulator/compiler/ascendc_headers.h"
#include "simulator/compiler/options.h"

namespace npusan::operators {

namespace fs = std::filesystem;
using compiler::operator+;  // NOLINT(misc-unused-using-decls): the check misses operators.

fs::path KernelFolder(const fs::path& kernel) {
  fs::path folder = fs::absolute(kernel).lexically_normal().parent_path();
  while (folder.has_relative_path() && folder.filename() != "op_kernel")
    folder = folder.parent_path();
  return folder.has_relative_path() ? folder : fs::path();
}

fs::path LibraryRoot(const fs::path& project) {
  constexpr int kMostLevels = 4;
  fs::path root = project;
  std::error_code absent;
  for (int level = 0; level <= kMostLevels; ++level, root = root.parent_path()) {
    if (fs::exists(root / "cmake/variables.cmake", absent)) return root;
  }
  return project;
}

fs::path FindInLibrary(const fs::path& root, const std::string& name) {
  std::error_code unreadable;
  if (fs::is_directory(root / name, unreadable)) return root / name;
  for (const fs::path& group : std::set<fs::path>(fs::directory_iterator(root, unreadable), {})) {
    if (group.filename() != "examples" && fs::is_directory(group / name, unreadable)) {
      return group / name;
    }
  }
  return {};
}

fs::path InstallationOf(const compiler::Words& flags) {
  const fs::path named =
      Must(compiler::ParseOptions(flags + compiler::Words{"--print-link-flags"})).ascendc;
  const fs::path ascendc = named.empty() ? named : Must(compiler::FindAscendc(named));
  return ascendc.filename() == "asc" ? ascendc.parent_path() : fs::path();
}

}  // namespace npusan::operators
