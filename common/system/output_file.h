// How every output file is written: whole or not at all, and for the right readers.
#pragma once

#include <unistd.h>

#include <filesystem>
#include <functional>
#include <ostream>
#include <string_view>
#include <utility>

#include "absl/status/status.h"

namespace npusan {

// A file that holds tensor contents is for its owner only.
enum class Readers : uint8_t { kUsual, kOwnerOnly };

// Gives `path` what `write` puts out. An earlier file stays as it was if anything fails, and
// otherwise passes on its mode. A symbolic link stays one. A pipe, a device or /dev/stdout is
// written as it is.
absl::Status ReplaceFile(const std::filesystem::path& path,
                         const std::function<void(std::ostream&)>& write,
                         Readers readers = Readers::kUsual);
absl::Status WritePrivateFile(const std::filesystem::path& path, std::string_view contents);

// The parts of ReplaceFile, which a trace needs too because it is readable while it grows.

// Owns a file descriptor, which is negative if there is none.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int number() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }
  // If this returns false, errno has the cause.
  bool Write(std::string_view bytes) const;

 private:
  int number_;
};

// What the name of an output leads to now.
class OutputTarget {
 public:
  explicit OutputTarget(std::filesystem::path name);

  // With symbolic links followed.
  const std::filesystem::path& path() const { return path_; }
  // Whether it is something to write to, and no file to replace.
  bool is_stream() const { return is_stream_; }
  Descriptor OpenStream() const;
  // Creates a file that is to take the target's place, with its mode and owner. `name` must be new.
  Descriptor CreateSuccessor(const std::filesystem::path& name, Readers readers) const;

 private:
  std::filesystem::path path_;
  bool is_stream_ = false;
  int own_descriptor_ = -1;  // For a name such as /dev/stdout.
  int mode_ = -1;            // Of an earlier file.
  uid_t user_ = 0;
  gid_t group_ = 0;
};

}  // namespace npusan
