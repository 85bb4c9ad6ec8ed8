#include "tests/benchmarks/written_workloads.h"

#include "tests/support/trace_builder.h"

namespace npusan::testing {
namespace {

using enum Pipe;

constexpr uint64_t kTile = 32768;
constexpr Types kHalves{Type::kF16, Type::kF16, Type::kF16};
const std::array<uint64_t, 2> kSlots{0, 1};

void Add(CoreBuilder& core, uint64_t to, uint64_t a, uint64_t b, uint64_t bytes) {
  core.Issue(Op::vadd, {to, a, b, bytes / 256, 1, 1, 1, 8, 8, 8}, kHalves);
}

// Runs body(slot) for each tile of a pipeline that loads, adds and stores through two slots.
template <typename Body>
void DoubleBuffered(CoreBuilder& core, uint64_t tiles, Body&& body) {
  for (const uint64_t slot : kSlots) core.Set(kVector, kMte2, slot).Set(kMte3, kVector, slot);
  for (uint64_t tile = 0; tile < tiles; ++tile) body(tile, tile % 2);
  core.At(20);
  for (const uint64_t slot : kSlots) core.Wait(kVector, kMte2, slot).Wait(kMte3, kVector, slot);
}

void StreamAdd(TraceBuilder& trace, uint32_t blocks, uint64_t tiles, bool is_strided,
               bool is_racy) {
  const uint64_t tile_bytes = is_strided ? 4096 : 8192, bytes = blocks * tiles * tile_bytes;
  const uint64_t x = trace.Zeroed(bytes), y = trace.Zeroed(bytes), z = trace.Unwritten(bytes);
  const uint64_t rows = is_strided ? 64 : 1, length = tile_bytes / rows / 32;
  const uint64_t gap = is_strided ? 25536 / 32 : 0;
  trace.Launch({blocks, 0, 1}, [&](CoreBuilder& core) {
    DoubleBuffered(core, tiles, [&](uint64_t tile, uint64_t slot) {
      const uint64_t at = is_strided ? tile / 10 * 64 * 25600 + (tile % 10 * 40 + core.number) * 64
                                     : (core.number * tiles + tile) * tile_bytes;
      const uint64_t a = slot * 8192, b = 16384 + a, sum = 32768 + a;
      core.At(1).Wait(kVector, kMte2, slot);
      core.Issue(Op::copy_gm_to_ubuf, {a, x + at, 0, rows, length, gap});
      core.At(2).Issue(Op::copy_gm_to_ubuf, {b, y + at, 0, rows, length, gap});
      core.Set(kMte2, kVector, slot);
      if (!is_racy) core.Wait(kMte2, kVector, slot);
      Add(core.At(3).Wait(kMte3, kVector, slot), sum, a, b, tile_bytes);
      core.Set(kVector, kMte2, slot).At(4).Set(kVector, kMte3, slot).Wait(kVector, kMte3, slot);
      core.At(5).Issue(Op::copy_ubuf_to_gm, {z + at, sum, 0, rows, length, 0, gap});
      core.Set(kMte3, kVector, slot);
    });
  });
  trace.Synchronize();
  trace.ReadBack(z, bytes);
  for (const uint64_t block : {x, y, z}) trace.Free(block);
}

void Scalar(TraceBuilder& trace, uint64_t count) {
  const uint64_t in = trace.Zeroed(160 * count), out = trace.Unwritten(160 * count);
  trace.Launch({40, 0, 1}, [&](CoreBuilder& core) {
    for (uint64_t i = 0; i < count; ++i) {
      const uint64_t at = (core.number * count + i) * 4, slot = i % 256 * 4;
      core.At(1).ScalarLoad(Space::kGm, in + at).ScalarStore(Space::kUb, slot);
      core.At(2).ScalarLoad(Space::kUb, slot).ScalarStore(Space::kGm, out + at);
    }
  });
  trace.Synchronize();
  trace.ReadBack(out, 160 * count);
}

// Offsets on the chip count tiles.
void LoadL1(CoreBuilder& core, uint64_t to, uint64_t from) {
  core.Issue(Op::copy_gm_to_cbuf, {to * kTile, from, 0, 1, kTile / 32}, kHalves);
}
void LoadOperands(CoreBuilder& core, uint64_t to, uint64_t from_a, uint64_t from_b) {
  core.Issue(Op::load_cbuf_to_ca, {to * kTile, from_a * kTile, 0, 64, 1}, kHalves);
  core.Issue(Op::load_cbuf_to_cb, {to * kTile, from_b * kTile, 0, 64, 1}, kHalves);
}
void Multiply(CoreBuilder& core, uint64_t to, uint64_t from, uint64_t is_first) {
  core.Issue(Op::mad,
             {to * 2 * kTile, from * kTile, from * kTile, 128, 128, 128, 0, 0, 0, is_first},
             {Type::kF32, Type::kF16, Type::kF16});
}
void StoreProduct(CoreBuilder& core, uint64_t to, uint64_t slot) {
  core.At(10).Set(kMatrix, kFix, slot).Wait(kMatrix, kFix, slot);
  core.Issue(Op::copy_matrix_cc_to_gm, {to, slot * 2 * kTile, 0, 128, 128, 128, 128, 0, 1, 0, 0, 1},
             {Type::kF16, Type::kF32});
  core.At(11).Set(kFix, kMatrix, slot);
}

void Matmul(TraceBuilder& trace, uint64_t tiles) {
  const uint64_t a = trace.Zeroed(160 * tiles * kTile), b = trace.Zeroed(8 * kTile);
  const uint64_t c = trace.Unwritten(20 * tiles * kTile);
  trace.Launch({20, 1, 0}, [&](CoreBuilder& core) {
    core.Issue(Op::set_nd_para, {1});
    for (const uint64_t slot : kSlots) {
      core.Set(kMte1, kMte2, slot).Set(kMatrix, kMte1, slot).Set(kFix, kMatrix, slot);
    }
    for (uint64_t tile = core.number * tiles; tile < (core.number + 1) * tiles; ++tile) {
      core.At(1).Wait(kFix, kMatrix, tile % 2);
      for (uint64_t k = 0; k < 8; ++k) {
        const uint64_t slot = k % 2;
        LoadL1(core.At(2).Wait(kMte1, kMte2, slot), slot, a + (tile * 8 + k) * kTile);
        LoadL1(core.At(3), 2 + slot, b + k * kTile);
        core.Set(kMte2, kMte1, slot).Wait(kMte2, kMte1, slot).At(4).Wait(kMatrix, kMte1, slot);
        LoadOperands(core, slot, slot, 2 + slot);
        core.Set(kMte1, kMte2, slot).At(5).Set(kMte1, kMatrix, slot).Wait(kMte1, kMatrix, slot);
        Multiply(core, tile % 2, slot, k == 0 ? 1 : 0);
        core.At(6).Barrier(kMatrix).Set(kMatrix, kMte1, slot);
      }
      StoreProduct(core, c + tile * kTile, tile % 2);
    }
    core.At(20);
    for (const uint64_t slot : kSlots) {
      core.Wait(kMte1, kMte2, slot).Wait(kMatrix, kMte1, slot).Wait(kFix, kMatrix, slot);
    }
  });
  trace.Synchronize();
  trace.ReadBack(c, 20 * tiles * kTile);
}

void CrossCore(TraceBuilder& trace, uint64_t tiles) {
  constexpr uint64_t kHalf = kTile / 2;
  const uint64_t a = trace.Zeroed(20 * kTile), b = trace.Zeroed(kTile);
  const uint64_t out = trace.Unwritten(20 * tiles * kTile), passed = trace.Unwritten(40 * kTile);
  const auto multiply = [&](CoreBuilder& core, uint64_t group) {
    LoadL1(core.Issue(Op::set_nd_para, {1}), 0, a + group * kTile);
    LoadL1(core, 1, b);
    LoadOperands(core.Sync(kMte2, kMte1), 0, 0, 1);
    core.Sync(kMte1, kMatrix).Set(kFix, kMatrix, 0).Set(kFix, kMatrix, 1);
    for (uint64_t tile = 0; tile < tiles; ++tile) {
      const uint64_t slot = tile % 2;
      Multiply(core.At(7).WaitForCores(2 + slot).Wait(kFix, kMatrix, slot), slot, 0, 1);
      StoreProduct(core, passed + (2 * group + slot) * kTile, slot);
      core.Signal(kFix, 2, slot);
    }
    for (const uint64_t slot : kSlots) core.At(21).Wait(kFix, kMatrix, slot).WaitForCores(2 + slot);
  };
  trace.Launch({20, 1, 2}, [&](CoreBuilder& core) {
    const uint64_t group = core.shape.BlockOf(core.number), part = core.number % 2 * kHalf;
    if (core.shape.KindOf(core.number) == CoreKind::kCube) return multiply(core, group);
    core.Signal(kMte2, 2, 2).Signal(kMte2, 2, 3);
    DoubleBuffered(core, tiles, [&](uint64_t tile, uint64_t slot) {
      const uint64_t product = slot * kHalf, sum = kTile + product;
      core.At(1).WaitForCores(slot).Wait(kVector, kMte2, slot);
      core.Load(product, passed + (2 * group + slot) * kTile + part, kHalf);
      core.At(2).Signal(kMte2, 2, 2 + slot).Set(kMte2, kVector, slot).Wait(kMte2, kVector, slot);
      Add(core.At(3).Wait(kMte3, kVector, slot), sum, product, product, kHalf);
      core.Set(kVector, kMte2, slot).At(4).Set(kVector, kMte3, slot).Wait(kVector, kMte3, slot);
      core.At(5).Store(out + (group * tiles + tile) * kTile + part, sum, kHalf);
      core.Set(kMte3, kVector, slot);
    });
  });
  trace.Synchronize();
  trace.ReadBack(out, 20 * tiles * kTile);
}

}  // namespace

std::string WriteWorkload(const std::string& name, uint64_t size) {
  TraceBuilder trace("Ascend910B3");
  if (name == "launches") {
    for (uint64_t i = 0; i < size; ++i) StreamAdd(trace, 8, 2, false, false);
  } else if (name == "scalar") {
    Scalar(trace, size);
  } else if (name == "matmul") {
    Matmul(trace, size);
  } else if (name == "cross-core") {
    CrossCore(trace, size);
  } else {
    StreamAdd(trace, 40, size, name == "strided", name == "stream-add-racy");
  }
  return trace.Finish();
}

}  // namespace npusan::testing
