// Our own declarations of what libprofapi passes between CANN's components and a profiling tool.
#pragma once

#include <cstddef>
#include <cstdint>

namespace npusan::abi::profile {

constexpr uint16_t kMagic = 0x5a5a;

enum Callback : int32_t {
  kCompactCallback = 4,
  kAdditionalCallback = 5,
  kApiCallback = 9,
  kEventCallback = 10,
  kTypeNameCallback = 11,
  kHashCallback = 12,
  kCyclesCallback = 13,
  kDeviceCallback = 16,
};

enum Level : uint16_t { kRuntime = 5000, kHccl = 5500, kNode = 10000, kAcl = 20000 };

// The types of reports at the node level, and at the runtime's.
enum NodeType : uint32_t {
  kBasicInfo = 0,
  kTensorInfo = 1,
  kNodeLaunch = 5,
  kAttributeInfo = 9,
  kCollectiveInfo = 10,
};
enum RuntimeType : uint32_t {
  kTaskTrack = 802,
  kStreamExpansion = 804,
  kWideTaskTrack = 808,
  kFirstApi = 1000,
};

enum TaskType : uint32_t {
  kCubeKernel = 0,
  kCpuKernel = 1,
  kEventRecord = 2,
  kEventWait = 3,
  kCopy = 5,
  kVectorKernel = 66,
  kMixedKernel = 108,
};

enum Switch : uint64_t {
  kAclApiSwitch = 0x1,
  kOperatorDetailSwitch = 0x2,
  kHcclSwitch = 0x20,
  kRuntimeApiSwitch = 0x100,
  kTaskTimeSwitch = 0x800,
  kAttributeSwitch = 0x4000,
  kRuntimeTraceSwitch = 0x4000000,
};

struct Command {  // MsprofCommandHandle
  enum Type : uint32_t { kStart = 1, kStop = 2 };
  static constexpr uint32_t kMostDevices = 64;

  uint64_t switches;
  uint64_t high_switches;
  uint32_t device_count;
  uint32_t devices[kMostDevices];
  uint32_t model;
  uint32_t type;
  uint8_t rest[5140];
};
// What a component's handler is told that its data is.
constexpr uint32_t kCommandControl = 1;

struct DeviceState {
  uint32_t chip;
  uint32_t device;
  uint8_t is_open;
};

struct Api {  // MsprofApi
  uint16_t magic = kMagic;
  uint16_t level;
  uint32_t type;
  uint32_t thread;
  uint32_t reserved;
  uint64_t begin;
  uint64_t end;
  uint64_t item;
};

struct Event {  // MsprofEvent
  uint16_t magic = kMagic;
  uint16_t level;
  uint32_t type;
  uint32_t thread;
  uint32_t request;
  uint64_t time;
  uint64_t flag = UINT64_MAX;
  uint64_t item;
};

// What a compact or an additional report starts with.
struct Head {
  uint16_t magic = kMagic;
  uint16_t level;
  uint32_t type;
  uint32_t thread;
  uint32_t data_bytes;
  uint64_t time;
};
constexpr uint32_t kCompactBytes = 64;
constexpr uint32_t kAdditionalBytes = 256;

// Later releases add to this.
struct TaskTrack {  // MsprofRuntimeTrack
  uint16_t device;
  uint16_t stream;
  uint32_t task;
  uint64_t type;
  uint64_t kernel;
};

struct WideTaskTrack {  // MsprofRuntimeTrackV2
  uint16_t device;
  uint32_t stream;
  uint32_t task;
  uint32_t type;
  uint64_t kernel;
};

struct StreamExpansion {  // MsprofStreamExpandSpecInfo
  uint8_t is_expanded;
};

#pragma pack(push, 1)
struct BasicInfo {  // MsprofNodeBasicInfo
  uint64_t name;
  uint32_t task_type;
  uint64_t type;
  uint32_t blocks;
  uint32_t flags;
};

struct AttributeInfo {  // MsprofAttrInfo
  uint64_t name;
  uint32_t kind;
  uint64_t attributes;
};

struct CollectiveInfo {  // MsprofHCCLOPInfo
  uint8_t flags;
  uint8_t type;
  uint64_t algorithm;
  uint64_t count;
  uint64_t group;
};

struct TensorData {  // MsrofTensorData
  uint32_t is_output;
  uint32_t format;
  uint32_t type;
  uint32_t shape[8];
};

struct TensorInfo {  // MsprofTensorInfo
  static constexpr uint32_t kMostTensors = 5;

  uint64_t name;
  uint32_t count;
  TensorData tensors[kMostTensors];
};
#pragma pack(pop)

using CommandHandler = int32_t (*)(uint32_t control, void* data, uint32_t bytes);

// The functions of libprofapi.so. The hooks look them up, and the simulator defines them.
#pragma GCC visibility push(default)
extern "C" {
int32_t MsprofRegisterProfileCallback(int32_t type, void* callback, uint32_t bytes);
int32_t profSetProfCommand(void* command, uint32_t bytes);
int32_t MsprofRegisterCallback(uint32_t module, CommandHandler handler);
int32_t MsprofNotifySetDevice(uint32_t chip, uint32_t device, bool is_open);
int32_t MsprofReportApi(uint32_t ages, const Api* api);
int32_t MsprofReportEvent(uint32_t ages, const Event* event);
int32_t MsprofReportCompactInfo(uint32_t ages, void* report, uint32_t bytes);
int32_t MsprofReportAdditionalInfo(uint32_t ages, void* report, uint32_t bytes);
int32_t MsprofRegTypeInfo(uint16_t level, uint32_t type, const char* name);
uint64_t MsprofGetHashId(const char* text, size_t bytes);
uint64_t MsprofStr2Id(const char* text, size_t bytes);
uint64_t MsprofSysCycleTime();
}
#pragma GCC visibility pop

}  // namespace npusan::abi::profile
