// The checks of on-chip buffers, tensors and queues on built events, so with no vendor file.
#include "common/isa/tensor_forms.h"
#include "gmock/gmock.h"
#include "tests/support/trace_builder.h"

namespace npusan::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using enum Pipe;

constexpr LaunchShape kOneCore{1, 0, 1};
constexpr uint64_t kUb = Index(Space::kUb);
constexpr uint64_t kUbBytes = 192 << 10;
constexpr uint64_t kInput = 9, kOutput = 10;  // Ascend C's VECIN and VECOUT.

// Issues the notes that the simulator would, for buffers of 256 bytes unless it is told otherwise.
struct Kernel {
  Kernel& At(uint32_t line) {
    core.At(line);
    return *this;
  }
  Kernel& Declare(uint64_t buffer, uint64_t address, uint64_t bytes = 256,
                  BufferKind kind = BufferKind::kManaged) {
    core.Issue(Op::npusan_buffer, {buffer, Index(kind), kUb, address, bytes});
    return *this;
  }
  Kernel& Fill(uint64_t buffer, uint64_t address, uint64_t generation = 0, uint64_t bytes = 256) {
    core.Issue(Op::npusan_view, {0, 0, address, bytes, buffer, generation}).Fill(address);
    core.Barrier(kAll);
    return *this;
  }
  // A call of a queue of depth 1, which goes by the number `queue`.
  Kernel& Call(Op op, uint64_t buffer, uint64_t generation = 1, uint64_t queued = 0,
               uint64_t queue = 1, uint64_t to = kInput) {
    core.Issue(op, {queue, 0, to, 1, queued, buffer, generation});
    return *this;
  }
  Kernel& Allocate(uint64_t buffer, uint64_t generation = 1) {
    return Call(Op::npusan_alloc_tensor, buffer, generation);
  }
  Kernel& Free(uint64_t buffer, uint64_t generation = 1) {
    return Call(Op::npusan_free_tensor, buffer, generation);
  }

  CoreBuilder& core;
  uint64_t gm;
};

Report Checked(const std::function<void(Kernel&)>& body, uint64_t gm_bytes = 1024) {
  TraceBuilder trace;
  const uint64_t gm = trace.Zeroed(gm_bytes);
  trace.Launch(kOneCore, [&](CoreBuilder& core) {
    Kernel kernel{core, gm};
    body(kernel);
  });
  return trace.Check();
}

// `body` takes whether to make its fault. Returns what that gives, and checks the correct twin.
std::vector<std::string> FoundOnlyIfFaulty(const std::function<void(Kernel&, bool)>& body) {
  const Report twin = Checked([&](Kernel& kernel) { body(kernel, false); });
  EXPECT_THAT(Found(twin), IsEmpty());
  EXPECT_TRUE(twin.complete());
  return Found(Checked([&](Kernel& kernel) { body(kernel, true); }));
}

TEST(Tensors, AViewIsBoundedByItsOwnBufferInANeighbour) {
  EXPECT_THAT(FoundOnlyIfFaulty([](Kernel& kernel, bool bug) {
                kernel.At(1).Declare(1, 0).At(2).Declare(2, 256).At(3).Fill(bug ? 1 : 2, 256);
              }),
              ElementsAre("out-of-bounds 1 3"));
}

TEST(Tensors, OnlyTheFirstBufferPastTheMemoryIsReported) {
  EXPECT_THAT(FoundOnlyIfFaulty([](Kernel& kernel, bool bug) {
                const uint64_t first = bug ? kUbBytes + 32 : 256;
                kernel.At(1).Declare(1, 0, first).At(2).Declare(2, first).At(3).Fill(2, first);
              }),
              ElementsAre("out-of-bounds 1"));
}

TEST(Tensors, ABufferMustFitItsPool) {
  EXPECT_THAT(FoundOnlyIfFaulty([](Kernel& kernel, bool bug) {
                kernel.At(1).Declare(1, 0, 256, BufferKind::kPool).At(2);
                kernel.core.Issue(Op::npusan_buffer, {2, 0, kUb, 0, bug ? 512U : 256U, 1, 0, 256});
              }),
              ElementsAre("out-of-bounds 1 2"));
}

TEST(Tensors, AllUsesOfABufferWithoutMemoryAreOneFinding) {
  EXPECT_THAT(FoundOnlyIfFaulty([](Kernel& kernel, bool bug) {
                kernel.At(1).Declare(1, 0, 256, bug ? BufferKind::kMissing : BufferKind::kManaged);
                kernel.At(2).Fill(1, 0).At(3).Fill(1, 0);
              }),
              ElementsAre("out-of-bounds 1 2 3"));
}

TEST(Tensors, TheLibrarysScratchIsAnErrorOnlyIfDataIsLost) {
  const auto select = [](Kernel& kernel, bool reads) {
    kernel.At(1).Declare(1, 1024).Fill(1, 1024).At(2).Declare(2, 1024, 128, BufferKind::kScratch);
    if (!reads) return;
    kernel.core.At(3).Issue(Op::npusan_view, {1, 0, 1024, 256, 1}).Store(kernel.gm, 1024, 256);
  };
  EXPECT_THAT(Found(Checked([&](Kernel& kernel) { select(kernel, false); })),
              ElementsAre("out-of-bounds 1 2 (w)"));
  EXPECT_THAT(Found(Checked([&](Kernel& kernel) { select(kernel, true); })),
              ElementsAre("out-of-bounds 1 2 3"));
}

TEST(Tensors, ALoadThatIsReplacedUnreadIsAWarning) {
  EXPECT_THAT(FoundOnlyIfFaulty([](Kernel& kernel, bool bug) {
                kernel.Declare(1, 0, 512);
                for (const uint64_t line : {1, 2}) {
                  const uint64_t address = bug || line == 1 ? 0 : 256;
                  kernel.core.At(line).Issue(Op::npusan_view, {0, 0, 0, 512, 1});
                  kernel.core.Load(address, kernel.gm, 256).Barrier(kAll);
                }
              }),
              ElementsAre("unread-write 1 2 (w)"));
}

TEST(Queues, ATensorStaysFreedWhenItsBufferIsGivenOutAgain) {
  EXPECT_THAT(FoundOnlyIfFaulty([](Kernel& kernel, bool bug) {
                kernel.Declare(1, 0).Allocate(1).At(1).Free(1).At(2).Allocate(1, 2);
                kernel.At(3).Fill(1, 0, bug ? 1 : 2).At(4).Free(1, 2);
              }),
              ElementsAre("use-after-free 1 3"));
}

TEST(Queues, ASecondFreeIsInvalid) {
  EXPECT_THAT(FoundOnlyIfFaulty([](Kernel& kernel, bool bug) {
                kernel.Declare(1, 0).Allocate(1).At(1).Free(1);
                if (bug) kernel.At(2).Free(1);
              }),
              ElementsAre("invalid-free 1 2"));
}

TEST(Queues, ATensorThatIsNeverFreedLeaks) {
  EXPECT_THAT(FoundOnlyIfFaulty([](Kernel& kernel, bool bug) {
                kernel.Declare(1, 0).At(1).Allocate(1);
                if (!bug) kernel.Free(1);
              }),
              ElementsAre("leak 1 (w)"));
}

TEST(Queues, NothingBehindAQueueThatIsTooShallowIsReported) {
  const Report report = Checked([](Kernel& kernel) {
    kernel.Declare(1, 0).Declare(2, 256).Allocate(1).Allocate(2).Call(Op::npusan_enqueue, 1);
    kernel.core.Set(kMte2, kVector);
    kernel.At(1).Call(Op::npusan_enqueue, 2, 1, 1).core.Set(kMte2, kVector);
  });
  EXPECT_THAT(Found(report), ElementsAre("queue-misuse 1"));
  EXPECT_FALSE(report.complete());
}

TEST(Queues, EachBreachOfTheProtocolIsAMisuse) {
  const std::function<void(Kernel&)> breaches[] = {
      [](Kernel& kernel) { kernel.At(1).Call(Op::npusan_dequeue, 0); },
      [](Kernel& kernel) { kernel.At(1).Call(Op::npusan_endless_alloc, 0, 0, 0, 0); },
      [](Kernel& kernel) { kernel.Call(Op::npusan_enqueue, 1).At(1).Free(1); },
      [](Kernel& kernel) { kernel.Call(Op::npusan_enqueue, 1).At(1).Fill(1, 0, 1); },
      [](Kernel& kernel) { kernel.Call(Op::npusan_enqueue, 1).At(1).Call(Op::npusan_enqueue, 1); },
      [](Kernel& kernel) { kernel.At(1).Call(Op::npusan_free_tensor, 1, 1, 0, 2, kOutput); },
      [](Kernel& kernel) { kernel.At(1).Call(Op::npusan_enqueue, 1).core.Set(kMte2, kVector); },
  };
  for (const auto& breach : breaches) {
    EXPECT_THAT(Found(Checked([&](Kernel& kernel) { breach(kernel.Declare(1, 0).Allocate(1)); })),
                ElementsAre("queue-misuse 1"));
  }
}

TEST(Queues, AnAllocationThatCannotReturnIsADeadlock) {
  const Report report = Checked([](Kernel& kernel) {
    kernel.Declare(1, 0).At(1).Allocate(1).At(2).Call(Op::npusan_endless_alloc, 0);
    kernel.core.is_cut = true;
  });
  EXPECT_THAT(Found(report), ElementsAre("deadlock 1 2"));
  EXPECT_TRUE(report.complete());
}

TEST(Bounds, AReadWithinTheLastBlockIsAWarningAndAWriteAnError) {
  const auto load = [](uint64_t bytes) {
    return [bytes](Kernel& kernel) { kernel.core.At(1).Load(0, kernel.gm, bytes); };
  };
  EXPECT_THAT(Found(Checked(load(256), 244)), ElementsAre("out-of-bounds 1 (w)"));
  EXPECT_THAT(Found(Checked(load(288), 244)), ElementsAre("out-of-bounds 1"));
  const auto store = [](Kernel& kernel) {
    kernel.core.Fill(0).Barrier(kAll).At(1).Store(kernel.gm, 0, 256);
  };
  EXPECT_THAT(Found(Checked(store, 244)), ElementsAre("out-of-bounds 1"));
}

TEST(Bounds, TheExtraBytesOfSuchAReadAreUndefined) {
  const auto use = [](uint64_t address) {
    return [address](Kernel& kernel) {
      kernel.core.At(1).Load(0, kernel.gm, 256).Barrier(kAll).At(2).ScalarLoad(Space::kUb, address);
    };
  };
  EXPECT_THAT(Found(Checked(use(240), 244)), ElementsAre("out-of-bounds 1 (w)"));
  EXPECT_THAT(Found(Checked(use(244), 244)),
              ElementsAre("out-of-bounds 1 (w)", "uninitialized-read 1 2"));
}

TEST(Bounds, OnlyThePartOfAnOverrunThatIsInsideCanRace) {
  const auto overrun = [](uint64_t then_at) {
    return [then_at](Kernel& kernel) {
      kernel.Declare(1, 0).core.At(1).Issue(Op::npusan_view, {0, 0, 0, 256, 1});
      kernel.core.Load(0, kernel.gm, 512).At(2).Fill(then_at);
    };
  };
  EXPECT_THAT(Found(Checked(overrun(0))), ElementsAre("out-of-bounds 1", "race 1 2"));
  EXPECT_THAT(Found(Checked(overrun(256))), ElementsAre("out-of-bounds 1"));
}

}  // namespace
}  // namespace npusan::testing
