#include "recorder/collector/descendants.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/system/files.h"

namespace npusan::recorder {
namespace {

// Nothing if there is no child, and 0 if none has ended.
std::optional<pid_t> EndedChild() {
  siginfo_t info{};
  if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) != 0) return std::nullopt;
  return info.si_pid;
}

// With their names.
std::map<pid_t, std::string> Children() {
  std::map<pid_t, std::string> children;
  if (!EndedChild()) return children;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", error)) {
    pid_t process = 0, parent = 0;
    if (!absl::SimpleAtoi(entry.path().filename().string(), &process)) continue;
    // "PID (NAME) STATE PARENT ...", where the name may hold anything.
    const std::string line = ReadFile(entry.path() / "stat").value_or("");
    const size_t name = line.find('(') + 1, end = line.rfind(')');
    if (end != std::string::npos && std::sscanf(&line[end], ") %*c %d", &parent) == 1 &&
        parent == getpid()) {
      children[process] = line.substr(name, end - name);
    }
  }
  return children;
}

const char* Describe(Obstacle obstacle) {
  switch (obstacle) {
    case Obstacle::kStatic:
      return "is linked statically";
    case Obstacle::kOwnSystemCalls:
      return "is a Go program";
    case Obstacle::kSetUid:
      return "gains privileges when it starts";
    case Obstacle::kForeign:
      return "is built for another processor or C library";
    case Obstacle::kOtherUser:
      return "ran as another user";
    case Obstacle::kUnreachable:
      return "ran in other namespaces or with fewer privileges";
    case Obstacle::kOtherRecording:
      return "ran under another npusan";
    case Obstacle::kNoAddressSpace:
      return "had no address space for the recorder (see ulimit -v)";
    default:
      return "did not load the hooks";
  }
}

}  // namespace

Descendants::Descendants(Inheritance& inheritance)
    : inheritance_(inheritance), strangers_(Children()) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

Descendants::~Descendants() { prctl(PR_SET_CHILD_SUBREAPER, 0); }

absl::Status Descendants::Start(const std::vector<std::string>& command) {
  absl::StatusOr<pid_t> child;
  inheritance_.StartProgram({command[0].c_str(), true, true, environ, true},
                            [&](char* const* prepared) {
                              child = Spawn({command}, prepared);
                              return child.ok() ? 0 : 1;
                            });
  program_ = child.value_or(0);
  return child.status();
}

void Descendants::Reap() {
  while (const pid_t child = EndedChild().value_or(0)) {
    const ProcessEnd end = AwaitEnd(child);
    strangers_.erase(child);
    if (child != program_) continue;
    end_ = end;
    program_ = 0;
  }
}

std::set<std::string> Descendants::Running() const {
  constexpr size_t kLongestName = 15;
  std::set<std::string> names;
  for (const auto& [process, name] : Children()) {
    if (!strangers_.contains(process) && !inheritance_.Trusts(name, kLongestName)) {
      names.insert(name);
    }
  }
  return names;
}

std::set<std::string> Descendants::Unrecorded() const {
  std::set<std::string> clauses;
  for (const Ticket& ticket : inheritance_.tickets) {
    if (ticket.serial == 0) continue;
    const std::string program(ticket.program, strnlen(ticket.program, sizeof ticket.program));
    clauses.insert(absl::StrCat(
        program, " ", Describe(ticket.obstacle),
        ", so it or its children may have used the NPU unrecorded; start npusan closer to the "
        "program that you want checked, or give --trust ",
        program));
  }
  if (inheritance_.ran_out_of_tickets) clauses.emplace("more programs may have run unrecorded");
  return clauses;
}

}  // namespace npusan::recorder
