#include "simulator/compiler/overlay.h"

#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/system/files.h"
#include "simulator/compiler/source_rewriter.h"

namespace npusan::compiler {
namespace {

namespace fs = std::filesystem;

std::string YamlString(const fs::path& path) {
  return "'" + absl::StrReplaceAll(path.string(), {{"'", "''"}}) + "'";
}

}  // namespace

absl::StatusOr<Overlay> MakeOverlay(const fs::path& source,
                                    const std::vector<fs::path>& include_folders,
                                    const fs::path& scratch) {
  Overlay overlay{scratch / "overlay.yaml"};
  std::string entries;
  std::set<fs::path> seen;
  for (std::vector<fs::path> pending{source}; !pending.empty();) {
    const fs::path file = fs::absolute(pending.back()).lexically_normal();
    pending.pop_back();
    if (!seen.insert(file).second) continue;
    const auto text = ReadFile(file);
    if (!text.ok()) return text.status();
    const RewrittenSource rewritten = RewriteSource(*text);
    overlay.has_device_code |= rewritten.has_device_code;
    if (rewritten.text != *text) {
      const fs::path copy = scratch / absl::StrCat("rewritten", seen.size());
      NPUSAN_RETURN_IF_ERROR(WriteFile(copy, rewritten.text));
      absl::StrAppend(&entries, "{ type: file, name: ", YamlString(file),
                      ", external-contents: ", YamlString(copy), " },\n");
    }
    std::vector<fs::path> folders = include_folders;
    folders.push_back(file.parent_path());
    for (const std::string& name : rewritten.includes) {
      for (const fs::path& folder : folders) {
        std::error_code ignored;
        if (fs::is_regular_file(folder / name, ignored)) pending.push_back(folder / name);
      }
    }
  }
  NPUSAN_RETURN_IF_ERROR(
      WriteFile(overlay.description,
                "{ version: 0, use-external-names: false, roots: [\n" + entries + "] }"));
  return overlay;
}

}  // namespace npusan::compiler
