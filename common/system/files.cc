#include "common/system/files.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "common/system/output_file.h"

namespace npusan {
namespace {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

}  // namespace

absl::Status FileError(std::string_view action, const std::filesystem::path& path) {
  const std::string cause = std::strerror(errno);
  return absl::InvalidArgumentError("cannot " + std::string(action) + " " + path.string() + ": " +
                                    cause);
}

absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path) {
  const File file(std::fopen(path.c_str(), "rb"), &std::fclose);
  if (file == nullptr) return FileError("read", path);
  std::string contents;
  std::error_code is_no_file;  // A pipe has no size.
  const uintmax_t size = std::filesystem::file_size(path, is_no_file);
  if (!is_no_file) contents.reserve(size);
  std::array<char, 1 << 16> buffer;
  while (const size_t count = std::fread(buffer.data(), 1, buffer.size(), file.get())) {
    contents.append(buffer.data(), count);
  }
  if (std::ferror(file.get()) != 0) return FileError("read", path);
  return contents;
}

absl::Status WriteFile(const std::filesystem::path& path, std::string_view contents) {
  return ReplaceFile(path, [&](std::ostream& out) { out << contents; });
}

}  // namespace npusan
