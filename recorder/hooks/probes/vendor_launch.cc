#include "recorder/hooks/probes/vendor_launch.h"

#include <array>
#include <set>
#include <utility>

#include "common/host/buffer_word.h"
#include "recorder/hooks/kernels.h"
#include "recorder/hooks/originals.h"
#include "recorder/hooks/probes/graph_buffers.h"
#include "recorder/hooks/process_state.h"
#include "recorder/hooks/streams.h"

namespace npusan::recorder {
namespace {

constinit thread_local void* inert_block = nullptr;
// From PassBuffer to FinishLaunch.
constinit thread_local ProbeBuffer* passed = nullptr;

// What the trace has been told of the memory that kernels may use though nobody allocated it.
struct Announced {
  std::set<int32_t> devices;
  std::set<std::tuple<int32_t, const void*, uint64_t>> images;  // By device, binary and address.

  void AfterFork() { *this = {}; }
};

// Where the kernel's image lies on the device, or 0.
uint64_t ImageAddress(const Recording& recording, const Kernel& kernel) {
  void* const function = recording.launch.function;
  void *entry = nullptr, *vector_entry = nullptr;
  uint32_t prefetch = 0;
  switch (recording.call()) {
    case Call::rtKernelLaunchWithHandle:
    case Call::rtKernelLaunchWithHandleV2:
    case Call::rtVectorCoreKernelLaunchWithHandle:
      runtime::rtKernelGetAddrAndPrefCnt(function, kernel.tiling_key.value_or(0), nullptr, 1,
                                         {&entry}, {&prefetch});
      break;
    case Call::rtKernelLaunch:
    case Call::rtKernelLaunchWithFlag:
    case Call::rtKernelLaunchWithFlagV2:
    case Call::rtVectorCoreKernelLaunch:
      runtime::rtKernelGetAddrAndPrefCnt(nullptr, 0, function, 0, {&entry}, {&prefetch});
      break;
    default:
      runtime::aclrtGetFunctionAddr(HandleOf(function), {&entry}, {&vector_entry});
  }
  const auto address = reinterpret_cast<uint64_t>(entry != nullptr ? entry : vector_entry);
  return address < kernel.entry ? 0 : address - kernel.entry;
}

void AnnounceMemory(Recording& recording, const Kernel& kernel, uint64_t image) {
  SharedMemory& shared = *recording.shared;
  const int32_t device = runtime::CurrentDevice();
  const bool is_new_device = Locked<Announced>()->devices.insert(device).second;
  const bool is_new_image =
      Locked<Announced>()->images.emplace(device, kernel.binary, image).second;
  if (is_new_device) {
    Send(MessageHeader::kChip, {}, runtime::ChipName());
    if (uint64_t offset = 0; runtime::rtGetL2CacheOffset(device, {&offset}) == 0) {
      SendNote(shared, Call::rtGetL2CacheOffset, {static_cast<uint64_t>(device), offset});
    }
    if (void* flags = nullptr; runtime::aclrtCtxGetFloatOverflowAddr({&flags}) == 0) {
      SendNote(shared, Call::aclrtCtxGetFloatOverflowAddr, {reinterpret_cast<uint64_t>(flags)});
    }
  }
  if (is_new_image && image != 0) {
    SendNote(shared, Call::aclrtGetSymbolAddress, {0, image}, {}, {&kernel.vendor->image_bytes, 1});
  }
  // The launch must come after these notes.
  if (is_new_device || is_new_image) recording.entry_number = ++shared.call_counter;
}

// Why no launch of this process can have a buffer, or nothing.
std::string WhyNoBuffer(const ProbeSettings& settings) {
  const std::string_view chip = runtime::ChipName();
  if (!chip.starts_with("Ascend910B") && !chip.starts_with("Ascend910_93")) {
    return "npusan reads the vendor's probes on Atlas A2 and A3 only, and this chip is '" +
           std::string(chip) + "'";
  }
  return settings.layout[0] == '\0' ? settings.why_no_layout : "";
}

void Refuse(Recording& recording) {
  recording.launch.is_refused = true;
  SendLoss("a launch was refused, because the device had no room for what its probes read");
}

}  // namespace

void* BeginChevronLaunch() {
  const Unrecorded unrecorded;
  return inert_block = InertBlock();
}

void EndChevronLaunch() { inert_block = nullptr; }

uint32_t MakeRoomForBuffer(const Kernel& kernel, KernelArguments& arguments) {
  if (const auto found = inert_block == nullptr
                             ? std::nullopt
                             : FindWord(arguments, reinterpret_cast<uint64_t>(inert_block))) {
    arguments.bytes.replace(*found, 8, 8, '\0');
    return *found;
  }
  return InsertWord(
      arguments, ParametersEnd(arguments, kernel, runtime::ChipName().starts_with("Ascend310P")));
}

void* InertBlockFor(Recording& recording) {
  void* block = InertBlock();
  if (block == nullptr) Refuse(recording);
  return block;
}

bool PassBuffer(Recording& recording, const Kernel& kernel, KernelArguments& arguments,
                uint32_t offset) {
  constexpr uint32_t kMostBlocks = 65535;  // The runtime refuses more.
  const bool is_stored = IsStoredInGraph(recording.launch.stream);
  if ((is_stored && !StoresBuffers(recording.launch.stream)) ||
      recording.launch.blocks - 1 >= kMostBlocks) {
    return false;
  }
  const auto go_without = [](const std::string& reason) {
    SendLoss("an instrumented kernel ran without its probes' buffer, because " + reason);
    return false;
  };
  const ProbeSettings& settings = recording.shared->probes;
  if (const std::string obstacle = WhyNoBuffer(settings); !obstacle.empty()) {
    return go_without(obstacle);
  }
  const runtime::RelaxedCapture relaxed;
  auto buffer = std::make_unique<ProbeBuffer>();
  buffer->plan = {vendor::FindLayout(settings.layout),
                  {recording.launch.blocks, kernel.cores.cubes, kernel.cores.vectors},
                  static_cast<uint32_t>(settings.slot_mib)};
  const Reserved reserved =
      (is_stored ? ReserveForGraph : ReserveBuffer)(settings, buffer->plan.bytes());
  if (!reserved.memory) return go_without(reserved.error);
  buffer->memory = *reserved.memory;
  if (!buffer->WriteHeads()) {
    (is_stored ? ReturnToGraphs : ReturnBuffer)(buffer->memory);
    return go_without("the runtime refused a copy to the buffer");
  }
  buffer->kernel = kernel.id;
  buffer->argument_bytes = arguments.bytes.size();
  buffer->image_address = ImageAddress(recording, kernel);
  AnnounceMemory(recording, kernel, buffer->image_address);
  buffer->launch = recording.entry_number;
  arguments.Put(offset, &buffer->memory.address, sizeof(void*));
  passed = buffer.release();
  return true;
}

void FinishLaunch(Recording& recording, int32_t status) {
  const std::unique_ptr<ProbeBuffer> buffer(std::exchange(passed, nullptr));
  void* const stream = recording.launch.stream;
  if (IsStoredInGraph(stream)) {
    if (status == 0) return StoreLaunch(stream, buffer.get());
    if (buffer != nullptr) ReturnToGraphs(buffer->memory);
  } else if (buffer != nullptr) {
    status == 0 ? Follow(recording.entry_number, stream, *buffer) : ReturnBuffer(buffer->memory);
  } else if ((FollowsLaunches() || recording.shared->stop.timeout_seconds != 0) && status == 0) {
    Follow(recording.entry_number, stream, std::nullopt);
  }
}

// The copy is never freed, because a graph may run the launch any number of times.
void* WithInertWord(Recording& recording, const void* arguments, uint32_t& bytes) {
  constexpr uint32_t kToDevice = 1, kOnDevice = 3;
  if (!recording.launch.kernel->vendor) return const_cast<void*>(arguments);
  void* const block = InertBlockFor(recording);
  const uint32_t word_at = (bytes + 7) / 8 * 8;
  const runtime::RelaxedCapture relaxed;
  auto* copy =
      static_cast<char*>(DeviceMemory::Zeroed(word_at + 8).value_or(DeviceMemory()).address);
  if (copy == nullptr || runtime::aclrtMemcpy(copy + word_at, 8, &block, 8, kToDevice) != 0 ||
      runtime::aclrtMemcpyAsync(copy, bytes, arguments, bytes, kOnDevice,
                                recording.launch.stream) != 0) {
    Refuse(recording);
  }
  bytes = word_at + 8;
  return copy;
}

}  // namespace npusan::recorder
