// Describes a launch in its call's list, and hands a probed kernel its buffer.
#pragma once

#include <optional>
#include <unordered_map>

#include "common/host/kernel_arguments.h"
#include "recorder/hooks/kernels.h"
#include "recorder/hooks/process_state.h"
#include "recorder/hooks/recording.h"

namespace npusan::recorder {

// Copies of what the program has put in its argument handles.
struct ArgumentLists {
  std::unordered_map<const void*, ArgumentList> by_handle;
};
void StartArguments(const void* function, const void* handle);

// Asks the runtime for the name of a function that was looked up unseen. Null if that fails.
KernelRef KernelOfHandle(SharedMemory& shared, void* function);

// Each gives nothing if the arguments cannot be read.
std::optional<KernelArguments> ArgumentsOnDevice(const KernelRef& kernel, const void* address,
                                                 size_t bytes, void* stream);
std::optional<KernelArguments> ArgumentsOfArray(const KernelRef& kernel, const void* function,
                                                void* const* values);
std::optional<KernelArguments> ArgumentsOfHandle(const void* handle);

// Takes what matters from a launch's configuration, in either of its forms.
void NoteConfig(Recording& recording, const Attributes* config);
void NoteConfig(Recording& recording, const TaskConfig* config);

// Fills in the launch's list. Returns true if it has extended the arguments for a probed kernel,
// which must then be launched with them. Otherwise the program's own must be left alone.
bool PrepareLaunch(Recording& recording, const KernelRef& kernel,
                   std::optional<KernelArguments>& arguments);

}  // namespace npusan::recorder
