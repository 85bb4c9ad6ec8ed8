// Turns a case's arguments into the bytes of a kernel's parameters.
#pragma once

#include "simulator/cases/host_program.h"
#include "simulator/cases/layout.h"

namespace npusan::operators {

struct ParameterValue {
  const Field* field;
  std::string bytes;
  std::vector<Pointer> pointers;
};

// One for each parameter. A struct takes as many pointers and pieces of bytes as fill it.
std::vector<ParameterValue> ReadValues(const Field& root, const CaseMemory& memory,
                                       const std::vector<Layout>& parameters);

// Fills in the arguments of a launch that has its kernel.
void Pack(const std::vector<ParameterValue>& values, CaseLaunch& launch);

}  // namespace npusan::operators
