#include "recorder/collector/call_collector.h"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>

#include "absl/strings/str_cat.h"

namespace npusan::recorder {
namespace {

// A signal would still reach a process that has ended and that nobody has reaped.
bool IsRunning(const Ring& ring) {
  const std::string program = absl::StrCat("/proc/", ring.process, "/task/", ring.task, "/exe");
  char first = 0;
  return readlink(program.c_str(), &first, 1) >= 0 || (errno != ENOENT && errno != ESRCH);
}

}  // namespace

void CallCollector::Drain() {
  threads_.resize(std::min(shared_.rings_ever_used.load(), SharedMemory::kRings));
  for (size_t index = 0; index < threads_.size(); ++index) {
    Ring& ring = shared_.rings[index];
    const uint32_t state = ring.state.load(std::memory_order_acquire);
    if (state < Ring::kOpen) continue;
    DrainRing(ring, threads_[index]);
    if (state == Ring::kClosed) Close(ring, threads_[index]);
  }
}

size_t CallCollector::Flush() {
  size_t running = 0;
  for (size_t index = 0; index < threads_.size(); ++index) {
    Ring& ring = shared_.rings[index];
    if (ring.state.load(std::memory_order_acquire) < Ring::kOpen) continue;
    if (!IsRunning(ring)) {
      DrainRing(ring, threads_[index]);
      Close(ring, threads_[index]);
    } else {
      WriteCalls(ring, threads_[index]);
      ++running;
    }
  }
  return running;
}

size_t CallCollector::Finish() {
  const size_t running = Flush();
  for (size_t index = 0; index < threads_.size(); ++index) {
    const Ring& ring = shared_.rings[index];
    Thread& thread = threads_[index];
    if (thread.waiting.empty()) continue;
    AddCall(thread.waiting, {}, thread);
    WriteCalls(ring, thread);
  }
  return running;
}

bool CallCollector::HasMonitors(uint64_t request) const {
  for (size_t index = 0; index < threads_.size(); ++index) {
    if (threads_[index].answered.value_or(request) < request && IsRunning(shared_.rings[index])) {
      return true;
    }
  }
  return false;
}

std::chrono::steady_clock::time_point CallCollector::OldestWait() const {
  auto oldest = std::chrono::steady_clock::now();
  for (const Thread& thread : threads_) {
    if (!thread.waiting.empty()) oldest = std::min(oldest, thread.waiting_since);
  }
  return oldest;
}

std::set<pid_t> CallCollector::Processes() const {
  std::set<pid_t> processes;
  for (const Ring& ring : std::span(shared_.rings, threads_.size())) {
    if (ring.state.load(std::memory_order_acquire) == Ring::kOpen) {
      processes.insert(static_cast<pid_t>(ring.process));
    }
  }
  return processes;
}

// A process that calls exec keeps its id and nothing else, and ids are used again. So each program
// after the first gets bits that no id has.
void CallCollector::WriteCalls(const Ring& ring, Thread& thread) {
  constexpr uint32_t kIdBits = 22;
  std::vector<uint32_t>& programs = programs_[ring.process];
  const auto found = std::ranges::find(programs, ring.program);
  const uint32_t earlier = found - programs.begin();
  if (found == programs.end()) programs.push_back(ring.program);
  writer_.AddCalls(ring.process + (earlier << kIdBits), ring.thread, thread.calls);
}

void CallCollector::Close(Ring& ring, Thread& thread) {
  if (!thread.waiting.empty()) AddCall(thread.waiting, {}, thread);
  WriteCalls(ring, thread);
  thread = {};
  ring.state.store(Ring::kFree, std::memory_order_release);
}

void CallCollector::DrainRing(Ring& ring, Thread& thread) {
  const uint64_t head = ring.head.load(std::memory_order_acquire);
  uint64_t tail = ring.tail.load(std::memory_order_relaxed);
  if (head == tail || head - tail > Ring::kWords) return;
  while (tail != head) {
    const uint64_t* first = &ring.words[tail % Ring::kWords];
    const uint64_t count = std::min(head - tail, Ring::kWords - tail % Ring::kWords);
    thread.unread.insert(thread.unread.end(), first, first + count);
    tail += count;
  }
  ring.tail.store(tail, std::memory_order_release);
  heard_from_monitors_ |= thread.answered.has_value();
  std::span<const uint64_t> rest = thread.unread;
  while (!rest.empty()) {
    const auto header = std::bit_cast<MessageHeader>(rest[0]);
    if (header.words() > rest.size()) break;
    Handle(static_cast<MessageHeader::Kind>(header.kind), rest.subspan(1, header.numbers),
           {reinterpret_cast<const char*>(rest.data() + 1 + header.numbers), header.bytes}, thread);
    rest = rest.subspan(header.words());
    if (thread.calls.full()) WriteCalls(ring, thread);
  }
  thread.unread.erase(thread.unread.begin(), thread.unread.end() - rest.size());
}

void CallCollector::Handle(MessageHeader::Kind kind, std::span<const uint64_t> numbers,
                           std::string_view bytes, Thread& thread) {
  switch (kind) {
    case MessageHeader::kCall:
      // A note may come from inside a wait.
      if (!thread.waiting.empty() && thread.waiting[0] == numbers[0]) thread.waiting.clear();
      return AddCall(numbers, bytes, thread);
    case MessageHeader::kWaiting:
      thread.waiting_since = std::chrono::steady_clock::now();
      return thread.waiting.assign(numbers.begin(), numbers.end());
    case MessageHeader::kStack:
      thread.stacks.resize(SharedMemory::kStackIds);
      thread.stacks[numbers[0]] = stacks_.Add(numbers.subspan(1), thread.space);
      return;
    case MessageHeader::kForgetModules:
      thread.space = {};
      return;
    case MessageHeader::kModule:
      thread.space.modules[numbers[2]] = {numbers[0], numbers[1],
                                          std::string(bytes.substr(numbers[3])),
                                          std::string(bytes.substr(0, numbers[3]))};
      return;
    case MessageHeader::kChip:
      if (const auto chip = FindChip(bytes); chip && !std::exchange(has_chip_, true)) {
        writer_.AddChip(bytes, *chip);
      }
      return;
    case MessageHeader::kImage:
      return kernels_.AddImage(numbers[0], bytes);
    case MessageHeader::kKernel:
      return kernels_.AddKernel(
          numbers[0], numbers[1],
          {static_cast<uint32_t>(numbers[2]), static_cast<uint32_t>(numbers[3])}, bytes);
    case MessageHeader::kLaunching:
      return kernels_.AddLaunch(numbers[0], numbers[1], numbers[2] != 0);
    case MessageHeader::kBuffer:
      thread.reading = {};
      std::memcpy(&thread.reading.about, numbers.data(), sizeof(BufferMessage));
      if (thread.reading.about.cores == 0) buffers_.AddReturn(thread.reading.about);
      return;
    case MessageHeader::kSlot:
      thread.reading.slots.push_back({static_cast<vendor::Ending>(numbers[0]), std::string(bytes)});
      if (thread.reading.slots.size() == thread.reading.about.cores) {
        buffers_.Add(std::exchange(thread.reading, {}));
      }
      return;
    case MessageHeader::kLoss:
      losses_.emplace(bytes);
      return;
    case MessageHeader::kAnswered:
      had_monitors_ = true;
      thread.answered = numbers[0];
      return;
    case MessageHeader::kCaseLaunch:
    case MessageHeader::kCaseBlock:
    case MessageHeader::kCaseBytes:
    case MessageHeader::kCaseProgress:
      return case_.Add(kind, numbers, bytes);
  }
}

void CallCollector::AddCall(std::span<const uint64_t> numbers, std::string_view texts,
                            Thread& thread) {
  const CallInfo& info = *FindCall(numbers[0]);
  const size_t sent = kFirstArgument + numbers[2];
  const size_t operand_count = kFirstArgument + info.arguments.size();
  std::array<uint64_t, kMaxEventOperands> operands;
  std::fill(std::copy_n(&numbers[3], sent, operands.begin()), &operands[operand_count], 0);
  for (uint32_t mask = info.text_mask; mask != 0; mask &= mask - 1) {
    const std::string_view text = texts.substr(0, texts.find('\0'));
    operands[kFirstArgument + std::countr_zero(mask)] = writer_.AddText(text);
    texts.remove_prefix(text.size() + 1);
    NotePools(info.call, text);
  }
  const uint64_t stack =
      numbers[1] < thread.stacks.size() ? thread.stacks[numbers[1]] : stacks_.Add({}, thread.space);
  const auto [site, is_new] = sites_.try_emplace(stack << 32 | numbers[0]);
  if (is_new) site->second = writer_.AddCallSite(numbers[0], operand_count, stack);
  thread.calls.Add(site->second, {operands.data(), operand_count}, numbers.subspan(3 + sent));
  saw_work_ |= info.role != CallInfo::Role::kSetup;
}

void CallCollector::NotePools(Call call, std::string_view text) {
  if (call == Call::PoolNote) pools_.framework = text;
  // A framework makes its allocator's domain when it has a first tensor to report.
  if (call == Call::mstxDomainCreateA && IsAllocatorDomain(text)) pools_.reported_tensors = true;
}

}  // namespace npusan::recorder
