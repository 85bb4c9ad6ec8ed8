#include "fill.h"

#ifdef UNWANTED
#error A definition came from an expression that is false.
#endif

#define NOTE_KERNEL(Type)                                                                  \
  extern "C" __global__ __aicore__ void note_##Type(Type value, __gm__ uint8_t* workspace, \
                                                    __gm__ uint8_t*) {                     \
    *(__gm__ Type*)workspace = value;                                                      \
  }
NOTE_KERNEL(int32_t)
