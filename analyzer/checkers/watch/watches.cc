#include "analyzer/checkers/watch/watches.h"

#include <algorithm>
#include <utility>

#include "analyzer/text.h"
#include "analyzer/wording.h"
#include "common/host/watch_request.h"
#include "common/trace/reasons.h"

namespace npusan {

using namespace calls;

const WatchedTensor* Watches::Follow(const HostEvent& event, const Operators& operators) {
  if (!event.As<HostEvent::Called>()) return nullptr;
  const HostCall& call = event.call;
  WatchedTensor* seen = nullptr;
  const bool is_own_note = call.Match(
      [&](WatchRequestNote note) { requests_[note.request].text = event.Text(note.text); },
      [&](WatchMissNote note) {
        busy_ += note.cause == Index(WatchMiss::kBusyStream) ? 1 : 0;
        unreadable_ += note.cause == Index(WatchMiss::kUnreadable) ? 1 : 0;
        if (note.cause == Index(WatchMiss::kNoOutput)) requests_[note.request].lacked_output = true;
      },
      [&](WatchNote note) {
        if (const CitedCall* origin = Cited(call, note.call)) Add(note, *origin, operators);
      },
      [&](SnapshotBytesNote note) {
        if (!keeps_content_ || !by_id_.contains(note.tensor)) return;
        const std::string_view bytes(reinterpret_cast<const char*>(call.list.data()),
                                     call.list.size_bytes());
        by_id_[note.tensor]->parts.push_back(
            {call.index, note.offset, std::string(bytes.substr(0, note.bytes))});
      },
      [&](SnapshotNote note) {
        if (!by_id_.contains(note.tensor)) return;
        WatchedTensor& tensor = *by_id_[note.tensor];
        if (note.first < note.end) tensor.changed = Span(tensor.changed, {note.first, note.end});
        // A program that dies in a launch leaves the snapshot before it and no call, and so does a
        // launch that the hooks numbered again. Its changes then count towards the next snapshot.
        const CitedCall* cited = Cited(call, note.call);
        if (cited == nullptr) return;
        ++snapshots;
        tensor.snapshots.push_back({call.index, *cited, note.is_after != 0, note.settled,
                                    note.checksum, std::exchange(tensor.changed, {})});
        seen = &tensor;
      });
  if (is_own_note || call.site->call == nullptr) return seen;
  // Between a call and its notes come only the profiler's reports on it.
  constexpr size_t kMostRecent = 1024;
  std::deque<CitedCall>& recent = recent_[{call.process, call.thread}];
  const auto watch = call.As<__sanitizer_watch>();
  recent.push_front({call.index, call.site, call.thread, call.entry_number(),
                     watch ? event.Text(watch->name) : ""});
  if (recent.size() > kMostRecent) recent.pop_back();
  return nullptr;
}

const CitedCall* Watches::Cited(const HostCall& note, uint64_t entry_number) {
  const std::deque<CitedCall>& recent = recent_[{note.process, note.thread}];
  const auto found = std::ranges::find(recent, entry_number, &CitedCall::entry_number);
  return found == recent.end() ? nullptr : &*found;
}

void Watches::Add(const WatchNote& note, const CitedCall& origin, const Operators& operators) {
  if (note.request != 0) requests_[note.request].was_watched = true;
  WatchedTensor& tensor = *(by_id_[note.tensor] = &tensors.emplace_back());
  tensor.range = {note.memory, note.memory + note.bytes};
  tensor.device = note.device;
  tensor.origin = origin.site;
  const uint32_t op = operators.OwnOf(origin.index);
  if (op == kNowhere) {
    tensor.name = tensor.key = origin.watch_name.empty()
                                   ? Cat("the range watched at ", Where(*origin.site))
                                   : std::string(origin.watch_name);
    return;
  }
  tensor.name = Cat("output ", note.output, " of ", operators.all[op].Label());
  tensor.key = Cat(operators.all[op].name(), ":", note.output);
  for (const DeclaredTensor* declared : operators.TensorsOf(op)) {
    if (declared->address == note.memory && declared->bytes == note.bytes)
      tensor.declared = *declared;
  }
}

std::vector<Gap> Watches::Gaps() const {
  std::vector<Gap> gaps;
  for (const auto& [number, request] : requests_) {
    if (request.was_watched) continue;
    gaps.push_back(reason::kWatchUnused(
        request.text, request.lacked_output ? "the operator has no such output in device memory"
                                            : "no such operator ran outside a graph"));
  }
  if (busy_ != 0) gaps.push_back(reason::kWatchBusy(Count(busy_, "time")));
  if (unreadable_ != 0)
    gaps.push_back(reason::kWatchUnreadable(Count(unreadable_, "watched range")));
  return gaps;
}

const std::string* ContentReader::Read(const Snapshot& snapshot) {
  for (; next_part_ < tensor_.parts.size() && tensor_.parts[next_part_].note < snapshot.note;
       ++next_part_) {
    const auto& [note, offset, bytes] = tensor_.parts[next_part_];
    if (offset <= bytes_.size()) bytes_.replace(offset, bytes.size(), bytes);
  }
  return !bytes_.empty() && bytes_.size() == tensor_.range.size() ? &bytes_ : nullptr;
}

}  // namespace npusan
