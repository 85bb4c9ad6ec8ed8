#include "common/trace/frames.h"

#include <zstd.h>
#include <zstd_errors.h>

#include <memory>

#include "absl/strings/str_cat.h"
#include "proto/trace.pb.h"

namespace npusan {
namespace {

// A skippable frame, so that `zstd -d` passes over it: magic, length, then this signature.
constexpr std::string_view kSkippableMagic = "\x5e\x2a\x4d\x18";
constexpr std::string_view kSignature = "npusan\r\n";
constexpr size_t kSignatureAt = 8;
constexpr int kCompressionLevel = 3;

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

std::string MakeHeader() {
  proto::Header header;
  header.set_version(kFormatVersion);
  header.set_oldest_reader(1);
  header.set_writer("npusan " NPUSAN_VERSION);
  const std::string payload = std::string(kSignature) + CompressFrame(header.SerializeAsString());
  std::string bytes(kSkippableMagic);
  for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(payload.size() >> shift);
  return bytes + payload;
}

absl::StatusOr<FrameReader> FrameReader::Open(std::string_view file) {
  if (file.empty()) return absl::InvalidArgumentError("is empty, not a trace");
  if (!file.starts_with(kSkippableMagic) || file.size() < kSignatureAt ||
      !file.substr(kSignatureAt).starts_with(kSignature)) {
    return absl::InvalidArgumentError("is not an npusan trace");
  }
  FrameReader reader;
  reader.rest_ = file.substr(kSignatureAt + kSignature.size());
  std::string contents;
  proto::Header header;
  if (!reader.Next(contents) || !header.ParseFromString(contents)) {
    return absl::DataLossError(reader.is_damaged_ ? "has a damaged header"
                                                  : "is cut inside its header");
  }
  if (header.oldest_reader() > kFormatVersion) {
    return absl::FailedPreconditionError(absl::StrCat("needs an npusan that reads format version ",
                                                      header.oldest_reader(),
                                                      "; this one reads version ", kFormatVersion));
  }
  return reader;
}

bool FrameReader::Next(std::string& contents) {
  if (rest_.empty()) return false;
  const size_t length = ZSTD_findFrameCompressedSize(rest_.data(), rest_.size());
  if (ZSTD_isError(length) != 0) {
    (ZSTD_getErrorCode(length) == ZSTD_error_srcSize_wrong ? is_cut_ : is_damaged_) = true;
    return false;
  }
  const uint64_t size = ZSTD_getFrameContentSize(rest_.data(), length);
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  &ZSTD_freeDCtx);
  contents.resize(size <= kMaxFrameBytes ? size : 0);
  is_damaged_ = size > kMaxFrameBytes || ZSTD_decompressDCtx(context.get(), contents.data(), size,
                                                             rest_.data(), length) != size;
  rest_.remove_prefix(length);
  return !is_damaged_;
}

}  // namespace npusan
