// What the runtime reports to libprofapi, while a tool has asked for it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "common/host/profile_abi.h"

namespace npusan::simulator {

// Reports one call, and the task that it gives a stream. Make it before taking the runtime's lock.
class ProfiledCall {
 public:
  enum Kind : uint8_t { kLaunch, kCopy, kRecord, kWait, kSynchronize };

  explicit ProfiledCall(Kind kind, std::optional<abi::profile::TaskType> task = std::nullopt,
                        std::string_view kernel = {});
  ProfiledCall(const ProfiledCall&) = delete;
  ProfiledCall& operator=(const ProfiledCall&) = delete;
  ~ProfiledCall();

  // A stream has taken the task of this thread's call.
  static void NoteTask(int32_t device, uint32_t stream, uint32_t task);

 private:
  Kind kind_;
  std::optional<abi::profile::TaskType> task_;
  std::string_view kernel_;
  uint64_t begin_ = 0;  // 0 while nobody profiles.
  std::optional<abi::profile::TaskTrack> track_;
};

// When it ends, reports the devices that have opened or closed. Make it before taking the lock.
struct DeviceChange {
  DeviceChange() = default;
  DeviceChange(const DeviceChange&) = delete;
  DeviceChange& operator=(const DeviceChange&) = delete;
  ~DeviceChange();
};

}  // namespace npusan::simulator
