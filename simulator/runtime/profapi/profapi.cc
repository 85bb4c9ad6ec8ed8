// The simulator's libprofapi.so: passes a tool's commands to the components, and their reports to
// the tool. Like the vendor's, it has one slot for each kind of callback.
#include <array>
#include <atomic>
#include <cstring>
#include <ctime>
#include <map>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "common/host/profile_abi.h"

namespace npusan::abi::profile {
namespace {

constinit std::array<std::atomic<void*>, kDeviceCallback + 1> callbacks;
constinit std::atomic<bool> has_started;

struct Registry {
  // Never destroyed, because destructors of the program may still call in.
  static Registry& Get() {
    static auto* const registry = new Registry;
    return *registry;
  }

  std::recursive_mutex mutex;
  std::vector<CommandHandler> handlers;
  std::map<uint32_t, Command> starts;  // By device, for components that register late.
  std::map<uint32_t, DeviceState> devices;
};

template <typename Result = int32_t, typename... Arguments>
std::optional<Result> Tell(Callback type, Arguments... arguments) {
  void* callback = callbacks[type];
  if (callback == nullptr) return std::nullopt;
  return reinterpret_cast<Result (*)(Arguments...)>(callback)(arguments...);
}

void TellDevice(DeviceState state) {
  Tell(kDeviceCallback, static_cast<const void*>(&state), uint32_t{sizeof state});
}

uint64_t Cycles() {
#if defined(__aarch64__)
  uint64_t cycles = 0;
  asm volatile("mrs %0, cntvct_el0" : "=r"(cycles));
  return cycles;
#else
  return __builtin_ia32_rdtsc();
#endif
}

}  // namespace

int32_t MsprofRegisterProfileCallback(int32_t type, void* callback, uint32_t) {
  if (type < 0 || type > kDeviceCallback) return -1;
  callbacks[type] = callback;
  if (type != kDeviceCallback) return 0;
  const std::lock_guard lock(Registry::Get().mutex);
  for (const auto& [device, state] : Registry::Get().devices) TellDevice(state);
  return 0;
}

int32_t profSetProfCommand(void* data, uint32_t bytes) {
  auto* command = static_cast<Command*>(data);
  if (data == nullptr || bytes != sizeof(Command) ||
      command->device_count > Command::kMostDevices) {
    return -1;
  }
  has_started = true;
  Registry& registry = Registry::Get();
  const std::lock_guard lock(registry.mutex);
  for (uint32_t i = 0; i < command->device_count; ++i) {
    if (command->type == Command::kStart) registry.starts[command->devices[i]] = *command;
    if (command->type == Command::kStop) registry.starts.erase(command->devices[i]);
  }
  for (const CommandHandler handler : std::vector(registry.handlers)) {
    handler(kCommandControl, data, bytes);
  }
  return 0;
}

int32_t MsprofRegisterCallback(uint32_t, CommandHandler handler) {
  if (handler == nullptr) return -1;
  Registry& registry = Registry::Get();
  const std::lock_guard lock(registry.mutex);
  registry.handlers.push_back(handler);
  for (auto& [device, command] : registry.starts)
    handler(kCommandControl, &command, sizeof command);
  return 0;
}

int32_t MsprofNotifySetDevice(uint32_t chip, uint32_t device, bool is_open) {
  const std::lock_guard lock(Registry::Get().mutex);
  TellDevice(Registry::Get().devices[device] = {chip, device, is_open});
  return 0;
}

int32_t MsprofReportApi(uint32_t ages, const Api* api) {
  return Tell(kApiCallback, ages, api).value_or(0);
}

int32_t MsprofReportEvent(uint32_t ages, const Event* event) {
  return Tell(kEventCallback, ages, event).value_or(0);
}

int32_t MsprofReportCompactInfo(uint32_t ages, void* report, uint32_t bytes) {
  return Tell<int32_t, uint32_t, const void*>(kCompactCallback, ages, report, bytes).value_or(0);
}

int32_t MsprofReportAdditionalInfo(uint32_t ages, void* report, uint32_t bytes) {
  return Tell<int32_t, uint32_t, const void*>(kAdditionalCallback, ages, report, bytes).value_or(0);
}

int32_t MsprofRegTypeInfo(uint16_t level, uint32_t type, const char* name) {
  if (name == nullptr) return -1;
  return Tell(kTypeNameCallback, level, type, name, std::strlen(name)).value_or(0);
}

uint64_t MsprofGetHashId(const char* text, size_t bytes) {
  if (text == nullptr) return UINT64_MAX;
  const std::optional<uint64_t> tools = Tell<uint64_t>(kHashCallback, text, bytes);
  // As in the vendor's, the profiler's own hash overrides the tool's once it has had a command.
  return tools && !has_started ? *tools : ~std::hash<std::string_view>()({text, bytes});
}

uint64_t MsprofStr2Id(const char* text, size_t bytes) { return MsprofGetHashId(text, bytes); }

// The first call decides for good which clock this is.
uint64_t MsprofSysCycleTime() {
  static const bool counts_cycles = Tell<int8_t>(kCyclesCallback).value_or(0) != 0;
  if (counts_cycles) return Cycles();
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_RAW, &now);
  return now.tv_sec * uint64_t{1'000'000'000} + now.tv_nsec;
}

}  // namespace npusan::abi::profile
