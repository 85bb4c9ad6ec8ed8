// The program that runs an operator's tiling tests for their shapes: `tests FILE CHIP TYPE`. Each
// call that the tiling function accepts becomes a wire::Call in FILE.
#pragma once

#include <fcntl.h>

#include "base/registry/op_impl_space_registry_v2.h"
#include "definitions.h"
#include "exe_graph/runtime/tiling_context.h"
#include "gtest/gtest.h"
#include "isolation.h"
#include "platform/platform_info.h"

namespace npusan::host_code {

inline const Operator* tested = nullptr;
inline int calls_file = -1;

inline wire::Tensor ReadTensor(const gert::CompileTimeTensorDesc& description,
                               const gert::StorageShape& shape) {
  wire::Tensor tensor{description.GetDataType(), description.GetStorageFormat()};
  for (size_t axis = 0; axis < shape.GetStorageShape().GetDimNum(); ++axis) {
    tensor.shape.push_back(shape.GetStorageShape().GetDim(axis));
  }
  for (size_t axis = 0; axis < shape.GetOriginShape().GetDimNum(); ++axis) {
    tensor.origin_shape.push_back(shape.GetOriginShape().GetDim(axis));
  }
  return tensor;
}

template <typename Item>
std::vector<long double> ReadList(const gert::ContinuousVector* list) {
  const auto* items = static_cast<const Item*>(list->GetData());
  return {items, items + list->GetSize()};
}

inline wire::Value ReadValue(const gert::RuntimeAttrs& values, size_t i, const std::string& type) {
  if (type == "str") return {values.GetStr(i)};
  const auto* list = values.GetAttrPointer<gert::ContinuousVector>(i);
  wire::Value value{"", {{}}};
  if (type == "bool") value.rows[0].push_back(*values.GetAttrPointer<uint8_t>(i) != 0);
  if (type == "int") value.rows[0].push_back(*values.GetInt(i));
  if (type == "float") value.rows[0].push_back(*values.GetFloat(i));
  if (type == "listBool") value.rows[0] = ReadList<uint8_t>(list);
  if (type == "listInt") value.rows[0] = ReadList<int64_t>(list);
  if (type == "listFloat") value.rows[0] = ReadList<float>(list);
  if (type != "listListInt") return value;
  value.rows.resize(values.GetListListInt(i)->GetSize());
  for (size_t row = 0; row < value.rows.size(); ++row) {
    value.rows[row] = ReadList<int64_t>(values.GetListListInt(i)->Get(row));
  }
  return value;
}

inline wire::Call ReadCall(const gert::TilingContext& context) {
  wire::Call call{tested->description.type};
  for (const wire::Port& port : tested->description.ports) {
    auto& side = port.is_output ? call.outputs : call.inputs;
    const auto* instances = port.is_output ? context.GetIrOutputInstanceInfo(side.size())
                                           : context.GetIrInputInstanceInfo(side.size());
    wire::Tensors& tensors = side.emplace_back();
    for (size_t item = 0; instances != nullptr && item < instances->GetInstanceNum(); ++item) {
      const size_t at = instances->GetInstanceStart() + item;
      const auto* description =
          port.is_output ? context.GetOutputDesc(at) : context.GetInputDesc(at);
      const auto* shape = port.is_output ? context.GetOutputShape(at) : context.GetInputShape(at);
      if (description == nullptr || shape == nullptr) continue;
      tensors.push_back(ReadTensor(*description, *shape));
      if (!port.is_read_on_host || context.GetInputTensor(at)->GetAddr() == nullptr) continue;
      tensors.back().data.assign(static_cast<const char*>(context.GetInputTensor(at)->GetAddr()),
                                 shape->GetStorageShape().GetShapeSize() *
                                     ge::GetSizeByDataType(description->GetDataType()));
    }
  }
  const auto& attributes = tested->description.attributes;
  const gert::RuntimeAttrs* values = context.GetAttrs();
  for (size_t i = 0; values != nullptr && i < std::min(values->GetAttrNum(), attributes.size());
       ++i) {
    call.attributes.push_back(ReadValue(*values, i, attributes[i].type));
  }
  return call;
}

inline uint32_t TileAndNote(gert::TilingContext* context) {
  const uint32_t status = tested->functions.tiling(context);
  if (status != ge::GRAPH_SUCCESS) return status;
  std::string line;
  wire::Write(ReadCall(*context), line);
  dprintf(calls_file, "%s\n", line.c_str());
  return status;
}

}  // namespace npusan::host_code

int main(int, char** words) {
  using namespace npusan::host_code;
  calls_file = open(words[1], O_WRONLY | O_CREAT | O_APPEND, 0600);
  const Operator op = ReadOperator(words[3], words[2]);
  tested = &op;
  fe::OptionalInfos options;
  options.Init();
  options.SetSocVersion(words[2]);
  fe::PlatformInfoManager::GeInstance().SetOptionalCompilationInfo(options);
  // The tests look the function up here.
  const auto registry = std::make_shared<gert::OpImplSpaceRegistryV2>();
  (*registry->CreateOrGetOpImpl(words[3]) = op.functions).tiling = TileAndNote;
  gert::DefaultOpImplSpaceRegistryV2::GetInstance().SetSpaceRegistry(registry);
  std::string output;
  for (const auto& list : testing::TestLists()) {
    for (const auto& test : list()) {
      const int status = Isolated(output, [&] { return test(), 0; });
      dprintf(STDERR_FILENO, "%s\n%s\n", output.c_str(),
              WIFSIGNALED(status) ? "a test crashed" : "");
    }
  }
  _exit(0);
}
