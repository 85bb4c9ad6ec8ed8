// The registry: the checkers of one run, built in or from plug-ins, with their options.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "analyzer/checker.h"

namespace npusan {

class CheckerList {
 public:
  // Starts with the rows of checkers/checkers.def.
  CheckerList();

  absl::Status Add(CheckerInfo checker);
  // Adds the checkers of a plug-in.
  absl::Status Load(const std::filesystem::path& library);
  // Takes "CHECKER.OPTION=VALUE".
  absl::Status Set(const std::string& assignment);
  // Fails if a checker refuses its settings.
  absl::Status Validate() const;

  // A checker with several parts has an entry for each.
  const std::vector<CheckerInfo>& all() const { return checkers_; }
  std::vector<std::string> Names() const;
  // The first entry of this name, or null.
  const CheckerInfo* Find(const std::string& name) const;
  // Throws if the checker refuses its settings.
  std::unique_ptr<Checker> Make(const CheckerInfo& checker, Findings& findings) const;
  std::string Describe() const;

 private:
  std::vector<CheckerInfo> checkers_;
};

}  // namespace npusan
