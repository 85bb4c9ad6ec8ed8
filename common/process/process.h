// Child processes and scratch folders.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace npusan {

struct Command {
  std::vector<std::string> words;  // The first is looked up on PATH.
  std::map<std::string, std::string> environment;
  std::filesystem::path error_file;  // Takes the child's standard error, unless empty.
};

// The command's variables are laid over `base`, or by default over this process's.
absl::StatusOr<pid_t> Spawn(const Command& command, char* const* base = nullptr);

struct ProcessEnd {
  int exit_status = 0;  // As a shell gives it: 128 plus the signal for a killed process.
  int signal = 0;
};
ProcessEnd AwaitEnd(pid_t child);
inline int WaitFor(pid_t child) { return AwaitEnd(child).exit_status; }

// The folder that holds bin/npusan and lib/.
std::filesystem::path InstallRoot();

// A private folder that is removed with this object.
class ScratchFolder {
 public:
  static absl::StatusOr<ScratchFolder> Make();
  ScratchFolder(ScratchFolder&& other) noexcept { path_.swap(other.path_); }
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  ScratchFolder() = default;

  std::filesystem::path path_;
};

}  // namespace npusan
