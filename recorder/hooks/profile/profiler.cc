#include "recorder/hooks/profile/profiler.h"

#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <set>
#include <unordered_set>

#include "common/host/profile_abi.h"
#include "common/host/watch_request.h"
#include "recorder/hooks/process_state.h"
#include "recorder/hooks/recording.h"

namespace npusan::recorder {
namespace {

using namespace abi::profile;

constinit thread_local uint64_t current_call = 0;
constinit std::atomic<decltype(&profSetProfCommand)> send_command;
constinit std::atomic<decltype(&MsprofSysCycleTime)> read_ticks;
constinit std::atomic<decltype(&MsprofGetHashId)> get_hash;

struct Profiled {
  std::unordered_set<uint64_t> names;
  std::set<uint32_t> devices;  // Those that were sent a start.

  void AfterFork() { devices.clear(); }
};

void Note(Call note, std::initializer_list<uint64_t> arguments, std::string_view text = {},
          std::span<const uint64_t> list = {}) {
  if (SharedMemory* shared = Shared()) SendNote(*shared, note, arguments, text, list);
}

uint64_t Nanoseconds() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1);
}

// A component may have settled on cycles before we were asked, so the rate is measured. The gaps
// double up to a second, which keeps each guess beyond the last pair short.
void NoteClock() {
  constexpr uint64_t kLongestGap = 1'000'000'000, kLongestReading = 2'000;
  static constinit std::atomic<uint64_t> first, due;
  uint64_t before = Nanoseconds();
  if (before < due.load(std::memory_order_relaxed)) return;
  uint64_t ticks = read_ticks.load()(), after = Nanoseconds();
  // The thread may have been preempted between the readings.
  for (int tries = 0; tries < 8 && after - before > kLongestReading; ++tries) {
    before = Nanoseconds();
    ticks = read_ticks.load()();
    after = Nanoseconds();
  }
  uint64_t none = 0;
  first.compare_exchange_strong(none, before);
  due = after + std::min(after - first, kLongestGap);
  Note(Call::ProfilerClockNote, {ticks, before + (after - before) / 2});
}

int32_t Skip(bool is_short, uint32_t level = 0, uint32_t type = 0) {
  Note(Call::ProfilerSkipNote, {is_short, level, type});
  return 0;
}

int32_t OnApi(uint32_t, const Api* api) {
  if (api == nullptr || api->magic != kMagic) return Skip(true);
  NoteClock();
  Note(Call::ProfilerSpanNote,
       {api->thread, api->begin, api->end, api->level, api->type, api->item});
  return 0;
}

int32_t OnEvent(uint32_t, const Event* event) {
  if (event == nullptr || event->magic != kMagic) return Skip(true);
  NoteClock();
  Note(Call::ProfilerEventNote,
       {event->thread, event->time, event->request, event->level, event->type, event->item});
  return 0;
}

// The only way to a report's bytes.
template <typename Part>
std::optional<Part> Read(std::string_view bytes) {
  if (bytes.size() < sizeof(Part)) return std::nullopt;
  Part part{};
  std::memcpy(static_cast<void*>(&part), bytes.data(), sizeof part);
  return part;
}

template <typename Part>
int32_t Take(const Head& head, std::string_view data, auto note) {
  const std::optional<Part> part = Read<Part>(data);
  if (!part) return Skip(true, head.level, head.type);
  note(*part);
  return 0;
}

int32_t TakeTensors(const Head& head, std::string_view data) {
  constexpr size_t kFirst = offsetof(TensorInfo, tensors);
  if (data.size() < kFirst) return Skip(true, head.level, head.type);
  const uint32_t count = *Read<uint32_t>(data.substr(offsetof(TensorInfo, count)));
  if (count > (data.size() - kFirst) / sizeof(TensorData)) return Skip(true, head.level, head.type);
  std::vector<uint64_t> list;
  for (size_t at = 0; at < count * sizeof(TensorData); at += sizeof(uint32_t)) {
    list.push_back(*Read<uint32_t>(data.substr(kFirst + at)));
  }
  Note(Call::ProfilerTensorsNote, {head.thread, head.time, *Read<uint64_t>(data)}, {}, list);
  return 0;
}

int32_t TakeRuntimeReport(const Head& head, std::string_view data) {
  const auto note_task = [&](const auto& track) {
    Note(Call::ProfilerTaskNote,
         {head.thread, head.time, current_call, track.type, track.kernel, track.device,
          track.stream, track.task, head.type == kWideTaskTrack});
  };
  switch (head.type) {
    case kTaskTrack:
      return Take<TaskTrack>(head, data, note_task);
    case kWideTaskTrack:
      return Take<WideTaskTrack>(head, data, note_task);
    case kStreamExpansion:
      return Take<StreamExpansion>(head, data, [](StreamExpansion streams) {
        Note(Call::ProfilerStreamsNote, {streams.is_expanded});
      });
    default:
      return Skip(false, head.level, head.type);
  }
}

int32_t TakeNodeReport(const Head& head, std::string_view data) {
  switch (head.type) {
    case kBasicInfo:
      return Take<BasicInfo>(head, data, [&](BasicInfo info) {
        Note(Call::ProfilerOperatorNote, {head.thread, head.time, info.name, info.type});
      });
    case kAttributeInfo:
      return Take<AttributeInfo>(head, data, [&](AttributeInfo info) {
        Note(Call::ProfilerAttributesNote, {head.thread, head.time, info.name, info.attributes});
      });
    case kCollectiveInfo:
      return Take<CollectiveInfo>(head, data, [&](CollectiveInfo info) {
        Note(Call::ProfilerCollectiveNote,
             {head.thread, head.time, info.group, info.count, info.type, info.algorithm});
      });
    case kTensorInfo:
      return TakeTensors(head, data);
    default:
      return Skip(false, head.level, head.type);
  }
}

// Components do not all fill in the head's own length, so the one beside the report is the bound.
int32_t OnReport(uint32_t, const void* report, uint32_t length) {
  const std::string_view bytes(static_cast<const char*>(report), report == nullptr ? 0 : length);
  const std::optional<Head> head = Read<Head>(bytes);
  if (!head || head->magic != kMagic) return Skip(true);
  NoteClock();
  const std::string_view data = bytes.substr(sizeof(Head));
  return head->level == kRuntime ? TakeRuntimeReport(*head, data)
         : head->level == kNode  ? TakeNodeReport(*head, data)
                                 : Skip(false, head->level, head->type);
}

std::string_view TextOf(const char* text, size_t length) {
  return text == nullptr ? std::string_view() : std::string_view(text, strnlen(text, length));
}

int32_t OnTypeName(uint16_t level, uint32_t type, const char* name, size_t length) {
  Note(Call::ProfilerTypeNote, {level, type, 0}, TextOf(name, length));
  return 0;
}

// Once the profiler has started, its own hash overrides this one. So each name is filed under what
// the library answers.
uint64_t OnHash(const char* name, size_t length) {
  static constinit thread_local bool is_asking = false;
  const std::string_view text = TextOf(name, length);
  const uint64_t own = std::hash<std::string_view>()(text);
  if (is_asking || !Locked<Profiled>()->names.insert(own).second) return own;
  is_asking = true;
  const uint64_t hash = get_hash == nullptr ? own : get_hash.load()(name, length);
  is_asking = false;
  Note(Call::ProfilerNameNote, {hash, 0}, text);
  return own;
}

int8_t OnAskForCycles() { return 0; }

void SetProfiling(uint32_t device, bool is_on) {
  {
    const Locked<Profiled> profiled;
    if (is_on ? !profiled->devices.insert(device).second : profiled->devices.erase(device) == 0) {
      return;
    }
  }
  Command command{.switches = kAclApiSwitch | kOperatorDetailSwitch | kHcclSwitch |
                              kRuntimeApiSwitch | kTaskTimeSwitch | kAttributeSwitch |
                              kRuntimeTraceSwitch,
                  .device_count = 1,
                  .devices = {device},
                  .model = UINT32_MAX,
                  .type = is_on ? Command::kStart : Command::kStop};
  const auto result = static_cast<uint32_t>(send_command.load()(&command, sizeof command));
  // The first command loads the profiler, and so changes the hashes.
  Locked<Profiled>()->names.clear();
  NoteClock();
  Note(Call::ProfilerDeviceNote, {device, is_on, result});
}

int32_t OnDevice(const void* data, uint32_t length) {
  const auto state =
      Read<DeviceState>({static_cast<const char*>(data), data == nullptr ? 0 : length});
  if (!state) return Skip(true);
  SetProfiling(state->device, state->is_open != 0);
  return 0;
}

// False while the library is not loaded.
bool Register() {
  void* library = dlopen("libprofapi.so", RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return false;
  const auto add = reinterpret_cast<decltype(&MsprofRegisterProfileCallback)>(
      dlsym(library, "MsprofRegisterProfileCallback"));
  read_ticks =
      reinterpret_cast<decltype(&MsprofSysCycleTime)>(dlsym(library, "MsprofSysCycleTime"));
  get_hash = reinterpret_cast<decltype(&MsprofGetHashId)>(dlsym(library, "MsprofGetHashId"));
  const auto command =
      reinterpret_cast<decltype(&profSetProfCommand)>(dlsym(library, "profSetProfCommand"));
  if (add == nullptr || command == nullptr || read_ticks == nullptr) return false;
  if (send_command.exchange(command) != nullptr) return true;
  const auto take = [&](Callback type, auto* function) {
    add(type, reinterpret_cast<void*>(function), sizeof(void*));
  };
  take(kHashCallback, OnHash);
  take(kTypeNameCallback, OnTypeName);
  take(kCyclesCallback, OnAskForCycles);
  take(kApiCallback, OnApi);
  take(kEventCallback, OnEvent);
  take(kCompactCallback, OnReport);
  take(kAdditionalCallback, OnReport);
  // Last, because it is at once told of the devices that are open.
  take(kDeviceCallback, OnDevice);
  return true;
}

}  // namespace

bool IsProfiling() {
  static const bool is_profiling = [] {
    const char* value = std::getenv(kProfileVariable);
    return value != nullptr && *value != '\0';
  }();
  return is_profiling;
}

void ProfileBefore(const HookedCall& call) {
  static constinit std::atomic<bool> gave_up;
  current_call = call.entry_number;
  // By its first launch a program has loaded all of the runtime.
  if (send_command == nullptr && !gave_up && !Register() &&
      call.meaning == Call::aclrtLaunchKernelWithHostArgs && !gave_up.exchange(true)) {
    std::fputs(
        "npusan: --profile has no effect, because this runtime has no libprofapi.so that "
        "takes a tool's callbacks\n",
        stderr);
  }
  if (call.meaning != Call::aclFinalize) return;
  const std::set<uint32_t> devices = Locked<Profiled>()->devices;
  for (const uint32_t device : devices) SetProfiling(device, false);
}

void ProfileAfter() { current_call = 0; }

}  // namespace npusan::recorder
