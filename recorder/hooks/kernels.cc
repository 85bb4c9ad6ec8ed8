#include "recorder/hooks/kernels.h"

#include <unistd.h>

#include <array>
#include <cstring>
#include <mutex>
#include <unordered_map>

#include "common/host/manifest.h"
#include "recorder/hooks/originals.h"

namespace npusan::recorder {
namespace {

struct Kernel {
  uint64_t id = 0;
  bool probed = false;
};

struct Registry {
  std::mutex mutex;
  std::unordered_map<const void*, uint64_t> probed_images;  // By binary handle.
  std::unordered_map<const void*, Kernel> kernels;          // By function handle.
  void* pool_on_device = nullptr;
};

Registry& TheRegistry() {
  static Registry& registry = *new Registry;
  return registry;
}

void SendChip() {
  const auto soc_name = reinterpret_cast<const char* (*)()>(FindOriginal("aclrtGetSocName"));
  const char* name = soc_name == nullptr ? nullptr : soc_name();
  if (name != nullptr) Send(MessageHeader::kChip, {}, name);
}

// Null if the runtime cannot map host memory to the device.
void* MapPool(probes::PagePool& pool) {
  using Register = int32_t (*)(void*, uint64_t, uint32_t, void**);
  const auto host_register = reinterpret_cast<Register>(FindOriginal("aclrtHostRegister"));
  void* on_device = nullptr;
  SendChip();
  return host_register != nullptr && host_register(&pool, sizeof pool, 0, &on_device) == 0
             ? on_device
             : nullptr;
}

// Arguments may hold a user's data, so only words that look like addresses enter the trace.
bool CouldBeAddress(uint64_t word) { return word >> 32 != 0 && word >> 48 == 0; }

}  // namespace

void NoteBinary(const Recording& recording, const void* binary, std::string_view image) {
  const uint64_t id =
      FindSection(image, probes::kManifestSection) ? ++recording.shared->id_counter : 0;
  if (id != 0) Send(MessageHeader::kImage, {std::span(&id, 1)}, image);
  const std::lock_guard lock(TheRegistry().mutex);
  TheRegistry().probed_images[binary] = id;
}

void NoteFunction(const Recording& recording, const void* binary, const void* function,
                  std::string_view name) {
  Registry& registry = TheRegistry();
  const std::lock_guard lock(registry.mutex);
  const std::array<uint64_t, 2> ids{++recording.shared->id_counter, registry.probed_images[binary]};
  Send(MessageHeader::kKernel, {ids}, name);
  registry.kernels[function] = {ids[0], ids[1] != 0};
}

std::vector<uint64_t> PrepareLaunch(Recording& recording, const void* function,
                                    std::string_view arguments) {
  std::vector<uint64_t> words((arguments.size() + 7) / 8);
  arguments.copy(reinterpret_cast<char*>(words.data()), arguments.size());
  Registry& registry = TheRegistry();
  const std::lock_guard lock(registry.mutex);
  const Kernel kernel = registry.kernels[function];
  recording.list.push_back(kernel.id);
  for (const uint64_t word : words) {
    if (CouldBeAddress(word)) recording.list.push_back(word);
  }
  if (!kernel.probed) return {};
  if (registry.pool_on_device == nullptr) registry.pool_on_device = MapPool(recording.shared->pool);
  Send(MessageHeader::kLaunching, {std::array{recording.entry_number, kernel.id}});
  // These are the probes::LaunchWords.
  words.push_back(reinterpret_cast<uint64_t>(registry.pool_on_device));
  words.push_back(recording.entry_number);
  return words;
}

}  // namespace npusan::recorder
