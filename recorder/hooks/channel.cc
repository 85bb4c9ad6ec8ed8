#include "recorder/hooks/channel.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

#include "common/process/doorbell.h"

namespace npusan::recorder {
namespace {

struct ThreadState {
  Ring* ring = nullptr;
  uint64_t head = 0;
  uint64_t limit = 0;  // The head may advance to here without a look at the tail.
  void* memory = nullptr;
  bool is_unreachable = false;
};

constexpr size_t kHeadBytes = offsetof(SharedMemory, salt);

constinit thread_local ThreadState self;
// The second mapping of the head grows into the whole, which takes no permission that the process
// may have given up by then.
SharedMemory* head = nullptr;
void* second_head = nullptr;
SharedMemory* shared = nullptr;
constinit std::atomic<uint32_t> program;
pthread_key_t ring_key;

void MapHead() {
  const char* path = std::getenv(kSharedMemoryVariable);
  struct stat status{};
  if (path == nullptr || stat(path, &status) != 0 || status.st_size != sizeof(SharedMemory)) return;
  const int file = open(path, O_RDWR | O_CLOEXEC);
  if (file < 0) return;
  void* memory = mmap(nullptr, kHeadBytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  second_head = mmap(nullptr, kHeadBytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  if (memory == MAP_FAILED || static_cast<SharedMemory*>(memory)->magic != kSharedMagic) return;
  head = static_cast<SharedMemory*>(memory);
  head->inheritance.NoteArrival();
}

void MapWhole() {
  void* memory = TheInheritance() == nullptr
                     ? MAP_FAILED
                     : mremap(second_head, kHeadBytes, sizeof(SharedMemory), MREMAP_MAYMOVE);
  if (memory == MAP_FAILED) {
    if (head != nullptr) {
      head->inheritance.OpenTicket(Obstacle::kNoAddressSpace, program_invocation_name);
    }
    if (std::getenv(kSharedMemoryVariable) != nullptr) {
      std::fputs("npusan: this process cannot reach the recorder, and runs without it\n", stderr);
    }
    return;
  }
  madvise(memory, sizeof(SharedMemory), MADV_DONTDUMP);
  pthread_key_create(&ring_key, [](void*) {
    if (self.ring != nullptr) self.ring->state.store(Ring::kClosed, std::memory_order_release);
    WakeCollector();
    std::free(self.memory);
    self = {};
  });
  pthread_atfork(nullptr, nullptr, [] {
    self = {};
    program = ++shared->id_counter;
  });
  shared = static_cast<SharedMemory*>(memory);
  program = ++shared->id_counter;
}

// Finds the thread in the /proc that has the collector. False if this process sees another one.
bool FindInProc(uint32_t& process, uint32_t& task) {
  const std::string_view path = head->inheritance.variables[0].value;
  char link[64] = {};
  return access(std::string(path.substr(0, path.rfind('/'))).c_str(), F_OK) == 0 &&
         readlink("/proc/thread-self", link, sizeof link - 1) > 0 &&
         std::sscanf(link, "%u/task/%u", &process, &task) == 2;
}

// False if the collector has gone.
bool WaitForCollector() {
  WakeCollector();
  usleep(50);
  return shared->pool.has_reader();
}

bool TakeFreeRing(uint32_t process, uint32_t task) {
  for (uint32_t index = 0; index < SharedMemory::kRings; ++index) {
    Ring& ring = shared->rings[index];
    uint32_t state = Ring::kFree;
    if (!ring.state.compare_exchange_strong(state, Ring::kClaimed)) continue;
    ring.process = process;
    ring.task = task;
    ring.program = program;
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
  uint32_t process = 0, task = 0;
  if (self.is_unreachable) return false;
  if (!FindInProc(process, task)) {
    self.is_unreachable = true;
    head->inheritance.OpenTicket(Obstacle::kUnreachable, program_invocation_name);
    return false;
  }
  while (!TakeFreeRing(process, task)) {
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
    const uint64_t start = self.head;
    for (size_t i = 0; i < part; ++i, next += sizeof *ring) {
      std::memcpy(&ring[(start + i) % Ring::kWords], next, sizeof *ring);
    }
    self.head += part;
    count -= part;
  }
}

}  // namespace

Inheritance* TheInheritance() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, MapHead);
  return head == nullptr ? nullptr : &head->inheritance;
}

SharedMemory* Attached() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, MapWhole);
  return shared;
}

SharedMemory* Shared() {
  if (Attached() == nullptr || shared->pool.has_reader()) return shared;
  if (!shared->user_was_told.load(std::memory_order_relaxed) &&
      !shared->user_was_told.exchange(true)) {
    std::fputs("npusan: the recording has stopped, and the program runs on without it\n", stderr);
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
  if (!shared->pool.has_reader()) return;
  if (self.ring == nullptr && !ClaimRing()) {
    if (!self.is_unreachable) ++shared->lost_calls;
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
