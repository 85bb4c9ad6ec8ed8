#include "recorder/startup/program_file.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <cstring>

namespace npusan::recorder {
namespace {

using namespace std::string_view_literals;

#ifdef __aarch64__
constexpr uint16_t kMachine = EM_AARCH64;
#else
constexpr uint16_t kMachine = EM_X86_64;
#endif

using Path = char[PATH_MAX];

bool Join(std::string_view folder, std::string_view name, Path& path) {
  if (folder.size() + name.size() + 2 > sizeof path) return false;
  char* end = std::ranges::copy(folder, path).out;
  if (!folder.empty()) *end++ = '/';
  *std::ranges::copy(name, end).out = '\0';
  return true;
}

bool Search(std::string_view name, Path& path) {
  const char* variable = std::getenv("PATH");
  for (std::string_view rest = variable == nullptr ? "/bin:/usr/bin" : variable;;) {
    const std::string_view folder = rest.substr(0, rest.find(':'));
    struct stat status{};
    if (Join(folder, name, path) && access(path, X_OK) == 0 && stat(path, &status) == 0 &&
        S_ISREG(status.st_mode)) {
      return true;
    }
    if (folder.size() == rest.size()) return false;
    rest.remove_prefix(folder.size() + 1);
  }
}

// The dynamic loader ignores LD_PRELOAD for such a program.
bool GainsPrivileges(const char* path) {
  struct stat status{};
  stat(path, &status);
  return ((status.st_mode & S_ISUID) != 0 && status.st_uid != getuid()) ||
         ((status.st_mode & S_ISGID) != 0 && status.st_gid != getgid()) ||
         (getuid() != 0 && getxattr(path, "security.capability", nullptr, 0) > 0);
}

// These parts of glibc have no interpreter, and hide no program: the loader honours LD_PRELOAD.
// Python's ctypes runs ldconfig, and ldd runs the loader.
bool IsOfGlibc(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name == "ldconfig" || name == "ldconfig.real" || name == "ld.so" ||
         name.starts_with("ld-linux");
}

// `start` is the first page of the file, which holds its program headers and its notes.
Obstacle ObstacleInElf(const char* path, std::string_view start) {
  Elf64_Ehdr header{};
  start.copy(reinterpret_cast<char*>(&header), sizeof header);
  if (IsOfGlibc(path)) return Obstacle::kNone;
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != kMachine ||
      start.find("/ld-musl-") != std::string_view::npos) {
    return Obstacle::kForeign;
  }
  if (GainsPrivileges(path)) return Obstacle::kSetUid;
  for (size_t index = 0; index < header.e_phnum; ++index) {
    Elf64_Phdr segment{};
    const size_t at = header.e_phoff + index * sizeof segment;
    if (at >= start.size()) return Obstacle::kUnreadable;
    start.copy(reinterpret_cast<char*>(&segment), sizeof segment, at);
    if (segment.p_type != PT_INTERP) continue;
    const bool has_go_note = start.find("\4\0\0\0Go\0\0"sv) != std::string_view::npos;
    return has_go_note ? Obstacle::kOwnSystemCalls : Obstacle::kNone;
  }
  return Obstacle::kStatic;
}

}  // namespace

Obstacle ObstacleInFile(const char* file, bool searches_path) {
  constexpr int kMostInterpreters = 5;
  Path path;
  if (searches_path && std::strchr(file, '/') == nullptr ? !Search(file, path)
                                                         : !Join({}, file, path)) {
    return Obstacle::kUnreadable;
  }
  for (int depth = 0; depth < kMostInterpreters; ++depth) {
    char page[4096];
    const int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    const ssize_t count = descriptor < 0 ? 0 : pread(descriptor, page, sizeof page, 0);
    if (descriptor >= 0) close(descriptor);
    std::string_view start(page, std::max<ssize_t>(count, 0));
    if (start.starts_with(ELFMAG)) return ObstacleInElf(path, start);
    if (!start.starts_with("#!")) break;
    start.remove_prefix(std::min(start.find_first_not_of(" \t", 2), start.size()));
    Join({}, start.substr(0, start.find_first_of(" \t\n")), path);
  }
  return GainsPrivileges(path) ? Obstacle::kSetUid : Obstacle::kUnreadable;
}

}  // namespace npusan::recorder
