// The watch checker: finds the work that ran between two snapshots that differ, and asks whether
// any of it had the tensor among its outputs.
#include <algorithm>

#include "analyzer/checkers/watch/mappings.h"
#include "analyzer/checkers/watch/watches.h"
#include "analyzer/text.h"
#include "analyzer/views/memory/memory_history.h"
#include "analyzer/wording.h"
#include "common/host/notes.h"
#include "common/host/watch_request.h"

namespace npusan {
namespace {

constexpr Kind kUnexpectedWrite{"watch", "unexpected-write", Severity::kError};
constexpr Kind kUnexplainedChange{"watch", "unexplained-change", Severity::kWarning};

// Whether some work was meant to write a tensor. kShared: the work may be another process's.
enum class Meant : uint8_t { kNo, kUnknown, kShared, kYes };

struct Change {
  const WatchedTensor* tensor;
  const Snapshot* before;
  const Snapshot* after;
  Range watched = tensor->range;  // Or the same bytes in another mapping.

  Range bytes() const {
    return {watched.begin + after->changed.begin, watched.begin + after->changed.end};
  }
};

class WatchCheck {
 public:
  WatchCheck(const Operators& operators, size_t launch_count, Findings& findings)
      : operators_(operators), calls_(operators.trace.calls()), findings_(findings) {
    HostState state;
    std::map<uint32_t, std::vector<uint32_t>> captured;  // By process.
    for (uint32_t index = 0; index < calls_.size(); ++index) {
      const HostCall& call = calls_[index];
      if (call.site->call == nullptr) continue;
      state.Follow(call);
      if (call.site->call->call == Call::aclmdlRICaptureEnd) {
        graphs_[{call.process, call[1]}] = captured[call.process];
        if (!state.is_capturing()) captured.erase(call.process);
      }
      if (!MayWrite(call)) continue;
      if (call.is_launch()) launches_.push_back(index);
      if (state.is_capturing()) captured[call.process].push_back(index);
      // Only some streams are captured, so another's work may still have run.
      work_.push_back(
          {index, std::max(call.return_number(), work_.empty() ? 0 : work_.back().latest)});
    }
    // With graphs, the replay numbers executions and not calls.
    if (!graphs_.empty() || launches_.size() != launch_count) launches_.clear();
  }

  // Takes changes in the order of the trace. Returns whether this one was an error.
  bool Judge(const Change& change) {
    memory_.Advance(change.after->note);
    mappings_.Advance(change.after->note);
    const uint32_t process = calls_[change.after->note].process;
    std::vector<Change> views;
    for (const uint64_t address : mappings_.AddressesOf(process, change.watched.begin)) {
      views.emplace_back(change).watched = {address, address + change.watched.size()};
    }
    const std::vector<uint32_t> suspects = SuspectsOf(change, views);
    Meant meant = Meant::kNo;
    for (const Change& view : views) {
      if (suspects.empty()) meant = std::max(meant, Declared(change.after->call, view));
      for (const uint32_t suspect : suspects) meant = std::max(meant, MeantBy(suspect, view));
    }
    if (meant == Meant::kYes) return false;
    if (mappings_.IsShared(process, change.bytes().begin)) meant = Meant::kShared;
    Report(change, suspects, meant);
    return meant == Meant::kNo;
  }

 private:
  struct Work {
    uint32_t call;
    uint64_t latest;  // The largest return number of this and all earlier work.
  };

  static bool IsGraph(const HostCall& call) {
    const Call id = call.site->call->call;
    return id == Call::aclmdlRIExecute || id == Call::aclmdlRIExecuteAsync;
  }

  bool MayWrite(const HostCall& call) {
    if (call.status() != 0) return false;
    FindTransferred(call, transferred_);
    return call.is_launch() || IsGraph(call) || IsUnseenWrite(call) ||
           call.site->call->role == CallInfo::Role::kUnmodelled || !transferred_.targets.empty();
  }

  // The work that was not done at the first snapshot, and had begun by the second. A copy or a fill
  // shows where it writes, so it is a suspect only if that is the changed bytes.
  std::vector<uint32_t> SuspectsOf(const Change& change, const std::vector<Change>& views) {
    const auto is_changed = [&](Range target) {
      return std::ranges::any_of(views,
                                 [&](const Change& view) { return target.Overlaps(view.bytes()); });
    };
    std::vector<uint32_t> suspects;
    const uint32_t process = calls_[change.after->note].process;
    for (auto work = std::ranges::upper_bound(work_, change.before->settled, {}, &Work::latest);
         work != work_.end() && work->call < change.after->note; ++work) {
      const HostCall& call = calls_[work->call];
      if (call.process != process || call.return_number() <= change.before->settled ||
          (work->call == change.after->call && !change.after->is_after)) {
        continue;
      }
      FindTransferred(call, transferred_);
      if (transferred_.targets.empty() || std::ranges::any_of(transferred_.targets, is_changed)) {
        suspects.push_back(work->call);
      }
    }
    return suspects;
  }

  // By the framework's word on the operators around a call.
  Meant Declared(uint32_t call, const Change& change, bool* is_input = nullptr) const {
    Meant meant = Meant::kUnknown;
    uint32_t op = operators_.places[call].op;
    for (size_t depth = 0; op != kNowhere && depth < Operators::kDeepest;
         ++depth, op = operators_.all[op].parent) {
      for (const DeclaredTensor& tensor : operators_.TensorsOf(op)) {
        if (tensor.address == 0) continue;
        meant = Meant::kNo;
        if (!Range{tensor.address, tensor.address + tensor.bytes}.Overlaps(change.watched)) {
          continue;
        }
        if (tensor.is_output) return Meant::kYes;
        if (is_input != nullptr) *is_input = true;
      }
    }
    return meant;
  }

  // By work that was given `address` to write at, with a size of 0 if that is not known.
  Meant Through(uint32_t process, uint64_t address, uint64_t bytes, const Change& change) {
    const Range watched = change.watched;
    if (bytes != 0 && !Range{address, address + bytes}.Overlaps(change.bytes())) return Meant::kNo;
    if (address >= watched.begin) return address < watched.end ? Meant::kYes : Meant::kNo;
    const MemoryHistory::Block* block = memory_.BlockAt(process, address, true);
    if (block == nullptr) return bytes != 0 ? Meant::kYes : Meant::kNo;
    // Physical memory has the range of its latest mapping.
    if (!block->range.Overlaps(watched) && block != memory_.BlockAt(process, watched.begin, true)) {
      return Meant::kNo;
    }
    // An allocation that others divide may hold any number of tensors.
    return bytes == 0 && block->is_reserved() && (block->is_divided || block->is_pool)
               ? Meant::kUnknown
               : Meant::kYes;
  }

  Meant MeantByLaunch(const HostCall& call, bool is_declared_input, const Change& change) {
    const LaunchFacts launch = LaunchFacts::Decode(call.list);
    const bool hides_outputs =
        launch.arguments.empty() || launch.Find(LaunchFacts::kPeerContext).has_value();
    Meant meant = hides_outputs ? Meant::kUnknown : Meant::kNo;
    for (const LaunchTensor& tensor : LaunchTensor::AllOf(launch)) {
      if (tensor.role == LaunchFacts::kInput) continue;
      if (tensor.role == LaunchFacts::kTensor && is_declared_input) continue;
      meant = std::max(meant, Through(call.process, tensor.address, tensor.bytes, change));
    }
    return meant;
  }

  Meant MeantBy(uint32_t index, const Change& change) {
    const HostCall& call = calls_[index];
    bool is_input = false;
    const Meant declared = Declared(index, change, &is_input);
    if (declared == Meant::kYes) return declared;
    if (call.is_launch()) {
      const Meant by_arguments = MeantByLaunch(call, is_input, change);
      return by_arguments == Meant::kUnknown ? declared : by_arguments;
    }
    Meant meant = Meant::kNo;
    if (IsGraph(call)) {
      const auto graph = graphs_.find({call.process, call[0]});
      if (graph == graphs_.end()) return Meant::kUnknown;
      for (const uint32_t part : graph->second) {
        meant = std::max(meant, IsGraph(calls_[part]) ? Meant::kUnknown : MeantBy(part, change));
      }
      return meant;
    }
    FindTransferred(call, transferred_);
    for (const Range& target : transferred_.targets) {
      meant = std::max(meant, Through(call.process, target.begin, target.size(), change));
    }
    return transferred_.targets.empty() ? declared : meant;
  }

  std::string NameOf(uint32_t index) const {
    const HostCall& call = calls_[index];
    const Operators::Place& place = operators_.places[index];
    if (place.own != kNowhere) return operators_.all[place.own].Label();
    if (!IsUnseenWrite(call)) return std::string(call.site->name());
    return Cat(operators_.profile.Title(abi::profile::kRuntime, call[3], call[4]),
               ", a task that only the profiler saw,");
  }

  std::string MessageOf(const Change& change, const std::vector<uint32_t>& suspects,
                        uint32_t culprit, Meant meant) const {
    const std::string& tensor = change.tensor->name;
    if (meant == Meant::kShared) {
      return Cat(NameOf(culprit), " or another process changed ", tensor,
                 ", which is shared memory");
    }
    if (suspects.size() > 1) {
      return Cat(NameOf(culprit), " or one of ", Count(suspects.size() - 1, "other task"),
                 " changed ", tensor, ", which none of them ",
                 meant == Meant::kNo ? "has" : "is known to have", " among its outputs");
    }
    if (meant == Meant::kNo) {
      const uint32_t op = suspects.empty() ? operators_.places[culprit].op : kNowhere;
      return Cat(op == kNowhere ? NameOf(culprit) : operators_.all[op].Label(), " changed ", tensor,
                 ", which is not among its outputs");
    }
    if (!suspects.empty()) {
      return Cat(NameOf(culprit), " changed ", tensor,
                 ", and the trace does not say whether that is among its outputs");
    }
    return Cat("something that the trace does not show changed ", tensor, " before ",
               change.after->is_after ? "the end of " : "", NameOf(culprit));
  }

  void Report(const Change& change, const std::vector<uint32_t>& suspects, Meant meant) {
    const uint32_t own = change.after->call;
    const uint32_t culprit =
        suspects.empty() || std::ranges::count(suspects, own) != 0 ? own : suspects[0];
    const Site* site = calls_[culprit].site;
    Finding& finding =
        findings_.Report(meant == Meant::kNo ? kUnexpectedWrite : kUnexplainedChange, {}, site);
    finding.scope.calls.push_back(culprit + 1);
    if (const auto launch = std::ranges::lower_bound(launches_, culprit);
        launch != launches_.end() && *launch == culprit && !suspects.empty()) {
      finding.launches.Add(launch - launches_.begin() + 1);
    }
    if (!finding.is_new()) return;
    const WatchedTensor& tensor = *change.tensor;
    finding.message = MessageOf(change, suspects, culprit, meant);
    finding.extent = Extent{Space::kGm,
                            tensor.name,
                            change.bytes().begin,
                            static_cast<int64_t>(change.after->changed.begin),
                            change.after->changed.size(),
                            tensor.range.size()};
    finding.fix = meant == Meant::kNo
                      ? "check the sizes and offsets that it writes at; with probes, memcheck "
                        "names the line"
                  : meant == Meant::kShared
                      ? "end the watch before another process writes there"
                      : "report a pool's tensors as mstx regions, and record with --profile, so "
                        "that the trace knows each operator's outputs";
    finding.Cite(suspects.empty() ? "seen" : "changed", site);
    for (const uint32_t suspect : suspects) {
      if (suspect != culprit) finding.Cite("or changed", calls_[suspect].site);
    }
    finding.Cite("watched since", calls_[tensor.origin].site);
  }

  const Operators& operators_;
  const std::vector<HostCall>& calls_;
  Findings& findings_;
  MemoryHistory memory_{operators_.trace};
  Mappings mappings_{operators_.trace};
  std::vector<Work> work_;
  std::vector<uint32_t> launches_;  // Their calls, by number less one. Empty if that is unknown.
  std::map<std::pair<uint32_t, uint64_t>, std::vector<uint32_t>> graphs_;
  Transferred transferred_;
};

}  // namespace

void CheckWatches(const Operators& operators, const Watches& watches, size_t launch_count,
                  Findings& findings) {
  std::vector<Change> changes;
  for (const WatchedTensor& tensor : watches.tensors) {
    for (size_t i = 1; i < tensor.snapshots.size(); ++i) {
      const Snapshot &before = tensor.snapshots[i - 1], &after = tensor.snapshots[i];
      if (before.checksum != after.checksum) changes.push_back({&tensor, &before, &after});
    }
  }
  if (changes.empty()) return;
  std::ranges::sort(changes, {}, [](const Change& change) { return change.after->note; });
  WatchCheck check(operators, launch_count, findings);
  std::vector<bool> is_spoiled(watches.tensors.size());
  for (const Change& change : changes) {
    const size_t tensor = change.tensor - watches.tensors.data();
    if (!is_spoiled[tensor]) is_spoiled[tensor] = check.Judge(change);
  }
}

}  // namespace npusan
