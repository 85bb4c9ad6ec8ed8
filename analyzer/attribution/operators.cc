#include "analyzer/attribution/operators.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "analyzer/text.h"
#include "common/host/aten_mark.h"
#include "common/host/notes.h"

namespace npusan {
namespace {

using Kind = Operator::Kind;

// "step start", "step", "Step 12" or "ProfilerStep#12". The number is kNowhere if it has none.
std::optional<uint32_t> ParseStep(std::string_view name) {
  if (name.starts_with("Profiler")) name.remove_prefix(8);
  if (!name.starts_with("step") && !name.starts_with("Step")) return std::nullopt;
  name.remove_prefix(4);
  if (name.empty() || name == " start") return kNowhere;
  name.remove_prefix(std::min(name.find_first_not_of(" #:_="), name.size()));
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), number);
  if (error != std::errc() || end != name.data() + name.size()) return std::nullopt;
  return number;
}

// HCCL numbers its types in its own way.
std::string CollectiveTypeName(uint64_t type) {
  constexpr std::array kNames{"int8",   "int16", "int32",  "float16", "float32", "int64",
                              "uint64", "uint8", "uint16", "uint32",  "float64", "bfloat16"};
  return type < kNames.size() ? kNames[type] : Cat("type ", type);
}

DeclaredTensor TensorOfMark(const AtenMark& mark) {
  std::string_view type = mark.Field("dtype=");
  type.remove_prefix(type.find('.') + 1);
  DeclaredTensor tensor{mark.address(), mark.bytes(), mark.is_output(), type};
  const std::string_view shape = mark.Field("shape=");
  for (const char *at = shape.data(), *end = at + shape.size(); at != end;) {
    at = absl::ascii_isdigit(*at) ? std::from_chars(at, end, tensor.shape.emplace_back()).ptr
                                  : at + 1;
  }
  return tensor;
}

}  // namespace

class Operators::Builder {
 public:
  explicit Builder(Operators& result) : result_(result), calls_(result.trace.calls()) {}

  void Run() {
    result_.places.resize(calls_.size());
    for (index_ = 0; index_ < calls_.size(); ++index_) {
      const HostCall& call = calls_[index_];
      if (call.site->call == nullptr) continue;
      if (thread_ == nullptr || call.thread != thread_id_ || call.process != process_id_) {
        process_ = &processes_[process_id_ = call.process];
        thread_ = &process_->threads[thread_id_ = call.thread];
      }
      Follow(call);
    }
    for (const uint32_t note : descriptions_) Describe(note);
  }

 private:
  struct Moment {
    uint32_t call;
    uint64_t ticks = 0;  // Of its task, if the profiler saw one.
  };
  struct Thread {
    std::vector<uint32_t> ranges;
    std::vector<uint32_t> operators;
    std::vector<Moment> moments;     // Kept only while the process is profiled.
    std::vector<uint32_t> profiled;  // Its operators, as they were reported.
  };
  struct Process {
    std::map<uint32_t, Thread> threads;
    absl::flat_hash_map<std::pair<Kind, std::string_view>, uint32_t> counts;
    absl::flat_hash_map<uint64_t, uint32_t> open_ranges;  // By id.
    uint32_t step = kNowhere;
    uint32_t step_count = 0;
    bool is_profiled = false;
  };

  static uint32_t Top(const std::vector<uint32_t>& open) {
    return open.empty() ? kNowhere : open.back();
  }

  uint32_t Begin(Kind kind, std::string_view name, uint32_t parent) {
    // The hooks count a step among the ranges.
    const uint32_t ordinal = ++process_->counts[{kind == Kind::kStep ? Kind::kRange : kind, name}];
    result_.all.push_back({name, kind, ordinal, index_, kNowhere, parent});
    return result_.places[index_].own = result_.all.size() - 1;
  }
  void End(uint32_t op) { result_.all[result_.places[index_].own = op].last = index_; }

  void BeginOperator(Kind kind, std::string_view name) {
    thread_->operators.push_back(Begin(kind, name, Top(thread_->operators)));
    result_.places[index_].op = thread_->operators.back();
  }

  // An ATen operator that throws has no end. The next one of its thread then begins.
  void BeginAten(std::string_view name) {
    if (!thread_->operators.empty() && result_.all[thread_->operators.back()].kind == Kind::kAten) {
      thread_->operators.pop_back();
    }
    BeginOperator(Kind::kAten, name);
  }

  void EndOperator(Kind kind) {
    std::vector<uint32_t>& open = thread_->operators;
    if (open.empty() || result_.all[open.back()].kind != kind) return;
    End(open.back());
    open.pop_back();
  }

  void DeclareTensor() {
    if (thread_->operators.empty()) return;
    result_.details_[thread_->operators.back()].tensor_calls.push_back(index_);
  }

  void EndStep() {
    if (process_->step != kNowhere) result_.steps[process_->step].last = index_;
    process_->step = kNowhere;
  }

  void BeginStep(uint32_t number) {
    EndStep();
    ++process_->step_count;
    result_.places[index_].step = process_->step = result_.steps.size();
    result_.steps.push_back(
        {process_id_, number == kNowhere ? process_->step_count : number, index_});
  }

  void BeginRange(std::string_view name, uint64_t id) {
    const std::optional<uint32_t> step = ParseStep(name);
    const uint32_t range = Begin(step ? Kind::kStep : Kind::kRange, name, Top(thread_->ranges));
    process_->open_ranges[id] = range;
    if (step) return BeginStep(*step);
    thread_->ranges.push_back(range);
  }

  // Ranges need not nest, nor end on the thread that began them.
  void EndRange(uint64_t id) {
    const auto open = process_->open_ranges.extract(id);
    if (open.empty()) return;
    End(open.mapped());
    const Operator& range = result_.all[open.mapped()];
    if (process_->step != kNowhere && result_.steps[process_->step].first == range.first) EndStep();
    std::vector<uint32_t>& ranges = process_->threads[calls_[range.first].thread].ranges;
    const auto found = std::find(ranges.rbegin(), ranges.rend(), open.mapped());
    if (found != ranges.rend()) ranges.erase(std::next(found).base());
  }

  void Mark(std::string_view text) {
    if (const std::optional<uint32_t> step = ParseStep(text)) return BeginStep(*step);
    const std::optional<AtenMark> mark = AtenMark::Parse(text);
    if (!mark) return;
    if (mark->kind == AtenMark::Kind::kBegin) return BeginAten(mark->name());
    if (mark->kind == AtenMark::Kind::kEnd) return EndOperator(Kind::kAten);
    if (mark->is_on_device()) DeclareTensor();
  }

  // The profiler reports an operator after its calls. A task's own time says exactly whether its
  // call was inside, and for other calls the two clocks are compared.
  void AddProfiled(const HostCall& span) {
    const Profile& profile = result_.profile;
    const std::string_view name = profile.NameOf(span[5]);
    const uint32_t op =
        Begin(Kind::kProfiled, name.empty() ? "an unnamed operator" : name, kNowhere);
    End(op);
    Thread& thread = process_->threads[span[0]];
    thread.profiled.push_back(op);
    const uint64_t begin = profile.Nanoseconds(process_id_, span[1]) / 1000;
    const uint64_t end = profile.Nanoseconds(process_id_, span[2]) / 1000;
    for (auto moment = thread.moments.rbegin(); moment != thread.moments.rend(); ++moment) {
      const uint64_t time = calls_[moment->call].operands[kMicroseconds];
      if (moment->ticks != 0 ? moment->ticks < span[1] : time < begin) break;
      if (moment->ticks != 0 ? moment->ticks > span[2] : time > end) continue;
      uint32_t& inner = result_.places[moment->call].op;
      if (inner != kNowhere && result_.all[inner].kind == Kind::kProfiled) break;
      result_.all[op].parent = std::exchange(inner, op);
    }
  }

  void Describe(uint32_t index) {
    const HostCall& note = calls_[index];
    const std::vector<uint32_t>& profiled = processes_[note.process].threads[note[0]].profiled;
    const auto span_of = [&](uint32_t op) { return calls_[result_.all[op].first]; };
    const auto after = std::ranges::upper_bound(profiled, note[1], {},
                                                [&](uint32_t op) { return span_of(op)[1]; });
    if (after == profiled.begin()) return;
    const HostCall span = span_of(after[-1]);
    if (note[1] > span[2] && note[2] != span[5]) return;
    Details& details = result_.details_[after[-1]];
    const Profile& profile = result_.profile;
    const Call id = note.site->call->call;
    if (id == Call::ProfilerOperatorNote) details.type = profile.NameOf(note[3]);
    if (id == Call::ProfilerAttributesNote) details.attributes = profile.NameOf(note[3]);
    if (id == Call::ProfilerTensorsNote) details.tensor_calls.push_back(index);
    if (id == Call::ProfilerCollectiveNote) {
      details.collective =
          Cat(note[3], " x ", CollectiveTypeName(note[4]), " in group ", profile.NameOf(note[2]));
    }
  }

  void Follow(const HostCall& call) {
    const Trace& trace = result_.trace;
    result_.places[index_] = {kNowhere, Top(thread_->operators), Top(thread_->ranges),
                              process_->step};
    if (process_->is_profiled && !IsInsightNote(call)) thread_->moments.push_back({index_});
    if (call.status() != 0) return;
    switch (call.site->call->call) {
      case Call::aclrtLaunchKernelWithHostArgs:
        return End(Begin(Kind::kKernel, trace.KernelOf(call).name, kNowhere));
      case Call::aclmdlRIExecute:
      case Call::aclmdlRIExecuteAsync:
        return End(Begin(Kind::kGraph, "graph", kNowhere));
      case Call::mstxDomainRangeStartA:
        return BeginRange(TextOf(trace, call[1]), call[3]);
      case Call::mstxDomainRangeEnd:
        return EndRange(call[1]);
      case Call::mstxDomainMarkA:
        return Mark(TextOf(trace, call[1]));
      case Call::OperatorBeginNote:
        return BeginOperator(Kind::kRunner, TextOf(trace, call[0]));
      case Call::OperatorTensorNote:
        return DeclareTensor();
      case Call::OperatorEndNote:
        return EndOperator(Kind::kRunner);
      case Call::RankNote:
        result_.ranks[call.process] = call[0];
        return;
      case Call::ProfilerDeviceNote:
        process_->is_profiled = true;
        return;
      case Call::ProfilerTaskNote:
        if (!thread_->moments.empty() &&
            calls_[thread_->moments.back().call].entry_number() == call[2]) {
          thread_->moments.back().ticks = call[1];
        }
        return;
      case Call::ProfilerSpanNote:
        if (call[3] == abi::profile::kNode && call[4] == abi::profile::kNodeLaunch)
          AddProfiled(call);
        return;
      case Call::ProfilerOperatorNote:
      case Call::ProfilerAttributesNote:
      case Call::ProfilerTensorsNote:
      case Call::ProfilerCollectiveNote:
        return descriptions_.push_back(index_);
      default:
        return;
    }
  }

  Operators& result_;
  const std::vector<HostCall>& calls_;
  std::map<uint32_t, Process> processes_;
  std::vector<uint32_t> descriptions_;
  // Of the call that is being followed.
  uint32_t index_ = 0;
  uint32_t process_id_ = 0;
  uint32_t thread_id_ = 0;
  Process* process_ = nullptr;
  Thread* thread_ = nullptr;
};

std::string Operator::Label() const { return Cat(name, "#", ordinal); }

Operators::Operators(const Trace& trace) : trace(trace), profile(trace) { Builder(*this).Run(); }

bool Operators::AreMarkedIn(const Trace& trace) {
  return std::ranges::any_of(trace.sites, [](const Site* site) {
    return site->call != nullptr &&
           (site->call->call == Call::mstxDomainRangeStartA ||
            site->call->call == Call::mstxDomainMarkA || IsInsightNote(HostCall{site}));
  });
}

uint32_t Operators::CallNumbered(uint64_t entry_number) const {
  const auto found =
      std::ranges::lower_bound(trace.calls(), entry_number, {}, &HostCall::entry_number);
  const bool exists = found != trace.calls().end() && found->entry_number() == entry_number &&
                      found->site->call != nullptr;
  return exists ? found - trace.calls().begin() : kNowhere;
}

const Operators::Details* Operators::DetailsOf(uint32_t op) const {
  const auto found = details_.find(op);
  return found == details_.end() ? nullptr : &found->second;
}

std::vector<DeclaredTensor> Operators::TensorsOf(uint32_t op) const {
  constexpr size_t kProfiledWords = 11;
  std::vector<DeclaredTensor> tensors;
  const Details* details = DetailsOf(op);
  if (details == nullptr) return tensors;
  for (const uint32_t index : details->tensor_calls) {
    const HostCall& call = trace.calls()[index];
    if (call.site->call->call == Call::mstxDomainMarkA) {
      tensors.push_back(TensorOfMark(*AtenMark::Parse(TextOf(trace, call[1]))));
    } else if (call.site->call->call == Call::OperatorTensorNote) {
      tensors.push_back({call[0],
                         call[1],
                         call[2] != 0,
                         AclTypeName(call[3]),
                         {call.list.begin(), call.list.end()}});
    } else {
      for (auto rest = call.list; rest.size() >= kProfiledWords;
           rest = rest.subspan(kProfiledWords)) {
        const auto shape = rest.subspan(3, kProfiledWords - 3);
        tensors.push_back({0,
                           0,
                           rest[0] != 0,
                           AclTypeName(rest[2]),
                           {shape.begin(), std::ranges::find(shape, 0)}});
      }
    }
  }
  return tensors;
}

std::string Operators::OperatorPath(uint32_t call) const {
  std::vector<std::string> path;
  for (uint32_t op = places[call].op; op != kNowhere && path.size() < kDeepest;
       op = all[op].parent) {
    std::string& name = path.emplace_back(all[op].name);
    const Details* details = DetailsOf(op);
    if (details == nullptr) continue;
    const std::string_view type = details->type == name ? "" : details->type;
    const std::string more =
        Cat(type, type.empty() || details->collective.empty() ? "" : ", ", details->collective);
    if (!more.empty()) name += Cat(" (", more, ")");
  }
  return absl::StrJoin(path.rbegin(), path.rend(), " > ");
}

std::string Operators::RangePath(uint32_t call) const {
  std::vector<std::string> path;
  uint32_t range = places[call].range;
  for (size_t depth = 0; range != kNowhere && depth < kDeepest;
       ++depth, range = all[range].parent) {
    if (all[range].last >= call) path.emplace_back(all[range].name);
  }
  return absl::StrJoin(path.rbegin(), path.rend(), " > ");
}

std::optional<uint32_t> Operators::StepNumber(uint32_t call) const {
  if (places[call].step == kNowhere) return std::nullopt;
  return steps[places[call].step].number;
}

std::string Operators::Surroundings(uint32_t call) const {
  const std::optional<uint32_t> step = StepNumber(call);
  std::string text;
  for (const std::string& part :
       {OperatorPath(call), RangePath(call), step ? Cat("step ", *step) : ""}) {
    if (!part.empty()) text += Cat(text.empty() ? " in " : ", in ", part);
  }
  return text;
}

std::string Operators::ProcessName(uint32_t process) const {
  const auto rank = ranks.find(process);
  return rank == ranks.end() ? Cat("process ", process) : Cat("rank ", rank->second);
}

}  // namespace npusan
