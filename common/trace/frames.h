// The container of a trace: a header, then independent checksummed Zstandard frames, then a
// trailer.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace npusan {

constexpr uint32_t kFormatVersion = 1;

std::string MakeHeader();
// Holds nothing. A file that still ends with it was not cut, so whatever else is wrong is damage.
std::string_view Trailer();
// A skippable frame of at least this many bytes.
std::string Padding(uint32_t bytes);
std::string CompressFrame(std::string_view contents);
// False if the frame is damaged.
bool DecompressFrame(std::string_view frame, std::string& contents);

class FrameReader {
 public:
  // Fails unless `file` starts with a header that this version may read, and its frames are within
  // the limits. It must outlive this.
  static absl::StatusOr<FrameReader> Open(std::string_view file);

  // The next frame. False at the end of the file, and at the first cut or damaged frame.
  bool Next(std::string& contents);

  // The compressed bytes of that frame.
  std::string_view frame() const { return frame_; }

  std::string_view rest() const { return rest_; }

  uint32_t version() const { return version_; }
  bool is_damaged() const { return is_damaged_; }
  bool has_trailer() const { return has_trailer_; }

 private:
  bool FindNext();
  absl::Status CheckSizes(size_t file_bytes) const;

  std::string_view rest_;
  std::string_view frame_;
  uint32_t version_ = 0;
  bool has_trailer_ = false;
  bool is_damaged_ = false;
};

}  // namespace npusan
