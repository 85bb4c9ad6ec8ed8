#include "simulator/cases/sibling_headers.h"

#include <algorithm>
#include <set>

#include "common/system/files.h"
#include "simulator/cases/library.h"
#include "simulator/cases/refusal.h"
#include "simulator/compiler/source_files.h"
#include "simulator/compiler/source_rewriter.h"

namespace npusan::operators {
namespace {

namespace fs = std::filesystem;

// A library keeps its operators up to this many folders deep, and an include goes up no further.
constexpr int kMostLevels = 3;

bool IsFile(const fs::path& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent);
}

// `staged` is OPERATOR/FILE. The nearest operator of that name that has the file wins.
fs::path FindSibling(const fs::path& project, const fs::path& staged) {
  const fs::path name = *staged.begin();
  const fs::path inner = name / "op_kernel" / staged.lexically_relative(name);
  fs::path root = project;
  for (int level = 0; level < kMostLevels && root.has_relative_path(); ++level) {
    root = root.parent_path();
    if (IsFile(root / inner)) return root / inner;
    std::error_code unreadable;
    std::set<fs::path> groups(fs::directory_iterator(root, unreadable), {});
    const auto found =
        std::ranges::find_if(groups, [&](auto& group) { return IsFile(group / inner); });
    if (found != groups.end()) return *found / inner;
    if (fs::exists(root / "scripts/kernel", unreadable) || fs::exists(root / ".git", unreadable))
      break;
  }
  return {};
}

// The folders that the vendor's builds copy to ascendc/common and ascendc/inc.
std::vector<fs::path> SharedFolders(const fs::path& project, const fs::path& installation) {
  if (project.empty()) return {};
  const fs::path root = LibraryRoot(project);
  std::vector<fs::path> folders{root / "common/include/kernel", root / "common/inc/op_kernel",
                                root / "utils/inc/kernel"};
  if (!installation.empty()) {
    folders.insert(folders.end(),
                   {installation / "include/op_common", installation / "pkg_inc/op_common"});
  }
  std::erase_if(folders, [](const fs::path& folder) { return !fs::is_directory(folder); });
  return folders;
}

fs::path FindStaged(const fs::path& project, const std::vector<fs::path>& shared,
                    const fs::path& staged) {
  const fs::path name = *staged.begin();
  fs::path sibling = FindSibling(project, staged);
  if (!sibling.empty() || (name != "inc" && name != "common")) return sibling;
  for (const fs::path& folder : shared) {
    if (IsFile(folder / staged.lexically_relative(name))) {
      return folder / staged.lexically_relative(name);
    }
  }
  return {};
}

}  // namespace

compiler::Words ForwardSiblingHeaders(const fs::path& kernel, const fs::path& installation,
                                      const fs::path& scratch) {
  const fs::path project = KernelFolder(kernel).parent_path();
  const std::vector<fs::path> shared = SharedFolders(project, installation);
  const fs::path top = scratch / "siblings", innermost = top / "1/2/3";
  bool has_any = false;
  std::vector<fs::path> pending{fs::absolute(kernel).lexically_normal()};
  for (std::set<fs::path> seen; !project.empty() && !pending.empty();) {
    const fs::path file = std::move(pending.back());
    pending.pop_back();
    const fs::path folder = KernelFolder(file);
    if (!seen.insert(file).second || folder.empty()) continue;
    const fs::path beside =
        folder.parent_path().filename() / file.parent_path().lexically_relative(folder);
    for (const std::string& name :
         compiler::RewriteSource(compiler::WithLineFeeds(Must(ReadFile(file)))).includes) {
      fs::path found = (file.parent_path() / name).lexically_normal();
      if (!IsFile(found)) found = (folder / name).lexically_normal();
      const fs::path forward = (innermost / name).lexically_normal();
      if (!IsFile(found) && name.starts_with("../") && forward.string().starts_with(top.string())) {
        // The operator's own folder is on the include path too.
        found = FindStaged(project, shared, (beside / name).lexically_normal());
        if (found.empty())
          found = FindStaged(project, shared, (fs::path("own") / name).lexically_normal());
        if (found.empty()) continue;
        fs::create_directories(innermost);
        fs::create_directories(forward.parent_path());
        Must(WriteFile(forward, "#include \"" + found.string() + "\"\n"));
        has_any = true;
      }
      if (IsFile(found)) pending.push_back(found);
    }
  }
  compiler::Words flags;
  if (has_any) flags.push_back("-I" + innermost.string());
  // The kernel may lie in a folder for its chip.
  if (!project.empty()) flags.push_back("-I" + KernelFolder(kernel).string());
  for (const fs::path& folder : shared) flags.push_back("-I" + folder.string());
  return flags;
}

}  // namespace npusan::operators
