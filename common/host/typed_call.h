// Gives the operands of a host call their names. Header only, because the hooks use it too.
//
//   if (const auto map = call.As<calls::aclrtMapMem>()) Add(map->memory, map->bytes);
//   call.Match([&](calls::aclrtFree row) { ... }, [&](calls::aclrtUnmapMem row) { ... });
#pragma once

#include <algorithm>
#include <cstring>
#include <optional>
#include <span>

#include "common/host/calls.h"

namespace npusan {

// One structure for each row of calls.def, with a field for each of its operands.
namespace calls {
#define NPUSAN_FIELDS(...) __VA_OPT__(uint64_t __VA_ARGS__;)
#define NPUSAN_CALL(id, name, role, parameters, arguments) \
  struct name {                                            \
    static constexpr Call kCall = Call::name;              \
    NPUSAN_FIELDS arguments                                \
  };
#define NPUSAN_ALIAS(...)
#include "common/host/calls.def"
#undef NPUSAN_FIELDS

// The items of the lists that calls.def describes.
struct BatchItem {
  uint64_t target, source, bytes;
};
struct RegionItem {
  uint64_t memory, bytes, device;
};
struct PermissionItem {
  uint64_t memory, flags;
};
struct AccessItem {
  uint64_t flags, location, device;
};
struct LocationItem {
  enum : uint8_t { kHost = 0, kDevice = 1, kHostNuma = 4 };

  uint64_t location, device;
};
struct CountItem {
  uint64_t mode, value, clears;
};
// If only the device knows the count, `bytes` is that of one number.
struct RandomItem {
  uint64_t memory, bytes, has_count;
};
}  // namespace calls

struct TypedCall {
  Call meaning{};  // For an alias, the call that it stands for. No row has the id 0.
  std::span<const uint64_t> arguments;
  std::span<const uint64_t> list;

  // Empty if the call means another row.
  template <typename Row>
  std::optional<Row> As() const {
    return meaning == Row::kCall ? std::optional(Read<Row>(arguments)) : std::nullopt;
  }

  // Calls the handler that takes this call's row, and returns whether there is one.
  template <typename... Handlers>
  bool Match(const Handlers&... handlers) const {
    return (Try(handlers, &Handlers::operator()) || ...);
  }

  template <typename Item, typename Visit>
  void ForEachItem(Visit&& visit) const {
    for (auto rest = list; rest.size_bytes() >= sizeof(Item);
         rest = rest.subspan(sizeof(Item) / sizeof(uint64_t))) {
      visit(Read<Item>(rest));
    }
  }

  template <typename Item>
  std::optional<Item> FirstItem() const {
    return list.size_bytes() >= sizeof(Item) ? std::optional(Read<Item>(list)) : std::nullopt;
  }

 private:
  template <typename Fields>
  static Fields Read(std::span<const uint64_t> words) {
    Fields fields{};
    if (words.size_bytes() >= sizeof(Fields)) {
      std::memcpy(&fields, words.data(), sizeof(Fields));
    } else {
      std::ranges::copy(std::as_bytes(words), reinterpret_cast<std::byte*>(&fields));
    }
    return fields;
  }

  template <typename Handler, typename Result, typename Row>
  bool Try(const Handler& handler, Result (Handler::*)(Row) const) const {
    if (meaning != Row::kCall) return false;
    handler(Read<Row>(arguments));
    return true;
  }
};

}  // namespace npusan
