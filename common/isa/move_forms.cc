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
  if (copy.mode > 8) return out.Refuse();
  const bool widens = copy.mode <= 5;
  const uint64_t kept = widens ? 1 << (copy.mode - 1) : 4 << (copy.mode - 6);
  const uint64_t dst_stride = widens ? kBlock * (1 + copy.dst_gap) : kept;
  const uint64_t src_stride = widens ? kept : kBlock * (1 + copy.src_gap);
  out.Target(copy.dst);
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

void PaddedLoad::Describe(FootprintBuilder& out) const {
  if (length == 0) return;
  const uint64_t element = out.info().element_bits / 8;
  const uint64_t left = left_pad * element;
  const uint64_t width = RoundUp(left + length + right_pad * element, kBlock);
  const uint64_t stride = width + kBlock * dst_gap;
  const bool has_value = left_pad + right_pad != 0 && out.registers()[Register::kMovePadIsSet] != 0;
  const Content pad = has_value ? Content::kPadding : Content::kFiller;
  out.SetPadding(out.registers()[Register::kMovePad]);
  out.Target(dst);
  out.Add(Box{dst + left, length}.Repeated(bursts, stride));
  out.Add(Box{dst, left}.Repeated(bursts, stride), pad);
  out.Add(Box{dst + left + length, width - left - length}.Repeated(bursts, stride), pad);
  out.Source(src);
  out.Add(Box{src, length}.Repeated(bursts, length + src_gap));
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
  const uint64_t whole_blocks = row_bytes / kBlock;
  const uint64_t tail = row_bytes % kBlock;
  const uint64_t row_stride = kBlock * dst_row_stride;
  out.Target(dst);
  for (uint64_t matrix = 0; matrix < matrices; ++matrix) {
    const uint64_t start = dst + matrix * dst_matrix_stride * element;
    const uint64_t last = start + whole_blocks * kBlock * dst_block_stride;
    out.AddRows(
        {{Box{start, kBlock}.Repeated(whole_blocks, kBlock * dst_block_stride), Box{last, tail}}},
        rows, row_stride);
    if (tail != 0) {
      out.Add(Box{last + tail, kBlock - tail}.Repeated(rows, row_stride), Content::kPadding);
    }
  }
  out.Source(src);
  out.Add(Box{src, row_bytes}
              .Repeated(rows, src_row_stride * element)
              .Repeated(matrices, src_matrix_stride * element));
}

}  // namespace npusan::forms
