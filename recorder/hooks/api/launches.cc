#include "recorder/hooks/api/launches.h"

#include <array>

#include "common/host/buffer_word.h"
#include "recorder/hooks/api/tensor_sizes.h"
#include "recorder/hooks/capture/capture.h"
#include "recorder/hooks/capture/memory_ledger.h"
#include "recorder/hooks/originals.h"
#include "recorder/hooks/probes/probe_pool.h"
#include "recorder/hooks/probes/vendor_launch.h"
#include "recorder/hooks/streams.h"

namespace npusan::recorder {
namespace {

// Arguments may hold a user's data, and a float beside an int can look like an address. So a word
// enters the trace only if it leads to the process's memory, or if the launch's facts describe it.
void AddAddresses(const KernelArguments& arguments, LaunchFacts& launch) {
  const Locked<MemoryLedger> ledger;
  launch.arguments.reserve(arguments.data_start() / 8);
  for (uint32_t at = 0; at + 8 <= arguments.bytes.size(); at += 8) {
    uint64_t word = 0;
    std::memcpy(&word, &arguments.bytes[at], sizeof word);
    if (word >> 32 == 0 || word >> 48 != 0 ||
        std::ranges::count(arguments.placeholders, at, &Placeholder::address_offset) != 0) {
      continue;
    }
    if (ledger->MayBeAddress(word) ||
        std::ranges::count(launch.facts, at / 8, &LaunchFacts::Fact::position) != 0) {
      launch.arguments.push_back({word, at / 8});
    }
  }
  for (const Placeholder placeholder : arguments.placeholders) {
    launch.facts.push_back({LaunchFacts::kInlineData, placeholder.address_offset / 8,
                            arguments.DataOf(placeholder).size()});
  }
}

bool IsAdmitted(LaunchControls& controls, const Kernel& kernel) {
  if (!kernel.is_selected) return false;
  if (controls.skip == 0 && controls.count == UINT64_MAX) return true;
  const uint64_t before = controls.matched++;
  return before >= controls.skip && before - controls.skip < controls.count;
}

// The words go at the next multiple of 8 after the parameters. Inline data keeps its alignment.
void InsertWords(KernelArguments& arguments, uint32_t parameter_bytes, probes::LaunchWords words) {
  constexpr uint32_t kInserted = 32;
  arguments.Insert(parameter_bytes, kInserted);
  arguments.Put((parameter_bytes + 7) / 8 * 8, &words, sizeof words);
}

}  // namespace

void StartArguments(const void* function, const void* handle) {
  const KernelRef kernel = KernelOf(function);
  ArgumentList list;
  // The runtime fills in this argument itself, ahead of the program's.
  if (kernel != nullptr && !kernel->parameters.empty() &&
      kernel->parameters[0].kind == Parameter::kSyncAddress) {
    list.Append(nullptr, nullptr, sizeof(void*));
  }
  Locked<ArgumentLists>()->by_handle[handle] = std::move(list);
}

KernelRef KernelOfHandle(SharedMemory& shared, void* function) {
  if (KernelRef known = KernelOf(function)) return known;
  std::array<char, 1024> name{};
  if (runtime::aclrtGetFunctionName(function, name.size() - 1, name.data()) != 0) return nullptr;
  KernelRef kernel = KernelOfAnyBinary(shared, name.data(), CoresOfFunction(function));
  NoteFunction(function, kernel);
  return kernel;
}

std::optional<KernelArguments> ArgumentsOnDevice(const KernelRef& kernel, const void* address,
                                                 size_t bytes, void* stream) {
  constexpr size_t kMostBytes = 1 << 20;
  if (bytes == 0) return KernelArguments();
  // Each execution of the graph must read them anew.
  if (kernel != nullptr && kernel->vendor && IsStoredInGraph(stream)) return std::nullopt;
  // An earlier task of the stream may still be writing them.
  if (bytes > kMostBytes) return std::nullopt;
  if (!Drains(stream, std::chrono::seconds(10))) {
    SendLoss(
        "a launch was not checked, because its arguments are on the device and its stream did not "
        "become idle within 10 s");
    return std::nullopt;
  }
  KernelArguments arguments{std::string(bytes, '\0')};
  if (!runtime::CopyToHost(arguments.bytes, address)) return std::nullopt;
  return arguments;
}

std::optional<KernelArguments> ArgumentsOfArray(const KernelRef& kernel, const void* function,
                                                void* const* values) {
  size_t count = 0;
  if (runtime::aclrtFunctionGetParamCount(function, {&count}) != 0) return std::nullopt;
  KernelArguments arguments;
  for (size_t index = 0; index < count; ++index) {
    size_t offset = 0, bytes = 0;
    if (runtime::aclrtFunctionGetParamInfo(function, index, {&offset}, {&bytes}) != 0) {
      return std::nullopt;
    }
    // The metadata lists the probes' buffer as a parameter, but the array ends before it.
    if (kernel != nullptr && kernel->vendor && index + 1 == count && bytes == sizeof(void*)) {
      arguments.bytes.resize(offset);
      break;
    }
    if (values == nullptr || values[index] == nullptr) return std::nullopt;
    arguments.Put(offset, values[index], bytes);
  }
  return arguments;
}

std::optional<KernelArguments> ArgumentsOfHandle(const void* handle) {
  const Locked<ArgumentLists> lists;
  const auto found = lists->by_handle.find(handle);
  return found == lists->by_handle.end() ? std::nullopt : std::optional(found->second.Flatten());
}

void NoteConfig(Recording& recording, const Attributes* config) {
  constexpr uint32_t kScheduleMode = 1;
  if (config == nullptr || config->items == nullptr) return;
  for (const Attribute& item : std::span(config->items, config->count)) {
    if (item.id == kScheduleMode) recording.launch.has_batch_mode = item.value[0] == 1;
  }
}

void NoteConfig(Recording& recording, const TaskConfig* config) {
  if (config != nullptr) recording.launch.has_batch_mode = config->schedule_mode == 1;
}

bool PrepareLaunch(Recording& recording, const KernelRef& known,
                   std::optional<KernelArguments>& arguments) {
  SharedMemory& shared = *recording.shared;
  const KernelRef kernel =
      known != nullptr ? known : KernelNamed(shared, nullptr, "an unknown kernel");
  recording.launch.kernel = kernel;
  const bool is_readable = arguments && arguments->sound();
  const KernelArguments none;
  LaunchFacts launch{kernel->id};
  const bool has_buffer_word = kernel->vendor && is_readable;
  const uint32_t buffer_word = has_buffer_word ? MakeRoomForBuffer(*kernel, *arguments) : 0;
  AddTensorSizes(kernel->parameters, is_readable ? *arguments : none, launch);
  if (is_readable) AddAddresses(*arguments, launch);
  if (kernel->tiling_key) launch.facts.push_back({LaunchFacts::kTilingKey, 0, *kernel->tiling_key});
  if (kernel->is_for_ai_cpu) launch.facts.push_back({LaunchFacts::kOnAiCpu});
  if (kernel->has_batch_mode || recording.launch.has_batch_mode) {
    launch.facts.push_back({LaunchFacts::kBatchMode});
  }
  // A kernel whose arguments are unknown may have written anything, like one that is left out.
  const bool is_admitted =
      IsAdmitted(shared.controls, *kernel) && is_readable && shared.pool.has_reader();
  if (!is_admitted) launch.facts.push_back({LaunchFacts::kLeftOut});
  if (kernel->is_wanted && is_readable && shared.pool.has_reader()) {
    CaptureInputs(recording, *kernel, *arguments,
                  has_buffer_word ? buffer_word : ParametersEnd(*arguments, *kernel, false),
                  launch);
  }
  if (has_buffer_word) {
    void* const block = InertBlockFor(recording);
    arguments->Put(buffer_word, &block, sizeof block);
  }
  if (kernel->vendor &&
      (!is_readable || (is_admitted && !PassBuffer(recording, *kernel, *arguments, buffer_word)))) {
    launch.kernel = kernel->vendor->unprobed_id;
  }
  if (kernel->vendor && !is_readable && !IsStoredInGraph(recording.launch.stream)) {
    SendLoss(
        "an instrumented kernel ran without its probes' buffer, because its arguments could not be "
        "read");
  }
  launch.Encode(recording.list);
  if (has_buffer_word) return true;
  if (!kernel->argument_bytes || !is_readable) return false;
  probes::LaunchWords words{};
  if (is_admitted) {
    words = {static_cast<probes::PagePool*>(PoolOnDevice(shared)), recording.entry_number};
    Send(MessageHeader::kLaunching,
         {std::array<uint64_t, 3>{words.launch, kernel->id, HasGraphs()}});
  }
  InsertWords(*arguments, *kernel->argument_bytes, words);
  return true;
}

}  // namespace npusan::recorder
