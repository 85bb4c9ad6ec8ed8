// A program that calls the generated aclnn pairs of operators. While it runs, a process of npusan's
// tiles each call and compiles its kernel.
#pragma once

#include "simulator/operators/operator.h"

namespace npusan::operators {

class AclnnProgram {
 public:
  // The request's source is the program's. No other thread may be running.
  AclnnProgram(const Request& request, const std::vector<std::string>& operators);
  AclnnProgram(const AclnnProgram&) = delete;
  ~AclnnProgram();

  std::string program() const { return scratch_ / "program"; }

 private:
  [[noreturn]] void Serve(const Request& request, const std::vector<std::string>& folders,
                          int parent);

  std::filesystem::path scratch_;
  int service_ = -1;  // The service ends when this is closed.
};

// Whether `source` includes the header of an aclnn pair.
bool CallsAclnn(const std::filesystem::path& source);

}  // namespace npusan::operators
