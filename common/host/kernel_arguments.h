// A launch's arguments in one form, whichever call brought them. Header only and free of libraries,
// because the hook library uses it too.
#pragma once

#include <algorithm>
#include <cstring>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/host/abi.h"

namespace npusan {

struct KernelArguments {
  std::string bytes;  // The parameters, then the data of the placeholders.
  std::vector<abi::Placeholder> placeholders;
  bool has_tiling = false;  // The call said that the last placeholder is the tiling data.

  static KernelArguments Of(const void* data, size_t size, const void* placeholders = nullptr,
                            size_t count = 0) {
    KernelArguments arguments;
    if (data != nullptr) arguments.bytes.assign(static_cast<const char*>(data), size);
    if (placeholders != nullptr && count != 0) {
      arguments.placeholders.resize(count);
      std::memcpy(arguments.placeholders.data(), placeholders, count * sizeof(abi::Placeholder));
    }
    return arguments;
  }

  // The tiling data becomes the last placeholder.
  static KernelArguments Of(const abi::ArgumentBlock& block) {
    KernelArguments arguments =
        Of(block.data, block.bytes, block.placeholders, block.placeholder_count);
    arguments.has_tiling = block.has_tiling != 0;
    if (arguments.has_tiling) arguments.placeholders.push_back(block.tiling);
    return arguments;
  }

  // A view of these arguments.
  abi::ArgumentBlock ToBlock() {
    const size_t count = placeholders.size() - (has_tiling ? 1 : 0);
    return {bytes.data(),
            count == 0 ? nullptr : placeholders.data(),
            static_cast<uint32_t>(bytes.size()),
            has_tiling ? placeholders.back() : abi::Placeholder(),
            static_cast<uint16_t>(count),
            has_tiling};
  }

  void Put(size_t offset, const void* value, size_t size) {
    bytes.resize(std::max(bytes.size(), offset + size));
    std::memcpy(&bytes[offset], value, size);
  }

  // Makes room for `count` zero bytes. The placeholders behind them move along.
  void Insert(uint32_t offset, uint32_t count) {
    bytes.resize(std::max<size_t>(bytes.size(), offset));
    bytes.insert(offset, count, '\0');
    for (abi::Placeholder& placeholder : placeholders) {
      if (placeholder.data_offset >= offset) placeholder.data_offset += count;
      if (placeholder.address_offset >= offset) placeholder.address_offset += count;
    }
  }

  uint32_t data_start() const {
    auto start = static_cast<uint32_t>(bytes.size());
    for (const abi::Placeholder placeholder : placeholders) {
      start = std::min(start, placeholder.data_offset);
    }
    return start;
  }

  bool sound() const {
    return std::ranges::all_of(placeholders, [this](abi::Placeholder placeholder) {
      return placeholder.address_offset + sizeof(uint64_t) <= bytes.size() &&
             placeholder.data_offset <= bytes.size();
    });
  }

  // It ends where the next placeholder's begins. The arguments must be sound.
  std::string_view DataOf(abi::Placeholder placeholder) const {
    size_t end = bytes.size();
    for (const abi::Placeholder other : placeholders) {
      if (other.data_offset > placeholder.data_offset)
        end = std::min<size_t>(end, other.data_offset);
    }
    return std::string_view(bytes).substr(placeholder.data_offset, end - placeholder.data_offset);
  }
};

// What the aclrtKernelArgs calls put together. Each parameter is known by a handle.
class ArgumentList {
 public:
  void Append(const void* parameter, const void* value, size_t size) {
    offsets_[parameter] = bytes_.size();
    bytes_.resize(bytes_.size() + Padded(size));
    if (value != nullptr) Update(parameter, value, size);
  }

  bool Update(const void* parameter, const void* value, size_t size) {
    const auto found = offsets_.find(parameter);
    if (found == offsets_.end() || size > bytes_.size() - found->second) return false;
    std::memcpy(&bytes_[found->second], value, size);
    return true;
  }

  // The program fills the buffer afterwards, so it is read only by Flatten.
  bool SetBuffer(const void* parameter, const void* buffer, size_t size) {
    const auto found = offsets_.find(parameter);
    if (found == offsets_.end()) return false;
    buffers_[found->second] = {static_cast<const char*>(buffer), size};
    return true;
  }

  KernelArguments Flatten() const {
    KernelArguments arguments{bytes_, {}};
    for (const auto& [offset, buffer] : buffers_) {
      arguments.bytes.resize(Padded(arguments.bytes.size()));
      arguments.placeholders.push_back({offset, static_cast<uint32_t>(arguments.bytes.size())});
      arguments.bytes += buffer;
    }
    return arguments;
  }

 private:
  static size_t Padded(size_t size) { return (size + 7) / 8 * 8; }

  std::string bytes_;
  std::map<const void*, uint32_t> offsets_;
  std::map<uint32_t, std::string_view> buffers_;  // By the offset of the parameter.
};

// The variants of a kernel are named NAME_KEY.
inline bool HasTilingKey(std::string_view symbol, uint64_t key) {
  return symbol.ends_with('_' + std::to_string(key));
}

}  // namespace npusan
