// The checkers of one run, built in or from plug-ins, with their options.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "analyzer/plugin.h"

namespace npusan {

class CheckerList {
 public:
  // Holds the built-in checkers, which have no `make`.
  CheckerList();

  absl::Status Load(const std::filesystem::path& library);
  // Takes "CHECKER.OPTION=VALUE".
  absl::Status Set(const std::string& assignment);
  // Fails if a checker refuses its settings.
  absl::Status Validate() const;

  const std::vector<CheckerInfo>& all() const { return checkers_; }
  const CheckerInfo* Find(const std::string& name) const;
  // For an option of a built-in checker.
  bool IsOn(const std::string& checker, const std::string& option) const;
  std::string Describe() const;

 private:
  std::vector<CheckerInfo> checkers_;
};

Settings SettingsOf(const CheckerInfo& checker);

}  // namespace npusan
