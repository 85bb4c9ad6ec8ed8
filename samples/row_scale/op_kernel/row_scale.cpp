// An operator's kernel as an operator project has it, written with builtins so that it needs no
// Ascend C header. A row is a multiple of 32 bytes and at most 256. With -DFAULTY, the last block
// takes as many rows as the others.

template <typename T, bool kHasBias>
__aicore__ inline void ScaleRows(__gm__ T* x, __gm__ T* bias, __gm__ T* y,
                                 const RowScaleTiling& tiling) {
  __ubuf__ T* row = (__ubuf__ T*)get_imm(0);
  __ubuf__ T* biases = (__ubuf__ T*)get_imm(256);
  const uint32_t row_blocks = tiling.columns * sizeof(T) / 32;
  const uint32_t first = get_block_idx() * tiling.rows_per_block;
#ifdef FAULTY
  const uint32_t end = first + tiling.rows_per_block;
#else
  const uint32_t end = min(first + tiling.rows_per_block, tiling.rows);
#endif
  if (kHasBias) copy_gm_to_ubuf(biases, bias, 0, 1, row_blocks, 0, 0);
  for (uint32_t index = first; index < end; ++index) {
    copy_gm_to_ubuf(row, x + index * tiling.columns, 0, 1, row_blocks, 0, 0);
    pipe_barrier(PIPE_ALL);
    vmuls(row, row, (T)tiling.scale, 1, 1, 1, 8, 8);
    pipe_barrier(PIPE_V);
    if (kHasBias) vadd(row, row, biases, 1, 1, 1, 1, 8, 8, 8);
    pipe_barrier(PIPE_ALL);
    copy_ubuf_to_gm(y + index * tiling.columns, row, 0, 1, row_blocks, 0, 0);
    pipe_barrier(PIPE_ALL);
  }
}

extern "C" __global__ __aicore__ void row_scale(GM_ADDR x, GM_ADDR bias, GM_ADDR y,
                                                GM_ADDR workspace, GM_ADDR tiling) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  GET_TILING_DATA(data, tiling);
  using T = DTYPE_X;
  if (TILING_KEY_IS(1)) {
    ScaleRows<T, false>((__gm__ T*)x, nullptr, (__gm__ T*)y, data);
  } else if (TILING_KEY_IS(2)) {
    ScaleRows<T, true>((__gm__ T*)x, (__gm__ T*)bias, (__gm__ T*)y, data);
  }
}
