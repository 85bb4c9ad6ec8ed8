#include "recorder/collector/trace_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>

#include "common/system/files.h"
#include "common/trace/frames.h"
#include "common/trace/trace.h"

namespace npusan::recorder {

namespace fs = std::filesystem;

namespace {

// A slip of the hand must not turn a program or its source into a trace.
bool HoldsSomethingElse(const fs::path& path) {
  std::error_code ignored;
  if (path.extension() == ".npt" || !fs::is_regular_file(path, ignored) ||
      fs::is_empty(path, ignored))
    return false;
  std::string start(32, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), start.size());
  return absl::IsInvalidArgument(FrameReader::Open(start).status());
}

bool RecordedNothing(const fs::path& path) {
  constexpr uintmax_t kMostBytes = 1 << 16;
  std::error_code ignored;
  if (fs::file_size(path, ignored) > kMostBytes) return false;
  const auto trace = Trace::Open(path);
  if (!trace.ok()) return false;
  bool is_setup = true;
  (*trace)->ForEachCall([&](const HostCall& call) {
    is_setup &= call.site->call != nullptr && call.site->call->role == CallInfo::Role::kSetup;
  });
  return is_setup;
}

}  // namespace

absl::StatusOr<std::unique_ptr<TraceFile>> TraceFile::Create(const fs::path& path) {
  auto file = std::make_unique<TraceFile>();
  std::error_code ignored;
  file->path_ = fs::is_symlink(path, ignored) ? fs::weakly_canonical(path, ignored) : path;
  if (HoldsSomethingElse(path)) {
    return absl::InvalidArgumentError(path.string() +
                                      " exists and is not a trace; name another file");
  }
  // A pipe or a device is written as it is.
  if (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored)) {
    file->descriptor_ = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    const fs::path temporary = file->path_.string() + "." + std::to_string(getpid()) + ".partial";
    file->descriptor_ = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file->descriptor_ >= 0) file->temporary_ = temporary;
  }
  if (file->descriptor_ < 0) return FileError("write", path);
  return file;
}

TraceFile::~TraceFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void TraceFile::Write(std::string_view bytes) {
  while (status_.ok() && !bytes.empty()) {
    const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno != EINTR) {
      status_ = FileError("write", path_);
    }
  }
}

void TraceFile::Publish() {
  if (temporary_.empty()) return;
  if (rename(temporary_.c_str(), path_.c_str()) == 0) {
    temporary_.clear();
  } else if (status_.ok()) {
    status_ = FileError("replace", path_);
  }
}

fs::path TraceFile::SetEarlierAside() {
  if (!would_replace_a_file() || RecordedNothing(path_)) return {};
  fs::path aside = path_.string() + ".previous";
  if (rename(path_.c_str(), aside.c_str()) == 0) return aside;
  status_ = FileError("rename", path_);
  return {};
}

bool TraceFile::would_replace_a_file() const { return !temporary_.empty() && fs::exists(path_); }

}  // namespace npusan::recorder
