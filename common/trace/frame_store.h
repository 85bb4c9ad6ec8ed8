// The frames of a trace, which stay compressed but for those that were used last.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

namespace npusan {

class FrameStore {
 public:
  class Frame {
   public:
    // Any thread may call this. The result is valid until it calls this for another frame.
    std::string_view Contents() const;

   private:
    friend class FrameStore;

    FrameStore* store_ = nullptr;
    std::string_view compressed_;
    uint64_t serial_ = 0;  // Unique in the process.
    mutable std::shared_ptr<const std::string> contents_;
    mutable uint64_t decompressed_bytes_ = 0;
  };

  // The bytes must outlive this, and their checksum must have been found right.
  Frame& Add(std::string_view compressed);
  // May take the contents.
  void Offer(Frame& frame, std::string& contents);

 private:
  static constexpr size_t kCachedBytes = 4 << 20;

  std::shared_ptr<const std::string> Get(const Frame& frame);

  std::deque<Frame> frames_;
  std::mutex mutex_;
  std::deque<const Frame*> cached_;  // Oldest first.
  size_t cached_bytes_ = 0;
};

}  // namespace npusan
