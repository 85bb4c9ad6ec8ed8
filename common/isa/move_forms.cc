#include "common/isa/move_forms.h"

#include "common/isa/footprint_builder.h"

namespace npusan::forms {
namespace {

// Reads `length` bytes from each of `bursts` whole-block rows in UB. The rest of the last block is
// fetched and dropped.
void ReadPartialBlocks(uint64_t src, uint64_t length, uint64_t bursts, uint64_t gap,
                       FootprintBuilder& out) {
  const uint64_t padded = RoundUp(length, kBlock);
  const uint64_t stride = padded + kBlock * gap;
  out.Add(Box{src, length}.Repeated(bursts, stride));
  out.Add(Box{src + length, padded - length}.Repeated(bursts, stride), Content::kFiller);
}

// The pad modes into L1: 1 to 5 widen 1 to 16 bytes to a block, 6 to 8 cut a block to 4 to 16.
void DescribeResized(const Bursts& copy, FootprintBuilder& out) {
  if (copy.length == 0) return;
  if (copy.mode > 8 || copy.length != 1) return out.Refuse();
  const bool widens = copy.mode <= 5;
  const uint64_t kept = widens ? 1 << (copy.mode - 1) : 4 << (copy.mode - 6);
  const uint64_t dst_stride = widens ? kBlock * (1 + copy.dst_gap) : kept;
  const uint64_t src_stride = widens ? kept : kBlock * (1 + copy.src_gap);
  out.SetPadding(out.registers()[Register::kLoadPad]);
  out.Target(copy.dst).element_bits = copy.mode == 1 ? 8 : 16;
  out.Add(Box{copy.dst, kept}.Repeated(copy.bursts, dst_stride));
  if (widens) {
    out.Add(Box{copy.dst + kept, kBlock - kept}.Repeated(copy.bursts, dst_stride),
            Content::kPadding);
  }
  out.Source(copy.src);
  out.Add(Box{copy.src, kept}.Repeated(copy.bursts, src_stride));
}

}  // namespace

void Bursts::Describe(FootprintBuilder& out) const {
  if (mode != 0 && out.info().target == Space::kL1) return DescribeResized(*this, out);
  out.Target(dst);
  if (mode != 0) {
    out.Add(Box{dst, length}.Repeated(bursts, length + kBlock * dst_gap));
    out.Source(src);
    return ReadPartialBlocks(src, length, bursts, src_gap, out);
  }
  out.Add(Box{dst, kBlock * length}.Repeated(bursts, kBlock * (length + dst_gap)));
  out.Source(src);
  out.Add(Box{src, kBlock * length}.Repeated(bursts, kBlock * (length + src_gap)));
}

// With a pad on either side, all bytes around the data get the pad value, which is arbitrary until
// it is set. With no pad, the rest of the last block repeats the burst's first element.
void PaddedLoad::Describe(FootprintBuilder& out) const {
  if (length == 0) return;
  const uint64_t element = out.info().element_bits / 8;
  const uint64_t left = left_pad * element;
  const uint64_t width = RoundUp(left + length + right_pad * element, kBlock);
  const uint64_t right = width - left - length;
  const uint64_t stride = width + kBlock * dst_gap;
  const bool has_pad = left_pad + right_pad != 0;
  const bool echoes = !has_pad && length % element == 0;
  const bool has_value = has_pad && out.registers()[Register::kMovePadIsSet] != 0;
  const Content pad = has_value ? Content::kPadding : Content::kFiller;
  out.SetPadding(out.registers()[Register::kMovePad]);
  out.Target(dst);
  out.Add(Box{dst + left, length}.Repeated(bursts, stride));
  out.Add(Box{dst, left}.Repeated(bursts, stride), pad);
  const Box tail = Box{dst + left + length, right}.Repeated(bursts, stride);
  if (!echoes) {
    out.Add(tail, pad);
  } else if (length == element) {
    out.Add(tail);  // Kernels load one element this way to broadcast it.
  } else {
    out.AddEcho(tail);
  }
  out.Source(src);
  out.Add(Box{src, length}.Repeated(bursts, length + src_gap));
  if (echoes && right != 0) {
    out.Add(Box{src, element}.Repeated(right / element, 0).Repeated(bursts, length + src_gap));
  }
}

void PaddedStore::Describe(FootprintBuilder& out) const {
  out.Target(dst);
  out.Add(Box{dst, length}.Repeated(bursts, length + dst_gap));
  out.Source(src);
  ReadPartialBlocks(src, length, bursts, src_gap, out);
}

void NdToNz::Describe(FootprintBuilder& out) const {
  const uint64_t element = out.info().element_bits / 8;
  const uint64_t row_bytes = columns * element;
  const uint64_t tail = row_bytes % kBlock;
  const uint64_t row_stride = kBlock * dst_row_stride;
  const auto in_target = [&](const Box& row) {
    return row.Repeated(rows, row_stride).Repeated(matrices, dst_matrix_stride * element);
  };
  const auto in_source = [&](const Box& row) {
    return row.Repeated(rows, src_row_stride * element)
        .Repeated(matrices, src_matrix_stride * element);
  };
  const Box blocks = Box{dst, kBlock}.Repeated(row_bytes / kBlock, kBlock * dst_block_stride);
  const Box last{dst + row_bytes / kBlock * kBlock * dst_block_stride, tail};
  // A single matrix is read in whole rows. Of several, the tails of all rows come last.
  const uint64_t late = matrices == 1 ? 0 : tail;
  out.Target(dst);
  if (matrices == 1) {
    out.AddRows({{blocks, last}}, rows, row_stride);
  } else {
    out.Add(in_target(blocks));
    out.Add(in_target(last));
  }
  if (tail != 0) out.Add(in_target({last.base + tail, kBlock - tail}), Content::kPadding);
  out.Source(src);
  out.Add(in_source({src, row_bytes - late}));
  out.Add(in_source({src + row_bytes - late, late}));
}

}  // namespace npusan::forms
