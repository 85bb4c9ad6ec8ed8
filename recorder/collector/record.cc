#include "recorder/collector/record.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "common/process/process.h"
#include "common/system/files.h"
#include "recorder/collector/call_collector.h"
#include "recorder/collector/page_collector.h"
#include "recorder/collector/trace_file.h"

namespace npusan::recorder {
namespace {

using namespace std::chrono_literals;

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

std::atomic<pid_t> program{0};

// The collector outlives the program, to finish the trace. A terminal sends its signals to both;
// those sent to the collector alone are passed on.
void Relay(int number, siginfo_t* info, void*) {
  const bool from_a_process = info->si_code <= 0 && number != SIGPIPE && number != SIGXFSZ;
  if (from_a_process && program > 0) kill(program, number);
}

auto RelaySignals() {
  std::map<int, struct sigaction> before;
  for (const int number : {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ}) {
    struct sigaction action{};
    action.sa_sigaction = Relay;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    sigaction(number, nullptr, &before[number]);
    if (before[number].sa_handler != SIG_IGN) sigaction(number, &action, nullptr);
  }
  return absl::Cleanup([before] {
    for (const auto& [number, action] : before) sigaction(number, &action, nullptr);
  });
}

// A list with colons, of which either part may be empty.
std::string Joined(const std::string& first, const std::string& second) {
  return first + (first.empty() || second.empty() ? "" : ":") + second;
}

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

Command UnderHooks(const std::vector<std::string>& words, Session& session) {
  constexpr char kHooks[] = "libnpusan_recorder.so";
  const std::filesystem::path folder = InstallRoot() / "lib";
  Command command{
      words, {{kSharedMemoryVariable, session.path()}, {"MSTX_INJECTION_PATH", folder / kHooks}}};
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
  return command;
}

absl::Status SetControls(const RecordOptions& options, LaunchControls& controls) {
  std::string names;
  for (const std::string& name : options.kernel_names) {
    if (name.empty()) return absl::InvalidArgumentError("--kernel-name needs a name");
    names += name + '\0';
  }
  if (names.size() >= sizeof controls.names) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the kernel names together must be shorter than ", sizeof controls.names, " bytes"));
  }
  names.copy(controls.names, names.size());
  controls.skip = options.launch_skip;
  controls.count = options.launch_count;
  return absl::OkStatus();
}

bool HasEnded(pid_t child) {
  siginfo_t info{};
  return waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

class Collector {
 public:
  Collector(SharedMemory& shared, TraceFile& file)
      : shared_(shared),
        file_(file),
        writer_([&file](std::string_view bytes) { file.Write(bytes); }),
        kernels_(writer_),
        calls_(shared, writer_, kernels_),
        pages_(shared.pool, writer_, kernels_) {}

  RecordResult Follow(pid_t child, const RecordOptions& options) {
    writer_.AddLabel(options.label);
    writer_.NoteSources(options.embed_sources);
    auto flushed = std::chrono::steady_clock::now();
    for (auto pause = 0us; !HasEnded(child); std::this_thread::sleep_for(pause)) {
      const bool had_work = calls_.saw_work();
      pause = Collect(false) ? 0us : std::min<std::chrono::microseconds>(2 * pause + 50us, 2ms);
      // The first work is written at once, so that a killed collector leaves a trace.
      if (calls_.saw_work() != had_work || std::chrono::steady_clock::now() - flushed > 1s) {
        calls_.Flush();
        writer_.Flush();
        if (calls_.saw_work() && file_.status().ok()) file_.Publish();
        flushed = std::chrono::steady_clock::now();
      }
    }
    program = 0;
    return Finish(WaitFor(child));
  }

 private:
  bool Collect(bool is_end) {
    const bool has_pages = pages_.Find(is_end);
    const bool had_calls = calls_.Drain();
    pages_.Take();
    return has_pages || had_calls;
  }

  RecordResult Finish(int exit_status) {
    Collect(true);
    pages_.Finish();
    if (calls_.Flush() != 0)
      writer_.AddLoss("a child process was still running when the program ended");
    if (const uint64_t lost = shared_.lost_calls) {
      writer_.AddLoss(absl::StrCat(lost, " records were lost because more than ",
                                   SharedMemory::kRings, " threads made NPU calls at once"));
    }
    writer_.Finish(exit_status);
    // `record && check` must not take an earlier trace for this run's.
    std::filesystem::path earlier;
    if (!calls_.saw_work() && file_.status().ok()) earlier = file_.SetEarlierAside();
    const bool keep = file_.status().ok() || !file_.would_replace_a_file();
    if (keep) file_.Publish();
    return {exit_status, calls_.saw_work(), keep, earlier, file_.status(), calls_.pools()};
  }

  SharedMemory& shared_;
  TraceFile& file_;
  TraceWriter writer_;
  KernelCatalog kernels_;
  CallCollector calls_;
  PageCollector pages_;
};

}  // namespace

absl::StatusOr<RecordResult> Record(const RecordOptions& options) {
  if (options.command.empty()) return absl::InvalidArgumentError("name the program to record");
  const auto file = TraceFile::Create(options.trace);
  if (!file.ok()) return file.status();
  const auto session = Session::Open();
  if (!session.ok()) return session.status();
  if (auto status = SetControls(options, (*session)->shared().controls); !status.ok())
    return status;
  const auto restore_signals = RelaySignals();
  const auto child = Spawn(UnderHooks(options.command, **session));
  if (!child.ok()) return child.status();
  program = *child;
  return Collector((*session)->shared(), **file).Follow(*child, options);
}

}  // namespace npusan::recorder
