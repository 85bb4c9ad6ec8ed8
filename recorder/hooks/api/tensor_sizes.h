// The sizes and roles of a launch's tensors. The vendor's stack keeps them for a dump after a
// fault: in a kernel's metadata if its shapes are static, and otherwise in one of two kinds of
// table.
#pragma once

#include <span>

#include "common/host/kernel_arguments.h"
#include "common/host/launch_facts.h"
#include "common/image/device_image.h"

namespace npusan::recorder {

// From rtSetExceptionExtInfo, for this thread's next launch.
void NoteSizeTable(const abi::SizeTable& table);
// From the dump library. The program fills it afterwards, and puts its index in the tiling data.
void NoteDynamicTable(uint64_t index, std::span<const uint64_t> table);

void AddTensorSizes(std::span<const Parameter> parameters, const KernelArguments& arguments,
                    LaunchFacts& launch);

}  // namespace npusan::recorder
