#include "recorder/hooks/probes/probe_buffer.h"

#include <bit>
#include <chrono>
#include <thread>

#include "common/host/launch_facts.h"
#include "recorder/hooks/originals.h"
#include "recorder/hooks/recording.h"

namespace npusan::recorder {

using vendor::Ending;
using vendor::SlotCounters;

namespace {

void Announce(const BufferMessage& message) {
  Send(MessageHeader::kBuffer,
       {std::bit_cast<std::array<uint64_t, sizeof(BufferMessage) / 8>>(message)});
}

}  // namespace

std::optional<DeviceMemory> DeviceMemory::Zeroed(uint64_t bytes) {
  const runtime::RelaxedCapture relaxed;
  DeviceMemory memory{nullptr, bytes, runtime::CurrentDevice()};
  if (runtime::aclrtMalloc({&memory.address}, bytes, 0) != 0) return std::nullopt;
  if (runtime::aclrtMemset(memory.address, bytes, 0, bytes) == 0) return memory;
  runtime::aclrtFree(memory.address);
  return std::nullopt;
}

bool ProbeBuffer::WriteHeads() const {
  constexpr uint32_t kToDevice = 1;
  const uint32_t head_bytes = plan.layout->slot_head_bytes;
  for (uint32_t core = 0; core < plan.shape.cores(); ++core) {
    if (runtime::aclrtMemset(SlotOf(core), head_bytes, 0, head_bytes) != 0) return false;
  }
  const std::string head = plan.Head();
  return runtime::aclrtMemcpy(memory.address, head.size(), head.data(), head.size(), kToDevice) ==
         0;
}

bool ProbeBuffer::CopyHeads(const DeviceMemory& heads, void* stream) const {
  constexpr uint32_t kOnDevice = 3;
  const uint32_t head_bytes = plan.layout->slot_head_bytes;
  for (uint32_t core = 0; core < plan.shape.cores(); ++core) {
    if (runtime::aclrtMemsetAsync(SlotOf(core), head_bytes, 0, head_bytes, stream) != 0)
      return false;
  }
  return runtime::aclrtMemcpyAsync(memory.address, heads.bytes, heads.address, heads.bytes,
                                   kOnDevice, stream) == 0;
}

std::vector<SlotCounters> ProbeBuffer::ReadCounters() const {
  std::vector<SlotCounters> counters(plan.shape.cores());
  for (uint32_t core = 0; core < counters.size(); ++core) {
    runtime::CopyToHost({reinterpret_cast<char*>(&counters[core]), sizeof(SlotCounters)},
                        SlotOf(core));
  }
  return counters;
}

uint64_t ProbeBuffer::BytesStored() const {
  uint64_t bytes = 0;
  for (const SlotCounters& counters : ReadCounters()) bytes += counters.bytes_stored;
  return bytes;
}

void ProbeBuffer::Send(Ending ending, bool is_final) const {
  SharedMemory* shared = Shared();
  if (shared == nullptr) return;
  std::vector<SlotCounters> before;
  if (ending == Ending::kRunning) {
    before = ReadCounters();
    if (std::ranges::count(before, SlotCounters()) == std::ssize(before)) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(250));
  }
  Announce({launch, kernel, plan.shape.blocks, plan.shape.cores(), image_address, is_final});
  const uint32_t head_bytes = plan.layout->slot_head_bytes;
  uint64_t argument_block = 0;
  std::string bytes;
  for (uint32_t core = 0; core < plan.shape.cores(); ++core) {
    SlotCounters counters;
    bytes.resize(head_bytes);
    bool is_read = runtime::CopyToHost(bytes, SlotOf(core));
    std::memcpy(static_cast<void*>(&counters), bytes.data(), sizeof counters);
    bytes.resize(head_bytes + std::min(counters.bytes_stored, plan.capacity()));
    is_read = is_read &&
              runtime::CopyToHost(std::span(bytes).subspan(head_bytes), SlotOf(core) + head_bytes);
    if (is_read && argument_block == 0) {
      std::memcpy(&argument_block, &bytes[plan.layout->argument_block_at], sizeof argument_block);
    }
    const Ending own = !before.empty() && before[core] == counters ? Ending::kAtRest : ending;
    recorder::Send(MessageHeader::kSlot, {std::array<uint64_t, 1>{Index(own)}},
                   is_read ? std::string_view(bytes) : "");
  }
  if (argument_block != 0) {
    SendNote(*shared, Call::ArgumentBlockNote, {EntryOf(launch), argument_block, argument_bytes});
  }
}

void ProbeBuffer::SendReturn() const {
  if (Shared() != nullptr) Announce({launch, kernel});
}

}  // namespace npusan::recorder
