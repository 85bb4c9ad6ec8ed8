#include "recorder/collector/output/claim.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>

namespace npusan::recorder {

namespace fs = std::filesystem;

bool Names(const fs::path& path, const Descriptor& file) {
  struct stat named{}, opened{};
  return stat(path.c_str(), &named) == 0 && fstat(file.number(), &opened) == 0 &&
         named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

// On a file system without locks, every attempt succeeds.
LockResult TryLock(const Descriptor& file, const fs::path& path) {
  if (flock(file.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return LockResult::kBusy;
  return Names(path, file) ? LockResult::kLocked : LockResult::kRenamed;
}

fs::path NumberedName(const fs::path& path, uint32_t number) {
  if (number == 1) return path;
  fs::path name = path.has_filename() ? path : path.parent_path();
  return name.replace_extension(std::to_string(number) + name.extension().string());
}

ClaimedFolder::ClaimedFolder(const fs::path& wanted) {
  std::error_code ignored;
  fs::create_directories(NumberedName(wanted, 2).parent_path(), ignored);
  for (uint32_t number = 1;;) {
    path_ = NumberedName(wanted, number);
    is_new_ = mkdir(path_.c_str(), 0700) == 0;
    if (!is_new_ && errno != EEXIST) return;
    folder_ = Descriptor(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    const bool is_gone = !folder_ && errno == ENOENT && !fs::is_symlink(path_, ignored);
    const LockResult result = is_gone                  ? LockResult::kRenamed
                              : !is_new_ && number > 1 ? LockResult::kBusy
                              : folder_                ? TryLock(folder_, path_)
                                                       : LockResult::kLocked;
    if (result == LockResult::kLocked) return;
    if (result == LockResult::kBusy) ++number;
  }
}

ClaimedFolder::~ClaimedFolder() {
  if (is_new_) rmdir(path_.c_str());
}

}  // namespace npusan::recorder
