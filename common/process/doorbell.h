// Lets any process wake one that sleeps, through 32 bytes of memory that they share.
// Header only, because the hook library and the simulator use it too.
#pragma once

#include <semaphore.h>

#include <chrono>
#include <cstdint>
#include <ctime>

namespace npusan::doorbell {

using Memory = uint64_t[4];
static_assert(sizeof(sem_t) <= sizeof(Memory));

inline void Make(Memory& memory) { sem_init(reinterpret_cast<sem_t*>(memory), 1, 0); }

// Makes a system call only if someone sleeps. A signal handler may call it.
inline void Ring(Memory& memory) {
  auto* semaphore = reinterpret_cast<sem_t*>(memory);
  if (int rings = 0; sem_getvalue(semaphore, &rings) == 0 && rings == 0) sem_post(semaphore);
}

// Returns at once if it has rung since the last call.
inline void Await(Memory& memory, std::chrono::nanoseconds longest) {
  const auto end = (std::chrono::steady_clock::now().time_since_epoch() + longest).count();
  const timespec time{end / std::nano::den, end % std::nano::den};
  sem_clockwait(reinterpret_cast<sem_t*>(memory), CLOCK_MONOTONIC, &time);
}

}  // namespace npusan::doorbell
