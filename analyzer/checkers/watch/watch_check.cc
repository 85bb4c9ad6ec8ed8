// The watch checker: finds the work that ran between two snapshots that differ, and asks whether
// any of it had the tensor among its outputs.
//
// A change is judged in two halves. When its snapshot arrives, the suspects' own addresses are held
// against the memory as it is then. A framework declares an operator's outputs only when the
// operator ends, so its word is added at the end of the trace. A change is an error only if both
// halves say that no suspect was meant to write the tensor.
#include <algorithm>
#include <set>

#include "analyzer/attribution/memory_history.h"
#include "analyzer/checkers/checkers.h"
#include "analyzer/checkers/watch/watches.h"
#include "analyzer/text.h"
#include "analyzer/wording.h"
#include "common/host/notes.h"

namespace npusan {
namespace {

constexpr Kind kUnexpectedWrite{"watch", "unexpected-write", Severity::kError};
constexpr Kind kUnexplainedChange{"watch", "unexplained-change", Severity::kWarning};

// Whether some work has a tensor among its outputs. kShared: the work may be another process's.
enum class IsOutput : uint8_t { kNo, kUnknown, kShared, kYes };

// A call that may write device memory.
struct Writer {
  uint32_t call;
  uint32_t process;
  const Site* site;
  uint64_t return_number;
  uint64_t latest;                  // The largest return number of this and all earlier writers.
  uint32_t launch = 0;              // Its number.
  bool hides_outputs = true;        // It may write elsewhere than through the two lists below.
  std::vector<Argument> arguments;  // Of a launch.
  std::vector<Box> targets;         // Of a copy or a fill.
  std::optional<uint32_t> graph;    // That it executes.
  std::string profiled_name;        // Of a task that only the profiler saw.
};

struct Change {
  // What the addresses of one writer say about the tensor at one of its addresses.
  struct Evidence {
    uint32_t call;
    Range watched;
    // The second holds if the writer's operator calls the tensor an input.
    std::array<IsOutput, 2> by_addresses{IsOutput::kUnknown, IsOutput::kUnknown};
  };

  const WatchedTensor* tensor;
  const Snapshot* after;
  uint32_t process;
  std::vector<const Writer*> suspects;
  std::vector<Evidence> evidence;
  IsOutput at_least = IsOutput::kNo;

  Range BytesIn(Range watched) const {
    return {watched.begin + after->changed.begin, watched.begin + after->changed.end};
  }
};

class WatchCheck : public Checker {
 public:
  explicit WatchCheck(Findings& findings) : findings_(findings) {}

  bool StartTrace(const TraceInfo& trace) override {
    return !trace.is_speculative && Watches::AreIn(trace.sites);
  }

  void OnHostEvent(const HostEvent& event) override {
    const HostCall& call = event.call;
    operators_.Follow(event);
    memory_.Follow(event);
    if (const WatchedTensor* tensor = watches_.Follow(event, operators_)) Compare(*tensor, call);
    event.Match(
        [&](const HostEvent::Called&) { FollowUnseenWork(call); },
        [&](const HostEvent::Submitted& task) {
          if (task.graph == 0) return;
          graphs_[task.graph].push_back(call.index);
          captured_.insert(call.index);
        },
        [&](const HostEvent::Launched& launch) {
          Writer& writer = WriterOf(call);
          writer.launch = launch.number;
          writer.arguments.assign(launch.arguments.begin(), launch.arguments.end());
          writer.hides_outputs = launch.arguments.empty() || launch.reaches_peers;
        },
        [&](const HostEvent::Copied& copy) {
          WriterOf(call).targets.push_back(copy.target.Normalized());
          WriterOf(call).hides_outputs = false;
        },
        [&](const HostEvent::GraphExecuted& executed) {
          WriterOf(call).graph = executed.graph;
          WriterOf(call).hides_outputs = false;
        },
        [&](const HostEvent::Mapped& mapping) {
          mappings_[call.process][mapping.range.begin] = mapping;
        },
        [&](const HostEvent::Unmapped& mapping) { mappings_[call.process].erase(mapping.address); },
        [&](const HostEvent::Freed& block) {
          if (block.kind == Buffer::Kind::kDevice) mappings_[call.process].erase(block.address);
        },
        [&](const HostEvent::Shared& shared) { shared_.insert(shared.memory); });
  }

  void OnTraceEnd() override {
    operators_.Finish();
    for (const Gap& gap : watches_.Gaps()) findings_.NoteGap(gap);
    std::set<const WatchedTensor*> spoiled;
    for (const Change& change : changes_) {
      if (spoiled.contains(change.tensor)) continue;
      const IsOutput verdict = Judge(change);
      if (verdict != IsOutput::kYes) Report(change, verdict);
      if (verdict == IsOutput::kNo) spoiled.insert(change.tensor);
    }
  }

 private:
  Writer& WriterOf(const HostCall& call) {
    if (!writers_.empty() && writers_.back().call == call.index) return writers_.back();
    const uint64_t latest =
        std::max(call.return_number(), writers_.empty() ? 0 : writers_.back().latest);
    return writers_.emplace_back(
        Writer{call.index, call.process, call.site, call.return_number(), latest});
  }

  void FollowUnseenWork(const HostCall& call) {
    if (call.site->call == nullptr || call.status() != 0) return;
    if (call.site->call->role == CallInfo::Role::kUnmodelled) WriterOf(call);
    if (const auto task = call.As<calls::ProfilerTaskNote>(); task && IsUnseenWrite(*task)) {
      WriterOf(call).profiled_name =
          operators_.profile.Title(abi::profile::kRuntime, task->type, task->kernel);
    }
  }

  const HostEvent::Mapped* MappingAt(uint32_t process, uint64_t address) {
    const auto& mappings = mappings_[process];
    const auto after = mappings.upper_bound(address);
    if (after == mappings.begin()) return nullptr;
    return std::prev(after)->second.range.Contains(address) ? &std::prev(after)->second : nullptr;
  }

  // Each range at which the process has the bytes of `watched`, that one included.
  std::vector<Range> AliasesOf(uint32_t process, Range watched) {
    const HostEvent::Mapped* known = MappingAt(process, watched.begin);
    if (known == nullptr) return {watched};
    const uint64_t offset = watched.begin - known->range.begin + known->offset;
    std::vector<Range> aliases;
    for (const auto& [start, other] : mappings_[process]) {
      if (other.memory != known->memory || offset - other.offset >= other.range.size()) continue;
      const uint64_t address = start + offset - other.offset;
      aliases.push_back({address, address + watched.size()});
    }
    return aliases;
  }

  // Takes the tensor's latest snapshot. The suspects are the writers that were not done at the one
  // before. A copy or a fill shows where it writes, so it counts only if that is the changed bytes.
  void Compare(const WatchedTensor& tensor, const HostCall& note) {
    if (tensor.snapshots.size() < 2) return;
    const Snapshot &before = tensor.snapshots.end()[-2], &after = tensor.snapshots.back();
    if (before.checksum == after.checksum) return;
    Change change{&tensor, &after, note.process};
    const std::vector<Range> aliases = AliasesOf(note.process, tensor.range);
    const auto hits = [&](const Box& target) {
      return std::ranges::any_of(aliases, [&](Range alias) {
        return Overlap(target, Box::Of(change.BytesIn(alias))).has_value();
      });
    };
    for (auto writer = std::ranges::upper_bound(writers_, before.settled, {}, &Writer::latest);
         writer != writers_.end(); ++writer) {
      if (writer->process == note.process && writer->return_number > before.settled &&
          (writer->call != after.call.index || after.is_after) &&
          !captured_.contains(writer->call) &&
          (writer->targets.empty() || std::ranges::any_of(writer->targets, hits))) {
        change.suspects.push_back(&*writer);
      }
    }
    for (const Range alias : aliases) {
      if (change.suspects.empty()) change.evidence.push_back({after.call.index, alias});
      for (const Writer* suspect : change.suspects) AddEvidence(*suspect, alias, change, false);
    }
    const HostEvent::Mapped* mapping = MappingAt(note.process, change.BytesIn(tensor.range).begin);
    if (mapping != nullptr && shared_.contains(mapping->memory))
      change.at_least = IsOutput::kShared;
    const auto settles = [](const auto& one) { return one.by_addresses[1] == IsOutput::kYes; };
    if (std::ranges::none_of(change.evidence, settles)) changes_.push_back(std::move(change));
  }

  void AddEvidence(const Writer& writer, Range watched, Change& change, bool is_in_graph) {
    change.evidence.push_back({writer.call,
                               watched,
                               {ByAddresses(writer, watched, change, false),
                                ByAddresses(writer, watched, change, true)}});
    if (!writer.graph) return;
    if (*writer.graph == 0 || is_in_graph) {
      change.at_least = IsOutput::kUnknown;
      return;
    }
    for (const uint32_t call : graphs_[*writer.graph]) {
      const auto part = std::ranges::lower_bound(writers_, call, {}, &Writer::call);
      if (part != writers_.end() && part->call == call) AddEvidence(*part, watched, change, true);
    }
  }

  IsOutput ByAddresses(const Writer& writer, Range watched, const Change& change, bool is_input) {
    const Range changed = change.BytesIn(watched);
    IsOutput answer = writer.hides_outputs ? IsOutput::kUnknown : IsOutput::kNo;
    for (const Argument& argument : writer.arguments) {
      if (argument.role == Argument::Role::kInput) continue;
      if (argument.role == Argument::Role::kUnknown && is_input) continue;
      const uint64_t address = argument.address;
      if (argument.bytes && !Range{address, address + *argument.bytes}.Overlaps(changed)) continue;
      answer =
          std::max(answer, Through(writer.process, address, argument.bytes.has_value(), watched));
    }
    for (const Box& target : writer.targets) {
      if (!Overlap(target, Box::Of(changed))) continue;
      answer = std::max(answer, Through(writer.process, target.base, true, watched));
    }
    return answer;
  }

  // For work that was given `address` to write at, with a size that reaches the change or with
  // none.
  IsOutput Through(uint32_t process, uint64_t address, bool has_size, Range watched) {
    if (address >= watched.begin) return address < watched.end ? IsOutput::kYes : IsOutput::kNo;
    const MemoryHistory::LiveBlock* live = memory_.BlockAt(process, address, true);
    if (live == nullptr) return has_size ? IsOutput::kYes : IsOutput::kNo;
    if (!live->range.Overlaps(watched) && live != memory_.BlockAt(process, watched.begin, true)) {
      return IsOutput::kNo;
    }
    // An allocation that others divide may hold any number of tensors.
    const MemoryHistory::Block& block = memory_.blocks[live->index];
    return !has_size && block.is_reserved() && (live->is_divided || block.is_pool)
               ? IsOutput::kUnknown
               : IsOutput::kYes;
  }

  // Adds the framework's word on the operators around each writer.
  IsOutput Judge(const Change& change) const {
    IsOutput verdict = change.at_least;
    for (const auto& [call, watched, by_addresses] : change.evidence) {
      IsOutput declared = IsOutput::kUnknown;
      bool is_input = false;
      uint32_t op = operators_.PlaceOf(call).op;
      for (size_t depth = 0; op != kNowhere && depth < Operators::kDeepest;
           ++depth, op = operators_.all[op].parent) {
        for (const DeclaredTensor* tensor : operators_.TensorsOf(op)) {
          if (tensor->address == 0) continue;
          declared = IsOutput::kNo;
          if (!Range{tensor->address, tensor->address + tensor->bytes}.Overlaps(watched)) continue;
          if (tensor->is_output) return IsOutput::kYes;
          is_input = true;
        }
      }
      const IsOutput own = by_addresses[is_input ? 1 : 0];
      verdict = std::max(verdict, own == IsOutput::kUnknown ? declared : own);
    }
    return verdict;
  }

  std::string NameOf(const Writer& writer) const {
    const uint32_t own = operators_.OwnOf(writer.call);
    if (own != kNowhere) return operators_.all[own].Label();
    if (writer.profiled_name.empty()) return std::string(writer.site->name());
    return Cat(writer.profiled_name, ", a task that only the profiler saw,");
  }

  std::string MessageOf(const Change& change, const Writer& culprit, IsOutput verdict) const {
    const std::string& tensor = change.tensor->name;
    const size_t suspects = change.suspects.size();
    if (verdict == IsOutput::kShared) {
      return Cat(NameOf(culprit), " or another process changed ", tensor,
                 ", which is shared memory");
    }
    if (suspects > 1) {
      return Cat(NameOf(culprit), " or one of ", Count(suspects - 1, "other task"), " changed ",
                 tensor, ", which none of them ",
                 verdict == IsOutput::kNo ? "has" : "is known to have", " among its outputs");
    }
    if (verdict == IsOutput::kNo) {
      const uint32_t op = suspects == 0 ? operators_.PlaceOf(culprit.call).op : kNowhere;
      return Cat(op == kNowhere ? NameOf(culprit) : operators_.all[op].Label(), " changed ", tensor,
                 ", which is not among its outputs");
    }
    if (suspects != 0) {
      return Cat(NameOf(culprit), " changed ", tensor,
                 ", and the trace does not say whether that is among its outputs");
    }
    return Cat("something that the trace does not show changed ", tensor, " before ",
               change.after->is_after ? "the end of " : "", NameOf(culprit));
  }

  void Report(const Change& change, IsOutput verdict) {
    const auto& suspects = change.suspects;
    const Writer seen_at{change.after->call.index, change.process, change.after->call.site};
    const auto own = std::ranges::find(suspects, seen_at.call, &Writer::call);
    const Writer& culprit = suspects.empty()        ? seen_at
                            : own != suspects.end() ? **own
                                                    : *suspects[0];
    const bool is_error = verdict == IsOutput::kNo;
    Finding& finding =
        findings_.Report(is_error ? kUnexpectedWrite : kUnexplainedChange, {}, culprit.site);
    finding.scope.calls.push_back(culprit.call);
    if (const auto rank = operators_.ranks.find(change.process);
        rank != operators_.ranks.end() &&
        std::ranges::count(finding.scope.ranks, rank->second) == 0) {
      finding.scope.ranks.push_back(rank->second);
    }
    if (culprit.launch != 0) finding.launches.Add(culprit.launch);
    if (!finding.is_new()) return;
    const WatchedTensor& tensor = *change.tensor;
    finding.message = MessageOf(change, culprit, verdict);
    finding.extent = Extent{Space::kGm,
                            tensor.name,
                            change.BytesIn(tensor.range).begin,
                            static_cast<int64_t>(change.after->changed.begin),
                            change.after->changed.size(),
                            tensor.range.size()};
    finding.fix = is_error ? "check the sizes and offsets that it writes at; with probes, memcheck "
                             "names the line"
                  : verdict == IsOutput::kShared
                      ? "end the watch before another process writes there"
                      : "report a pool's tensors as mstx regions, and record with --profile, so "
                        "that the trace knows each operator's outputs";
    finding.Cite(suspects.empty() ? "seen" : "changed", culprit.site);
    for (const Writer* suspect : suspects) {
      if (suspect != &culprit) finding.Cite("or changed", suspect->site);
    }
    finding.Cite("watched since", tensor.origin);
  }

  Findings& findings_;
  Operators operators_;
  MemoryHistory memory_;
  Watches watches_{false};
  std::deque<Writer> writers_;
  std::map<uint32_t, std::vector<uint32_t>> graphs_;  // The calls that each has stored.
  std::set<uint32_t> captured_;                       // All of those.
  std::map<uint32_t, std::map<uint64_t, HostEvent::Mapped>> mappings_;  // By process and start.
  std::set<uint32_t> shared_;
  std::vector<Change> changes_;
};

}  // namespace

std::unique_ptr<Checker> MakeWatch(Findings& findings, const Settings&) {
  return std::make_unique<WatchCheck>(findings);
}

}  // namespace npusan
