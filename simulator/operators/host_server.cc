#include "simulator/operators/host_server.h"

#include <fcntl.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/process/process.h"
#include "common/system/files.h"
#include "simulator/cases/refusal.h"
#include "simulator/chip/chip_choice.h"

namespace npusan::operators {
namespace {

// A line is like: [ERROR][/a/tiling.cpp:12][OPS_NN][Check][4711] OpName:[Add] x is empty
std::string WithoutFields(absl::string_view line) {
  std::string place;
  if (const size_t name = line.find("OpName:["); name != absl::string_view::npos) {
    const size_t colon = line.find(".cpp:"), end = line.find(']', colon);
    const size_t start = line.find_last_of("[/", colon) + 1;
    if (end < name) place = absl::StrCat(" (", line.substr(start, end - start), ")");
    line.remove_prefix(line.find(']', name) + 1);
  }
  return absl::StrCat(absl::StripAsciiWhitespace(line), place);
}

}  // namespace

std::string ErrorsIn(const std::string& output) {
  constexpr size_t kMostLines = 2, kMostLetters = 400;
  std::vector<std::string> errors, printed;
  for (absl::string_view line : absl::StrSplit(output, '\n', absl::SkipWhitespace())) {
    auto& lines = absl::ConsumePrefix(&line, "[ERROR]") ? errors : printed;
    lines.push_back(WithoutFields(line).substr(0, kMostLetters));
  }
  if (errors.empty()) return printed.empty() ? "it gave no reason" : printed.back();
  errors.resize(std::min(errors.size(), kMostLines));
  return absl::StrJoin(errors, "; ");
}

HostServer::HostServer(const std::filesystem::path& program, size_t count) {
  const std::string log = program.string() + ".log";
  try {
    while (free_.size() < count) {
      int ends[2];
      if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) Must(FileError("open", "a socket"));
      fcntl(free_.emplace_back(ends[0]), F_SETFD, FD_CLOEXEC);
      // The variable keeps the installation's logger from writing into the user's home.
      const auto child = Spawn({{program, absl::StrCat(ends[1]), simulator::ChosenModel()},
                                {{"ASCEND_SLOG_PRINT_TO_STDOUT", "1"}},
                                log});
      close(ends[1]);
      processes_.push_back(Must(child));
      if (!wire::Receive(ends[0], description_)) {
        throw Refusal("the operator's host code does not start: " +
                      ErrorsIn(ReadFile(log).value_or("")));
      }
    }
  } catch (...) {
    Stop();
    throw;
  }
}

HostServer::~HostServer() { Stop(); }

void HostServer::Stop() {
  for (const int socket : free_) close(socket);
  for (const pid_t process : processes_) WaitFor(process);
}

wire::Tiling HostServer::Ask(const wire::Call& call) {
  std::unique_lock lock(mutex_);
  is_free_.wait(lock, [&] { return !free_.empty(); });
  const int socket = free_.back();
  free_.pop_back();
  lock.unlock();
  wire::Tiling tiling;
  if (!wire::Send(socket, call) || !wire::Receive(socket, tiling)) {
    tiling = {"its process was killed", true};
  }
  lock.lock();
  free_.push_back(socket);
  is_free_.notify_one();
  if (!tiling.refusal.empty()) tiling.refusal = ErrorsIn(tiling.refusal);
  return tiling;
}

}  // namespace npusan::operators
