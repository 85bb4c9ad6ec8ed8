#include "simulator/cases/output_folder.h"

#include <unistd.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/system/files.h"
#include "common/system/output_file.h"
#include "simulator/cases/refusal.h"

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

void OutputFolder::MakeRoom(const std::string& tensor) const {
  std::error_code error;
  fs::create_directories(path_, error);
  if (!error && access(path_.c_str(), W_OK) != 0) error.assign(errno, std::generic_category());
  if (!error) fs::remove(FileOf(tensor), error);
  if (error) {
    throw Refusal("cannot save the outputs in " + path_.string() + ": " + error.message() +
                  "; give --outputs another folder");
  }
}

void OutputFolder::Save(const std::string& tensor, const std::string& contents) const {
  const std::string earlier = ReadFile(path_ / kList).value_or("");
  std::string list = LineOf(tensor, contents);
  for (const absl::string_view line : absl::StrSplit(earlier, '\n', absl::SkipEmpty())) {
    if (!absl::StartsWith(line, tensor + " ")) absl::StrAppend(&list, line, "\n");
  }
  Must(WriteFile(path_ / kList, list));
  Must(WritePrivateFile(FileOf(tensor), contents));
}

}  // namespace npusan::operators
