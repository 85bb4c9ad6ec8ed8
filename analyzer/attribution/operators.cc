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

using namespace calls;

uint32_t Top(const std::vector<uint32_t>& open) { return open.empty() ? kNowhere : open.back(); }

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

std::string Operator::Label() const { return Cat(name(), "#", ordinal); }

void Operators::Follow(const HostEvent& event) {
  event.Match([&](const HostEvent::Called&) { FollowCall(event); },
              [&](const HostEvent::Launched& launch) { End(Begin(Kind::kKernel, launch.kernel)); },
              [&](const HostEvent::GraphExecuted&) { End(Begin(Kind::kGraph, "graph")); });
}

void Operators::FollowCall(const HostEvent& event) {
  const HostCall& call = event.call;
  call_ = call.index;
  if (thread_ == nullptr || ids_ != std::pair(call.process, call.thread)) {
    ids_ = {call.process, call.thread};
    process_ = &processes_[call.process];
    thread_ = &process_->threads[call.thread];
  }
  place_ = {Top(thread_->operators), Top(thread_->ranges), process_->step};
  if (IsProfileNote(call.meaning)) {
    profile.Follow(event);
    FollowProfiler(call);
  } else if (process_->is_profiled) {
    thread_->timed.push_back({call_, call.entry_number(), call.microseconds()});
  }
  call.Match([&](mstxDomainRangeStartA row) { BeginRange(event.Text(row.message), row.range); },
             [&](mstxDomainRangeEnd row) { EndRange(row.range); },
             [&](mstxDomainMarkA row) { Mark(event.Text(row.message)); },
             [&](OperatorBeginNote note) { BeginOperator(Kind::kRunner, event.Text(note.name)); },
             [&](OperatorEndNote) { EndOperator(Kind::kRunner); },
             [&](OperatorTensorNote note) {
               Declare(Keep({note.memory,
                             note.bytes,
                             note.is_output != 0,
                             AclTypeName(note.type),
                             {call.list.begin(), call.list.end()}}));
             },
             [&](RankNote note) { ranks[call.process] = note.rank; });
  if (places_.empty() || places_.back().second != place_) places_.emplace_back(call_, place_);
}

void Operators::FollowProfiler(const HostCall& call) {
  struct TensorItem {
    uint64_t is_output, format, type;
    std::array<uint64_t, 8> shape;
  };
  const auto describe = [&](uint64_t thread, uint64_t time, uint64_t name) -> Description& {
    return process_->threads[thread].descriptions.emplace_back(Description{time, name});
  };
  call.Match([&](ProfilerDeviceNote) { process_->is_profiled = true; },
             [&](ProfilerTaskNote note) {
               std::deque<TimedCall>& timed = thread_->timed;
               if (!timed.empty() && timed.back().entry_number == note.call)
                 timed.back().ticks = note.time;
             },
             [&](ProfilerSpanNote note) {
               if (note.level != abi::profile::kNode || note.type != abi::profile::kNodeLaunch)
                 return;
               const std::string_view name = profile.NameOf(note.item);
               const uint32_t op =
                   Begin(Kind::kProfiled, name.empty() ? "an unnamed operator" : name);
               End(op);
               ThreadState& thread = process_->threads[note.thread];
               thread.spans.push_back({op, note, thread.timed.size()});
             },
             [&](ProfilerOperatorNote note) {
               describe(note.thread, note.time, note.name).details.type = profile.NameOf(note.type);
             },
             [&](ProfilerAttributesNote note) {
               describe(note.thread, note.time, note.name).details.attributes =
                   profile.NameOf(note.attributes);
             },
             [&](ProfilerCollectiveNote note) {
               describe(note.thread, note.time, note.group).details.collective =
                   Cat(note.count, " x ", CollectiveTypeName(note.type), " in group ",
                       profile.NameOf(note.group));
             },
             [&](ProfilerTensorsNote note) {
               Description& description = describe(note.thread, note.time, note.name);
               call.ForEachItem<TensorItem>([&](const TensorItem& item) {
                 description.tensors.push_back(
                     Keep({0,
                           0,
                           item.is_output != 0,
                           AclTypeName(item.type),
                           {item.shape.begin(), std::ranges::find(item.shape, 0)}}));
               });
             });
}

uint32_t Operators::Begin(Kind kind, std::string_view name, uint32_t parent) {
  Operator::Type& type =
      types_.try_emplace({ids_.first, kind, name}, Operator::Type{ids_.first, kind, name})
          .first->second;
  const uint32_t op = all.size();
  all.push_back({&type, ++type.count, call_, kNowhere, parent});
  boundaries.push_back({op, false});
  return op;
}

void Operators::End(uint32_t op) {
  all[op].last = call_;
  boundaries.push_back({op, true});
}

void Operators::BeginOperator(Kind kind, std::string_view name) {
  std::vector<uint32_t>& open = thread_->operators;
  // An ATen operator that throws has no end. The next one of its thread then begins.
  if (kind == Kind::kAten && !open.empty() && all[open.back()].kind() == kind) open.pop_back();
  open.push_back(place_.op = Begin(kind, name, Top(open)));
}

void Operators::EndOperator(Kind kind) {
  std::vector<uint32_t>& open = thread_->operators;
  if (open.empty() || all[open.back()].kind() != kind) return;
  End(open.back());
  open.pop_back();
}

void Operators::EndStep() {
  if (process_->step != kNowhere) steps[process_->step].last = call_;
  process_->step = kNowhere;
}

void Operators::BeginStep(uint32_t number) {
  EndStep();
  ++process_->step_count;
  place_.step = process_->step = steps.size();
  steps.push_back({ids_.first, number == kNowhere ? process_->step_count : number, call_});
}

void Operators::BeginRange(std::string_view name, uint64_t id) {
  const std::optional<uint32_t> step = ParseStep(name);
  const uint32_t range = Begin(step ? Kind::kStep : Kind::kRange, name, Top(thread_->ranges));
  process_->open_ranges[id] = {range, thread_};
  step ? BeginStep(*step) : thread_->ranges.push_back(range);
}

// Ranges need not nest, nor end on the thread that began them.
void Operators::EndRange(uint64_t id) {
  const auto open = process_->open_ranges.extract(id);
  if (open.empty()) return;
  const auto [range, thread] = open.mapped();
  End(range);
  if (process_->step != kNowhere && steps[process_->step].first == all[range].first) EndStep();
  const auto found = std::find(thread->ranges.rbegin(), thread->ranges.rend(), range);
  if (found != thread->ranges.rend()) thread->ranges.erase(std::next(found).base());
}

void Operators::Mark(std::string_view text) {
  if (const std::optional<uint32_t> step = ParseStep(text)) return BeginStep(*step);
  const std::optional<AtenMark> mark = AtenMark::Parse(text);
  if (!mark) return;
  if (mark->kind == AtenMark::Kind::kBegin) return BeginOperator(Kind::kAten, mark->name());
  if (mark->kind == AtenMark::Kind::kEnd) return EndOperator(Kind::kAten);
  if (!mark->is_on_device()) return;
  const auto [known, is_new] = tensor_of_mark_.try_emplace(text.data());
  if (is_new) known->second = Keep(TensorOfMark(*mark));
  Declare(known->second);
}

uint32_t Operators::Keep(DeclaredTensor tensor) {
  tensors_.push_back(std::move(tensor));
  return tensors_.size() - 1;
}

void Operators::Declare(uint32_t tensor) {
  if (!thread_->operators.empty()) declared_[thread_->operators.back()].push_back(tensor);
}

void Operators::Finish() {
  profile.Finish();
  for (const auto& [id, process] : std::exchange(processes_, {})) {
    for (const auto& [thread_id, thread] : process.threads) {
      for (const ProfiledSpan& span : thread.spans) PlaceInside(span, thread);
      for (const Description& description : thread.descriptions) Describe(description, thread);
    }
  }
}

// The profiler reports an operator after its calls. A task's own time says exactly whether its call
// was inside, and for other calls the two clocks are compared.
void Operators::PlaceInside(const ProfiledSpan& span, const ThreadState& thread) {
  const ProfilerSpanNote& note = span.note;
  const uint32_t process = all[span.op].type->process;
  const uint64_t begin = profile.Nanoseconds(process, note.time) / 1000;
  const uint64_t end = profile.Nanoseconds(process, note.end) / 1000;
  for (size_t i = span.calls_before; i-- > 0;) {
    const auto [call, entry_number, time, ticks] = thread.timed[i];
    if (ticks != 0 ? ticks < note.time : time < begin) break;
    if (ticks != 0 ? ticks > note.end : time > end) continue;
    if (profiled_.contains(call)) break;
    all[span.op].parent = PlaceOf(call).op;
    profiled_[call] = span.op;
  }
}

void Operators::Describe(const Description& description, const ThreadState& thread) {
  const auto after = std::ranges::upper_bound(
      thread.spans, description.time, {}, [](const ProfiledSpan& span) { return span.note.time; });
  if (after == thread.spans.begin()) return;
  const ProfiledSpan& span = after[-1];
  if (description.time > span.note.end && description.name != span.note.item) return;
  Details& details = details_[span.op];
  const Details& more = description.details;
  if (!more.type.empty()) details.type = more.type;
  if (!more.attributes.empty()) details.attributes = more.attributes;
  if (!more.collective.empty()) details.collective = more.collective;
  for (const uint32_t tensor : description.tensors) declared_[span.op].push_back(tensor);
}

Operators::Place Operators::PlaceOf(uint32_t call) const {
  Place place =
      std::ranges::upper_bound(places_, call, {}, &std::pair<uint32_t, Place>::first)[-1].second;
  if (const auto found = profiled_.find(call); found != profiled_.end()) place.op = found->second;
  return place;
}

uint32_t Operators::OwnOf(uint32_t call) const {
  const auto found =
      std::ranges::lower_bound(boundaries, call, {}, [&](Boundary one) { return CallOf(one); });
  return found != boundaries.end() && CallOf(*found) == call ? found->op : kNowhere;
}

const Operators::Details* Operators::DetailsOf(uint32_t op) const {
  const auto found = details_.find(op);
  return found == details_.end() ? nullptr : &found->second;
}

std::vector<const DeclaredTensor*> Operators::TensorsOf(uint32_t op) const {
  std::vector<const DeclaredTensor*> tensors;
  if (const auto found = declared_.find(op); found != declared_.end()) {
    for (const uint32_t tensor : found->second) tensors.push_back(&tensors_[tensor]);
  }
  return tensors;
}

std::string Operators::OperatorPath(uint32_t call) const {
  std::vector<std::string> path;
  for (uint32_t op = PlaceOf(call).op; op != kNowhere && path.size() < kDeepest;
       op = all[op].parent) {
    std::string& name = path.emplace_back(all[op].name());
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
  uint32_t range = PlaceOf(call).range;
  for (size_t depth = 0; range != kNowhere && depth < kDeepest;
       ++depth, range = all[range].parent) {
    if (all[range].last >= call) path.emplace_back(all[range].name());
  }
  return absl::StrJoin(path.rbegin(), path.rend(), " > ");
}

std::optional<uint32_t> Operators::StepNumber(uint32_t call) const {
  const uint32_t step = PlaceOf(call).step;
  return step == kNowhere ? std::nullopt : std::optional(steps[step].number);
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
