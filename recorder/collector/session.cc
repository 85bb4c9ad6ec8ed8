#include "recorder/collector/session.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "common/host/watch_request.h"
#include "common/process/doorbell.h"
#include "common/process/process.h"
#include "common/system/files.h"
#include "common/vendor/layout.h"
#include "recorder/collector/toolkit.h"

namespace npusan::recorder {
namespace {

// A name that other processes can open while the descriptor is open.
std::string PathOf(const Descriptor& file) {
  std::error_code ignored;
  return absl::StrCat("/proc/", std::filesystem::read_symlink("/proc/self", ignored).string(),
                      "/fd/", file.number());
}

pthread_mutex_t* LifelineOf(SharedMemory& shared) {
  static_assert(sizeof(pthread_mutex_t) <= sizeof shared.pool.lifeline);
  return reinterpret_cast<pthread_mutex_t*>(shared.pool.lifeline);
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

template <size_t kSize>
absl::Status SetNames(char (&target)[kSize], const std::vector<std::string>& names,
                      const std::string& option) {
  std::string list;
  for (const std::string& name : names) {
    if (name.empty()) return absl::InvalidArgumentError(option + " needs a name");
    list += name + '\0';
  }
  return SetText(target, list, "the names of " + option + " together");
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

absl::Status Configure(const RecordOptions& options, SharedMemory& shared) {
  for (const std::string& watch : options.watches) {
    if (!WatchRequest::Parse(watch)) {
      return absl::InvalidArgumentError("--watch takes START[:OUTPUT][,END][,full-content], not '" +
                                        watch + "'");
    }
  }
  NPUSAN_RETURN_IF_ERROR(CheckRange("--launch-timeout", options.launch_timeout, 0, 1'000'000));
  shared.stop.timeout_seconds = options.launch_timeout;
  NPUSAN_RETURN_IF_ERROR(CheckRange("--child-timeout", options.child_timeout, 0, 1'000'000));
  shared.controls.skip = options.launch_skip;
  shared.controls.count = options.launch_count;
  NPUSAN_RETURN_IF_ERROR(SetNames(shared.controls.names, options.kernel_names, "--kernel-name"));
  std::vector<std::string> trusted;
  trusted.reserve(options.trusted_programs.size());
  for (const std::string& program : options.trusted_programs) {
    trusted.push_back(std::filesystem::path(program).filename());
  }
  NPUSAN_RETURN_IF_ERROR(SetNames(shared.inheritance.trusted, trusted, "--trust"));
  NPUSAN_RETURN_IF_ERROR(SetProbes(options, shared.probes));
  return SetText(shared.capture.name, options.capture_launch, "--capture-launch");
}

}  // namespace

absl::StatusOr<std::unique_ptr<Session>> Session::Open(const RecordOptions& options) {
  auto session = std::make_unique<Session>();
  NPUSAN_RETURN_IF_ERROR(session->Map());
  NPUSAN_RETURN_IF_ERROR(Configure(options, session->shared()));
  NPUSAN_RETURN_IF_ERROR(session->SetVariables(options));
  return session;
}

Session::~Session() {
  if (shared_ == nullptr) return;
  pthread_mutex_unlock(LifelineOf(*shared_));
  munmap(shared_, sizeof(SharedMemory));
}

absl::Status Session::Map() {
  memory_ = Descriptor(memfd_create("npusan", MFD_CLOEXEC));
  const int file = memory_.number();
  void* memory =
      file < 0 || fchmod(file, 0600) != 0 || ftruncate(file, sizeof(SharedMemory)) != 0
          ? MAP_FAILED
          : mmap(nullptr, sizeof(SharedMemory), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory == MAP_FAILED) return FileError("create", "shared memory");
  shared_ = static_cast<SharedMemory*>(memory);
  shared_->magic = kSharedMagic;
  shared_->inheritance.collector = Credentials::OfThisProcess();
  shared_->pool.magic = probes::kPoolMagic;
  doorbell::Make(shared_->pool.doorbell);
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(LifelineOf(*shared_), &attributes);
  pthread_mutex_lock(LifelineOf(*shared_));
  // std::random_device would need glibc 2.36 in the portable build.
  return getentropy(&shared_->salt, sizeof shared_->salt) == 0
             ? absl::OkStatus()
             : FileError("read", "random numbers");
}

absl::Status Session::SetVariables(const RecordOptions& options) {
  using Variable = Inheritance::Variable;
  constexpr char kHooks[] = "libnpusan_recorder.so";
  constexpr char kDumpVariable[] = "ASCEND_DUMP_SCENE";
  absl::Status status;
  Variable* next = shared_->inheritance.variables;
  const auto add = [&](Variable::Rule rule, const std::string& name, const std::string& value) {
    next->rule = rule;
    status.Update(SetText(next->name, name, name));
    status.Update(SetText(next++->value, value, name));
  };
  add(Variable::kSet, kSharedMemoryVariable, PathOf(memory_));
  std::filesystem::path folder = InstallRoot() / "lib";
  add(Variable::kSet, "MSTX_INJECTION_PATH", folder / kHooks);
  // LD_PRELOAD splits at spaces. The descriptor's path has none, and the frameworks resolve it.
  if (folder.string().find_first_of(" :") != std::string::npos) {
    libraries_ = Descriptor(open(folder.c_str(), O_PATH | O_CLOEXEC));
    folder = PathOf(libraries_);
  }
  // The user's libraries stay first, where a sanitizer's runtime has to be.
  add(Variable::kAppendLibrary, "LD_PRELOAD", folder / kHooks);
  add(Variable::kAppendLibrary, "LD_PRELOAD", folder / "npusan" / kPoolSwitch);
  // Without this, a program that links AddressSanitizer's shared runtime refuses any preload.
  add(Variable::kPrepend, "ASAN_OPTIONS", "verify_asan_link_order=0");
  // With its task queue, torch_npu frees a tensor on one thread before another launches its kernel.
  if (!options.keep_task_queue) add(Variable::kSet, kTaskQueueVariable, "0");
  // Without an exception dump, aclnn makes no table of the sizes of dynamic shapes.
  if (std::getenv(kDumpVariable) == nullptr) add(Variable::kSet, kDumpVariable, "aic_err_brief");
  if (options.check_nan) add(Variable::kSet, "NPUSAN_CHECK_NAN", "1");
  add(Variable::kSet, kProfileVariable, options.profile ? "1" : "");
  std::string watches;
  for (const std::string& watch : options.watches) watches += watch + '\n';
  add(Variable::kSet, kWatchVariable, watches);
  return status;
}

}  // namespace npusan::recorder
