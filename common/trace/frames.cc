#include "common/trace/frames.h"

#include <zstd.h>
#include <zstd_errors.h>

#include <memory>

#include "absl/strings/str_cat.h"
#include "common/trace/limits.h"
#include "proto/trace.pb.h"

namespace npusan {
namespace {

// A skippable frame, so that `zstd -d` passes over it: magic, length, then this signature.
constexpr std::string_view kSkippableMagic = "\x5e\x2a\x4d\x18";
constexpr std::string_view kSignature = "npusan\r\n";
constexpr size_t kSignatureAt = 8;
constexpr std::string_view kTrailer{"\x5f\x2a\x4d\x18\x08\0\0\0npt end\n", 16};
constexpr int kCompressionLevel = 3;

std::string Skippable(const std::string& payload) {
  std::string bytes(kSkippableMagic);
  for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(payload.size() >> shift);
  return bytes + payload;
}

bool IsSkippable(std::string_view frame) {
  return (frame[0] & 0xf0) == 0x50 && frame.substr(1).starts_with(kSkippableMagic.substr(1));
}

// Whether `file` could be the start of a trace.
bool StartsAsTrace(std::string_view file) {
  return kSkippableMagic.starts_with(file.substr(0, kSkippableMagic.size())) &&
         (file.size() <= kSignatureAt ||
          kSignature.starts_with(file.substr(kSignatureAt, kSignature.size())));
}

}  // namespace

std::string CompressFrame(std::string_view contents) {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                                  &ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, kCompressionLevel);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string frame(ZSTD_compressBound(contents.size()), '\0');
  frame.resize(
      ZSTD_compress2(context.get(), frame.data(), frame.size(), contents.data(), contents.size()));
  return frame;
}

bool DecompressFrame(std::string_view frame, std::string& contents) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  &ZSTD_freeDCtx);
  const uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > limits::kFrameBytes) return false;
  contents.resize(size);
  return ZSTD_decompressDCtx(context.get(), contents.data(), size, frame.data(), frame.size()) ==
         size;
}

std::string_view Trailer() { return kTrailer; }

std::string MakeHeader() {
  proto::Header header;
  header.set_version(kFormatVersion);
  header.set_oldest_reader(1);
  header.set_writer("npusan " NPUSAN_VERSION);
  return Skippable(std::string(kSignature) + CompressFrame(header.SerializeAsString()));
}

std::string Padding(uint32_t bytes) { return Skippable(std::string(bytes, '\0')); }

absl::StatusOr<FrameReader> FrameReader::Open(std::string_view file) {
  if (file.empty()) return absl::InvalidArgumentError("is empty, not a trace");
  FrameReader reader;
  reader.has_trailer_ = file.ends_with(kTrailer);
  if (!StartsAsTrace(file)) {
    return reader.has_trailer_ ? absl::DataLossError("has a damaged header")
                               : absl::InvalidArgumentError("is not an npusan trace");
  }
  reader.rest_ = file.substr(std::min(file.size(), kSignatureAt + kSignature.size()));
  std::string contents;
  proto::Header header;
  if (!reader.Next(contents) || !header.ParseFromString(contents)) {
    return absl::DataLossError(reader.is_damaged_ || reader.has_trailer_
                                   ? "has a damaged header"
                                   : "is cut inside its header");
  }
  if (header.oldest_reader() > kFormatVersion) {
    return absl::FailedPreconditionError(absl::StrCat("needs an npusan that reads format version ",
                                                      header.oldest_reader(),
                                                      "; this one reads version ", kFormatVersion));
  }
  reader.version_ = header.version();
  if (absl::Status status = reader.CheckSizes(file.size()); !status.ok()) return status;
  return reader;
}

absl::Status FrameReader::CheckSizes(size_t file_bytes) const {
  const uint64_t most = limits::kDecompressedBytes + limits::kBytesPerByte * file_bytes;
  uint64_t total = 0;
  for (FrameReader reader = *this; reader.FindNext();) {
    const uint64_t size = ZSTD_getFrameContentSize(reader.frame_.data(), reader.frame_.size());
    if (size >= ZSTD_CONTENTSIZE_ERROR) break;
    if (size > limits::kFrameBytes) {
      return absl::ResourceExhaustedError(absl::StrCat(
          "is damaged, or has ", size, " bytes in one frame; the limit is ", limits::kFrameBytes));
    }
    total += size;
  }
  if (total <= most) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("is damaged, or decompresses to ", total,
                   " bytes, and the limit for a file of its size is ", most));
}

bool FrameReader::FindNext() {
  do {
    if (rest_.empty()) return false;
    const size_t length = ZSTD_findFrameCompressedSize(rest_.data(), rest_.size());
    if (ZSTD_isError(length) != 0) {
      is_damaged_ = has_trailer_ || ZSTD_getErrorCode(length) != ZSTD_error_srcSize_wrong;
      return false;
    }
    frame_ = rest_.substr(0, length);
    rest_.remove_prefix(length);
  } while (IsSkippable(frame_));
  return true;
}

bool FrameReader::Next(std::string& contents) {
  if (!FindNext()) return false;
  is_damaged_ = !DecompressFrame(frame_, contents);
  return !is_damaged_;
}

}  // namespace npusan
