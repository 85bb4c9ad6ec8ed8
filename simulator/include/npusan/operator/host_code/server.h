// The program that runs an operator's shape inference and tiling for npusan: `server SOCKET CHIP`.
// It sends a wire::Description, and then answers each wire::Call with a wire::Tiling.
#pragma once

#include <csignal>
#include <cstring>
#include <deque>

#include "base/context_builder/op_infer_shape_context_builder.h"
#include "base/context_builder/op_tiling_context_builder.h"
#include "base/context_builder/op_tiling_parse_context_builder.h"
#include "definitions.h"
#include "isolation.h"
#include "platform/platform_info.h"
#include "tiling/platform/platform_ascendc.h"

namespace npusan::host_code {

class Caller {
 public:
  Caller(const Operator& op, wire::Call& call, fe::PlatFormInfos& platform)
      : op_(op), call_(call), platform_(platform) {}

  // False after a refusal, which the host code or this has printed.
  bool Run(wire::Tiling& tiling) {
    platform_.SetCoreNumByCoreType(call_.counts_cubes ? "AiCore" : "VectorCore");
    if (!InferShapes()) return false;
    tiling.outputs = call_.outputs;
    const auto& functions = op_.functions;
    static char no_information[1 << 12];
    void* information = functions.compile_info_creator != nullptr ? functions.compile_info_creator()
                                                                  : no_information;
    if (functions.tiling_parse != nullptr && !Parse(information)) return false;

    constexpr size_t kMostTilingBytes = 1 << 20, kMostWorkspaces = 16;
    const auto sizes = gert::ContinuousVector::Create<size_t>(kMostWorkspaces);
    auto* workspaces = reinterpret_cast<gert::ContinuousVector*>(sizes.get());
    std::memset(workspaces->MutableData(), 0, kMostWorkspaces * sizeof(size_t));
    const auto data = gert::TilingData::CreateCap(kMostTilingBytes);
    gert::OpTilingContextBuilder builder;
    Describe(builder).InputTensors(Flat(call_.inputs)).OutputTensors(Flat(call_.outputs));
    builder.CompileInfo(information).PlatformInfo(&platform_).Deterministic(0);
    builder.TilingData(reinterpret_cast<gert::TilingData*>(data.get())).Workspace(workspaces);
    auto holder = builder.Build();
    gert::TilingContext* context = holder.GetContext();
    if (context == nullptr || functions.tiling(context) != ge::GRAPH_SUCCESS) return false;
    tiling.key = context->GetTilingKey();
    tiling.blocks = context->GetBlockDim();
    for (size_t i = 0; i < workspaces->GetSize(); ++i) {
      tiling.workspace += static_cast<const size_t*>(workspaces->GetData())[i];
    }
    const auto* bytes = static_cast<const char*>(context->GetRawTilingData()->GetData());
    tiling.data.assign(bytes,
                       std::min(context->GetRawTilingData()->GetDataSize(), kMostTilingBytes));
    return true;
  }

 private:
  template <typename Builder>
  Builder& Describe(Builder& builder) const {
    std::vector<uint32_t> inputs, outputs;
    for (const wire::Tensors& port : call_.inputs) inputs.push_back(port.size());
    for (const wire::Tensors& port : call_.outputs) outputs.push_back(port.size());
    // The builders refuse an operator that has none.
    for (auto* side : {&inputs, &outputs}) side->resize(std::max<size_t>(side->size(), 1));
    builder.OpType(call_.type.c_str()).OpName(call_.type.c_str()).IOInstanceNum(inputs, outputs);
    for (size_t i = 0; i < call_.attributes.size(); ++i) {
      const std::string& type = op_.description.attributes.at(i).type;
      const auto& [text, rows] = call_.attributes[i];
      const std::vector<long double> row = rows.empty() ? std::vector<long double>() : rows[0];
      if (type == "bool") builder.AppendAttr(row.at(0) != 0);
      if (type == "int") builder.AppendAttr(static_cast<int64_t>(row.at(0)));
      if (type == "float") builder.AppendAttr(static_cast<float>(row.at(0)));
      if (type == "str") builder.AppendAttr(ge::AscendString(text.c_str()));
      if (type == "listBool") builder.AppendAttr(std::vector<bool>(row.begin(), row.end()));
      if (type == "listInt") builder.AppendAttr(std::vector<int64_t>(row.begin(), row.end()));
      if (type == "listFloat") builder.AppendAttr(std::vector<float>(row.begin(), row.end()));
      if (type != "listListInt") continue;
      std::vector<std::vector<int64_t>> lists;
      for (const auto& list : rows) lists.emplace_back(list.begin(), list.end());
      builder.AppendAttr(lists);
    }
    return builder;
  }

  static ge::Format OriginFormat(const wire::Tensor& tensor) {
    return tensor.shape == tensor.origin_shape ? ge::Format(tensor.format) : ge::FORMAT_ND;
  }

  std::vector<gert::Tensor*> Flat(std::vector<wire::Tensors>& ports) {
    std::vector<gert::Tensor*> flat;
    for (wire::Tensors& port : ports) {
      for (wire::Tensor& tensor : port) {
        gert::StorageShape shape;
        for (const int64_t extent : tensor.shape) shape.MutableStorageShape().AppendDim(extent);
        for (const int64_t extent : tensor.origin_shape)
          shape.MutableOriginShape().AppendDim(extent);
        const gert::StorageFormat format(OriginFormat(tensor), ge::Format(tensor.format), {});
        const bool has_data = !tensor.data.empty();
        flat.push_back(&tensors_.emplace_back(
            shape, format, has_data ? gert::kOnHost : gert::kOnDeviceHbm, ge::DataType(tensor.type),
            has_data ? tensor.data.data() : nullptr));
      }
    }
    return flat;
  }

  template <typename Add>
  static void ForEachTensor(std::vector<wire::Tensors>& ports, Add add) {
    size_t index = 0;
    for (wire::Tensors& port : ports) {
      for (wire::Tensor& tensor : port) add(index++, tensor);
    }
  }

  bool Parse(void* information) {
    gert::OpTilingParseContextBuilder builder;
    Describe(builder).CompiledJson("{}").CompiledInfo(information).PlatformInfo(&platform_);
    ForEachTensor(call_.inputs, [&](size_t index, wire::Tensor& tensor) {
      builder.InputTensorDesc(index, ge::DataType(tensor.type), OriginFormat(tensor),
                              ge::Format(tensor.format));
    });
    ForEachTensor(call_.outputs, [&](size_t index, wire::Tensor& tensor) {
      builder.OutputTensorDesc(index, ge::DataType(tensor.type), OriginFormat(tensor),
                               ge::Format(tensor.format));
    });
    auto holder = builder.Build();
    auto* context = reinterpret_cast<gert::KernelContext*>(holder.GetContext());
    return context != nullptr && op_.functions.tiling_parse(context) == ge::GRAPH_SUCCESS;
  }

  bool AskForShapes() {
    gert::OpInferShapeContextBuilder builder;
    Describe(builder).InputTensors(Flat(call_.inputs));
    ForEachTensor(call_.outputs, [&](size_t index, wire::Tensor& tensor) {
      builder.OutputTensorDesc(index, ge::DataType(tensor.type), OriginFormat(tensor),
                               ge::Format(tensor.format));
    });
    auto holder = builder.Build();
    gert::InferShapeContext* context = holder.GetContext();
    if (context == nullptr) return false;
    // A shape that the function leaves alone must not pass for a scalar's.
    ForEachTensor(call_.outputs,
                  [&](size_t index, wire::Tensor&) { *context->GetOutputShape(index) = {-1}; });
    if (op_.functions.infer_shape(context) != ge::GRAPH_SUCCESS) return false;
    ForEachTensor(call_.outputs, [&](size_t index, wire::Tensor& tensor) {
      if (tensor.has_shape) return;
      const gert::Shape& shape = *context->GetOutputShape(index);
      tensor.has_shape = true;
      for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) {
        tensor.shape.push_back(shape.GetDim(axis));
        tensor.has_shape &= shape.GetDim(axis) >= 0;
      }
      tensor.origin_shape = tensor.shape;
    });
    return true;
  }

  bool InferShapes() {
    bool has_all = true;
    ForEachTensor(call_.outputs,
                  [&](size_t, wire::Tensor& tensor) { has_all &= tensor.has_shape; });
    if (!has_all && op_.functions.infer_shape != nullptr && !AskForShapes()) return false;
    for (size_t index = 0; index < call_.outputs.size(); ++index) {
      wire::Tensors& tensors = call_.outputs[index];
      const wire::Port& port = op_.description.ports[call_.inputs.size() + index];
      const auto followed = op_.followed.find(index);
      for (size_t item = 0; item < tensors.size(); ++item) {
        if (tensors[item].has_shape) continue;
        if (followed != op_.followed.end() && item < call_.inputs[followed->second].size()) {
          const wire::Tensor& input = call_.inputs[followed->second][item];
          tensors[item] = {tensors[item].type, tensors[item].format, true, input.shape,
                           input.origin_shape};
        } else if (port.is_optional) {
          tensors.clear();
        } else {
          printf("\n[ERROR]it infers no shape for %s, so the case must give one\n",
                 port.name.c_str());
          return false;
        }
      }
    }
    return true;
  }

  const Operator& op_;
  wire::Call& call_;
  fe::PlatFormInfos& platform_;
  std::deque<gert::Tensor> tensors_;
};

inline bool OpenPlatform(const char* chip, fe::PlatFormInfos& platform) {
  // Without a name, this would ask the runtime.
  platform_ascendc::PlatformAscendCManager::GetInstance(chip);
  for (auto* manager :
       {&fe::PlatformInfoManager::Instance(), &fe::PlatformInfoManager::GeInstance()}) {
    fe::OptionalInfos options;
    options.Init();
    options.SetSocVersion(chip);
    manager->InitializePlatformInfo();
    manager->SetOptionalCompilationInfo(options);
    if (manager->InitRuntimePlatformInfos(chip) != 0) return false;
  }
  if (fe::PlatformInfoManager::GeInstance().GetRuntimePlatformInfosByDevice(0, platform) != 0) {
    return false;
  }
  return true;
}

}  // namespace npusan::host_code

int main(int, char** words) {
  using namespace npusan;
  const int socket = atoi(words[1]);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  fe::PlatFormInfos platform;
  if (!host_code::OpenPlatform(words[2], platform)) {
    printf("\n[ERROR]the installation has no platform file for %s\n", words[2]);
    return 1;
  }
  const auto operators = host_code::ReadOperators(words[2]);
  wire::Description description{{}, host_code::ReadRecords()};
  for (const auto& [type, op] : operators) description.operators.push_back(op.description);
  wire::Send(socket, description);
  for (wire::Call call; wire::Receive(socket, call);) {
    constexpr int kAnswered = 77, kRefused = 78;
    std::string output;
    const int status = host_code::Isolated(output, [&] {
      wire::Tiling tiling;
      if (!host_code::Caller(operators.at(call.type), call, platform).Run(tiling)) return kRefused;
      wire::Send(socket, tiling);
      return kAnswered;
    });
    if (WIFEXITED(status) && WEXITSTATUS(status) == kAnswered) continue;
    if (WIFSIGNALED(status)) {
      output = std::string("[ERROR]it ended with the signal \"") + strsignal(WTERMSIG(status)) +
               "\"\n" + output;
    }
    wire::Send(socket,
               wire::Tiling{output + "\n", !WIFEXITED(status) || WEXITSTATUS(status) != kRefused});
  }
  _exit(0);
}
