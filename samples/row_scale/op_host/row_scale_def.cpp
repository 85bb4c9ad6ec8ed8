// y = x * scale + bias, with one bias for each column.
#include "register/op_def_registry.h"

namespace ops {

class RowScale : public OpDef {
 public:
  explicit RowScale(const char* name) : OpDef(name) {
    Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT16});
    Input("bias").ParamType(OPTIONAL).DataType({ge::DT_FLOAT, ge::DT_FLOAT16});
    Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT16});
    AICore().AddConfig("ascend910b");
  }
};

OP_ADD(RowScale);

}  // namespace ops
