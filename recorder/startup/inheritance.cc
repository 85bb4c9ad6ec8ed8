#include "recorder/startup/inheritance.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <span>

#include "recorder/startup/program_file.h"

namespace npusan::recorder {
namespace {

constexpr char kTicketVariable[] = "NPUSAN_TICKET";

std::span<char* const> Entries(char* const* environment) {
  size_t count = 0;
  while (environment != nullptr && environment[count] != nullptr) ++count;
  return {environment, count};
}

bool HasName(std::string_view entry, std::string_view name) {
  return entry.starts_with(name) && entry.substr(name.size()).starts_with('=');
}

// A copy of an environment in the caller's memory, which must have room for all changes.
class Environment {
 public:
  Environment(std::span<char* const> given, size_t most_added, void* room)
      : first_(static_cast<char**>(room)),
        end_(std::ranges::copy(given, first_).out),
        text_(reinterpret_cast<char*>(end_ + most_added + 1)) {}

  // Of two entries with one name, the dynamic loader takes the last.
  const char* Get(std::string_view name) const {
    for (char** entry = end_; entry-- != first_;) {
      if (HasName(*entry, name)) return *entry + name.size() + 1;
    }
    return "";
  }

  void Remove(std::string_view name) {
    end_ = std::remove_if(first_, end_, [&](const char* entry) { return HasName(entry, name); });
  }

  // To both parts, with a colon between them unless one is empty.
  void Set(std::string_view name, std::string_view first, std::string_view second = {}) {
    Remove(name);
    *end_++ = text_;
    const std::string_view colon = first.empty() || second.empty() ? "" : ":";
    for (const std::string_view part : {name, std::string_view("="), first, colon, second}) {
      text_ = std::ranges::copy(part, text_).out;
    }
    *text_++ = '\0';
  }

  char* const* Finish() {
    *end_ = nullptr;
    return first_;
  }

 private:
  char** first_;
  char** end_;
  char* text_;
};

void Apply(const Inheritance::Variable& variable, bool is_foreign, Environment& environment) {
  using Variable = Inheritance::Variable;
  const std::string_view given = environment.Get(variable.name), own = variable.value;
  const size_t at = given.find(own);
  const bool has_it = at != std::string_view::npos;
  if (variable.rule == Variable::kSet) {
    if (given != own) environment.Set(variable.name, own);
  } else if (variable.rule == Variable::kPrepend) {
    if (!has_it) environment.Set(variable.name, own, given);
  } else if (!is_foreign && access(variable.value, R_OK) == 0) {
    if (!has_it) environment.Set(variable.name, given, own);
  } else if (has_it) {
    // The dynamic loader would complain of it.
    environment.Set(variable.name, given.substr(0, std::max<size_t>(at, 1) - 1),
                    given.substr(std::min(at + own.size() + 1, given.size())));
  }
}

// An npusan among the descendants names memory of the same kind as ours.
bool IsOtherRecording(const char* given, const char* own) {
  struct stat other{}, ours{};
  return std::string_view(given).starts_with("/proc/") && std::strcmp(given, own) != 0 &&
         stat(given, &other) == 0 && stat(own, &ours) == 0 && other.st_size == ours.st_size;
}

int64_t FaultsOfChildren() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return usage.ru_minflt;
}

}  // namespace

Credentials Credentials::OfThisProcess() {
  Credentials own{getuid(), geteuid(), getgid(), getegid(), 0};
  constexpr int kNoRoot = 1;
  if (own.user != 0 || (prctl(PR_GET_SECUREBITS) & kNoRoot) != 0) return own;
  for (unsigned long bit = 0; bit < 64; ++bit) {
    if (prctl(PR_CAPBSET_READ, bit) == 1) own.capabilities |= uint64_t{1} << bit;
  }
  return own;
}

bool Inheritance::Trusts(std::string_view name, size_t length) const {
  for (std::string_view next = trusted; !next.empty(); next = next.data() + next.size() + 1) {
    if (next.substr(0, length) == name) return true;
  }
  return false;
}

Ticket* Inheritance::OpenTicket(Obstacle obstacle, std::string_view program) {
  program.remove_prefix(program.rfind('/') + 1);
  if (Trusts(program)) return nullptr;
  const uint32_t serial = ++last_serial;
  for (Ticket& ticket : tickets) {
    if (uint32_t none = 0; !ticket.serial.compare_exchange_strong(none, serial)) continue;
    ticket.obstacle = obstacle;
    ticket.program[program.copy(ticket.program, sizeof ticket.program - 1)] = '\0';
    return &ticket;
  }
  ran_out_of_tickets = true;
  return nullptr;
}

void Inheritance::NoteArrival() {
  const char* text = std::getenv(kTicketVariable);
  const uint32_t serial = text == nullptr ? 0 : std::strtoul(text, nullptr, 10);
  if (serial == 0) return;
  for (Ticket& ticket : tickets) {
    if (ticket.serial != serial) continue;
    siginfo_t child{};
    const bool has_children = waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
    if ((ticket.process == getpid() || ticket.parent == getppid()) && !has_children &&
        ticket.faults_of_children == FaultsOfChildren()) {
      ticket.serial = 0;
    }
  }
}

size_t Inheritance::BytesFor(char* const* environment) const {
  const std::span<char* const> given = Entries(environment);
  size_t bytes = (given.size() + std::size(variables) + 2) * sizeof(char*) + 32;
  for (const Variable& variable : variables) {
    if (variable.rule == Variable::kUnused) break;
    // A list is written once for each of its items.
    bytes += 2 * (sizeof variable.name + std::strlen(variable.value) + 2);
    for (const char* entry : given) bytes += HasName(entry, variable.name) ? std::strlen(entry) : 0;
  }
  return bytes;
}

char* const* Inheritance::Prepare(const Startup& startup, void* room, Ticket*& ticket) {
  Environment environment(Entries(startup.environment), std::size(variables) + 1, room);
  const char* const shared_memory = variables[0].value;
  if (!startup.is_first &&
      IsOtherRecording(environment.Get(kSharedMemoryVariable), shared_memory)) {
    ticket = OpenTicket(Obstacle::kOtherRecording, startup.file);
    return startup.environment;
  }
  Obstacle obstacle = ObstacleInFile(startup.file, startup.searches_path);
  bool is_reachable = access(shared_memory, R_OK | W_OK) == 0;
  for (const Variable& variable : variables) {
    if (variable.rule == Variable::kUnused) break;
    Apply(variable, obstacle == Obstacle::kForeign, environment);
    is_reachable &= variable.rule != Variable::kAppendLibrary || access(variable.value, R_OK) == 0;
  }
  if (obstacle != Obstacle::kOwnSystemCalls) {
    const Credentials own = Credentials::OfThisProcess();
    if (!is_reachable || own != collector) obstacle = Obstacle::kUnreachable;
    if (own.effective_user != collector.effective_user) obstacle = Obstacle::kOtherUser;
  }
  environment.Remove(kTicketVariable);
  if (obstacle != Obstacle::kNone) ticket = OpenTicket(obstacle, startup.file);
  // The hooks do load into such a program, which proves nothing about its children.
  if (ticket != nullptr && obstacle != Obstacle::kOwnSystemCalls) {
    ticket->process = startup.is_new_process ? -1 : getpid();
    ticket->parent = startup.is_new_process ? getpid() : -1;
    ticket->faults_of_children = startup.is_new_process ? 0 : FaultsOfChildren();
    char digits[10];
    environment.Set(kTicketVariable,
                    {digits, std::to_chars(digits, std::end(digits), ticket->serial.load()).ptr});
  }
  return environment.Finish();
}

}  // namespace npusan::recorder
