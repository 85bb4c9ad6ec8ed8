#include "common/system/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <sstream>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/system/files.h"

namespace npusan {
namespace {

namespace fs = std::filesystem;

class DescriptorBuffer : public std::streambuf {
 public:
  explicit DescriptorBuffer(const Descriptor& file) : file_(file) {
    setp(buffer_.begin(), buffer_.end());
  }
  int error() const { return error_; }

 private:
  int sync() override {
    if (error_ == 0 && !file_.Write({pbase(), pptr()})) error_ = errno;
    setp(buffer_.begin(), buffer_.end());
    return error_ == 0 ? 0 : -1;
  }
  int_type overflow(int_type next) override {
    if (sync() != 0) return traits_type::eof();
    return next == traits_type::eof() ? 0 : sputc(traits_type::to_char_type(next));
  }

  const Descriptor& file_;
  std::array<char, 1 << 16> buffer_;
  int error_ = 0;
};

bool WriteTo(const Descriptor& file, const std::function<void(std::ostream&)>& write) {
  if (!file) return false;
  DescriptorBuffer buffer(file);
  std::ostream out(&buffer);
  write(out);
  buffer.pubsync();
  errno = buffer.error();
  return errno == 0;
}

// For a file that may be written but not replaced, as in a read-only folder or on a mount of its
// own. What needs more room is written first, so that a full disk leaves the old contents.
bool Overwrite(const fs::path& path, std::string_view contents, Readers readers) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  if (!file || (readers == Readers::kOwnerOnly && fchmod(file.number(), 0600) != 0)) return false;
  const off_t old_size = lseek(file.number(), 0, SEEK_END);
  const std::string_view head = contents.substr(0, old_size);
  if (!file.Write(contents.substr(head.size()))) {
    const int cause = errno;
    if (ftruncate(file.number(), old_size) == 0) errno = cause;
    return false;
  }
  return lseek(file.number(), 0, SEEK_SET) == 0 && file.Write(head) &&
         ftruncate(file.number(), contents.size()) == 0;
}

bool Replace(const OutputTarget& target, const std::function<void(std::ostream&)>& write,
             Readers readers) {
  // Removes its file unless that has been renamed, also when `write` throws.
  struct Draft {
    fs::path path;
    ~Draft() {
      const int cause = errno;
      if (!path.empty()) unlink(path.c_str());
      errno = cause;
    }
  };
  static std::atomic<uint64_t> drafts;
  const fs::path& path = target.path();
  const bool exists = access(path.c_str(), F_OK) == 0;
  if (exists && faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0) return false;
  fs::path name;
  Descriptor file;
  do {
    name = path.parent_path() / absl::StrCat(".npusan-", getpid(), "-", ++drafts);
    file = target.CreateSuccessor(name, readers);
  } while (!file && errno == EEXIST);
  if (!file) {
    if (!exists || (errno != EACCES && errno != EROFS)) return false;
    std::ostringstream contents;
    write(contents);
    return Overwrite(path, contents.view(), readers);
  }
  Draft draft{name};
  // Some file systems report a full disk only when they are made to store the bytes.
  if (!WriteTo(file, write) || (exists && fsync(file.number()) != 0 && errno != EINVAL) ||
      close(dup(file.number())) != 0) {
    return false;
  }
  if (rename(name.c_str(), path.c_str()) == 0) {
    draft.path.clear();
    return true;
  }
  if (errno != EBUSY && errno != EPERM) return false;
  const auto contents = ReadFile(name);
  return contents.ok() && Overwrite(path, *contents, readers);
}

}  // namespace

bool Descriptor::Write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = write(number_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

OutputTarget::OutputTarget(fs::path name) : path_(std::move(name)) {
  constexpr int kMostLinks = 40;
  std::error_code ignored;
  for (int links = 0; links < kMostLinks && fs::is_symlink(path_, ignored); ++links) {
    if (fs::equivalent(path_.parent_path(), "/dev/fd", ignored) &&
        absl::SimpleAtoi(path_.filename().string(), &own_descriptor_)) {
      is_stream_ = true;
      return;
    }
    const fs::path next = path_.parent_path() / fs::read_symlink(path_, ignored);
    // The link to another process's pipe holds no path.
    if (fs::exists(path_, ignored) && !fs::exists(next, ignored)) break;
    path_ = next;
  }
  struct stat status{};
  if (lstat(path_.c_str(), &status) != 0) return;
  is_stream_ = !S_ISREG(status.st_mode);
  mode_ = status.st_mode & 0777;
  user_ = status.st_uid;
  group_ = status.st_gid;
}

// Opening a descriptor's name anew would lose its position, and what a log already holds.
Descriptor OutputTarget::OpenStream() const {
  return Descriptor(own_descriptor_ >= 0 ? fcntl(own_descriptor_, F_DUPFD_CLOEXEC, 0)
                                         : open(path_.c_str(), O_WRONLY | O_CLOEXEC));
}

Descriptor OutputTarget::CreateSuccessor(const fs::path& name, Readers readers) const {
  const int mode = (mode_ < 0 ? 0666 : mode_) & (readers == Readers::kOwnerOnly ? 0700 : 0777);
  Descriptor file(open(name.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (!file || mode_ < 0) return file;
  // Only root may keep another's ownership, and private contents must not go to an earlier owner.
  if (readers == Readers::kUsual && fchown(file.number(), user_, group_) != 0) {
    [[maybe_unused]] const int refused = fchown(file.number(), -1, group_);
  }
  fchmod(file.number(), mode);
  return file;
}

absl::Status ReplaceFile(const fs::path& path, const std::function<void(std::ostream&)>& write,
                         Readers readers) {
  const OutputTarget target(path);
  const bool is_written =
      target.is_stream() ? WriteTo(target.OpenStream(), write) : Replace(target, write, readers);
  return is_written ? absl::OkStatus() : FileError("write", path);
}

absl::Status WritePrivateFile(const fs::path& path, std::string_view contents) {
  return ReplaceFile(path, [&](std::ostream& out) { out << contents; }, Readers::kOwnerOnly);
}

}  // namespace npusan
