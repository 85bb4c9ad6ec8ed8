// Reads what an operator's host code has registered with the installation's libraries. It is
// compiled with -fno-access-control, because only the vendor's own generators are friends of a
// definition.
#pragma once

#include <map>
#include <string>

#include "graph/any_value.h"
#include "register/op_def_registry.h"
#include "register/op_impl_kernel_registry.h"
#include "register/tilingdata_base.h"
#include "wire.h"

namespace gert {
// An installation has this class, but not its header.
class OpImplRegistry {
 public:
  static OpImplRegistry& GetInstance();
  OpImplKernelRegistry::OpImplFunctionsV2& CreateOrGetOpImpl(const char* type);
};
}  // namespace gert

namespace npusan::host_code {

inline std::string Text(const ge::AscendString& text) {
  return text.GetString() == nullptr ? "" : text.GetString();
}

inline std::map<std::string, optiling::TilingDataConstructor>& RecordMakers() {
  static std::map<std::string, optiling::TilingDataConstructor> makers;
  return makers;
}

struct Operator {
  wire::Operator description;
  gert::OpImplKernelRegistry::OpImplFunctionsV2 functions;
  std::map<size_t, size_t> followed;  // For an output, the input whose shape it has.
};

inline wire::Port DescribePort(ops::OpParamDef& parameter, bool is_output) {
  wire::Port port{Text(parameter.GetParamName()),
                  is_output,
                  parameter.GetParamType() == ops::OPTIONAL,
                  parameter.GetParamType() == ops::DYNAMIC,
                  parameter.IsValueDepend(),
                  parameter.IsOutputShapeDependOnCompute()};
  port.types.assign(parameter.GetDataTypes().begin(), parameter.GetDataTypes().end());
  port.formats.assign(parameter.GetFormats().begin(), parameter.GetFormats().end());
  if (!parameter.GetInitValueList().empty()) {
    const ops::ScalarVar& value = parameter.GetInitValueList()[0];
    const bool is_float = value.scalar_type == ops::ScalarType::FLOAT32 ||
                          value.scalar_type == ops::ScalarType::FLOAT16;
    port.initial_value = {is_float ? value.scalar_num.value_f32
                                   : static_cast<long double>(value.scalar_num.value_i64)};
  } else if (parameter.GetInitValueType() == ops::InitValueType::INIT_VALUE_UINT64_T) {
    port.initial_value = {static_cast<long double>(parameter.GetInitValue().value_i64)};
  }
  return port;
}

inline Operator ReadOperator(const std::string& type, const std::string& chip) {
  ops::OpDef definition = ops::OpDefFactory::OpDefCreate(type.c_str());
  Operator op{{type}, gert::OpImplRegistry::GetInstance().CreateOrGetOpImpl(type.c_str())};
  auto& functions = op.functions;
  if (functions.tiling == nullptr) functions.tiling = definition.AICore().GetTiling();
  if (functions.infer_shape == nullptr) functions.infer_shape = definition.GetInferShape();
  op.description.has_tiling = functions.tiling != nullptr;
  // Atlas A2 and A3 run the same kernels.
  auto& configurations = definition.AICore().GetAICoreConfigs();
  auto found = configurations.find(chip.rfind("Ascend910_93", 0) == 0 ? "ascend910_93" : "");
  for (const char* name : {"ascend910b", "ascend910_93"}) {
    if (found == configurations.end()) found = configurations.find(name);
  }
  op.description.has_chip = found != configurations.end();
  if (!op.description.has_chip) return op;
  op.description.kernel_file = Text(found->second.GetCfgInfo()["opFile.value"]);
  auto sides = definition.GetMergeInputsOutputs(found->second);
  for (size_t side = 0; side < 2; ++side) {
    for (size_t index = 0; index < sides[side].size(); ++index) {
      ops::OpParamDef& parameter = sides[side][index];
      wire::Port port = DescribePort(parameter, side == 1);
      port.is_read_on_host |= side == 0 && (functions.IsInputDataDependency(index) ||
                                            functions.IsTilingInputDataDependency(index));
      op.description.ports.push_back(port);
      const bool follows = side == 1 && (parameter.GetFollowType() == ops::FollowType::ALL ||
                                         parameter.GetFollowType() == ops::FollowType::SHAPE);
      for (size_t input = 0; follows && input < sides[0].size(); ++input) {
        if (sides[0][input].GetParamName() == parameter.GetFollowName()) op.followed[index] = input;
      }
    }
  }
  for (ops::OpAttrDef& attribute : definition.GetAttrs()) {
    op.description.attributes.push_back({Text(attribute.GetName()),
                                         Text(attribute.GetCfgDataType()), attribute.IsRequired(),
                                         Text(attribute.GetAttrDefaultVal("[]"))});
  }
  return op;
}

inline std::map<std::string, Operator> ReadOperators(const std::string& chip) {
  std::map<std::string, Operator> operators;
  for (const ge::AscendString& type : ops::OpDefFactory::GetAllOp()) {
    operators.emplace(Text(type), ReadOperator(Text(type), chip));
  }
  return operators;
}

inline std::vector<wire::Record> ReadRecords() {
  std::vector<wire::Record> records;
  for (const auto& [registered_as, make] : RecordMakers()) {
    const std::shared_ptr<optiling::TilingDef> instance = make();
    records.push_back({registered_as, instance->GetTilingClassName()});
    for (const optiling::FieldInfo& field : instance->GetFieldInfo()) {
      const bool is_array = field.classType_[0] == '1', is_struct = field.classType_[0] == '2';
      records.back().fields.push_back({is_struct ? field.structType_ : field.dtype_, field.name_,
                                       is_struct, is_array, is_array ? field.arrSize_ : 0});
    }
  }
  return records;
}

}  // namespace npusan::host_code

// This takes the place of the library's, which has no way to list what it holds.
void optiling::CTilingDataClassFactory::RegisterTilingData(const char* name,
                                                           const TilingDataConstructor make) {
  npusan::host_code::RecordMakers().emplace(name, make);
}
