#include "simulator/core/simt/simt_thread.h"

#include <sys/mman.h>

#include <cstdio>
#include <cstdlib>

namespace npusan::simulator {
namespace {

constexpr size_t kGuardBytes = 64 << 10;
// Stacks start at different places in a page, or their tops would evict each other from the cache.
constexpr size_t kStagger = 320, kStaggers = 64;
constexpr size_t kMappedBytes = kGuardBytes + SimtStacks::kBytes + kStagger * kStaggers;
// A guard costs two of the 65,530 mappings that Linux allows a process.
constexpr size_t kMostGuards = 4096;

}  // namespace

SimtStacks::~SimtStacks() {
  for (char* mapping : mappings_) munmap(mapping, kMappedBytes);
}

char* SimtStacks::Take() {
  if (!free_.empty()) {
    char* stack = free_.back();
    free_.pop_back();
    return stack;
  }
  void* mapping = mmap(nullptr, kMappedBytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (mapping == MAP_FAILED) {
    std::perror("npusan: no room for the stack of a SIMT thread");
    std::abort();
  }
  if (mappings_.size() < kMostGuards) mprotect(mapping, kGuardBytes, PROT_NONE);
  mappings_.push_back(static_cast<char*>(mapping));
  return mappings_.back() + kGuardBytes + mappings_.size() % kStaggers * kStagger;
}

}  // namespace npusan::simulator
