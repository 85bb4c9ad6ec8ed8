#include "recorder/hooks/watch/watch.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <unordered_map>
#include <utility>

#include "common/host/watch_request.h"
#include "common/symbols/demangle.h"
#include "recorder/hooks/capture/memory_ledger.h"
#include "recorder/hooks/originals.h"
#include "recorder/hooks/process_state.h"
#include "recorder/hooks/recording.h"
#include "recorder/hooks/watch/snapshots.h"

namespace npusan::recorder {
namespace {

struct Settings {
  std::vector<std::pair<std::string, WatchRequest>> requests;  // Those that name an operator.
  bool keeps_content = false;                                  // Of npusan_watch().
};

const Settings& TheSettings() {
  static const Settings* const settings = [] {
    auto* made = new Settings;
    const char* variable = std::getenv(kWatchVariable);
    std::string_view rest = variable == nullptr ? "" : variable;
    for (size_t end = 0; (end = rest.find('\n')) != std::string_view::npos;
         rest.remove_prefix(end + 1)) {
      const auto request = WatchRequest::Parse(rest.substr(0, end));
      if (!request) continue;
      if (request->start.name.empty()) {
        made->keeps_content = true;
      } else {
        made->requests.emplace_back(rest.substr(0, end), *request);
      }
    }
    return made;
  }();
  return *settings;
}

constinit std::atomic<bool> program_watches;

struct Output {
  uint64_t address;
  uint64_t bytes;  // 0 if only the memory around it can tell.
};

struct Running {
  enum Kind : uint8_t { kKernel, kRange, kAten, kRunner };

  Kind kind;
  std::string name;
  uint64_t range = 0;
  uint64_t ordinal = 0;
  bool may_start_a_watch = false;
  pid_t thread = gettid();
  std::vector<Output> outputs;

  void Add(Output output) {
    if (may_start_a_watch && std::ranges::count(outputs, output.address, &Output::address) == 0) {
      outputs.push_back(output);
    }
  }
};

struct Program {
  bool sent_requests = false;
  std::unordered_map<uint64_t, std::string> kernel_names;
  std::map<std::pair<Running::Kind, std::string>, uint64_t> counts;
  std::vector<Running> running;

  void AfterFork() { *this = {}; }
};

void Begin(Running begun) {
  begun.may_start_a_watch = std::ranges::any_of(TheSettings().requests, [&](const auto& entry) {
    return entry.second.start.Names(begun.name);
  });
  const Locked<Program> program;
  const bool is_named = begun.may_start_a_watch ||
                        std::ranges::any_of(TheSettings().requests, [&](const auto& entry) {
                          return entry.second.end.Names(begun.name);
                        });
  if (is_named) begun.ordinal = ++program->counts[{begun.kind, begun.name}];
  program->running.push_back(std::move(begun));
}

void WatchOutputs(const HookedCall& call, const Running& ended, uint32_t number, int32_t device) {
  const WatchRequest& request = TheSettings().requests[number - 1].second;
  uint32_t index = 0;
  bool has_any = false;
  for (Output output : ended.outputs) {
    if (output.bytes == 0) {
      const auto block = Locked<MemoryLedger>()->Find(output.address);
      output.bytes = block ? block->end - output.address : 0;
      for (const Output& other : ended.outputs) {
        if (other.address > output.address) {
          output.bytes = std::min(output.bytes, other.address - output.address);
        }
      }
    }
    if (output.bytes == 0) continue;
    if (request.output.value_or(index) == index) {
      StartWatching(call,
                    {output.address, output.bytes, number, index, request.keeps_content, device});
      has_any = true;
    }
    ++index;
  }
  if (!has_any) {
    SendNote(call.shared, Call::WatchMissNote,
             {static_cast<uint64_t>(WatchMiss::kNoOutput), number});
  }
}

// Ends the latest operator that fits. A range may end on another thread than its own.
void End(const HookedCall& call, Running::Kind kind, uint64_t range = 0) {
  std::optional<Running> ended;
  {
    const Locked<Program> program;
    const pid_t thread = gettid();
    const auto found = std::find_if(
        program->running.rbegin(), program->running.rend(), [&](const Running& running) {
          return running.kind == kind &&
                 (kind == Running::kRange ? running.range == range : running.thread == thread);
        });
    if (found == program->running.rend()) return;
    ended = std::move(*found);
    program->running.erase(std::next(found).base());
  }
  if (IsCapturing()) return;
  if (ended->ordinal == 0) return TakeSnapshots(call, true);
  const int32_t device = runtime::CurrentDevice();
  // The ranges that this operator ends are read once more, with those that it starts.
  std::vector<uint32_t> closed;
  uint32_t number = 0;
  for (const auto& [text, request] : TheSettings().requests) {
    ++number;
    const bool starts = request.start.Fits(ended->name, ended->ordinal);
    const bool is_open = IsWatching([&](const WatchedRange& watched) {
      return watched.request == number && watched.device == device;
    });
    if (is_open &&
        (request.end.name.empty() ? starts : request.end.Fits(ended->name, ended->ordinal))) {
      closed.push_back(number);
    } else if (is_open) {
      continue;
    }
    if (starts) WatchOutputs(call, *ended, number, device);
  }
  TakeSnapshots(call, true);
  StopWatching([&](const WatchedRange& watched) {
    return watched.device == device && watched.call != call.entry_number &&
           std::ranges::count(closed, watched.request) != 0;
  });
}

void AddOutput(Output output, std::initializer_list<Running::Kind> kinds, bool to_all) {
  const pid_t thread = gettid();
  const Locked<Program> program;
  for (auto running = program->running.rbegin(); running != program->running.rend(); ++running) {
    if (running->thread != thread || std::ranges::count(kinds, running->kind) == 0) continue;
    running->Add(output);
    if (!to_all) return;
  }
}

std::string KernelName(uint64_t id, std::string_view symbol) {
  if (const Locked<Program> program; program->kernel_names.contains(id)) {
    return program->kernel_names[id];
  }
  const std::string name = Demangled(std::string(symbol));
  return Locked<Program>()->kernel_names[id] = name;
}

// Where a kernel's metadata names no output, any argument that it says nothing of may be one.
void FollowLaunch(const HookedCall& call) {
  if (TheSettings().requests.empty()) return TakeSnapshots(call, true);
  const LaunchFacts launch = LaunchFacts::Decode(call.list);
  Begin({Running::kKernel, KernelName(launch.kernel, call.kernel)});
  const std::vector<LaunchTensor> tensors = LaunchTensor::AllOf(launch);
  const bool has_roles =
      std::ranges::count(tensors, LaunchFacts::kOutput, &LaunchTensor::role) != 0;
  for (const LaunchTensor& tensor : tensors) {
    if (tensor.role != (has_roles ? LaunchFacts::kOutput : LaunchFacts::kTensor)) continue;
    AddOutput({tensor.address, tensor.bytes}, {Running::kKernel, Running::kRange}, true);
  }
  End(call, Running::kKernel);
}

void FollowOperators(const HookedCall& call) {
  const std::span<const uint64_t> words = call.operands;
  const auto text = [&](size_t index) -> std::string_view {
    return words[index] == 0 ? "" : reinterpret_cast<const char*>(words[index]);
  };
  const auto begin = [&](Running::Kind kind, std::string_view name, uint64_t range = 0) {
    Begin({kind, std::string(name), range});
    TakeSnapshots(call, false);
  };
  switch (call.meaning) {
    case Call::aclrtLaunchKernelWithHostArgs:
      return FollowLaunch(call);
    case Call::aclmdlRIExecute:
    case Call::aclmdlRIExecuteAsync:
      return TakeSnapshots(call, true);
    case Call::mstxDomainRangeStartA:
      return begin(Running::kRange, text(1), words[3]);
    case Call::mstxDomainRangeEnd:
      return End(call, Running::kRange, words[1]);
    case Call::OperatorBeginNote:
      return begin(Running::kRunner, text(0));
    case Call::OperatorTensorNote:
      if (words[2] != 0) AddOutput({words[0], words[1]}, {Running::kRunner}, false);
      return;
    case Call::OperatorEndNote:
      return End(call, Running::kRunner);
    case Call::mstxDomainMarkA:
      if (const auto mark = AtenMark::Parse(text(1))) {
        if (mark->kind == AtenMark::Kind::kBegin) return begin(Running::kAten, mark->name());
        if (mark->kind == AtenMark::Kind::kEnd) return End(call, Running::kAten);
        if (mark->is_output() && mark->is_on_device() && mark->bytes() != 0) {
          AddOutput({mark->address(), mark->bytes()}, {Running::kAten}, false);
        }
      }
      return;
    default:
      return;
  }
}

void FollowRequests(const HookedCall& call) {
  const std::span<const uint64_t> words = call.operands;
  if (call.meaning == Call::__sanitizer_watch && words[1] != 0) {
    program_watches = true;
    StartWatching(
        call, {words[0], words[1], 0, 0, TheSettings().keeps_content, runtime::CurrentDevice()});
    TakeSnapshots(call, true);
  } else if (call.meaning == Call::__sanitizer_unwatch) {
    TakeSnapshots(call, false);
    StopWatching(
        [&](const WatchedRange& range) { return range.request == 0 && range.address == words[0]; });
  }
}

}  // namespace

bool IsWatchOn() { return program_watches || !TheSettings().requests.empty(); }

void WatchBefore(const HookedCall& call) {
  if (!IsWatchOn()) return;
  if (!std::exchange(Locked<Program>()->sent_requests, true)) {
    uint64_t number = 0;
    for (const auto& [text, request] : TheSettings().requests) {
      SendNote(call.shared, Call::WatchRequestNote, {++number, 0}, text);
    }
  }
  if (call.meaning == Call::aclrtLaunchKernelWithHostArgs ||
      call.meaning == Call::aclmdlRIExecute || call.meaning == Call::aclmdlRIExecuteAsync) {
    TakeSnapshots(call, false);
  }
}

// The program may start to watch at any time, so its streams are always followed.
void WatchAfter(const HookedCall& call) {
  NoteStreams(call);
  FollowRequests(call);
  if (IsWatchOn()) FollowOperators(call);
}

void ForgetWatched(uint64_t address, uint64_t end) {
  StopWatching([&](const WatchedRange& range) {
    return range.address < end && address < range.address + range.bytes;
  });
  for (const Locked<Program> program; Running & running : program->running) {
    std::erase_if(running.outputs, [&](const Output& output) {
      return output.address >= address && output.address < end;
    });
  }
}

extern "C" __attribute__((visibility("default"))) void __sanitizer_watch(const void* memory,
                                                                         uint64_t bytes,
                                                                         const char* name) {
  Annotate(Call::__sanitizer_watch, __builtin_return_address(0), {}, memory, bytes, Text{name});
}

extern "C" __attribute__((visibility("default"))) void __sanitizer_unwatch(const void* memory) {
  Annotate(Call::__sanitizer_unwatch, __builtin_return_address(0), {}, memory);
}

}  // namespace npusan::recorder
