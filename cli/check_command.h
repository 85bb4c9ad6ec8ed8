// The part of `npusan check` that `npusan run` shares.
#pragma once

#include <string>
#include <vector>

#include "cli/commands.h"

namespace npusan::cli {

struct CheckArguments {
  std::vector<std::string> tools;
  std::string format = "text";
  std::string output;
  std::string fail_on = "error";

  // The options that fill this in.
  std::vector<Option> Options();
};

// Returns the exit status.
int Check(const CheckArguments& arguments, const std::vector<std::string>& traces);

}  // namespace npusan::cli
