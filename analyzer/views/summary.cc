#include "analyzer/views/summary.h"

#include <set>

#include "analyzer/attribution/profile.h"
#include "analyzer/report/caveats.h"
#include "analyzer/text.h"
#include "analyzer/wording.h"
#include "common/host/launch_facts.h"
#include "common/trace/instruction_walk.h"

namespace npusan {
namespace {

// Calls visit(core, site, instruction) for each execution of a launch in turn.
template <typename Visit>
void ForEachExecuted(const Trace& trace, const HostCall& launch, Visit&& visit) {
  for (uint64_t execution = 0;; ++execution) {
    const uint64_t id = ExecutionOf(launch.entry_number(), execution);
    if (execution != 0 && trace.IndexOf(id).empty()) return;
    ForEachInstruction(trace, id, visit);
  }
}

std::string Number(uint64_t value) { return value < 0x10000 ? Cat(value) : Hex(value); }

std::string Suffix(std::span<const uint64_t> list, const std::string& where) {
  std::string text = ")";
  for (size_t i = 0; i < list.size(); ++i) text += Cat(i == 0 ? " [" : " ", Number(list[i]));
  return Cat(text, list.empty() ? "" : "]", where.empty() ? "" : "  at ", where, "\n");
}

}  // namespace

Summary Summarize(const Trace& trace) {
  Summary summary{trace.chip_name,
                  trace.label,
                  trace.file.size(),
                  trace.exit_status,
                  {trace.gaps.begin(), trace.gaps.end()}};
  summary.caveats = CaveatsOf(trace);
  std::set<uint32_t> processes;
  std::vector<uint64_t> calls_of_site(trace.sites.size());
  Profile profile;
  trace.ForEachCall([&](const HostCall& call) {
    processes.insert(call.process);
    ++calls_of_site[call.site->id];
    profile.Follow({call, HostEvent::Called{}, trace.texts});
    if (!call.is_launch() || call.status() != 0) return;
    const KernelInfo& info = trace.KernelOf(call);
    constexpr std::array kAutoSync{"off", "assumed", "recorded"};
    Summary::Kernel& kernel = summary.kernels[info.name];
    ++kernel.launches;
    kernel.launches_without_probes += info.probed ? 0 : 1;
    kernel.auto_sync = kAutoSync[Index(info.auto_sync) % kAutoSync.size()];
    kernel.probe_layout = info.probe_layout;
    ForEachExecuted(trace, call, [&](uint32_t, const Site&, const Instruction& instruction) {
      kernel.instructions +=
          instruction.info == nullptr || instruction.info->effect != Effect::kNote ? 1 : 0;
    });
  });
  for (size_t id = 0; id < calls_of_site.size(); ++id) {
    if (calls_of_site[id] != 0)
      summary.calls[std::string(trace.sites[id]->name())] += calls_of_site[id];
  }
  summary.processes = processes.size();
  profile.Finish();
  summary.profiler_only_tasks = profile.CountUnhookedTasks();
  summary.skipped_reports = profile.skipped_reports;
  summary.holds_tensor_content = summary.calls.contains("SnapshotBytesNote");
  return summary;
}

std::string TextSummary(const Summary& summary) {
  std::string text;
  const auto line = [&](const auto&... parts) { text += Printable(Cat(parts...)) + '\n'; };
  line("chip: ", summary.chip.empty() ? "not recorded" : summary.chip);
  if (!summary.label.empty()) line("label: ", summary.label);
  line("size: ", Count(summary.bytes, "byte"));
  line("exit status: ", summary.exit_status ? Cat(*summary.exit_status) : "not recorded");
  line("processes: ", summary.processes);
  if (summary.profiler_only_tasks != 0)
    line("tasks that only the profiler saw: ", summary.profiler_only_tasks);
  if (summary.skipped_reports != 0)
    line("short or unknown profiler reports: ", summary.skipped_reports);
  if (summary.holds_tensor_content) line("holds the content of watched tensors");
  for (const std::string& caveat : summary.caveats) line("note: ", caveat);
  for (const std::string& gap : summary.gaps) line("incomplete: ", gap);
  line(summary.kernels.empty() ? "kernels: none" : "kernels:");
  for (const auto& [name, kernel] : summary.kernels) {
    line("  ", name, ": ", Count(kernel.launches, "launch", "launches"), " (",
         kernel.launches_without_probes, " without probes), ",
         Count(kernel.instructions, "instruction"), ", automatic sync ", kernel.auto_sync,
         kernel.probe_layout.empty() ? "" : ", probe layout ", kernel.probe_layout);
  }
  line(summary.calls.empty() ? "calls: none" : "calls:");
  for (const auto& [name, count] : summary.calls) line("  ", name, ": ", count);
  return text;
}

void Dump(const Trace& trace, std::ostream& out) {
  std::vector<std::string> places;
  places.reserve(trace.sites.size());
  for (const Site* site : trace.sites)
    places.push_back(site->frames.empty() ? "" : Printable(Where(*site)));
  trace.ForEachCall([&](const HostCall& call) {
    const CallInfo* info = call.site->call;
    out << "thread " << call.process << '/' << call.thread << ": " << call.site->name() << '(';
    for (size_t i = 0; info != nullptr && i < info->arguments.size(); ++i) {
      const bool is_text =
          (info->text_mask >> i & 1) != 0 && call.arguments[i] < trace.texts.size();
      out << (i == 0 ? "" : ", ") << info->arguments[i] << '='
          << (is_text ? Cat("\"", Printable(trace.texts[call.arguments[i]]), "\"")
                      : Number(call.arguments[i]));
    }
    const bool is_content = info != nullptr && info->call == Call::SnapshotBytesNote;
    out << (call.status() == 0 ? "" : Cat("; status ", call.status()))
        << Suffix(is_content ? call.list.first(0) : call.list, places[call.site->id]);
    ForEachExecuted(
        trace, call, [&](uint32_t core, const Site& site, const Instruction& instruction) {
          std::string line = Cat("  core ", core, ": ", site.name());
          if (site.types[0] != Type::kNone) line += Cat(".", NameOf(site.types[0]));
          line += '(';
          for (size_t i = 0; instruction.info != nullptr && i < instruction.info->operands.size();
               ++i) {
            line.append(i == 0 ? "" : ", ").append(instruction.info->operands[i].name).append("=");
            line += Number(instruction.operands[i]);
          }
          out << line << Suffix(instruction.list, places[site.id]);
        });
  });
}

}  // namespace npusan
