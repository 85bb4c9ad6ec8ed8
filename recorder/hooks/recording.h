// One hooked call, from its entry to its record.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "common/host/calls.h"
#include "recorder/hooks/channel.h"

namespace npusan::recorder {

// Parameter types of calls.def. Each is passed as the pointer that it holds.
template <typename T>
struct Out {
  T* pointer;
};
struct Text {
  const char* pointer;
};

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
    return (uint64_t)value;  // An integer or a pointer.
  }
  template <typename T>
  uint64_t Word(Out<T> out, int32_t status) {
    return status == 0 && out.pointer != nullptr ? Word(*out.pointer, status) : 0;
  }
  uint64_t Word(Text text, int32_t) {
    texts_.append(text.pointer == nullptr ? "" : text.pointer).push_back('\0');
    return 0;
  }
  void Send(Call call, int32_t status, const void* caller, std::span<const uint64_t> arguments);

  uint64_t microseconds_ = 0;
  std::string texts_;
};

}  // namespace npusan::recorder
