// The program that launches a case's kernel. It is a few calls, each of which claims the line of
// the case that it stands for, so that a report points into the case.
#pragma once

#include <filesystem>
#include <string>

#include "common/image/manifest.h"
#include "simulator/cases/case_memory.h"

namespace npusan::operators {

struct CaseLaunch {
  Manifest::Kernel kernel;
  const Field* blocks;
  std::string arguments;
  std::vector<Pointer> pointers;  // In the arguments.
};

// Builds `folder`/program, which finds the kernel in `folder`/image. If the launch ends, the
// program leaves each output in OutputFile.
void BuildHostProgram(const std::string& case_file, const CaseMemory& memory,
                      const CaseLaunch& launch, const std::filesystem::path& folder);

// For a tensor by its position in the case's memory.
std::filesystem::path OutputFile(const std::filesystem::path& folder, size_t tensor);

}  // namespace npusan::operators
