// The sizes and roles of a launch's tensors. The vendor's stack keeps them for a dump after a
// fault: in a kernel's metadata if its shapes are static, and otherwise in one of two kinds of
// table.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/host/kernel_arguments.h"
#include "common/host/launch_facts.h"

namespace npusan::recorder {

// One word of a kernel's arguments, as its metadata describes it.
struct Parameter {
  enum Kind : uint16_t {
    kTensor = 1,
    kInput,
    kOutput,
    kWorkspace,
    kPeerContext = 6,
    kTiling,
    kSyncAddress = 11,
    kShape,
  };
  enum Level : uint16_t { kDirect = 1, kList, kListWithShapes, kShapePlaceholder };

  Kind kind;
  Level level;
  uint64_t bytes;
};

// Empty if the image does not describe them.
std::vector<Parameter> ParametersOf(std::string_view image, const std::string& symbol);

// From rtSetExceptionExtInfo, for this thread's next launch.
void NoteSizeTable(const abi::SizeTable& table);
// From the dump library. The program fills it afterwards, and puts its index in the tiling data.
void NoteDynamicTable(uint64_t index, std::span<const uint64_t> table);

void AddTensorSizes(std::span<const Parameter> parameters, const KernelArguments& arguments,
                    LaunchFacts& launch);

}  // namespace npusan::recorder
