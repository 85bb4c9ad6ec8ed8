#include "simulator/compiler/overlay.h"

#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/system/files.h"
#include "simulator/compiler/source_files.h"
#include "simulator/compiler/source_rewriter.h"

namespace npusan::compiler {
namespace {

namespace fs = std::filesystem;

// The blank line ends any line that the source leaves continued.
constexpr char kEpilogue[] =
    "\n\n#ifdef NPUSAN_DEVICE_PASS\n#include NPUSAN_EPILOGUE\n#endif\n"
    "#ifdef NPUSAN_LAUNCHERS\n#include NPUSAN_LAUNCHERS\n#endif\n";

// Only between double quotes does clang take bytes that are not UTF-8.
std::string YamlString(const fs::path& path) {
  return '"' + absl::StrReplaceAll(path.string(), {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}}) +
         '"';
}

std::string Entry(const fs::path& name, const fs::path& contents) {
  return absl::StrCat("{ type: file, name: ", YamlString(name),
                      ", external-contents: ", YamlString(contents), " },\n");
}

}  // namespace

absl::StatusOr<Overlay> MakeOverlay(const fs::path& source,
                                    const std::vector<fs::path>& include_folders,
                                    const std::vector<fs::path>& forced_includes,
                                    const AscendcHeaders& ascendc, const fs::path& scratch) {
  Overlay overlay{scratch / "overlay.yaml"};
  std::string entries;
  std::set<fs::path> seen;
  const auto serve = [&](const fs::path& name, std::string_view text) {
    const fs::path copy = scratch / absl::StrCat("rewritten", seen.size());
    entries += Entry(name, copy);
    return WriteFile(copy, text);
  };
  for (const auto& [name, text] : ascendc.hooked) {
    seen.insert(name);
    NPUSAN_RETURN_IF_ERROR(serve(name, text));
  }
  // Gives an empty result for a file that it has seen.
  const auto rewrite = [&](const fs::path& path) -> absl::StatusOr<RewrittenSource> {
    const fs::path name = fs::absolute(path).lexically_normal();
    if (!seen.insert(name).second) return RewrittenSource();
    const auto text = ReadFile(path);
    if (!text.ok()) return text.status();
    RewrittenSource rewritten = RewriteSource(WithLineFeeds(*text));
    if (path == source) rewritten.text += kEpilogue;
    if (rewritten.text != *text) NPUSAN_RETURN_IF_ERROR(serve(name, rewritten.text));
    return rewritten;
  };

  std::vector<fs::path> pending{source};
  const auto follow = [&](const fs::path& name, const fs::path& beside) {
    std::vector<fs::path> folders = include_folders;
    folders.push_back(beside);
    for (const fs::path& folder : folders) {
      std::error_code ignored;
      if (fs::is_regular_file(folder / name, ignored)) pending.push_back(folder / name);
    }
  };
  for (const fs::path& name : forced_includes) follow(name, ".");
  for (size_t next = 0; next < pending.size(); ++next) {
    const fs::path file = std::move(pending[next]);
    const auto rewritten = rewrite(file);
    if (!rewritten.ok()) return rewritten.status();
    // Headers that host and device code share often hold device functions under an #if.
    overlay.has_device_code |=
        rewritten->has_kernels || (next == 0 && rewritten->has_device_functions);
    overlay.names_cube_kernels |= rewritten->names_cube_kernels;
    overlay.names_vector_kernels |= rewritten->names_vector_kernels;
    if (overlay.simd_evidence.empty() && !rewritten->simd_name.empty()) {
      overlay.simd_evidence = file.string() + " uses " + rewritten->simd_name;
    }
    for (const std::string& name : rewritten->includes) {
      overlay.has_device_code |= next == 0 && name == "kernel_operator.h";
      NPUSAN_RETURN_IF_ERROR(ForwardHeader(ascendc, name));
      follow(name, file.parent_path());
    }
  }
  for (const fs::path& file : ascendc.files_to_rewrite) {
    NPUSAN_RETURN_IF_ERROR(rewrite(file).status());
  }
  NPUSAN_RETURN_IF_ERROR(
      WriteFile(overlay.description,
                "{ version: 0, use-external-names: false, roots: [\n" + entries + "] }"));
  return overlay;
}

}  // namespace npusan::compiler
