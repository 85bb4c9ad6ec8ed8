// Hands a kernel that was built with --cce-enable-sanitizer its buffer. The probes read through
// the word without a test, so a launch that is not recorded gets an inert block, and never null.
#pragma once

#include "common/host/kernel_arguments.h"
#include "recorder/hooks/kernels.h"
#include "recorder/hooks/recording.h"

namespace npusan::recorder {

// The vendor's <<<>>> asks for the buffer before it launches, when the kernel is still unknown. It
// gets an inert block, whose place the launch then gives to the real buffer.
void* BeginChevronLaunch();
void EndChevronLaunch();

// Finds the buffer's word among the arguments or adds it, and leaves it null. Returns its offset.
uint32_t MakeRoomForBuffer(const Kernel& kernel, KernelArguments& arguments);
// Null if the device has no room even for that, and the launch must then be refused.
void* InertBlockFor(Recording& recording);

// Puts a buffer's address in the word at `offset`. Returns false if the launch goes without, which
// the trace notes as a loss unless the stream is bound to a graph.
bool PassBuffer(Recording& recording, const Kernel& kernel, KernelArguments& arguments,
                uint32_t offset);
// Call after every launch.
void FinishLaunch(Recording& recording, int32_t status);

// For arguments on the device that the host could not read. If the kernel expects a buffer, its
// stream copies them to where the word for an inert block follows, and `bytes` grows. Returns what
// to launch with.
void* WithInertWord(Recording& recording, const void* arguments, uint32_t& bytes);

}  // namespace npusan::recorder
