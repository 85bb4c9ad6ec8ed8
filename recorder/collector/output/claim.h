// Keeps runs that go on at the same time off each other's files. A run locks what it writes, and
// one that finds a name locked takes the next that does not exist: p.npt, p.2.npt, p.3.npt.
#pragma once

#include <filesystem>

#include "common/system/output_file.h"

namespace npusan::recorder {

enum class LockResult : uint8_t { kLocked, kBusy, kRenamed };

// Locks the open file or folder until it is closed, and sees whether `path` still names it.
LockResult TryLock(const Descriptor& file, const std::filesystem::path& path);
bool Names(const std::filesystem::path& path, const Descriptor& file);

// The first name is `path` itself.
std::filesystem::path NumberedName(const std::filesystem::path& path, uint32_t number);

// A folder for tensor contents that is this run's while the object lives. A new one is private,
// and goes again if it stays empty. One that cannot be made is for its first writer to report.
class ClaimedFolder {
 public:
  explicit ClaimedFolder(const std::filesystem::path& wanted);
  ClaimedFolder(const ClaimedFolder&) = delete;
  ClaimedFolder& operator=(const ClaimedFolder&) = delete;
  ~ClaimedFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  Descriptor folder_;
  bool is_new_ = false;
};

}  // namespace npusan::recorder
