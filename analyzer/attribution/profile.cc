#include "analyzer/attribution/profile.h"

#include <algorithm>
#include <array>

#include "analyzer/text.h"
#include "common/host/notes.h"

namespace npusan {

std::string_view AclTypeName(uint64_t type) {
  constexpr std::array kNames{"float32", "float16", "int8",  "int32",  "uint8",   "",    "int16",
                              "uint16",  "uint32",  "int64", "uint64", "float64", "bool"};
  constexpr uint64_t kBfloat16 = 27;
  return type < kNames.size() ? kNames[type] : type == kBfloat16 ? "bfloat16" : "";
}

void Profile::Follow(const HostEvent& event) {
  using namespace calls;
  const HostCall& call = event.call;
  call.Match(
      [&](ProfilerClockNote note) {
        clocks_[call.process].push_back({note.time, note.nanoseconds});
      },
      [&](ProfilerNameNote note) { names_[note.hash] = event.Text(note.name); },
      [&](ProfilerTypeNote note) { types_[{note.level, note.type}] = event.Text(note.name); },
      [&](ProfilerDeviceNote note) {
        if (note.is_open != 0 && note.result != 0) refusing_devices.push_back(note.device);
      },
      [&](ProfilerStreamsNote note) {
        expanded_.erase(call.process);
        if (note.is_expanded == 1) expanded_.insert(call.process);
      },
      [&](ProfilerTaskNote note) { AddTask(call, note); },
      [&](ProfilerSkipNote) { ++skipped_reports; });
}

void Profile::Finish() {
  for (auto& [process, readings] : clocks_) std::ranges::sort(readings, {}, &Reading::ticks);
  // The runtime also gives streams tasks for its own upkeep.
  std::erase_if(tasks, [&](const Task& task) {
    if (task.was_hooked || IsUnseenWrite(task.note)) return false;
    const std::string type = Title(abi::profile::kRuntime, task.note.type);
    return std::ranges::none_of(
        std::array{"KERNEL", "MEM", "FFTS", "REDUCE", "RDMA", "EVENT", "NOTIFY", "CCU", "EXECUTE"},
        [&](const char* word) { return type.find(word) != std::string::npos; });
  });
}

void Profile::AddTask(const HostCall& call, const calls::ProfilerTaskNote& note) {
  constexpr uint32_t kIsInTaskId = 0x8000;
  const bool is_wide = note.is_wide != 0;
  auto stream = static_cast<uint32_t>(note.stream);
  if (expanded_.contains(call.process) && !is_wide) {
    stream = ((stream & kIsInTaskId) != 0 ? note.task : stream) % kIsInTaskId;
  }
  const auto [last, is_first] = last_.try_emplace({call.process, call.thread}, tasks.size());
  if (is_wide && !is_first) {
    Task& earlier = tasks[last->second];
    if (earlier.note.time == note.time && earlier.note.task == note.task) {
      earlier.stream = stream;
      return;
    }
  }
  last->second = tasks.size();
  tasks.push_back({note, call.process, stream, note.call != 0});
}

std::string_view Profile::NameOf(uint64_t hash) const {
  const auto found = names_.find(hash);
  return found == names_.end() ? std::string_view() : found->second;
}

std::string Profile::Title(uint64_t level, uint64_t type, uint64_t item) const {
  if (const std::string_view name = NameOf(item); !name.empty()) return std::string(name);
  const auto found = types_.find(std::pair(level, type));
  return found != types_.end() ? std::string(found->second) : Cat("level ", level, " type ", type);
}

uint64_t Profile::Nanoseconds(uint32_t process, uint64_t ticks) const {
  if (clocks_.empty()) return ticks;
  // A forked child may have only its parent's readings.
  const auto own = clocks_.find(process);
  const std::vector<Reading>& readings =
      (own != clocks_.end() && own->second.size() > 1 ? own : clocks_.begin())->second;
  const auto after = std::ranges::upper_bound(readings, ticks, {}, &Reading::ticks);
  const Reading& near = after == readings.begin() ? *after : after[-1];
  // Beyond the readings, the rate over all of them is the best guess.
  const bool is_inside = after != readings.begin() && after != readings.end();
  const Reading& from = is_inside ? near : readings.front();
  const Reading& to = is_inside ? *after : readings.back();
  const double rate = to.ticks == from.ticks
                          ? 1
                          : static_cast<double>(to.nanoseconds - from.nanoseconds) /
                                static_cast<double>(to.ticks - from.ticks);
  const double shift = static_cast<double>(static_cast<int64_t>(ticks - near.ticks)) * rate;
  return near.nanoseconds + static_cast<int64_t>(std::clamp(shift, -1e18, 1e18));
}

}  // namespace npusan
