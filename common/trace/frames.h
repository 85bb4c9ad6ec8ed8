// The container of a trace: a header, then independent checksummed Zstandard frames.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace npusan {

constexpr uint32_t kFormatVersion = 1;
constexpr uint64_t kMaxFrameBytes = 64 << 20;

std::string MakeHeader();
std::string CompressFrame(std::string_view contents);

class FrameReader {
 public:
  // Fails unless `file` starts with a header that this version may read. It must outlive this.
  static absl::StatusOr<FrameReader> Open(std::string_view file);

  // The next frame. False at the end of the file, and at the first cut or damaged frame.
  bool Next(std::string& contents);

  bool is_cut() const { return is_cut_; }
  bool is_damaged() const { return is_damaged_; }

 private:
  std::string_view rest_;
  bool is_cut_ = false;
  bool is_damaged_ = false;
};

}  // namespace npusan
