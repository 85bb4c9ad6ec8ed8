#include "recorder/hooks/watch/snapshots.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <map>
#include <memory>
#include <set>
#include <utility>

#include "common/host/watch_request.h"
#include "recorder/hooks/originals.h"
#include "recorder/hooks/process_state.h"
#include "recorder/hooks/recording.h"
#include "recorder/hooks/streams.h"

namespace npusan::recorder {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

struct Tensor {
  WatchedRange range;
  uint64_t id = 0;
  // Of each slice in the last snapshot. They locate a change, and never leave the process.
  std::vector<uint64_t> hashes;
  std::atomic<bool> has_ended = false;
};

struct Watched {
  std::vector<std::shared_ptr<Tensor>> tensors;
  std::map<uint64_t, int32_t> device_of_stream;
  std::set<std::pair<int32_t, uint64_t>> stuck_streams;
  // Keeps the notes of snapshots in the order of their reading. It is held across calls of the
  // runtime, so a forked child gets a new one.
  std::mutex* reading = new std::mutex;

  void AfterFork() { *this = {}; }
};

constinit std::atomic<int> captures;
// Since the streams were last idle, one was told to wait for what the host may have yet to do.
constinit std::atomic<bool> may_be_held;

// Whether the device's streams become idle in time. One that once did not gets no time until it is
// idle again.
bool Settle(int32_t device) {
  std::vector<uint64_t> streams{0};
  for (const Locked<Watched> watched; const auto& [stream, owner] : watched->device_of_stream) {
    if (owner == device) streams.push_back(stream);
  }
  const bool was_held = may_be_held.exchange(false);
  const auto limit = Clock::now() + (was_held ? 2s : 30s);
  bool is_settled = true;
  for (const uint64_t stream : streams) {
    const bool was_stuck = Locked<Watched>()->stuck_streams.erase({device, stream}) != 0;
    if (Drains(reinterpret_cast<void*>(stream), was_stuck ? 0s : limit - Clock::now())) continue;
    Locked<Watched>()->stuck_streams.emplace(device, stream);
    is_settled = false;
  }
  if (!is_settled && was_held) may_be_held = true;
  return is_settled;
}

// Folding a product loses bits, so the bytes cannot be computed back from a checksum.
uint64_t Fold(uint64_t checksum, uint64_t hash) {
  const __uint128_t product = __uint128_t{checksum ^ hash} * 0x9e3779b97f4a7c15;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

void SendBytes(SharedMemory& shared, uint64_t tensor, uint64_t offset, std::string_view bytes) {
  constexpr size_t kMostBytes = 1 << 17;
  for (size_t at = 0; at < bytes.size(); at += kMostBytes) {
    const std::string_view part = bytes.substr(at, kMostBytes);
    std::vector<uint64_t> words((part.size() + 7) / 8);
    std::memcpy(words.data(), part.data(), part.size());
    SendNote(shared, Call::SnapshotBytesNote, {tensor, offset + at, part.size()}, {}, words);
  }
}

bool Read(const HookedCall& call, bool is_after, uint64_t settled, Tensor& tensor) {
  constexpr uint64_t kMostSlices = 4096, kCopyBytes = 8 << 20;
  const uint64_t bytes = tensor.range.bytes;
  const uint64_t slice = std::min((bytes / kMostSlices / 32 + 1) * 32, kCopyBytes);
  const uint64_t step = std::min(kCopyBytes / slice * slice, bytes);
  const auto buffer = std::make_unique<char[]>(step);
  uint64_t checksum = bytes, first = bytes, end = 0;
  for (uint64_t offset = 0; offset < bytes; offset += step) {
    const std::string_view copy(buffer.get(), std::min(step, bytes - offset));
    const auto* source = reinterpret_cast<const void*>(tensor.range.address + offset);
    if (!runtime::CopyToHost({buffer.get(), copy.size()}, source)) return false;
    for (uint64_t at = 0; at < copy.size(); at += slice) {
      const uint64_t hash = std::hash<std::string_view>()(copy.substr(at, slice));
      checksum = Fold(checksum, hash);
      const size_t index = (offset + at) / slice;
      if (index == tensor.hashes.size()) tensor.hashes.push_back(~hash);
      if (std::exchange(tensor.hashes[index], hash) == hash) continue;
      first = std::min(first, offset + at);
      end = std::min(offset + at + slice, bytes);
    }
    if (const uint64_t from = std::max(first, offset); tensor.range.keeps_content && from < end) {
      SendBytes(call.shared, tensor.id, from, copy.substr(from - offset, end - from));
    }
  }
  SendNote(call.shared, Call::SnapshotNote,
           {tensor.id, call.entry_number, is_after, settled, checksum, std::min(first, end), end});
  return true;
}

void NoteMiss(SharedMemory& shared, WatchMiss cause) {
  SendNote(shared, Call::WatchMissNote, {static_cast<uint64_t>(cause), 0});
}

}  // namespace

void NoteStreams(const HookedCall& call) {
  // Persistent streams, and those that the host cannot wait for.
  constexpr uint64_t kNeverIdle = 0x4 | 0x10 | 0x20;
  switch (call.meaning) {
    case Call::aclrtCreateStreamWithConfig:
      if ((call.operands[2] & kNeverIdle) != 0) return;
      [[fallthrough]];
    case Call::aclrtCreateStream:
    case Call::aclrtCtxGetCurrentDefaultStream: {
      const int32_t device = runtime::CurrentDevice();
      Locked<Watched>()->device_of_stream[call.operands[0]] = device;
      return;
    }
    case Call::aclrtDestroyStream:
    case Call::aclrtDestroyStreamForce:
      Locked<Watched>()->device_of_stream.erase(call.operands[0]);
      return;
    case Call::aclrtStreamWaitEvent:
    case Call::aclrtStreamWaitEventWithFlag:
    case Call::aclrtWaitAndResetNotify:
    case Call::aclrtCntNotifyWaitWithTimeout:
    case Call::aclrtValueWait:
    case Call::aclrtLaunchHostFunc:
    case Call::aclrtLaunchCallback:
      return may_be_held.store(true, std::memory_order_relaxed);
    case Call::aclmdlRICaptureBegin:
    case Call::aclmdlRICaptureToModelRIBegin:
    case Call::rtStreamBeginCaptureToModel:
      ++captures;
      return;
    case Call::aclmdlRICaptureEnd:
      // A capture that failed ends too.
      if (--captures < 0) captures = 0;
      return;
    default:
      return;
  }
}

bool IsCapturing() { return captures != 0; }

void StartWatching(const HookedCall& call, const WatchedRange& range) {
  auto tensor = std::make_shared<Tensor>();
  tensor->range = range;
  tensor->range.call = call.entry_number;
  tensor->id = ++call.shared.id_counter;
  SendNote(call.shared, Call::WatchNote,
           {tensor->id, range.address, range.bytes, static_cast<uint32_t>(range.device),
            range.request, call.entry_number, range.output});
  Locked<Watched>()->tensors.push_back(std::move(tensor));
}

size_t StopWatching(const std::function<bool(const WatchedRange&)>& fits) {
  return std::erase_if(Locked<Watched>()->tensors, [&](const std::shared_ptr<Tensor>& tensor) {
    return tensor->has_ended = fits(tensor->range);
  });
}

bool IsWatching(const std::function<bool(const WatchedRange&)>& fits) {
  const Locked<Watched> watched;
  return std::ranges::any_of(watched->tensors,
                             [&](const auto& tensor) { return fits(tensor->range); });
}

void TakeSnapshots(const HookedCall& call, bool is_after) {
  std::vector<std::shared_ptr<Tensor>> tensors = Locked<Watched>()->tensors;
  if (tensors.empty() || IsCapturing()) return;
  const int32_t device = runtime::CurrentDevice();
  std::erase_if(tensors, [&](const auto& tensor) { return tensor->range.device != device; });
  if (tensors.empty()) return;
  const uint64_t settled = call.shared.call_counter;
  if (!Settle(device)) return NoteMiss(call.shared, WatchMiss::kBusyStream);
  std::mutex* reading = Locked<Watched>()->reading;
  const std::lock_guard lock(*reading);
  for (const std::shared_ptr<Tensor>& tensor : tensors) {
    if (tensor->has_ended || Read(call, is_after, settled, *tensor)) continue;
    if (StopWatching([&](const WatchedRange& range) { return &range == &tensor->range; }) != 0) {
      NoteMiss(call.shared, WatchMiss::kUnreadable);
    }
  }
}

}  // namespace npusan::recorder
