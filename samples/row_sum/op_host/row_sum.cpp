// y = scale * (the sum of each row of x).
#include <algorithm>
#include <cstdio>

#include "register/op_def_registry.h"
#include "row_sum_tiling.h"
#include "tiling/platform/platform_ascendc.h"

namespace {

ge::graphStatus InferShape(gert::InferShapeContext* context) {
  *context->GetOutputShape(0) = {context->GetInputShape(0)->GetDim(0)};
  return ge::GRAPH_SUCCESS;
}

ge::graphStatus Tile(gert::TilingContext* context) {
  const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
  if (shape.GetDimNum() != 2) {
    std::printf("x must be a matrix, and has %zu dimensions\n", shape.GetDimNum());
    return ge::GRAPH_FAILED;
  }
  optiling::RowSumTiling tiling;
  tiling.set_rows(shape[0]);
  tiling.set_columns(shape[1]);
  tiling.set_scale(*context->GetAttrs()->GetFloat(0));
  gert::TilingData& data = *context->GetRawTilingData();
  tiling.SaveToBuffer(data.GetData(), data.GetCapacity());
  data.SetDataSize(tiling.GetDataSize());
  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  context->SetBlockDim(std::min<int64_t>(shape[0], platform.GetCoreNumAiv()));
  context->SetTilingKey(shape[1] <= 64 ? 1 : 2);
  *context->GetWorkspaceSizes(1) = 0;
  return ge::GRAPH_SUCCESS;
}

}  // namespace

namespace ops {

class RowSum : public OpDef {
 public:
  explicit RowSum(const char* name) : OpDef(name) {
    Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT16});
    Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT});
    Attr("scale").AttrType(OPTIONAL).Float(1);
    SetInferShape(::InferShape);
    AICore().SetTiling(Tile).AddConfig("ascend910b");
  }
};

OP_ADD(RowSum);

}  // namespace ops
