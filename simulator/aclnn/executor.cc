// The functions that a generated aclnn pair calls. They collect its arguments, ask npusan for the
// tiling and the kernel, and launch that through the public runtime calls.
#include <sys/un.h>

#include <cstring>
#include <map>
#include <memory>
#include <mutex>

#include "acl/acl.h"
#include "npusan/operator/host_code/wire.h"
#include "simulator/aclnn/objects.h"
#include "simulator/chip/unsupported.h"

// The program's build defines it.
extern "C" const char npusan_aclnn_socket[];

namespace npusan::aclnn {
namespace {

constexpr int32_t kInvalidParameter = 161002, kInnerError = 561000, kTilingError = 561002;
constexpr int32_t kFloat = 0, kInt64 = 9, kBool = 12, kNd = 2;
constexpr char kListKind = 2;
constexpr uint64_t kAlignment = 512;

struct Operand {
  std::vector<aclTensor> tensors;
  bool is_list = false;
  std::string host_data;  // Of a scalar or an array, which goes with the kernel's arguments.
};

struct Executor {
  std::string type;
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
  std::vector<wire::Value> attributes;
  wire::Launch launch;
  uint64_t workspace = 0;
  bool launches_for_nothing = false;
};

uint64_t RoundUp(uint64_t bytes, uint64_t unit) { return (bytes + unit - 1) / unit * unit; }

uint64_t CountOf(const std::vector<int64_t>& shape) {
  uint64_t count = 1;
  for (const int64_t extent : shape) count *= extent;
  return count;
}

// A fractal format has a shape of its own in memory.
const std::vector<int64_t>& StoredShape(const aclTensor& tensor) {
  constexpr int32_t kFractalZ = 4, kFractalNz = 29;
  return tensor.format == kFractalZ || tensor.format == kFractalNz ? tensor.storage_shape
                                                                   : tensor.shape;
}

char* StartOf(const aclTensor& tensor) {
  return static_cast<char*>(tensor.data) + BytesOf(tensor.type, tensor.offset);
}

void RequireContiguous(const aclTensor& tensor) {
  int64_t stride = 1;
  for (size_t axis = tensor.shape.size(); axis-- > 0 && CountOf(tensor.shape) != 0;
       stride *= tensor.shape[axis]) {
    if (tensor.shape[axis] != 1 && tensor.strides[axis] != stride) {
      simulator::ExitForLackOf("the copies that make an aclnn tensor contiguous");
    }
  }
}

std::vector<wire::Tensors> Describe(const std::vector<Operand>& operands) {
  std::vector<wire::Tensors> ports;
  for (const Operand& operand : operands) {
    wire::Tensors& tensors = ports.emplace_back();
    for (const aclTensor& tensor : operand.tensors) {
      RequireContiguous(tensor);
      tensors.push_back(
          {tensor.type, tensor.format, true, StoredShape(tensor), tensor.shape, operand.host_data});
    }
  }
  return ports;
}

wire::Launch Ask(const wire::Call& call) {
  sockaddr_un address{.sun_family = AF_UNIX};
  std::strncpy(address.sun_path, npusan_aclnn_socket, sizeof address.sun_path - 1);
  const int link = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  wire::Launch launch;
  if (connect(link, reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
      !wire::Send(link, call) || !wire::Receive(link, launch)) {
    launch.tiling.refusal = "the npusan that built this program does not answer";
  }
  close(link);
  return launch;
}

aclrtFuncHandle Load(const wire::Launch& launch) {
  static std::mutex mutex;
  static std::map<std::string, aclrtFuncHandle> loaded;
  const std::lock_guard lock(mutex);
  aclrtFuncHandle& function = loaded[launch.image];
  aclrtBinHandle binary = nullptr;
  if (function == nullptr && aclrtBinaryLoadFromFile(launch.image.c_str(), nullptr, &binary) == 0) {
    aclrtBinaryGetFunction(binary, launch.kernel.c_str(), &function);
  }
  return function;
}

// The addresses, and behind them the data that some point to.
class Arguments {
 public:
  explicit Arguments(size_t count) : bytes_(count * sizeof(void*), 0) {}

  void AddAddress(const void* address) {
    std::memcpy(&bytes_[next_], static_cast<const void*>(&address), sizeof address);
    next_ += sizeof address;
  }

  void AddData(const std::string& data) {
    bytes_.resize(RoundUp(bytes_.size(), 32));
    places_.push_back({next_, static_cast<uint32_t>(bytes_.size())});
    bytes_ += data;
    bytes_.resize(RoundUp(bytes_.size() + 1, 32));
    next_ += sizeof(void*);
  }

  // A list is the offset of its addresses, each tensor's rank and shape, and then the addresses.
  void Add(const Operand& operand) {
    if (operand.tensors.empty()) return AddAddress(nullptr);
    if (!operand.host_data.empty()) return AddData(operand.host_data);
    if (!operand.is_list) return AddAddress(StartOf(operand.tensors[0]));
    std::vector<uint64_t> words{0};
    for (const aclTensor& tensor : operand.tensors) {
      words.push_back(tensor.shape.size() | operand.tensors.size() << 32);
      words.insert(words.end(), tensor.shape.begin(), tensor.shape.end());
    }
    words[0] = words.size() * sizeof(uint64_t);
    for (const aclTensor& tensor : operand.tensors)
      words.push_back(reinterpret_cast<uint64_t>(StartOf(tensor)));
    AddData({reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint64_t)});
  }

  aclError Launch(const wire::Launch& launch, aclrtStream stream) {
    return aclrtLaunchKernelWithHostArgs(Load(launch), launch.tiling.blocks, stream, nullptr,
                                         bytes_.data(), bytes_.size(), places_.data(),
                                         places_.size());
  }

 private:
  std::string bytes_;
  uint32_t next_ = 0;
  std::vector<aclrtPlaceHolderInfo> places_;
};

void Fill(const aclTensor& tensor, const std::string& element, aclrtStream stream) {
  const uint64_t bytes = BytesOf(tensor.type, CountOf(tensor.shape));
  if (bytes == 0) return;
  if (element.find_first_not_of(element[0]) == std::string::npos) {
    aclrtMemsetAsync(StartOf(tensor), bytes, static_cast<uint8_t>(element[0]), bytes, stream);
    return;
  }
  std::string contents;
  while (contents.size() < bytes) contents += element;
  aclrtSynchronizeStream(stream);
  aclrtMemcpy(StartOf(tensor), bytes, contents.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE);
}

int32_t SetTensor(Operand& operand, const aclTensor* tensor) {
  if (tensor != nullptr) operand.tensors.push_back(*tensor);
  return 0;
}

int32_t SetList(Operand& operand, const aclTensorList* list) {
  if (list == nullptr) return 0;
  for (const aclTensor* tensor : *list) SetTensor(operand, tensor);
  return 0;
}

int32_t SetHostData(Operand& operand, int32_t type, const std::vector<long double>* values) {
  if (values == nullptr) return 0;
  operand.tensors = {{{std::ssize(*values)}, {1}, {}, 0, type, kNd}};
  operand.host_data = Encode(type, *values);
  return 0;
}

// A scalar takes the type of the input `like`, or else `type`, or else keeps its own.
int32_t SetScalars(Executor& executor, uint32_t index, const std::vector<const aclScalar*>& scalars,
                   int32_t like, int32_t type) {
  constexpr int32_t kUndefined = 28;
  if (scalars.empty() || scalars[0] == nullptr) return 0;
  if (like >= 0 && !executor.inputs.at(like).tensors.empty())
    type = executor.inputs[like].tensors[0].type;
  std::vector<long double> values;
  values.reserve(scalars.size());
  for (const aclScalar* scalar : scalars) values.push_back(scalar->value);
  return SetHostData(executor.inputs.at(index), type == kUndefined ? scalars[0]->type : type,
                     &values);
}

int32_t SetArray(Executor& executor, size_t index, const std::vector<long double>* values) {
  if (values != nullptr) executor.attributes.at(index).rows = {*values};
  return 0;
}

}  // namespace

// The generated code fixes these names and parameters.
extern "C" {

int32_t NnopbaseCreateExecutorSpace(void** space) { return *space = space, 0; }

Executor* NnopbaseGetExecutor(void*, const char* type, const char* input_kinds, uint32_t inputs,
                              const char* output_kinds, uint32_t outputs, const char*,
                              uint32_t attributes) {
  auto* executor = new Executor{type, std::vector<Operand>(inputs), std::vector<Operand>(outputs),
                                std::vector<wire::Value>(attributes)};
  for (uint32_t i = 0; i < inputs; ++i) executor->inputs[i].is_list = input_kinds[i] == kListKind;
  for (uint32_t i = 0; i < outputs; ++i)
    executor->outputs[i].is_list = output_kinds[i] == kListKind;
  return executor;
}

int32_t NnopbaseAddInput(Executor* executor, const aclTensor* tensor, uint32_t index) {
  return SetTensor(executor->inputs.at(index), tensor);
}
int32_t NnopbaseAddIgnoreContinuesInput(Executor* executor, const aclTensor* tensor,
                                        uint32_t index) {
  return SetTensor(executor->inputs.at(index), tensor);
}
int32_t NnopbaseAddOutput(Executor* executor, const aclTensor* tensor, uint32_t index) {
  return SetTensor(executor->outputs.at(index), tensor);
}
int32_t NnopbaseAddDynamicInput(Executor* executor, const aclTensorList* list, uint32_t index) {
  return SetList(executor->inputs.at(index), list);
}
int32_t NnopbaseAddDynamicOutput(Executor* executor, const aclTensorList* list, uint32_t index) {
  return SetList(executor->outputs.at(index), list);
}
int32_t NnopbaseAddIntArrayInput(Executor* executor, const aclIntArray* array, uint32_t index) {
  return SetHostData(executor->inputs.at(index), kInt64, array);
}
int32_t NnopbaseAddFloatArrayInput(Executor* executor, const aclFloatArray* array, uint32_t index) {
  return SetHostData(executor->inputs.at(index), kFloat, array);
}
int32_t NnopbaseAddBoolArrayInput(Executor* executor, const aclBoolArray* array, uint32_t index) {
  return SetHostData(executor->inputs.at(index), kBool, array);
}

int32_t NnopbaseAddScalarInput(Executor* executor, const aclScalar* scalar, uint32_t index,
                               int32_t like, int32_t type) {
  return SetScalars(*executor, index, {scalar}, like, type);
}

int32_t NnopbaseAddScalarListInput(Executor* executor, const aclScalarList* list, uint32_t index,
                                   int32_t like, int32_t type) {
  return list == nullptr ? 0 : SetScalars(*executor, index, *list, like, type);
}

// `kind` is 0 for bool, 1 for float, 2 for int and 3 for a string.
int32_t NnopbaseAddArrayAttrWithDtype(Executor* executor, const char* items, size_t count,
                                      size_t item_bytes, size_t index, uint32_t kind) {
  std::vector<long double> values;
  for (const char* item = items; values.size() < count; item += item_bytes) {
    values.push_back(kind == 0 ? static_cast<long double>(*item != 0)
                     : kind == 1
                         ? *reinterpret_cast<const float*>(item)
                         : static_cast<long double>(*reinterpret_cast<const int64_t*>(item)));
  }
  return SetArray(*executor, index, &values);
}

int32_t NnopbaseAddAttrWithDtype(Executor* executor, const char* value, size_t bytes, size_t index,
                                 uint32_t kind) {
  if (kind != 3) return NnopbaseAddArrayAttrWithDtype(executor, value, 1, bytes, index, kind);
  executor->attributes.at(index).text = value;
  return 0;
}

int32_t NnopbaseAddIntArrayAttr(Executor* executor, const aclIntArray* array, size_t index) {
  return SetArray(*executor, index, array);
}
int32_t NnopbaseAddFloatArrayAttr(Executor* executor, const aclFloatArray* array, size_t index) {
  return SetArray(*executor, index, array);
}
int32_t NnopbaseAddBoolArrayAttr(Executor* executor, const aclBoolArray* array, size_t index) {
  return SetArray(*executor, index, array);
}

int32_t NnopbaseSetRef(Executor* executor, size_t input, size_t output) {
  executor->outputs.at(output) = executor->inputs.at(input);
  return 0;
}

void NnopbaseSetZeroEleOutputLaunchFlag(Executor* executor) {
  executor->launches_for_nothing = true;
}

int32_t NnopbaseRunForWorkspace(Executor* executor, uint64_t* workspace) {
  // The vendor's executor launches nothing for outputs without elements.
  size_t outputs = 0, elements = 0;
  for (const Operand& output : executor->outputs) {
    for (const aclTensor& tensor : output.tensors) ++outputs, elements += CountOf(tensor.shape);
  }
  if (outputs != 0 && elements == 0 && !executor->launches_for_nothing) return *workspace = 0;
  executor->launch = Ask({executor->type, Describe(executor->inputs), Describe(executor->outputs),
                          executor->attributes});
  const wire::Tiling& tiling = executor->launch.tiling;
  if (tiling.refusal.empty()) {
    *workspace = executor->workspace = RoundUp(tiling.workspace, kAlignment);
    return 0;
  }
  // Most programs end with status 0 even so.
  const std::string clause = "aclnn" + executor->type + " did not run: " + tiling.refusal;
  std::fprintf(stderr, "npusan: %s\n", clause.c_str());
  if (&__sanitizer_report_gap != nullptr) __sanitizer_report_gap(clause.c_str());
  return kTilingError;
}

int32_t NnopbaseRunWithWorkspace(Executor* executor, aclrtStream stream, void* workspace,
                                 uint64_t bytes) {
  const std::unique_ptr<Executor> owner(executor);
  const wire::Launch& launch = executor->launch;
  if (bytes < executor->workspace || (workspace == nullptr && executor->workspace != 0))
    return kInvalidParameter;
  if (launch.image.empty()) return launch.tiling.refusal.empty() ? 0 : kInnerError;
  Arguments arguments(executor->inputs.size() + executor->outputs.size() + 2);
  for (const Operand& input : executor->inputs) arguments.Add(input);
  for (size_t i = 0; i < executor->outputs.size(); ++i) {
    arguments.Add(executor->outputs[i]);
    for (const aclTensor& tensor : executor->outputs[i].tensors) {
      if (!launch.fills.at(i).empty()) Fill(tensor, launch.fills[i], stream);
    }
  }
  arguments.AddAddress(workspace);
  arguments.AddData(launch.tiling.data);
  return arguments.Launch(launch, stream);
}

int32_t NnopbaseAddOutputShapeDependTensor() {
  simulator::ExitForLackOf("aclnn outputs whose shapes the kernel decides");
}
int32_t NnopbaseSetMc2() { simulator::ExitForLackOf("operators that communicate between devices"); }

// Every tensor is contiguous, npusan checks the types, and nothing is profiled.
#define NPUSAN_NOTHING(name) \
  int64_t name() { return 0; }
NPUSAN_NOTHING(NnopbaseAddOpTypeId)
NPUSAN_NOTHING(NnopbaseAddSupportList)
NPUSAN_NOTHING(NnopbaseAddTilingId)
NPUSAN_NOTHING(NnopbaseGetApiFunc)
NPUSAN_NOTHING(NnopbaseGetRefUnContiguousTensors)
NPUSAN_NOTHING(NnopbaseGetUnContExecutor)
NPUSAN_NOTHING(NnopbaseGetUnContiguousTensors)
NPUSAN_NOTHING(NnopbaseGetViewCopyExecutor)
NPUSAN_NOTHING(NnopbaseMsprofSysTime)
NPUSAN_NOTHING(NnopbaseReleaseRefContiguousTensors)
NPUSAN_NOTHING(NnopbaseReportApiInfo)
NPUSAN_NOTHING(NnopbaseSetUnContExecutor)
NPUSAN_NOTHING(NnopbaseSetViewCopyExecutor)

}  // extern "C"

}  // namespace npusan::aclnn

void NnopbaseOpLogE(int32_t status, const char* call) {
  std::fprintf(stderr, "npusan: %s failed with status %d\n", call, status);
}
