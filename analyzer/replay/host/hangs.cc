#include "analyzer/replay/host/hangs.h"

#include "analyzer/text.h"
#include "analyzer/wording.h"
#include "common/trace/instruction_walk.h"
#include "common/trace/reasons.h"

namespace npusan {

void Hangs::Survey(const HostCall& call) {
  if (call.site->call == nullptr) return;
  Progress& process = processes_[call.process];
  has_hang_ |= call.status() == kNeverReturned;
  const auto note = call.As<calls::PendingLaunchNote>();
  if (!note) {
    if (!call.site->frames.empty()) process.last_call = call.site;
  } else if (note->launch == 0) {
    process.pending.emplace();
  } else if (process.pending) {
    process.pending->insert(note->launch);
    has_hang_ = true;
  }
}

void Hangs::NoteLaunch(uint64_t entry_number, uint32_t launch, const Task& task,
                       const Agent& agent) {
  if (!has_hang_) return;
  processes_[task.caller->process].launches.push_back(
      {entry_number, launch, agent.id, agent.clock[agent.id]});
}

void Hangs::NoteBlocked(const HostCall& call, const Awaited& awaited) {
  processes_[call.process].blocked.emplace_back(call.site, awaited.clock);
}

std::string Hangs::Describe(uint32_t number) const {
  const Launch launch = context_.launches.At(number);
  constexpr size_t kMostPlaces = 4;
  std::map<uint32_t, const Site*> last_of_core;
  ForEachInstruction(context_.trace, launch.records,
                     [&](uint32_t core, const Site& site, const Instruction&) {
                       if (!site.frames.empty()) last_of_core[core] = &site;
                     });
  std::map<std::string, std::vector<uint32_t>> cores_at;
  for (const auto& [core, site] : last_of_core) cores_at[Where(*site)].push_back(core);
  std::string places;
  size_t count = 0;
  for (const auto& [place, cores] : cores_at) {
    if (count++ == kMostPlaces) places += ", ...";
    if (count > kMostPlaces) break;
    places +=
        Cat(count == 1 ? "last records: " : ", ", CoreName(launch, cores[0]),
            cores.size() > 1 ? Cat(" and ", Count(cores.size() - 1, "other")) : "", " at ", place);
  }
  return Cat("launch ", launch.number, " of ", launch.kernel, " from ", Where(*launch.site), " (",
             places.empty() ? "no records" : places, ")");
}

std::string Hangs::DescribePending(const Progress& process, const Agent& host,
                                   const HostClock* awaited) const {
  // The recorder cannot see into a graph, so a wait for none of its launches may be for those.
  const bool is_exact = process.pending && (!process.pending->empty() || awaited == nullptr);
  std::vector<uint32_t> open;
  for (const auto& [entry_number, launch, agent, task] : process.launches) {
    if ((!is_exact || process.pending->contains(entry_number)) && host.clock[agent] < task &&
        (awaited == nullptr || (*awaited)[agent] >= task)) {
      open.push_back(launch);
    }
  }
  if (open.empty()) return "";
  if (open.size() > 1 && !is_exact) {
    return Cat(Count(open.size(), "launch", "launches"), " not known to have ended, from ",
               Describe(open.front()), " to ", Describe(open.back()));
  }
  std::string text;
  for (const uint32_t launch : open) text += Cat(text.empty() ? "" : " and ", Describe(launch));
  return text + (is_exact ? " pending" : " not known to have ended");
}

void Hangs::Report(const Agent& host, const std::map<uint32_t, const Caller*>& callers) {
  if (!has_hang_) return;
  std::vector<std::string> lines;
  bool is_stuck = false;
  uint32_t number = 0;
  for (const auto& [id, caller] : callers) {
    const Progress& process = processes_[id];
    const std::string who = caller->rank          ? Cat("rank ", *caller->rank)
                            : callers.size() == 1 ? "the program"
                                                  : Cat("process ", ++number);
    for (const auto& [site, awaited] : process.blocked) {
      const std::string pending = DescribePending(process, host, &awaited);
      lines.push_back(Cat(who, " was blocked in ", site->name(), " at ", Where(*site), ", with ",
                          pending.empty() ? "no launch pending" : pending));
      is_stuck = true;
    }
    if (!process.blocked.empty() || process.last_call == nullptr) continue;
    const std::string pending = DescribePending(process, host, nullptr);
    is_stuck |= process.pending && !pending.empty();
    if (!caller->rank && pending.empty()) continue;
    const Site& last = *process.last_call;
    lines.push_back(Cat(who, " was in no wait, and had last called ", last.name(), " at ",
                        Where(last), pending.empty() ? "" : ", with ", pending));
  }
  if (!is_stuck) return;
  for (const std::string& line : lines) context_.NoteGap(reason::kProgramHung(line));
}

}  // namespace npusan
