#include "simulator/operators/output_folder.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/system/files.h"
#include "simulator/operators/refusal.h"

namespace npusan::operators {
namespace {

namespace fs = std::filesystem;

constexpr char kList[] = ".npusan-outputs";

std::string LineOf(const std::string& tensor, const std::string& contents) {
  return absl::StrCat(tensor, " ", std::hash<std::string>()(contents), "\n");
}

}  // namespace

bool OutputFolder::MayReplace(const std::string& tensor) const {
  if (!fs::exists(fs::symlink_status(FileOf(tensor)))) return true;
  const auto contents = ReadFile(FileOf(tensor));
  return contents.ok() && absl::StrContains("\n" + ReadFile(path_ / kList).value_or(""),
                                            "\n" + LineOf(tensor, *contents));
}

void OutputFolder::Save(const std::string& tensor, const std::string& contents) const {
  fs::create_directories(path_);
  const std::string earlier = ReadFile(path_ / kList).value_or("");
  std::string list = LineOf(tensor, contents);
  for (const absl::string_view line : absl::StrSplit(earlier, '\n', absl::SkipEmpty())) {
    if (!absl::StartsWith(line, tensor + " ")) absl::StrAppend(&list, line, "\n");
  }
  Must(WriteFile(path_ / kList, list));
  Must(WriteFile(FileOf(tensor), contents));
}

}  // namespace npusan::operators
