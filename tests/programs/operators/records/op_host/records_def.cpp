static const std::vector<ge::DataType> kTypes = {ge::DT_BF16, ge::DT_INT8};

class Records : public OpDef {
  explicit Records(const char* name) : OpDef(name) {
    this->Output("seen").DataType({ge::DT_INT32, ge::DT_INT32});
    this->Input("var").DataType(kTypes).Format({ge::FORMAT_FRACTAL_NZ, ge::FORMAT_FRACTAL_NZ});
    this->Input("extra").ParamType(OPTIONAL).DataType({ge::DT_INT64, ge::DT_INT16});
  }
};
OP_ADD(Records);
