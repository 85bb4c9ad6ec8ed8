// Cores are told apart by kind and by number, however many blocks a launch has.
#include "gmock/gmock.h"
#include "tests/support/trace_builder.h"

namespace npusan::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using enum Pipe;

// Cube core 0 and vector core 0 each write 256 bytes, `apart` bytes from each other.
Report WriteFromBothKinds(uint64_t apart) {
  TraceBuilder trace;
  const uint64_t in = trace.Zeroed(256), out = trace.Unwritten(512);
  trace.Launch({1, 1, 1}, [&](CoreBuilder& core) {
    if (core.shape.KindOf(core.number) == CoreKind::kVector) {
      core.Fill(0).Sync(kVector, kMte3).At(1).Store(out, 0, 256);
    } else {
      core.Issue(Op::copy_gm_to_cbuf, {0, in, 0, 1, 8}).Sync(kMte2, kMte3);
      core.At(2).Issue(Op::copy_cbuf_to_gm, {out + apart, 0, 0, 1, 8});
    }
  });
  return trace.Check();
}

TEST(CoreIdentity, ACubeAndAVectorCoreOfOneNumberAreTwoCores) {
  EXPECT_THAT(Found(WriteFromBothKinds(0)), ElementsAre("race 1 2"));
  EXPECT_THAT(Found(WriteFromBothKinds(256)), IsEmpty());
}

// Each of 200 blocks writes its own row, but block 129 writes row `stray`.
Report WriteRows(uint32_t stray) {
  TraceBuilder trace;
  const uint64_t out = trace.Unwritten(200 * 256);
  trace.Launch({200, 0, 1}, [&](CoreBuilder& core) {
    const uint64_t row = core.number == 129 ? stray : core.number;
    core.Fill(0).Sync(kVector, kMte3).At(1).Store(out + row * 256, 0, 256);
  });
  return trace.Check();
}

TEST(CoreIdentity, BlocksSixtyFourApartAreTwoCores) {
  const Report report = WriteRows(65);
  ASSERT_THAT(Found(report), ElementsAre("race 1"));
  EXPECT_THAT(report.findings[0].vector_cores.Sorted(), ElementsAre(65, 129));
  EXPECT_THAT(Found(WriteRows(129)), IsEmpty());
}

}  // namespace
}  // namespace npusan::testing
