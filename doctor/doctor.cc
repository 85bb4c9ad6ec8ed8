#include "doctor/doctor.h"

#include <algorithm>
#include <iostream>
#include <map>
#include <memory>

#include "absl/strings/str_split.h"
#include "analyzer/text.h"
#include "analyzer/wording.h"
#include "common/process/process.h"
#include "common/system/files.h"
#include "common/trace/trace.h"
#include "doctor/runtime_trial.h"
#include "recorder/collector/toolkit.h"

namespace npusan::doctor {
namespace {

namespace fs = std::filesystem;

// Makes `doctor` the trial program, and names the file for its notes.
constexpr char kTrialVariable[] = "NPUSAN_DOCTOR_TRIAL";

class Doctor {
 public:
  Doctor(const Arguments& arguments, fs::path scratch)
      : arguments_(arguments), scratch_(std::move(scratch)) {}

  int Examine() {
    const fs::path hooks = InstallRoot() / "lib/libnpusan_recorder.so";
    if (fs::exists(hooks)) {
      Good("hooks", hooks);
    } else {
      Bad("hooks", hooks.string() + " is missing",
          "install npusan again; bin/ and lib/ belong together");
    }
    ExamineToolkit();
    ExamineRuntime();
    ExamineSimulator();
    if (!arguments_.command.empty()) ExamineProgram();
    std::cout << (failures_ == 0 ? "No failures" : Count(failures_, "failure")) << ".\n";
    return failures_ == 0 ? 0 : 1;
  }

 private:
  static void Say(std::string_view mark, std::string topic, const std::string& found,
                  const std::string& advice) {
    constexpr size_t kTopicWidth = 14;
    topic.resize(std::max(topic.size() + 1, kTopicWidth), ' ');
    std::cout << mark << topic << Printable(found) << '\n';
    if (!advice.empty())
      std::cout << std::string(mark.size() + kTopicWidth, ' ') << "-> " << Printable(advice)
                << '\n';
    std::cout.flush();
  }
  static void Good(const std::string& topic, const std::string& found) {
    Say("ok      ", topic, found, "");
  }
  // For what a machine need not have.
  static void Absent(const std::string& topic, const std::string& found,
                     const std::string& advice) {
    Say("absent  ", topic, found, advice);
  }
  void Bad(const std::string& topic, const std::string& found, const std::string& advice) {
    ++failures_;
    Say("FAILED  ", topic, found, advice);
  }

  // For what only recording on an NPU needs. A toolkit may be installed for its headers alone.
  void Lacks(const std::string& topic, const std::string& found, const std::string& advice) {
    const bool is_needed = fs::exists("/dev/davinci_manager") || !arguments_.runtime.empty();
    is_needed ? Bad(topic, found, advice) : Absent(topic, found, advice);
  }

  void ExamineToolkit() {
    if (toolkit_.root.empty()) {
      return Absent("CANN", "ASCEND_HOME_PATH is not set",
                    "on an NPU host, source the toolkit's set_env.sh; the simulator needs no CANN");
    }
    if (!fs::is_directory(toolkit_.root)) {
      return Bad("CANN",
                 "ASCEND_HOME_PATH names " + toolkit_.root.string() + ", which is no folder",
                 "source the set_env.sh of a toolkit that is installed");
    }
    Good("CANN", Cat(toolkit_.version.empty() ? "an unknown version" : toolkit_.version, " in ",
                     toolkit_.root.string()));
    const auto layout = toolkit_.ProbeLayout();
    if (!arguments_.recording.probe_layout.empty()) {
      Good("probe layout", arguments_.recording.probe_layout + ", from --probe-layout");
    } else if (layout.ok()) {
      Good("probe layout", *layout + ", from the toolkit's msSanitizer");
    } else {
      Lacks("probe layout", "unknown, so instrumented kernels get host checks only",
            std::string(layout.status().message()));
    }
  }

  // Null after a failure, which this reports.
  std::unique_ptr<Trace> Record(const std::string& topic, recorder::RecordOptions options,
                                const std::vector<std::string>& command,
                                recorder::RecordResult& result) {
    options.trace = scratch_ / (topic + ".npt");
    const auto recorder = recorder::Recorder::Open(options);
    const auto recorded = recorder.ok() ? (*recorder)->Record(command) : recorder.status();
    auto trace = recorded.ok() ? Trace::Open(options.trace) : recorded.status();
    if (!trace.ok()) {
      Bad(topic, std::string(trace.status().message()), "fix that, and run doctor again");
      return nullptr;
    }
    result = *recorded;
    return *std::move(trace);
  }

  void ExamineRuntime() {
    const fs::path installed = toolkit_.root / "lib64/libascendcl.so";
    const bool is_expected =
        !arguments_.runtime.empty() || (!toolkit_.root.empty() && fs::exists(installed));
    const std::string library = !arguments_.runtime.empty() ? fs::absolute(arguments_.runtime)
                                : is_expected               ? installed
                                                            : "libascendcl.so";
    const fs::path file = scratch_ / "notes";
    recorder::RecordResult result;
    const auto trace = Record("recording", {},
                              {"env", Cat(kTrialVariable, "=", file.string()),
                               InstallRoot() / "bin/npusan", "doctor", "--runtime", library},
                              result);
    if (trace == nullptr) return;
    std::map<std::string, std::string> notes;
    const std::string text = ReadFile(file).value_or("");
    for (const absl::string_view line : absl::StrSplit(text, '\n')) {
      notes.insert(
          std::pair<std::string, std::string>(absl::StrSplit(line, absl::MaxSplits(' ', 1))));
    }
    if (notes.contains("unloadable")) {
      return Lacks(
          "runtime", notes["unloadable"],
          is_expected
              ? "install the NPU's driver, and put its lib64/driver folder in LD_LIBRARY_PATH"
              : "to record on an NPU, install CANN and source its set_env.sh");
    }
    if (notes.contains("arrangement")) Good("runtime", library + ", " + notes["arrangement"]);
    if (notes.contains("deviceless")) {
      return Lacks("chip", notes["deviceless"],
                   "see that `npu-smi info` lists a device, and that you may open /dev/davinci*");
    }
    if (notes.contains("chip")) ExamineChip(notes["chip"]);
    if (!notes.contains("done")) {
      return Bad(
          "recording",
          notes.contains("failed")
              ? notes["failed"]
              : Cat("the trial program ended with status ", result.exit_status),
          "see whether a program of your own runs without npusan; CANN logs to ~/ascend/log");
    }
    ExamineTrial(*trace);
  }

  static void ExamineChip(const std::string& name) {
    constexpr uint32_t kProbedArchitecture = 2201;
    const auto chip = FindChip(name);
    Good("chip", name + (chip && chip->architecture == kProbedArchitecture
                             ? ", whose instrumented kernels can be recorded"
                             : ", which gets host checks only"));
  }

  void ExamineTrial(const Trace& trace) {
    std::map<Call, KeptCall> seen;
    trace.ForEachCall([&](const KeptCall& call) { seen[call.meaning] = call; });
    for (const Call call :
         {Call::aclrtMalloc, Call::aclrtMemset, Call::aclrtMemcpy, Call::aclrtFree}) {
      if (seen.contains(call)) continue;
      return Bad(
          "recording",
          Cat("the hooks missed ", FindCall(Index(call))->name,
              " when it was found by dlsym, as PyTorch finds it"),
          "use CANN 8.5 or later for PyTorch; a program that links libascendcl is still recorded");
    }
    Good("recording", Cat("the hooks saw the trial's allocation, fill, copy and free",
                          seen[Call::aclrtMalloc].Argument("bytes") == kTrialBytes
                              ? ""
                              : ", with a padded size that hides small overruns"));
  }

  void ExamineSimulator() {
#if NPUSAN_SIMULATOR
    constexpr char kOverrun[] = R"(#include "acl/acl.h"
__global__ __vector__ void overrun(__gm__ int* out) { out[16] = 1; }
int main() {
  void* memory = nullptr;
  if (aclrtSetDevice(0) || aclrtMalloc(&memory, 64, ACL_MEM_MALLOC_HUGE_FIRST)) return 1;
  overrun<<<1, nullptr, nullptr>>>(static_cast<int*>(memory));
  return aclrtSynchronizeDevice() || aclrtFree(memory);
}
)";
    const fs::path source = scratch_ / "overrun.asc", report = scratch_ / "report",
                   errors = scratch_ / "errors";
    WriteFile(source, kOverrun).IgnoreError();
    const auto child = Spawn({{"env", "-u", "ASCEND_HOME_PATH", InstallRoot() / "bin/npusan", "run",
                               "--trace", scratch_ / "overrun.npt", "-o", report, source},
                              {},
                              errors});
    if (child.ok() && WaitFor(*child) == 1 &&
        ReadFile(report).value_or("").find("out-of-bounds") != std::string::npos) {
      return Good("simulator", "built and ran a kernel, and found the overrun planted in it");
    }
    const std::string said = ReadFile(errors).value_or("");
    Bad("simulator", "a trial kernel failed: " + said.substr(0, said.find('\n')),
        "install clang-19 and lld-19; recording on an NPU and checking traces need neither");
#else
    Absent("simulator", "this npusan was built without it",
           "to run kernels with no NPU, use the full build");
#endif
  }

  void ExamineProgram() {
    recorder::RecordResult result;
    const auto trace = Record("program", arguments_.recording, arguments_.command, result);
    if (trace == nullptr) return;
    if (result.exit_status != 0) {
      Bad("program", Cat("it ended with status ", result.exit_status),
          "see whether it does so without npusan");
    }
    for (const std::string& loss : result.losses) Bad("program", "its trace is incomplete", loss);
    if (!result.saw_work) {
      return Bad("program", "the hooks saw no NPU memory and no launch",
                 "name the program that uses the NPU, or one that starts it on this machine");
    }
    std::map<std::string, std::pair<uint64_t, uint64_t>>
        kernels;  // Launches with records, and all.
    trace->ForEachCall([&](const HostCall& call) {
      if (!call.is_launch()) return;
      auto& [recorded, all] = kernels[trace->KernelOf(call).name];
      recorded += trace->IndexOf(call.entry_number()).empty() ? 0 : 1;
      ++all;
    });
    const size_t without =
        std::erase_if(kernels, [](const auto& entry) { return entry.second.first == 0; });
    for (const auto& [name, counts] : kernels) {
      Good("kernel", Cat(name, " has records in ", counts.first, " of ",
                         Count(counts.second, "launch", "launches")));
    }
    if (without == 0) return;
    const std::string found = Cat(Count(without, "kernel"), " without records");
    const std::string advice =
        "build your own with --cce-enable-sanitizer -g, and launch them outside graphs";
    kernels.empty() ? Bad("kernel", found, advice) : Absent("kernel", found, advice);
  }

  const Arguments& arguments_;
  fs::path scratch_;
  recorder::Toolkit toolkit_ = recorder::Toolkit::Find();
  uint64_t failures_ = 0;
};

}  // namespace

absl::StatusOr<int> Run(const Arguments& arguments) {
  if (const char* notes = std::getenv(kTrialVariable)) {
    TryRuntime(arguments.runtime, notes);
    return 0;
  }
  const auto scratch = ScratchFolder::Make();
  if (!scratch.ok()) return scratch.status();
  return Doctor(arguments, scratch->path()).Examine();
}

}  // namespace npusan::doctor
