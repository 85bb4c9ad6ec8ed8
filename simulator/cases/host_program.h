// The program that launches a case's kernel. It is a few calls, each of which claims the line of
// the case that it stands for, so that a report points into the case. Sizes and contents are in
// files, so cases that differ only in those share a program.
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

// Writes the program's data into `folder`, and returns its source. A call about a tensor starts in
// the column that is 2 more than the tensor's position. The program takes that folder, the image,
// the kernel's name and a limit in CPU seconds. If the launch ends, it leaves each output in
// OutputFile.
std::string PrepareHostProgram(const CaseMemory& memory, const CaseLaunch& launch,
                               const std::filesystem::path& folder);
std::filesystem::path BuildHostProgram(const std::string& source,
                                       const std::filesystem::path& folder);

// For a tensor by its position in the case's memory.
std::filesystem::path OutputFile(const std::filesystem::path& folder, size_t tensor);

}  // namespace npusan::operators
