#include "recorder/hooks/call_stack.h"

#include <unwind.h>

#include <algorithm>
#include <array>
#include <span>

#include "recorder/hooks/channel.h"
#include "recorder/hooks/modules.h"

namespace npusan::recorder {
namespace {

// Unwinding takes microseconds, so each stack is unwound once. The thread remembers where on its
// stack each return address lay. While it finds the same addresses there, the stack is the same:
// each one implies the size of its caller's frame, and so the place of the next.
struct Stack {
  static constexpr uint32_t kMostFrames = 48;

  const uint64_t* base;  // Null unless the place of every address is known.
  uint32_t count;
  std::array<uint32_t, kMostFrames> places;  // In words from `base`.
  std::array<uint64_t, kMostFrames> addresses;

  bool IsCurrent(const uint64_t* now, uint64_t first) const {
    if (base != now || addresses[0] != first) return false;
    for (uint32_t i = 0; i < count; ++i) {
      if (base[places[i]] != addresses[i]) return false;
    }
    return true;
  }
};

struct Cache {
  static constexpr uint32_t kWays = 16;
  static constexpr uint32_t kSets = SharedMemory::kStackIds / kWays;

  uint64_t modules_version;
  std::array<uint8_t, kSets> next_way;
  std::array<Stack, SharedMemory::kStackIds> stacks;
};

// Where a frame keeps its return address: at its top on x86-64, and anywhere on aarch64. Null if
// that is unclear.
const uint64_t* FindInFrame(const uint64_t* begin, const uint64_t* end, uint64_t address) {
  constexpr ptrdiff_t kMostWords = 1 << 14;
  if (end <= begin || end - begin > kMostWords) return nullptr;
  if (end[-1] == address) return end - 1;
  return std::count(begin, end, address) == 1 ? std::find(begin, end, address) : nullptr;
}

void Unwind(Stack& stack, const uint64_t* base, uint64_t first) {
  struct Walk {
    Stack& stack;
    uint64_t first;
    const uint64_t* frame;
  } walk{stack, first, base};
  stack.base = base;
  stack.count = 0;
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* state) {
        auto& [stack, first, frame] = *static_cast<Walk*>(state);
        const uint64_t address = _Unwind_GetIP(context);
        const auto* end = reinterpret_cast<const uint64_t*>(_Unwind_GetCFA(context));
        if (address != 0 && (stack.count > 0 || address == first)) {
          const uint64_t* place = FindInFrame(frame, end, address);
          if (place == nullptr) stack.base = nullptr;
          if (stack.base != nullptr) stack.places[stack.count] = place - stack.base;
          stack.addresses[stack.count++] = address;
        }
        frame = std::max(frame, end);
        return stack.count < Stack::kMostFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &walk);
  if (stack.count == 0) stack.base = nullptr;
}

}  // namespace

uint32_t SendStack(const void* return_address) {
  auto* cache = static_cast<Cache*>(RingMemory(sizeof(Cache)));
  if (cache == nullptr) return SharedMemory::kStackIds;
  const auto* base = static_cast<const uint64_t*>(__builtin_frame_address(0));
  const auto first = reinterpret_cast<uint64_t>(return_address);
  const uint64_t set =
      ((first + reinterpret_cast<uint64_t>(base)) * 0x9e3779b97f4a7c15 >> 40) % Cache::kSets;
  for (uint32_t id = set * Cache::kWays; id < (set + 1) * Cache::kWays; ++id) {
    if (cache->stacks[id].IsCurrent(base, first)) return id;
  }
  const uint64_t id = set * Cache::kWays + cache->next_way[set]++ % Cache::kWays;
  Stack& stack = cache->stacks[id];
  const bool has_new_modules = SendModulesIfChanged(cache->modules_version);
  Unwind(stack, base, first);
  Send(MessageHeader::kStack, {std::span(&id, 1), std::span(stack.addresses).first(stack.count)});
  // The file of a library that was built on the fly may soon be gone.
  if (has_new_modules) WakeCollector();
  return id;
}

}  // namespace npusan::recorder
