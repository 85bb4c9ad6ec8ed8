#include "recorder/hooks/kernels.h"

#include <array>
#include <cstring>
#include <fstream>
#include <map>
#include <unordered_map>

#include "common/host/manifest.h"
#include "common/symbols/demangle.h"
#include "recorder/hooks/channel.h"
#include "recorder/hooks/process_state.h"

namespace npusan::recorder {
namespace {

struct Binary {
  uint64_t image = 0;  // The collector's id for it, if it has our probes.
  // Holds every kernel that the image has, with an id once the collector knows it.
  std::map<std::string, std::shared_ptr<Kernel>, std::less<>> kernels;
  std::unordered_map<uint64_t, KernelRef> by_tiling_key;
};

struct Registry {
  std::unordered_map<const void*, std::string_view> created;
  std::unordered_map<const void*, Binary> binaries;
  std::unordered_map<const void*, KernelRef> functions;
};

// The two halves of a mixed kernel have one name in the runtime's calls.
std::string_view WithoutHalf(std::string_view symbol) {
  const bool is_half = symbol.ends_with("_mix_aic") || symbol.ends_with("_mix_aiv");
  return symbol.substr(0, symbol.size() - (is_half ? 8 : 0));
}

void AddVendorKernels(std::string_view image, Binary& binary) {
  const std::string_view symbols = FindSection(image, ".symtab").value_or("");
  const std::string_view names = FindSection(image, ".strtab").value_or("");
  for (size_t at = 0; at + sizeof(Elf64_Sym) <= symbols.size(); at += sizeof(Elf64_Sym)) {
    Elf64_Sym symbol;
    std::memcpy(&symbol, &symbols[at], sizeof symbol);
    if (symbol.st_info != ELF64_ST_INFO(STB_GLOBAL, STT_FUNC) || symbol.st_name >= names.size())
      continue;
    const std::string name(
        names.substr(symbol.st_name, names.find('\0', symbol.st_name) - symbol.st_name));
    auto& kernel = binary.kernels[std::string(WithoutHalf(name))];
    if (kernel == nullptr) kernel = std::make_shared<Kernel>();
    if (kernel->parameters.empty()) kernel->parameters = ParametersOf(image, name);
  }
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
                                 const std::string& symbol) {
  std::shared_ptr<Kernel>& kernel = binary.kernels[symbol];
  if (kernel == nullptr) kernel = std::make_shared<Kernel>();
  if (kernel->id == 0) {
    kernel->id = ++shared.id_counter;
    kernel->binary = handle;
    kernel->is_selected = IsSelected(shared.controls, symbol);
    Send(MessageHeader::kKernel, {std::array{kernel->id, binary.image}}, symbol);
  }
  return kernel;
}

}  // namespace

void NoteBinary(SharedMemory& shared, const void* handle, std::string_view image) {
  Binary binary;
  if (const auto manifest = FindSection(image, probes::kManifestSection)) {
    binary.image = ++shared.id_counter;
    Send(MessageHeader::kImage, {std::span(&binary.image, 1)}, image);
    for (const Manifest::Kernel& kernel : Manifest::FromText(*manifest).kernels) {
      binary.kernels[kernel.name] = std::make_shared<Kernel>(Kernel{
          .argument_bytes = kernel.argument_bytes, .parameters = ParametersOf(image, kernel.name)});
    }
  } else {
    AddVendorKernels(image, binary);
  }
  Locked<Registry>()->binaries[handle] = std::move(binary);
}

void NoteBinaryFile(SharedMemory& shared, const void* binary, const char* path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  NoteBinary(shared, binary, contents.view());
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

KernelRef KernelNamed(SharedMemory& shared, const void* binary, const char* symbol) {
  const Locked<Registry> registry;
  return Announce(shared, binary, registry->binaries[binary],
                  std::string(WithoutHalf(symbol == nullptr ? "" : symbol)));
}

KernelRef KernelWithKey(SharedMemory& shared, const void* handle, uint64_t tiling_key) {
  const Locked<Registry> registry;
  Binary& binary = registry->binaries[handle];
  KernelRef& known = binary.by_tiling_key[tiling_key];
  if (known != nullptr) return known;
  const auto found = std::ranges::find_if(
      binary.kernels, [&](const auto& entry) { return HasTilingKey(entry.first, tiling_key); });
  // A binary with one kernel need not name its key.
  const std::string symbol = found != binary.kernels.end() ? found->first
                             : binary.kernels.size() == 1  ? binary.kernels.begin()->first
                                                           : "kernel_" + std::to_string(tiling_key);
  auto keyed = std::make_shared<Kernel>(*Announce(shared, handle, binary, symbol));
  keyed->tiling_key = tiling_key;
  return known = keyed;
}

void NoteFunction(const void* function, KernelRef kernel) {
  Locked<Registry>()->functions[function] = std::move(kernel);
}

KernelRef KernelOf(const void* function) {
  const Locked<Registry> registry;
  const auto found = registry->functions.find(function);
  return found == registry->functions.end() ? nullptr : found->second;
}

}  // namespace npusan::recorder
