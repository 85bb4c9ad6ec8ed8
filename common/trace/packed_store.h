// The frames and bundles of a trace, which stay packed but for those that were used last.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

namespace npusan {

class PackedStore {
 public:
  class Item {
   public:
    // Any thread may call this. The result is valid until it calls this for another item.
    std::string_view Contents() const;

   private:
    friend class PackedStore;

    PackedStore* store_ = nullptr;
    std::function<std::string()> unpack_;
    uint64_t serial_ = 0;  // Unique in the process.
    uint64_t patience_ = 0;
    mutable uint64_t unpacked_bytes_ = 0;
    mutable std::shared_ptr<const std::string> contents_;
  };

  // Once `unpack` has made `patience` bytes in all, the cache is too small, and grows.
  Item& Add(std::function<std::string()> unpack, uint64_t patience);
  // May take the contents.
  void Offer(Item& item, std::string& contents);

  uint64_t most_room = 0;  // That the cache grows to.

 private:
  std::shared_ptr<const std::string> Get(const Item& item);

  std::deque<Item> items_;
  std::mutex mutex_;
  std::deque<const Item*> cached_;  // Oldest first.
  uint64_t cached_bytes_ = 0;
  uint64_t room_ = 4 << 20;
};

}  // namespace npusan
