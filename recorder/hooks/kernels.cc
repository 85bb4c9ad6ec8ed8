#include "recorder/hooks/kernels.h"

#include <array>
#include <cstring>
#include <fstream>
#include <map>
#include <unordered_map>

#include "common/host/kernel_arguments.h"
#include "common/image/manifest.h"
#include "common/symbols/demangle.h"
#include "recorder/hooks/channel.h"
#include "recorder/hooks/originals.h"
#include "recorder/hooks/process_state.h"

namespace npusan::recorder {
namespace {

constinit std::atomic<bool> has_vendor_probes;

struct Binary {
  uint64_t image = 0;  // The collector's id for it, if it has probes.
  std::optional<Kernel::VendorProbes> vendor;
  bool is_for_ai_cpu = false;
  // Holds every kernel that the image has, with an id once the collector knows it.
  std::map<std::string, std::shared_ptr<Kernel>, std::less<>> kernels;
  std::unordered_map<uint64_t, KernelRef> by_tiling_key;
};

struct Registry {
  std::unordered_map<const void*, std::string_view> created;
  std::unordered_map<const void*, Binary> binaries;
  std::unordered_map<const void*, KernelRef> functions;
  Binary ai_cpu{.is_for_ai_cpu = true};  // Holds those that are launched by name.
};

BlockCores CoresOfMagic(uint32_t magic) {
  constexpr uint32_t kCube = 0x41494343, kVector = 0x41415246;
  return {magic == kCube, magic == kVector};
}

bool IsSelected(const LaunchControls& controls, const std::string& symbol) {
  if (controls.names[0] == '\0') return true;
  const std::string name = Demangled(symbol);
  for (const char* wanted = controls.names; *wanted != '\0'; wanted += std::strlen(wanted) + 1) {
    if (name.find(wanted) != std::string::npos) return true;
  }
  return false;
}

std::shared_ptr<Kernel> Announce(SharedMemory& shared, const void* handle, Binary& binary,
                                 const std::string& symbol, BlockCores cores) {
  std::shared_ptr<Kernel>& kernel = binary.kernels[symbol];
  if (kernel == nullptr) kernel = std::make_shared<Kernel>();
  if (kernel->id != 0) return kernel;
  kernel->id = ++shared.id_counter;
  kernel->symbol = symbol;
  kernel->binary = handle;
  kernel->is_selected = IsSelected(shared.controls, symbol);
  kernel->is_wanted = shared.capture.name[0] != '\0' &&
                      Demangled(symbol).find(shared.capture.name) != std::string::npos;
  if (!kernel->cores.known()) kernel->cores = cores;
  kernel->is_for_ai_cpu = binary.is_for_ai_cpu;
  kernel->vendor = binary.vendor;
  if (kernel->vendor) {
    // The runtime gives a kernel that names no kind of core to a cube.
    if (!kernel->cores.known()) kernel->cores = {1, 0};
    kernel->vendor->unprobed_id = ++shared.id_counter;
    Send(MessageHeader::kKernel, {std::array<uint64_t, 4>{kernel->vendor->unprobed_id}}, symbol);
  }
  const std::array<uint64_t, 4> numbers{kernel->id, binary.image, kernel->cores.cubes,
                                        kernel->cores.vectors};
  Send(MessageHeader::kKernel, {numbers}, symbol);
  return kernel;
}

}  // namespace

void NoteBinary(SharedMemory& shared, const void* handle, std::string_view image, uint32_t magic) {
  Binary binary;
  DeviceImage parsed = ParseDeviceImage(image);
  const auto add = [&](const std::string& name) -> Kernel& {
    auto& kernel = binary.kernels[name] = std::make_shared<Kernel>(Kernel{parsed.kernels[name]});
    if (!kernel->cores.known()) kernel->cores = CoresOfMagic(magic);
    return *kernel;
  };
  const auto text = FindSection(image, probes::kManifestSection);
  if (text) {
    const Manifest manifest = Manifest::FromText(*text);
    for (const Manifest::Kernel& listed : manifest.kernels) {
      Kernel& kernel = add(listed.name);
      // These kernels need not be among the image's global symbols.
      device_image::ReadMetadata({FindSection(image, ".ascend.meta." + listed.name).value_or("")},
                                 kernel);
      kernel.cores = {listed.cubes_per_block, listed.vectors_per_block};
      kernel.auto_sync = manifest.auto_sync;
      kernel.has_batch_mode |= listed.has_batch_mode;
      if (parsed.has_vendor_probes) continue;
      if (listed.has_probes) kernel.argument_bytes = listed.argument_bytes;
      kernel.places = listed.parameters;
    }
  } else {
    for (const auto& entry : parsed.kernels) add(entry.first);
  }
  if (parsed.has_vendor_probes) {
    binary.vendor = {parsed.loaded_bytes};
    has_vendor_probes = true;
  }
  if (text || binary.vendor) {
    binary.image = ++shared.id_counter;
    Send(MessageHeader::kImage, {std::span(&binary.image, 1)}, image);
  }
  Locked<Registry>()->binaries[handle] = std::move(binary);
}

void NoteBinaryFile(SharedMemory& shared, const void* binary, const char* path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  NoteBinary(shared, binary, contents.view());
}

void NoteLoadOptions(const void* binary, const abi::Attributes* options) {
  constexpr uint32_t kCpuKernelMode = 3;
  if (options == nullptr || options->items == nullptr) return;
  const std::span items(options->items, options->count);
  if (std::ranges::count(items, kCpuKernelMode, &abi::Attribute::id) == 0) return;
  Locked<Registry>()->binaries[binary].is_for_ai_cpu = true;
}

void ForgetBinary(const void* handle) {
  const Locked<Registry> registry;
  registry->binaries.erase(handle);
  // The runtime may give a handle of this binary's to a function that the hooks do not see.
  std::erase_if(registry->functions,
                [&](const auto& entry) { return entry.second->binary == handle; });
}

void NoteCreatedBinary(const void* created, std::string_view image) {
  Locked<Registry>()->created[created] = image;
}

std::string_view CreatedBinary(const void* created) { return Locked<Registry>()->created[created]; }

KernelRef KernelNamed(SharedMemory& shared, const void* binary, const char* symbol,
                      BlockCores cores) {
  const Locked<Registry> registry;
  return Announce(shared, binary, registry->binaries[binary],
                  std::string(WithoutHalf(symbol == nullptr ? "" : symbol)), cores);
}

KernelRef CpuKernelNamed(SharedMemory& shared, const char* symbol) {
  const Locked<Registry> registry;
  return Announce(shared, nullptr, registry->ai_cpu,
                  symbol == nullptr ? "an AI CPU kernel" : symbol, {});
}

KernelRef KernelOfAnyBinary(SharedMemory& shared, const char* symbol, BlockCores cores) {
  std::vector<const void*> holders;
  for (const Locked<Registry> registry; const auto& [handle, binary] : registry->binaries) {
    if (handle != nullptr && binary.kernels.contains(WithoutHalf(symbol)))
      holders.push_back(handle);
  }
  return KernelNamed(shared, holders.size() == 1 ? holders[0] : nullptr, symbol, cores);
}

BlockCores CoresOfFunction(const void* handle) {
  constexpr uint32_t kType = 1;
  constexpr int64_t kCube = 1, kVector = 2;
  int64_t type = 0;
  runtime::aclrtGetFunctionAttribute(const_cast<void*>(handle), kType, {&type});
  return {type == kCube, type == kVector};
}

KernelRef KernelWithKey(SharedMemory& shared, const void* handle, uint64_t tiling_key,
                        BlockCores cores) {
  const Locked<Registry> registry;
  Binary& binary = registry->binaries[handle];
  KernelRef& known = binary.by_tiling_key[tiling_key];
  if (known != nullptr) return known;
  const auto found = std::ranges::find_if(binary.kernels, [&](const auto& entry) {
    const std::optional<uint64_t> listed = entry.second->listed_key;
    return listed ? *listed == tiling_key : HasTilingKey(entry.first, tiling_key);
  });
  // A binary with one kernel need not name its key.
  const std::string symbol = found != binary.kernels.end() ? found->first
                             : binary.kernels.size() == 1  ? binary.kernels.begin()->first
                                                           : "kernel_" + std::to_string(tiling_key);
  auto keyed = std::make_shared<Kernel>(*Announce(shared, handle, binary, symbol, cores));
  keyed->tiling_key = tiling_key;
  return known = keyed;
}

bool HasVendorProbes() { return has_vendor_probes; }

void NoteFunction(const void* function, KernelRef kernel) {
  Locked<Registry>()->functions[function] = std::move(kernel);
}

KernelRef KernelOf(const void* function) {
  const Locked<Registry> registry;
  const auto found = registry->functions.find(function);
  return found == registry->functions.end() ? nullptr : found->second;
}

void* HandleOf(void* function) {
  void* handle = nullptr;
  return KernelOf(function) == nullptr && runtime::aclrtGetFuncBySymbol(function, {&handle}) == 0
             ? handle
             : function;
}

}  // namespace npusan::recorder
