// What the scenarios in Ascend C share. They are skipped unless ASCEND_HOME_PATH has its headers.
#pragma once

#include "kernel_operator.h"
#include "scenario.h"

using namespace AscendC;

using Scratch = TBuf<TPosition::VECCALC>;

template <typename T = float>
__aicore__ inline GlobalTensor<T> Global(__gm__ float* data) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(data));
  return tensor;
}

// The next `count` elements of the pipe's memory.
template <typename T = float, TPosition position = TPosition::VECCALC>
__aicore__ inline LocalTensor<T> Carve(TPipe& pipe, uint32_t count) {
  TBuf<position> buffer;
  pipe.InitBuffer(buffer, count * sizeof(T));
  return buffer.template Get<T>();
}

__aicore__ inline void Drain() { PipeBarrier<PIPE_ALL>(); }
