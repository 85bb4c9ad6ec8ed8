#include "common/process/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "common/system/files.h"

namespace npusan {
namespace {

std::vector<char*> Pointers(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

absl::StatusOr<pid_t> Spawn(const Command& command, char* const* base) {
  // A parent may have left this ignored, which would discard the child's exit status.
  if (struct sigaction now{}; sigaction(SIGCHLD, nullptr, &now) == 0 && now.sa_handler == SIG_IGN) {
    std::signal(SIGCHLD, SIG_DFL);
  }
  std::vector<std::string> environment;
  for (char* const* entry = base == nullptr ? environ : base; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!command.environment.contains(text.substr(0, text.find('=')))) environment.push_back(text);
  }
  for (const auto& [name, value] : command.environment) {
    environment.push_back(name + '=');
    environment.back() += value;
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (!command.error_file.empty()) {
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, command.error_file.c_str(),
                                     O_WRONLY | O_CREAT | O_TRUNC, 0600);
  }
  pid_t child = 0;
  const int error = posix_spawnp(&child, command.words[0].c_str(), &actions, nullptr,
                                 Pointers(command.words).data(), Pointers(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error != 0) return FileError("start", command.words[0]);
  return child;
}

ProcessEnd AwaitEnd(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (WIFSIGNALED(status)) return {128 + WTERMSIG(status), WTERMSIG(status)};
  return {WEXITSTATUS(status)};
}

std::filesystem::path InstallRoot() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
}

absl::StatusOr<ScratchFolder> ScratchFolder::Make() {
  const char* parent = std::getenv("TMPDIR");
  std::string name = parent == nullptr || *parent == '\0' ? "/tmp" : parent;
  name += "/npusan-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) return FileError("create", name);
  ScratchFolder folder;
  folder.path_ = name;
  return folder;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  if (!path_.empty()) std::filesystem::remove_all(path_, ignored);
}

}  // namespace npusan
