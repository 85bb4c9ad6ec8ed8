#include "recorder/collector/toolkit.h"

#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/system/files.h"
#include "common/vendor/layout.h"

namespace npusan::recorder {
namespace {

// The value of the first line such as "Version=26.0.0" in any of the files.
std::string VersionIn(const std::filesystem::path& root, std::initializer_list<const char*> files) {
  for (const char* file : files) {
    const std::string text = ReadFile(root / file).value_or("");
    for (const absl::string_view line :
         absl::StrSplit(absl::StripPrefix(text, "\xef\xbb\xbf"), '\n')) {
      const std::pair<absl::string_view, absl::string_view> entry = absl::StrSplit(line, '=');
      if (absl::AsciiStrToLower(absl::StripAsciiWhitespace(entry.first)) == "version") {
        return std::string(absl::StripAsciiWhitespace(entry.second));
      }
    }
  }
  return "";
}

}  // namespace

Toolkit Toolkit::Find() {
  const char* root = std::getenv("ASCEND_HOME_PATH");
  if (root == nullptr || *root == '\0') return {};
  return {root,
          VersionIn(root, {"aarch64-linux/ascend_toolkit_install.info",
                           "x86_64-linux/ascend_toolkit_install.info",
                           "share/info/runtime/version.info", "runtime/version.info"}),
          VersionIn(root, {"share/info/mindstudio-sanitizer/version.info"})};
}

absl::StatusOr<std::string> Toolkit::ProbeLayout() const {
  if (const vendor::Layout* layout = vendor::LayoutOfVersion(sanitizer_version)) {
    return std::string(layout->name);
  }
  return absl::NotFoundError(absl::StrCat(
      root.empty() ? "ASCEND_HOME_PATH is not set, so the probes' layout is unknown. Source the "
                     "toolkit's set_env.sh, or name the layout"
      : sanitizer_version.empty()
          ? "the toolkit has no share/info/mindstudio-sanitizer/version.info, so the probes' "
            "layout is unknown. If you know it, name it"
          : absl::StrCat("the probes' layout in msSanitizer ", sanitizer_version,
                         " is unknown. Build with a known release, and name it"),
      " with --probe-layout (", vendor::LayoutNames(), ")"));
}

}  // namespace npusan::recorder
