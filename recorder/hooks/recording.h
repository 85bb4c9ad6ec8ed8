// One hooked call, from its entry to its record.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "common/host/abi.h"
#include "recorder/hooks/channel.h"

namespace npusan::recorder {

using namespace abi;

class Recording {
 public:
  Recording();
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording();

  // False without a collector, and inside another hook: one layer of the runtime calls the next.
  bool active() const { return shared != nullptr; }

  template <typename... Arguments>
  void Finish(Call call, int32_t status, const void* caller, Arguments... arguments) {
    const uint64_t words[] = {Word(arguments, status)..., 0};
    Send(call, status, caller, {words, sizeof...(arguments)});
  }

  SharedMemory* shared = nullptr;
  uint64_t entry_number = 0;
  std::vector<uint64_t> list;

 private:
  template <typename T>
  uint64_t Word(T value, int32_t) {
    if constexpr (std::is_scalar_v<T>) return (uint64_t)value;
    return 0;
  }
  template <typename T>
  uint64_t Word(Out<T> out, int32_t status) {
    return status == 0 && out.value != nullptr ? Word(*out.value, status) : 0;
  }
  uint64_t Word(Text text, int32_t) {
    texts_.append(text.value == nullptr ? "" : text.value).push_back('\0');
    return 0;
  }
  void Send(Call call, int32_t status, const void* caller, std::span<const uint64_t> arguments);

  uint64_t microseconds_ = 0;
  std::string texts_;
};

}  // namespace npusan::recorder
