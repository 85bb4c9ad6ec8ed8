#include "simulator/core/scalar/local_memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>

namespace npusan::simulator {

// Only the pages that a kernel touches take memory.
LocalMemory::LocalMemory(Range stack) : stack_(stack) {
  void* mapping = mmap(nullptr, mapped_bytes(), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) {
    std::perror("npusan: no room to check a kernel's local variables");
    std::abort();
  }
  madvise(mapping, mapped_bytes(), MADV_NOHUGEPAGE);
  // A stack grows down, so the origins that are in use lie next to the shared part.
  auto* is_variable = static_cast<uint8_t*>(mapping);
  auto* origins = reinterpret_cast<uint32_t*>(is_variable + stack.size());
  shared_ = reinterpret_cast<abi::Locals*>(origins + stack.size() + abi::Locals::kWidestAccess);
  shared_->stack = stack.begin;
  shared_->stack_bytes = stack.size();
  shared_->origins = origins;
  shared_->is_variable = is_variable;
}

LocalMemory::~LocalMemory() { munmap(shared_->is_variable, mapped_bytes()); }

size_t LocalMemory::mapped_bytes() const {
  return stack_.size() + sizeof(uint32_t) * (stack_.size() + abi::Locals::kWidestAccess) +
         sizeof(abi::Locals);
}

std::span<uint32_t> LocalMemory::OriginsOf(Range bytes) const {
  if (bytes.empty() || !stack_.Contains(bytes)) return {};
  return {shared_->origins + (bytes.begin - stack_.begin), bytes.size()};
}

LocalMemory::Checkpoint LocalMemory::Save(uint64_t bytes) const {
  const uint64_t end = stack_.size(), first = end - bytes;
  return {*shared_,
          {shared_->origins + first, shared_->origins + end},
          {shared_->is_variable + first, shared_->is_variable + end},
          cuts};
}

void LocalMemory::Restore(const Checkpoint& checkpoint) {
  const uint64_t first = stack_.size() - checkpoint.origins.size();
  *shared_ = checkpoint.shared;
  std::ranges::copy(checkpoint.origins, shared_->origins + first);
  std::ranges::copy(checkpoint.is_variable, shared_->is_variable + first);
  cuts = checkpoint.cuts;
}

void* LocalMemory::Nowhere(uint64_t bytes) {
  // A block copy asks for its source and then its target, so no earlier result is given up.
  if (nowhere_.empty() || nowhere_.back().size() < bytes) {
    nowhere_.emplace_back(std::bit_ceil(bytes));
  }
  std::fill_n(nowhere_.back().begin(), bytes, std::byte{0});
  return nowhere_.back().data();
}

}  // namespace npusan::simulator
