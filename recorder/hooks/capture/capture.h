// --capture-launch: saves one launch as a case that `npusan run --case` replays.
#pragma once

#include "common/host/kernel_arguments.h"
#include "common/host/launch_facts.h"
#include "recorder/hooks/kernels.h"
#include "recorder/hooks/recording.h"

namespace npusan::recorder {

// Call ahead of a launch of a wanted kernel. If it is the one to capture, this waits for its stream
// and saves its inputs. The kernel's own parameters are the first `parameter_bytes` of `arguments`.
void CaptureInputs(const Recording& recording, const Kernel& kernel,
                   const KernelArguments& arguments, uint32_t parameter_bytes,
                   const LaunchFacts& facts);
// Call after every launch. Waits for the captured one, and saves what it changed.
void CaptureOutputs(const Recording& recording, int32_t status);

}  // namespace npusan::recorder
