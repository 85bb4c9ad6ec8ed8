// Carries out the cube core's instructions that do more than move bytes.
#include "simulator/core/cube/cube_unit.h"

#include "common/isa/cube_forms.h"

namespace npusan::simulator {
namespace {

void Fill(Execution& execution) {
  const uint32_t pattern = execution.instruction.As<forms::MatrixFill>().pattern;
  WriteElements(execution,
                std::vector<uint32_t>(execution.footprint.accesses[0].data_bytes / 4, pattern));
}

void LoadBias(Execution& execution) {
  if (execution.instruction.As<forms::BiasLoad>().from_half) {
    execution.Store(Type::kF32, execution.Load<float>(1, Type::kF16));
  } else {
    execution.Write(execution.Read(1));
  }
}

// The footprint puts each square of 2 by 2 values in place, and this mirrors the squares.
void TransposeNibbles(Execution& execution) {
  std::vector<uint16_t> squares;
  ReadElements(execution, 1, squares);
  for (uint16_t& square : squares) {
    square = (square & 0xf00f) | (square & 0x00f0) << 4 | (square & 0x0f00) >> 4;
  }
  WriteElements(execution, squares);
}

void LoadSparse(Execution& execution) {
  execution.Write(execution.Read(1));
  const std::span<uint8_t> stored = execution.SparseIndices();
  const Bytes packed = execution.Read(2);
  const uint64_t first = execution.footprint.accesses[0].address;
  for (size_t i = 0; i < 4 * packed.size() && first + i < stored.size(); ++i) {
    stored[first + i] = std::to_integer<uint8_t>(packed[i / 4]) >> i % 4 * 2 & 3;
  }
}

}  // namespace

bool ExecuteCube(Execution& execution) {
  const InstructionInfo& info = *execution.instruction.info;
  if (info.effect == Effect::kMatrix) return ExecuteMmad(execution);
  if (info.source == Space::kL0C) return ExecuteFixpipe(execution);
  switch (info.op) {
    case Op::create_ca_matrix:
    case Op::create_cb_matrix:
    case Op::create_cbuf_matrix:
      Fill(execution);
      return true;
    case Op::copy_cbuf_to_bt:
      LoadBias(execution);
      return true;
    case Op::load_cbuf_to_cb_transpose_s4:
      TransposeNibbles(execution);
      return true;
    case Op::load_cbuf_to_cb_sp:
      LoadSparse(execution);
      return true;
    case Op::load_image_to_cbuf:
      return ExecuteImageLoad(execution);
    default:
      return false;
  }
}

}  // namespace npusan::simulator
