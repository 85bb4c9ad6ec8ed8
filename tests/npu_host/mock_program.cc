// mock_program IMAGE STEP...: loads a device image, and takes each step in turn. A step is one of
// those named below, or KERNEL:NUMBER for a launch of two blocks.
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <fstream>
#include <functional>
#include <map>
#include <sstream>

#include "tests/npu_host/mock_device.h"

extern "C" [[gnu::weak, gnu::visibility("default")]] void* __sanitizer_init(uint64_t);
extern "C" [[gnu::weak, gnu::visibility("default")]] void __sanitizer_finalize(void*, uint64_t);

namespace npusan::mock {
namespace {

constexpr uint32_t kToDevice = 1;
constexpr size_t kTensorBytes = 256;

std::string image;
void* binary;
void* stream;
void* tensor;

// The arguments of most kernels, which are 12 bytes.
struct [[gnu::packed]] Arguments {
  void* address = tensor;
  uint32_t number = 0xaabbccdd;
};

void* Function(const char* name) {
  void* function = nullptr;
  aclrtBinaryGetFunction(binary, {name}, {&function});
  return function;
}

void* OnDevice(const void* data, size_t bytes) {
  void* memory = nullptr;
  aclrtMalloc({&memory}, bytes, 0);
  aclrtMemcpy(memory, bytes, data, bytes, kToDevice);
  return memory;
}

void Launch(const char* kernel, auto arguments, Placeholder* placeholder = nullptr) {
  aclrtLaunchKernelWithHostArgs(Function(kernel), 2, stream, nullptr, &arguments, sizeof arguments,
                                placeholder, placeholder == nullptr ? 0 : 1);
}

void LaunchWithHostArguments() {
  Arguments plain;
  Launch("plain", plain);
  Launch("mixed", plain);
  // As the vendor's compiler makes <<<>>>, if it passes the buffer itself and if it does not.
  for (const bool passes : {true, false}) {
    void* buffer = __sanitizer_init != nullptr ? __sanitizer_init(2) : nullptr;
    passes ? Launch("plain", std::array{tensor, reinterpret_cast<void*>(0xaabbccdd), buffer})
           : Launch("plain", plain);
    if (__sanitizer_finalize != nullptr) __sanitizer_finalize(buffer, 2);
  }
  // Only the array's first two entries exist.
  std::array<void*, 3> values{&plain, reinterpret_cast<char*>(&plain) + 8,
                              reinterpret_cast<void*>(1)};
  aclrtLaunchKernelWithArgsArray(Function("plain"), 2, stream, nullptr, values.data());
  rtFunctionRegister(binary, &stream, "", {"plain"}, 0);
  rtKernelLaunch(&stream, 2, &plain, sizeof plain, nullptr, stream);
  ArgumentBlock block{&plain, nullptr, sizeof plain};
  rtKernelLaunchWithFlagV2(&stream, 2, &block, nullptr, stream, 0, nullptr);
}

void LaunchWithInlineData() {
  // The operator library puts the address of the overflow flags behind that of the tiling data.
  std::array<uint64_t, 4> tiled{reinterpret_cast<uint64_t>(tensor), 0, 0xff, 0x0807060504030201};
  Placeholder tiling{8, 24};
  Launch("tiled_7", tiled, &tiling);
  void* all = nullptr;
  const DeviceBinary whole{0x43554245, 0, image.data(), image.size()};
  rtRegisterAllKernel(&whole, {&all});
  ArgumentBlock block{tiled.data(), nullptr, sizeof tiled, tiling, 0, 1};
  rtKernelLaunchWithHandleV2(all, 7, 2, &block, nullptr, stream, nullptr);

  // A parameter follows the placeholder, and the data is not aligned.
  std::array<uint64_t, 3> table{reinterpret_cast<uint64_t>(tensor), 0, 0x04030201'aabbccdd};
  Placeholder input{8, 20};
  Launch("table", table, &input);
  block = {table.data(), &input, sizeof table, {}, 1};
  rtLaunchKernelByFuncHandleV3(Function("table"), 2, &block, stream, nullptr);

  void *function = Function("table"), *handle = nullptr, *parameter = nullptr, *data = nullptr;
  aclrtKernelArgsInit(function, {&handle});
  aclrtKernelArgsAppend(handle, &tensor, 8, {&parameter});
  aclrtKernelArgsAppendPlaceHolder(handle, {&parameter});
  aclrtKernelArgsGetPlaceHolderBuffer(handle, parameter, 8, {&data});
  std::memcpy(data, &tiled[3], 8);
  aclrtKernelArgsAppend(handle, &table[2], 4, {&parameter});
  aclrtLaunchKernelWithConfig(function, 2, stream, nullptr, handle, nullptr);
}

// The stream itself writes the arguments.
void LaunchWithDeviceArguments() {
  const Arguments plain;
  const Arguments early{tensor, 1};
  void* arguments = OnDevice(&early, sizeof early);
  aclrtMemcpyAsync(arguments, sizeof plain, OnDevice(&plain, sizeof plain), sizeof plain, 3,
                   stream);
  aclrtLaunchKernel(Function("plain"), 2, arguments, sizeof plain, stream);
  aclrtLaunchKernelV2(Function("plain"), 2, arguments, sizeof plain, nullptr, stream);
  ArgumentBlock block{arguments, nullptr, sizeof plain, {}, 0, 0, 1};
  rtLaunchKernelByFuncHandleV3(Function("plain"), 2, &block, stream, nullptr);
}

void LaunchTwice() {
  const std::array<int, 8> values{1, 2, 3, 4, 5, 6, 7, 8};
  void* out = nullptr;
  aclrtMalloc({&out}, 64, 0);
  void* in = OnDevice(&values, sizeof values);
  const std::array<void*, 2> table{nullptr, static_cast<char*>(tensor) + 32};
  Launch("twice", std::array<void*, 4>{nullptr, in, out, OnDevice(&table, sizeof table)});
}

// The last two words are a float beside an int, and an address just ahead of the tensor.
void LaunchWithScalars() {
  const auto address = reinterpret_cast<uint64_t>(tensor);
  Launch("loop", std::array<uint64_t, 5>{address, 0, 0, 0x1234'40490fdb, address - 64});
}

// The kernel's symbol does not end in its key.
void LaunchByListedKey() {
  Arguments plain;
  void* all = nullptr;
  const DeviceBinary whole{0x43554245, 0, image.data(), image.size()};
  rtRegisterAllKernel(&whole, {&all});
  ArgumentBlock block{&plain, nullptr, sizeof plain};
  rtKernelLaunchWithHandleV2(all, kKeyOfOverrun, 2, &block, nullptr, stream, nullptr);
}

void WaitForEvent() {
  void* event = nullptr;
  aclrtCreateEventExWithFlag({&event}, 1);
  aclrtRecordEvent(event, stream);
  aclrtSynchronizeEvent(event);
}

void RunGraph() {
  void* model = nullptr;
  aclmdlRICaptureEnd(stream, {&model});
  aclmdlRIExecuteAsync(model, stream);
}

void KillParent() {
  const pid_t parent = getppid();
  kill(parent, SIGKILL);
  while (getppid() == parent) usleep(1000);
}

void Take(const std::string& step) {
  static constexpr int kOpen = 1;
  const std::map<std::string, std::function<void()>> steps{
      {"host", LaunchWithHostArguments},
      {"inline", LaunchWithInlineData},
      {"device", LaunchWithDeviceArguments},
      {"twice", LaunchTwice},
      {"scalars", LaunchWithScalars},
      {"event", WaitForEvent},
      {"graph", RunGraph},
      {"replay", [] { aclmdlRIExecuteAsync(stream, stream); }},
      {"keyed", LaunchByListedKey},
      {"capture", [] { aclmdlRICaptureBegin(stream, 0); }},
      {"open", [] { aclrtMemcpy(tensor, sizeof kOpen, &kOpen, sizeof kOpen, kToDevice); }},
      {"wait", [] { std::printf("status %d\n", aclrtSynchronizeStream(stream)); }},  // blocks
      {"unwritten", [] { aclrtMalloc({&tensor}, kTensorBytes, 0); }},
      {"free", [] { aclrtFree(tensor); }},
      {"reset", [] { aclrtResetDevice(0); }},
      {"handle", [] { std::signal(SIGTERM, [](int) {}); }},
      {"ready", [] { std::ofstream(std::string("ready") + std::getenv("RANK")); }},
      {"orphan", KillParent},
      {"sleep", pause},
      {"crash", [] { std::raise(SIGKILL); }},
  };
  const size_t colon = step.find(':');
  if (colon == std::string::npos) return steps.at(step)();
  Launch(step.substr(0, colon).c_str(),
         Arguments{tensor, static_cast<uint32_t>(std::stoul(step.substr(colon + 1)))});
}

}  // namespace
}  // namespace npusan::mock

int main(int count, char** words) {
  using namespace npusan::mock;
  std::ostringstream contents;
  contents << std::ifstream(words[1], std::ios::binary).rdbuf();
  image = contents.str();
  aclrtSetDevice(0);
  aclrtCreateStream({&stream});
  aclrtMalloc({&tensor}, kTensorBytes, 0);
  aclrtMemset(tensor, kTensorBytes, 0, kTensorBytes);
  if (aclrtBinaryLoadFromData(image.data(), image.size(), nullptr, {&binary}) != 0) return 2;
  for (int index = 2; index < count; ++index) {
    if (std::string_view(words[index]) == "again") {
      // The program replaces itself, and takes the remaining steps.
      words[index] = words[1];
      execv(words[0], &words[index - 1]);
    }
    Take(words[index]);
  }
}
