// A kernel whose tiling records and types are in op_host, which reports what its build gave it.
constexpr int kSizes = 100;  // The host has a constant of this name too.

// The host registers a record of this name, without the namespace.
namespace own {
struct Mirrored {
  int32_t number;
};
}  // namespace own

extern "C" __global__ __aicore__ void records(GM_ADDR varRef, GM_ADDR extra, GM_ADDR seen,
                                              GM_ADDR workspace, GM_ADDR tiling) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
#if ORIG_DTYPE_VAR == DT_BF16 && FORMAT_VAR == FORMAT_FRACTAL_NZ
  GET_TILING_DATA(data, tiling);
  if (TILING_KEY_IS(7)) {
    GET_TILING_DATA_PTR_WITH_STRUCT(Outer, outer, tiling);
    COPY_TILING_WITH_ARRAY(uint16_t, 3, outer->sizes, sizes);
    COPY_TILING_WITH_STRUCT(Inner, &outer->inner, inner);
    int32_t* out = (int32_t*)seen;
    out[0] = sizeof data;
    out[1] = (*sizes)[2];
    out[2] = inner->small;
    out[3] = outer->last;
    out[4] = sizeof(DTYPE_EXTRA);
    ((DTYPE_VAR*)varRef)[1] = ((DTYPE_VAR*)varRef)[0];
  } else if (TILING_KEY_IS(8)) {
    *(int32_t*)seen = ((own::Mirrored*)tiling)->number;
  }
#endif
}
