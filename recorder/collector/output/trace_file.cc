#include "recorder/collector/output/trace_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>

#include "common/system/files.h"
#include "common/trace/frames.h"
#include "common/trace/trace.h"
#include "recorder/collector/output/claim.h"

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
  const uintmax_t bytes = fs::file_size(path, ignored);
  if (bytes == 0 || bytes > kMostBytes) return bytes == 0;
  const auto trace = Trace::Open(path);
  if (!trace.ok()) return false;
  bool is_setup = true;
  (*trace)->ForEachCall([&](const HostCall& call) {
    is_setup &= call.site->call != nullptr && call.site->call->role == CallInfo::Role::kSetup;
  });
  return is_setup;
}

bool IsCutShort(const fs::path& path) {
  std::string end(Trailer().size(), '\0');
  std::ifstream file(path, std::ios::binary);
  file.seekg(-std::ssize(end), std::ios::end).read(end.data(), end.size());
  return file && end != Trailer();
}

}  // namespace

absl::StatusOr<std::unique_ptr<TraceFile>> TraceFile::Create(const fs::path& name,
                                                             Readers readers) {
  auto file = std::make_unique<TraceFile>();
  file->name_ = name;
  file->readers_ = readers;
  if (const OutputTarget target(name); target.is_stream()) {
    file->file_ = target.OpenStream();
    if (!file->file_) return FileError("write", name);
  } else if (HoldsSomethingElse(name)) {
    return absl::InvalidArgumentError(name.string() +
                                      " exists and is not a trace; name another file");
  } else {
    NPUSAN_RETURN_IF_ERROR(file->Claim());
  }
  return file;
}

TraceFile::~TraceFile() {
  if (!is_used_ && Names(path_, file_)) unlink(path_.c_str());
}

// Only the holder of a file's lock renames or removes it. So a file that this run has created, has
// locked and still finds under its name stays this run's.
absl::Status TraceFile::Claim() {
  const OutputTarget target(name_);
  for (uint32_t number = 1;;) {
    path_ = NumberedName(target.path(), number);
    file_ = target.CreateSuccessor(path_, readers_);
    if (file_) {
      if (TryLock(file_, path_) != LockResult::kLocked) continue;
      if (number > 1) name_ = path_;
      return absl::OkStatus();
    }
    if (errno != EEXIST) return FileError("write", name_);
    // NFS locks only what is open for writing.
    Descriptor earlier(number > 1 ? -1 : open(path_.c_str(), O_RDWR | O_CLOEXEC));
    if (!earlier && number == 1) earlier = Descriptor(open(path_.c_str(), O_RDONLY | O_CLOEXEC));
    const LockResult result = number > 1        ? LockResult::kBusy
                              : earlier         ? TryLock(earlier, path_)
                              : errno == ENOENT ? LockResult::kRenamed
                                                : LockResult::kLocked;
    if (result == LockResult::kBusy) ++number;
    if (result == LockResult::kLocked) NPUSAN_RETURN_IF_ERROR(SetEarlierAside());
  }
}

// Runs that failed in a row must not cost the last good trace.
absl::Status TraceFile::SetEarlierAside() {
  const fs::path aside = path_.string() + ".previous";
  const bool is_kept =
      !RecordedNothing(path_) && !(IsCutShort(path_) && access(aside.c_str(), F_OK) == 0);
  if ((is_kept ? rename(path_.c_str(), aside.c_str()) : unlink(path_.c_str())) != 0) {
    return FileError("replace", name_);
  }
  if (is_kept) earlier_ = aside;
  return absl::OkStatus();
}

void TraceFile::Write(std::string_view bytes) {
  is_used_ = true;
  if (status_.ok() && !file_.Write(bytes)) status_ = FileError("write", name_);
}

void TraceFile::Finish() {
  if (path_.empty() || Names(path_, file_)) return;
  const Descriptor written = std::move(file_);
  status_.Update(Claim());
  std::string bytes(1 << 16, '\0');
  off_t offset = 0;
  for (ssize_t count = 0; (count = pread(written.number(), bytes.data(), bytes.size(), offset)) > 0;
       offset += count) {
    Write(std::string_view(bytes).substr(0, count));
  }
}

}  // namespace npusan::recorder
