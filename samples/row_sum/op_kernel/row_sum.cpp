// Adds up each row of a matrix, in tiles of 64 columns. It is written with builtins, so it needs no
// Ascend C header. With -DFAULTY, a last tile of one column is copied as a whole tile.

constexpr uint32_t kTile = 64;

template <typename T>
__aicore__ inline void Load(__ubuf__ T* tile, __gm__ T* from, uint32_t count) {
  pipe_barrier(PIPE_ALL);
  copy_gm_to_ubuf_align_b8((__ubuf__ int8_t*)tile, (__gm__ int8_t*)from, 0, 1, count * sizeof(T), 0, 0, 0, 0);
  pipe_barrier(PIPE_ALL);
}

template <typename T>
__aicore__ inline float Add(__ubuf__ T* tile, uint32_t count) {
  float sum = 0;
  for (uint32_t column = 0; column < count; ++column) sum += tile[column];
  return sum;
}

template <typename T, bool kHasTiles>
__aicore__ inline void AddRows(__gm__ T* x, __gm__ float* y, const RowSumTiling& tiling) {
  __ubuf__ T* tile = (__ubuf__ T*)get_imm(0);
  for (uint32_t row = get_block_idx(); row < tiling.rows; row += get_block_num()) {
    __gm__ T* from = x + row * tiling.columns;
    float sum = 0;
    uint32_t left = tiling.columns;
    for (; kHasTiles && left > kTile; left -= kTile, from += kTile) {
      Load(tile, from, kTile);
      sum += Add(tile, kTile);
    }
#ifdef FAULTY
    Load(tile, from, kHasTiles && left == 1 ? kTile : left);
#else
    Load(tile, from, left);
#endif
    st_dev((sum + Add(tile, left)) * tiling.scale, y + row, 0);
  }
}

extern "C" __global__ __aicore__ void row_sum(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  GET_TILING_DATA(data, tiling);
  if (TILING_KEY_IS(1)) {
    AddRows<DTYPE_X, false>((__gm__ DTYPE_X*)x, (__gm__ float*)y, data);
  } else if (TILING_KEY_IS(2)) {
    AddRows<DTYPE_X, true>((__gm__ DTYPE_X*)x, (__gm__ float*)y, data);
  }
}
