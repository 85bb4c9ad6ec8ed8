#include "common/trace/packed_store.h"

#include <atomic>

namespace npusan {

std::string_view PackedStore::Item::Contents() const {
  thread_local std::pair<uint64_t, std::shared_ptr<const std::string>> last;
  if (last.first != serial_) last = {serial_, store_->Get(*this)};
  return *last.second;
}

PackedStore::Item& PackedStore::Add(std::function<std::string()> unpack, uint64_t patience) {
  static constinit std::atomic<uint64_t> serials;
  Item& item = items_.emplace_back();
  item.store_ = this;
  item.unpack_ = std::move(unpack);
  item.serial_ = ++serials;
  item.patience_ = patience;
  return item;
}

void PackedStore::Offer(Item& item, std::string& contents) {
  // The first items are needed first.
  if (cached_bytes_ + contents.size() > room_) return;
  cached_bytes_ += contents.size();
  cached_.push_back(&item);
  item.contents_ = std::make_shared<const std::string>(std::move(contents));
}

std::shared_ptr<const std::string> PackedStore::Get(const Item& item) {
  std::unique_lock lock(mutex_);
  if (item.contents_ != nullptr) return item.contents_;
  lock.unlock();
  auto contents = std::make_shared<const std::string>(item.unpack_());
  lock.lock();
  if (item.contents_ != nullptr) return item.contents_;
  item.unpacked_bytes_ += contents->size();
  if (item.unpacked_bytes_ > item.patience_ && room_ < most_room) room_ += contents->size();
  for (cached_bytes_ += contents->size(); cached_bytes_ > room_ && !cached_.empty();
       cached_.pop_front()) {
    cached_bytes_ -= cached_.front()->contents_->size();
    cached_.front()->contents_.reset();
  }
  cached_.push_back(&item);
  return item.contents_ = std::move(contents);
}

}  // namespace npusan
