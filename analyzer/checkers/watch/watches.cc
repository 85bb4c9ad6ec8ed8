#include "analyzer/checkers/watch/watches.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "analyzer/text.h"
#include "analyzer/wording.h"
#include "common/host/watch_request.h"

namespace npusan {
namespace {

WatchedTensor TensorOf(const Operators& operators, const HostCall& note, uint32_t origin) {
  WatchedTensor tensor{.range = {note[1], note[1] + note[2]},
                       .device = static_cast<uint32_t>(note[3]),
                       .origin = origin};
  const HostCall& call = operators.trace.calls()[origin];
  const uint32_t op = operators.places[origin].own;
  if (op == kNowhere) {
    const bool is_named = call.site->call->call == Call::__sanitizer_watch;
    tensor.key = is_named ? TextOf(operators.trace, call[2]) : "";
    if (tensor.key.empty()) tensor.key = Cat("the range watched at ", Where(*call.site));
    tensor.name = tensor.key;
    return tensor;
  }
  tensor.name = Cat("output ", note[6], " of ", operators.all[op].Label());
  tensor.key = Cat(operators.all[op].name, ":", note[6]);
  for (DeclaredTensor& declared : operators.TensorsOf(op)) {
    if (declared.address == note[1] && declared.bytes == note[2])
      tensor.declared = std::move(declared);
  }
  return tensor;
}

}  // namespace

Watches::Watches(const Operators& operators) {
  struct Request {
    std::string_view text;
    bool was_watched = false;
    bool lacked_output = false;
  };
  const Trace& trace = operators.trace;
  std::map<uint64_t, Request> requests;
  absl::flat_hash_map<uint64_t, size_t> positions;
  absl::flat_hash_map<uint64_t, Range> changes;
  uint64_t busy = 0, unreadable = 0;
  for (uint32_t index = 0; index < trace.calls().size(); ++index) {
    const HostCall& note = trace.calls()[index];
    if (note.site->call == nullptr) continue;
    const Call id = note.site->call->call;
    if (id == Call::WatchRequestNote) {
      requests[note[0]].text = TextOf(trace, note[1]);
    } else if (id == Call::WatchMissNote) {
      busy += note[0] == Index(WatchMiss::kBusyStream) ? 1 : 0;
      unreadable += note[0] == Index(WatchMiss::kUnreadable) ? 1 : 0;
      if (note[0] == Index(WatchMiss::kNoOutput)) requests[note[1]].lacked_output = true;
    } else if (id == Call::WatchNote) {
      const uint32_t origin = operators.CallNumbered(note[5]);
      if (origin == kNowhere) continue;
      if (note[4] != 0) requests[note[4]].was_watched = true;
      positions[note[0]] = tensors.size();
      tensors.push_back(TensorOf(operators, note, origin));
    } else if (id == Call::SnapshotBytesNote && positions.contains(note[0])) {
      tensors[positions[note[0]]].parts.push_back(index);
    } else if (id == Call::SnapshotNote && positions.contains(note[0])) {
      Range& changed = changes[note[0]];
      if (note[5] < note[6]) changed = Span(changed, {note[5], note[6]});
      // A program that dies in a launch leaves the snapshot before it and no call, and so does a
      // launch that the hooks numbered again. Its changes then count towards the next snapshot.
      const uint32_t call = operators.CallNumbered(note[1]);
      if (call == kNowhere) continue;
      ++snapshots;
      tensors[positions[note[0]]].snapshots.push_back(
          {index, call, note[2] != 0, note[3], note[4], std::exchange(changed, {})});
    }
  }
  for (const auto& [number, request] : requests) {
    if (request.was_watched) continue;
    gaps.push_back(Cat("--watch ", request.text, " watched nothing, because ",
                       request.lacked_output ? "the operator has no such output in device memory"
                                             : "no such operator ran outside a graph"));
  }
  if (busy != 0) {
    gaps.push_back(Cat("watched memory was not read ", Count(busy, "time"),
                       ", because a stream did not finish its work"));
  }
  if (unreadable != 0)
    gaps.push_back(Cat(Count(unreadable, "watched range"), " could not be read"));
}

const std::string* ContentReader::Read(const Snapshot& snapshot) {
  for (; next_part_ < tensor_.parts.size() && tensor_.parts[next_part_] < snapshot.note;
       ++next_part_) {
    const HostCall& part = trace_.calls()[tensor_.parts[next_part_]];
    const uint64_t offset = part[1], size = std::min<uint64_t>(part[2], part.list.size_bytes());
    if (offset > bytes_.size() || size == 0) continue;
    bytes_.resize(std::max<uint64_t>(bytes_.size(), offset + size));
    std::memcpy(&bytes_[offset], part.list.data(), size);
  }
  return !bytes_.empty() && bytes_.size() == tensor_.range.size() ? &bytes_ : nullptr;
}

}  // namespace npusan
