// The processes of a recording. While this exists, the collector adopts those that lose their
// parent, so a daemon that is still running is one of the collector's children or below one.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/process/process.h"
#include "recorder/startup/inheritance.h"

namespace npusan::recorder {

class Descendants {
 public:
  explicit Descendants(Inheritance& inheritance);
  Descendants(const Descendants&) = delete;
  Descendants& operator=(const Descendants&) = delete;
  ~Descendants();

  absl::Status Start(const std::vector<std::string>& command);
  // Takes note of all children that have ended.
  void Reap();

  // 0 once it has ended.
  pid_t program() const { return program_; }
  ProcessEnd end() const { return end_; }
  // The names of the children that have not been reaped, but for those that the user trusts.
  std::set<std::string> Running() const;
  // Which programs may have run unrecorded and why, each as a clause.
  std::set<std::string> Unrecorded() const;

 private:
  Inheritance& inheritance_;
  // A shell may leave its children to the command that it becomes, as for `2> >(tee log)`.
  std::map<pid_t, std::string> strangers_;
  pid_t program_ = 0;
  ProcessEnd end_;
};

}  // namespace npusan::recorder
