#include "recorder/hooks/channel.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "common/process/doorbell.h"

namespace npusan::recorder {
namespace {

struct ThreadState {
  Ring* ring = nullptr;
  uint64_t head = 0;
  uint64_t limit = 0;  // The head may advance to here without a look at the tail.
  void* memory = nullptr;
};

constinit thread_local ThreadState self;
SharedMemory* shared = nullptr;
pthread_key_t ring_key;

void TellUser() {
  std::fputs("npusan: the recording has stopped, and the program runs on without it\n", stderr);
}

void Attach() {
  const char* path = std::getenv(kSharedMemoryVariable);
  if (path == nullptr) return;
  const int file = open(path, O_RDWR | O_CLOEXEC);
  if (file < 0) return TellUser();
  struct stat status{};
  const bool fits = fstat(file, &status) == 0 && status.st_size == sizeof(SharedMemory);
  void* memory =
      fits ? mmap(nullptr, sizeof(SharedMemory), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
           : MAP_FAILED;
  close(file);
  if (memory == MAP_FAILED || static_cast<SharedMemory*>(memory)->magic != kSharedMagic) {
    return TellUser();
  }
  madvise(memory, sizeof(SharedMemory), MADV_DONTDUMP);
  pthread_key_create(&ring_key, [](void*) {
    if (self.ring != nullptr) self.ring->state.store(Ring::kClosed, std::memory_order_release);
    WakeCollector();
    std::free(self.memory);
    self = {};
  });
  pthread_atfork(nullptr, nullptr, [] { self = {}; });
  shared = static_cast<SharedMemory*>(memory);
}

// False if the collector has gone.
bool WaitForCollector() {
  WakeCollector();
  usleep(50);
  return shared->pool.has_reader();
}

bool TakeFreeRing() {
  for (uint32_t index = 0; index < SharedMemory::kRings; ++index) {
    Ring& ring = shared->rings[index];
    uint32_t state = Ring::kFree;
    if (!ring.state.compare_exchange_strong(state, Ring::kClaimed)) continue;
    ring.process = getpid();
    ring.thread = gettid();
    self.ring = &ring;
    self.head = self.limit = ring.head.load();
    for (uint32_t used = shared->rings_ever_used;
         used <= index && !shared->rings_ever_used.compare_exchange_weak(used, index + 1);) {
    }
    ring.state.store(Ring::kOpen, std::memory_order_release);
    pthread_setspecific(ring_key, &ring);
    return true;
  }
  return false;
}

// The ring of a thread that has ended is free once the collector has read it.
bool ClaimRing() {
  const auto may_be_had = [](const Ring& ring) {
    return ring.state == Ring::kClosed || ring.state == Ring::kFree;
  };
  while (!TakeFreeRing()) {
    if (std::ranges::none_of(shared->rings, may_be_had) || !WaitForCollector()) return false;
  }
  return true;
}

// Moves the limit on, in steps, so that the collector is woken well before the ring is full. False
// if it has gone.
bool WaitForRoom() {
  constexpr uint64_t kStep = Ring::kWords / 4;
  self.ring->head.store(self.head, std::memory_order_release);
  const auto unread = [] { return self.head - self.ring->tail.load(std::memory_order_acquire); };
  if (unread() >= Ring::kWords / 2) WakeCollector();
  while (unread() > Ring::kWords - kStep) {
    if (!WaitForCollector()) return false;
  }
  self.limit = self.head + kStep;
  return true;
}

void Put(const void* words, size_t count) {
  for (const char* next = static_cast<const char*>(words);
       count != 0 && (self.head != self.limit || WaitForRoom());) {
    const size_t part = std::min(count, self.limit - self.head);
    uint64_t* const ring = self.ring->words;
    const uint64_t head = self.head;
    for (size_t i = 0; i < part; ++i, next += sizeof *ring) {
      std::memcpy(&ring[(head + i) % Ring::kWords], next, sizeof *ring);
    }
    self.head += part;
    count -= part;
  }
}

}  // namespace

SharedMemory* Shared() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, Attach);
  if (shared == nullptr || shared->pool.has_reader()) return shared;
  if (!shared->user_was_told.load(std::memory_order_relaxed) &&
      !shared->user_was_told.exchange(true)) {
    TellUser();
  }
  return nullptr;
}

void WakeCollector() { doorbell::Ring(shared->pool.doorbell); }

void* RingMemory(size_t bytes) {
  if (self.memory == nullptr && (self.ring != nullptr || ClaimRing())) {
    self.memory = std::calloc(1, bytes);
  }
  return self.memory;
}

void Send(MessageHeader::Kind kind, std::initializer_list<std::span<const uint64_t>> numbers,
          std::string_view bytes) {
  if (self.ring == nullptr && !ClaimRing()) {
    ++shared->lost_calls;
    return;
  }
  size_t count = 0;
  for (const auto part : numbers) count += part.size();
  const MessageHeader header{kind, count & 0xffffff, bytes.size() & 0xffffffff};
  Put(&header, 1);
  for (const auto part : numbers) Put(part.data(), part.size());
  Put(bytes.data(), bytes.size() / 8);
  if (uint64_t last = 0; bytes.copy(reinterpret_cast<char*>(&last), 8, bytes.size() / 8 * 8) != 0) {
    Put(&last, 1);
  }
  self.ring->head.store(self.head, std::memory_order_release);
}

}  // namespace npusan::recorder
