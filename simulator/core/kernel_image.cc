#include "simulator/core/kernel_image.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <utility>
#include <vector>

#include "common/symbols/symbolizer.h"
#include "npusan/device_abi.h"
#include "npusan/simt_abi.h"
#include "probes/page_pool.h"
#include "simulator/core/memory/image_variables.h"

namespace npusan::simulator {
namespace {

// A debugger opens this path too, and "self" would be its own process.
std::string PathOf(int file) {
  std::error_code error;
  return std::filesystem::canonical("/proc/self", error) / "fd" / std::to_string(file);
}

// An image may end on a stream's thread, where dlclose would wait for a library's constructor that
// waits for that stream. So the next load closes it.
struct Unused {
  std::mutex mutex;
  std::vector<std::pair<void*, int>> images;  // Each library, or null, and its file.

  static Unused& Get() {
    static Unused& unused = *new Unused;
    return unused;
  }
};

void CloseUnused() {
  std::unique_lock lock(Unused::Get().mutex);
  const auto images = std::exchange(Unused::Get().images, {});
  lock.unlock();
  for (const auto& [library, file] : images) {
    const link_map* map = nullptr;
    if (library != nullptr) dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&map));
    const std::string path = map == nullptr ? PathOf(file) : map->l_name;
    if (library != nullptr) dlclose(library);
    // dlopen tells images apart by their paths, so one that stays loaded has to keep its
    // descriptor.
    if (dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD) == nullptr) close(file);
  }
}

}  // namespace

KernelImage::~KernelImage() {
  RemoveImageVariables(addresses_);
  const std::lock_guard lock(Unused::Get().mutex);
  if (file_ >= 0) Unused::Get().images.emplace_back(library_, file_);
}

std::unique_ptr<KernelImage> KernelImage::Load(std::string elf, std::string& error) {
  CloseUnused();
  const auto manifest = FindSection(elf, probes::kManifestSection);
  if (!manifest) {
    error = "the simulator runs only kernels that `npusan cc` built";
    return nullptr;
  }
  auto image = std::make_unique<KernelImage>();
  image->manifest_ = Manifest::FromText(*manifest);
  image->polls_ = FindSection(elf, abi::kPollsSection).has_value();
  const int file = image->file_ = memfd_create("npusan-kernel", MFD_CLOEXEC);
  if (file < 0 || write(file, elf.data(), elf.size()) != static_cast<ssize_t>(elf.size())) {
    error = std::strerror(errno);
    return nullptr;
  }
  void* library = image->library_ = dlopen(PathOf(file).c_str(), RTLD_LAZY);
  if (library == nullptr) {
    error = dlerror();
    return nullptr;
  }
  link_map* map = nullptr;
  dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&map));
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(map->l_addr);
  const auto* segments = reinterpret_cast<const Elf64_Phdr*>(map->l_addr + header->e_phoff);
  for (const Elf64_Phdr& segment : std::span(segments, header->e_phnum)) {
    const uint64_t start = map->l_addr + segment.p_vaddr;
    if (segment.p_type == PT_LOAD) {
      image->addresses_ = Span(image->addresses_, {start, start + segment.p_memsz});
    }
  }
  for (const Manifest::Kernel& kernel : image->manifest_.kernels) {
    const auto entry = [&](const char* suffix) {
      return reinterpret_cast<KernelFunction::Entry>(
          dlsym(library, (kernel.name + suffix).c_str()));
    };
    image->functions_[kernel.name] = {
        image.get(), kernel, entry(abi::kVectorSuffix), entry(abi::kCubeSuffix),
        static_cast<const uint64_t*>(dlsym(library, (kernel.name + abi::kUbArraysSuffix).c_str()))};
  }
  AddImageVariables(elf, image->addresses_);
  image->elf_ = std::move(elf);
  return image;
}

const KernelFunction* KernelImage::Find(const std::string& name) const {
  const auto found = functions_.find(name);
  return found == functions_.end() ? nullptr : &found->second;
}

std::string KernelImage::SourceLine(std::span<const uint64_t> frames) const {
  Symbolizer symbolizer = Symbolizer::ForImage(elf_);
  for (const uint64_t address : frames) {
    for (const SourceFrame& frame : symbolizer.Resolve(address)) {
      if (!frame.file.empty() && !IsLibraryFile(frame.file, manifest_.library_roots)) {
        return frame.file + ":" + std::to_string(frame.line);
      }
    }
  }
  return "an unknown line";
}

}  // namespace npusan::simulator
