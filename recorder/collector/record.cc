#include "recorder/collector/record.h"

#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "common/host/watch_request.h"
#include "common/process/process.h"
#include "common/system/files.h"
#include "recorder/collector/collector.h"
#include "recorder/collector/signal_relay.h"
#include "recorder/collector/toolkit.h"

namespace npusan::recorder {
namespace {

// The shared memory, with the mutex whose release or death tells writers that nobody reads.
class Session {
 public:
  static absl::StatusOr<std::unique_ptr<Session>> Open() {
    auto session = std::make_unique<Session>();
    const int file = session->file_ = memfd_create("npusan", MFD_CLOEXEC);
    void* memory =
        file < 0 || fchmod(file, 0600) != 0 || ftruncate(file, sizeof(SharedMemory)) != 0
            ? MAP_FAILED
            : mmap(nullptr, sizeof(SharedMemory), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory == MAP_FAILED) return FileError("create", "shared memory");
    session->shared_ = static_cast<SharedMemory*>(memory);
    session->shared_->magic = kSharedMagic;
    // std::random_device would need glibc 2.36 in the portable build.
    if (getentropy(&session->shared_->salt, sizeof session->shared_->salt) != 0) {
      return FileError("read", "random numbers");
    }
    session->shared_->pool.magic = probes::kPoolMagic;
    doorbell::Make(session->shared_->pool.doorbell);
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(session->lifeline(), &attributes);
    pthread_mutex_lock(session->lifeline());
    return session;
  }

  ~Session() {
    if (shared_ != nullptr) {
      pthread_mutex_unlock(lifeline());
      munmap(shared_, sizeof(SharedMemory));
    }
    if (file_ >= 0) close(file_);
    if (folder_ >= 0) close(folder_);
  }

  SharedMemory& shared() { return *shared_; }
  std::string path() const { return PathOf(file_); }
  // Another name for a folder, which holds while the session does.
  std::filesystem::path PathOf(const std::filesystem::path& folder) {
    return PathOf(folder_ = open(folder.c_str(), O_PATH | O_CLOEXEC));
  }

 private:
  static std::string PathOf(int descriptor) {
    return absl::StrCat("/proc/", getpid(), "/fd/", descriptor);
  }

  pthread_mutex_t* lifeline() {
    static_assert(sizeof(pthread_mutex_t) <= sizeof(probes::PagePool::lifeline));
    return reinterpret_cast<pthread_mutex_t*>(shared_->pool.lifeline);
  }

  int file_ = -1;
  int folder_ = -1;
  SharedMemory* shared_ = nullptr;
};

// A list with colons, of which either part may be empty.
std::string Joined(const std::string& first, const std::string& second) {
  return first + (first.empty() || second.empty() ? "" : ":") + second;
}

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

Command UnderHooks(const RecordOptions& options, Session& session) {
  constexpr char kHooks[] = "libnpusan_recorder.so";
  const std::filesystem::path folder = InstallRoot() / "lib";
  Command command{
      options.command,
      {{kSharedMemoryVariable, session.path()}, {"MSTX_INJECTION_PATH", folder / kHooks}}};
  // LD_PRELOAD splits at spaces. The descriptor's path has none, and the frameworks resolve it.
  const std::filesystem::path reachable =
      folder.string().find_first_of(" :") == std::string::npos ? folder : session.PathOf(folder);
  // The user's libraries stay first, where a sanitizer's runtime has to be.
  command.environment["LD_PRELOAD"] = Joined(
      Variable("LD_PRELOAD"), Joined(reachable / kHooks, reachable / "npusan" / kPoolSwitch));
  // Without this, a program that links AddressSanitizer's shared runtime refuses any preload.
  command.environment["ASAN_OPTIONS"] =
      Joined("verify_asan_link_order=0", Variable("ASAN_OPTIONS"));
  // With its task queue, torch_npu frees a tensor on one thread before another launches its kernel.
  command.environment["TASK_QUEUE_ENABLE"] = "0";
  if (options.check_nan) command.environment["NPUSAN_CHECK_NAN"] = "1";
  command.environment[kProfileVariable] = options.profile ? "1" : "";
  std::string& watches = command.environment[kWatchVariable];
  for (const std::string& watch : options.watches) watches += watch + '\n';
  return command;
}

template <size_t kSize>
absl::Status SetText(char (&target)[kSize], const std::string& text, const std::string& what) {
  if (text.size() >= kSize) {
    return absl::InvalidArgumentError(
        absl::StrCat(what, " must be shorter than ", kSize, " bytes"));
  }
  text.copy(target, text.size());
  return absl::OkStatus();
}

absl::Status CheckRange(const std::string& option, uint64_t value, uint64_t least, uint64_t most) {
  if (value >= least && value <= most) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(option, " takes ", least, " to ", most, ", not ", value));
}

absl::Status SetControls(const RecordOptions& options, LaunchControls& controls) {
  std::string names;
  for (const std::string& name : options.kernel_names) {
    if (name.empty()) return absl::InvalidArgumentError("--kernel-name needs a name");
    names += name + '\0';
  }
  controls.skip = options.launch_skip;
  controls.count = options.launch_count;
  return SetText(controls.names, names, "the kernel names together");
}

absl::Status SetProbes(const RecordOptions& options, ProbeSettings& probes) {
  // A slot travels as one message, whose length has 32 bits.
  NPUSAN_RETURN_IF_ERROR(CheckRange("--buffer-size", options.buffer_mib, 1, 4095));
  NPUSAN_RETURN_IF_ERROR(CheckRange("--buffer-budget", options.budget_mib, 1, 1 << 20));
  probes.slot_mib = options.buffer_mib;
  probes.budget_mib = options.budget_mib;
  const absl::StatusOr<std::string> layout =
      options.probe_layout.empty() ? Toolkit::Find().ProbeLayout() : options.probe_layout;
  if (!layout.ok()) {
    layout.status().message().copy(probes.why_no_layout, sizeof probes.why_no_layout - 1);
    return absl::OkStatus();
  }
  if (vendor::FindLayout(*layout) == nullptr) {
    return absl::InvalidArgumentError(absl::StrCat("there is no probe layout '", *layout,
                                                   "'; npusan knows ", vendor::LayoutNames()));
  }
  return SetText(probes.layout, *layout, "--probe-layout");
}

absl::Status SetCapture(const RecordOptions& options, CaptureControls& capture) {
  if (options.capture_launch.empty()) return absl::OkStatus();
  const std::filesystem::path folder = std::filesystem::absolute(options.capture_folder);
  std::error_code error;
  if (std::filesystem::exists(folder) &&
      !(std::filesystem::is_directory(folder) && std::filesystem::is_empty(folder, error))) {
    return absl::InvalidArgumentError(
        options.capture_folder +
        " is in the way of the case; remove it, or name another folder with --capture-to");
  }
  NPUSAN_RETURN_IF_ERROR(SetText(capture.name, options.capture_launch, "--capture-launch"));
  return SetText(capture.folder, folder, "--capture-to");
}

absl::Status Configure(const RecordOptions& options, SharedMemory& shared) {
  for (const std::string& watch : options.watches) {
    if (!WatchRequest::Parse(watch)) {
      return absl::InvalidArgumentError("--watch takes START[:OUTPUT][,END][,full-content], not '" +
                                        watch + "'");
    }
  }
  NPUSAN_RETURN_IF_ERROR(CheckRange("--launch-timeout", options.launch_timeout, 0, 1'000'000));
  shared.stop.timeout_seconds = options.launch_timeout;
  NPUSAN_RETURN_IF_ERROR(SetControls(options, shared.controls));
  NPUSAN_RETURN_IF_ERROR(SetProbes(options, shared.probes));
  return SetCapture(options, shared.capture);
}

std::string CaptureError(const CaptureControls& capture, uint64_t skip) {
  if (capture.name[0] == '\0' || capture.state == CaptureControls::kHasOutputs) return "";
  if (capture.error[0] != '\0') return capture.error;
  if (capture.matched > skip) return "the program ended first";
  return absl::StrCat(capture.matched == 0 ? "no" : "no further",
                      " launch outside a graph had a kernel whose name holds '", capture.name, "'");
}

}  // namespace

absl::StatusOr<RecordResult> Record(const RecordOptions& options) {
  if (options.command.empty()) return absl::InvalidArgumentError("name the program to record");
  const auto file = TraceFile::Create(options.trace);
  if (!file.ok()) return file.status();
  const auto session = Session::Open();
  if (!session.ok()) return session.status();
  SharedMemory& shared = (*session)->shared();
  NPUSAN_RETURN_IF_ERROR(Configure(options, shared));
  // Slots of some MiB come and go with each launch, and fresh pages cost as much as their records.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  const SignalRelay relay(shared.pool.doorbell);
  const auto child = Spawn(UnderHooks(options, **session));
  if (!child.ok()) return child.status();
  RecordResult result = Collector(shared, **file, *child).Follow(options);
  result.has_case = shared.capture.state != CaptureControls::kNothing;
  result.capture_error = CaptureError(shared.capture, options.launch_skip);
  return result;
}

}  // namespace npusan::recorder
