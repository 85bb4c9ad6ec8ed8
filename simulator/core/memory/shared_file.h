// Memory that other processes can open, given its key.
#pragma once

#include <cstdint>
#include <memory>

namespace npusan::simulator {

class SharedFile {
 public:
  // Both are null on failure. A key works while the file that gave it exists.
  static std::shared_ptr<SharedFile> Create(uint64_t bytes);
  static std::shared_ptr<SharedFile> Open(uint64_t key);

  explicit SharedFile(int descriptor) : descriptor_(descriptor) {}
  SharedFile(const SharedFile&) = delete;
  SharedFile& operator=(const SharedFile&) = delete;
  ~SharedFile();

  int descriptor() const { return descriptor_; }
  uint64_t bytes() const;
  uint64_t key() const;

 private:
  int descriptor_;
};

}  // namespace npusan::simulator
