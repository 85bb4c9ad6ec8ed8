#include "common/trace/frame_store.h"

#include <atomic>

#include "common/trace/frames.h"
#include "common/trace/limits.h"

namespace npusan {

std::string_view FrameStore::Frame::Contents() const {
  thread_local std::pair<uint64_t, std::shared_ptr<const std::string>> last;
  if (last.first != serial_) last = {serial_, store_->Get(*this)};
  return *last.second;
}

FrameStore::Frame& FrameStore::Add(std::string_view compressed) {
  static constinit std::atomic<uint64_t> serials;
  Frame& frame = frames_.emplace_back();
  frame.store_ = this;
  frame.compressed_ = compressed;
  frame.serial_ = ++serials;
  return frame;
}

void FrameStore::Offer(Frame& frame, std::string& contents) {
  // The first frames are needed first.
  if (cached_bytes_ + contents.size() > kCachedBytes) return;
  cached_bytes_ += contents.size();
  cached_.push_back(&frame);
  frame.contents_ = std::make_shared<const std::string>(std::move(contents));
}

std::shared_ptr<const std::string> FrameStore::Get(const Frame& frame) {
  std::unique_lock lock(mutex_);
  if (frame.contents_ != nullptr) return frame.contents_;
  lock.unlock();
  auto contents = std::make_shared<std::string>();
  DecompressFrame(frame.compressed_, *contents);
  lock.lock();
  if (frame.contents_ != nullptr) return frame.contents_;
  // A frame that is needed again and again stays for good.
  frame.decompressed_bytes_ += contents->size();
  if (frame.decompressed_bytes_ > limits::kFrameBytes) return frame.contents_ = std::move(contents);
  for (cached_bytes_ += contents->size(); cached_bytes_ > kCachedBytes && !cached_.empty();
       cached_.pop_front()) {
    cached_bytes_ -= cached_.front()->contents_->size();
    cached_.front()->contents_.reset();
  }
  cached_.push_back(&frame);
  return frame.contents_ = std::move(contents);
}

}  // namespace npusan
