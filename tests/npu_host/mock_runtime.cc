// A runtime with one device, whose kernels are functions of a shared library. MOCK_CHIP names its
// chip and MOCK_LAYOUT the kernels' layout. With MOCK_PRINT it prints what each kernel receives.
// With MOCK_STOPS, a kernel that faults or hangs stops the context, which then gives that status.
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

#include "common/host/kernel_arguments.h"
#include "common/image/device_image.h"
#include "tests/npu_host/mock_device.h"

namespace npusan::mock {
namespace {

constexpr int32_t kCoreException = 507015, kOutOfMemory = 207001, kCaptured = 107027;

const char* Variable(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value == nullptr ? otherwise : value;
}

std::atomic<int32_t> stop_status = 0;

class Stream {
 public:
  Stream() {
    std::thread([this] {
      for (;; usleep(100)) {
        for (std::unique_lock lock(mutex_); !tasks_.empty(); tasks_.pop_front()) {
          const std::function<void()>& task = tasks_.front();
          lock.unlock();
          if (stop_status == 0) task();
          lock.lock();
        }
      }
    }).detach();
  }

  int32_t Submit(std::function<void()> task) {
    const std::lock_guard lock(mutex_);
    (is_capturing ? graph : tasks_).push_back(std::move(task));
    return 0;
  }
  bool IsIdle() {
    const std::lock_guard lock(mutex_);
    return tasks_.empty();
  }
  int32_t Wait() {
    if (is_capturing) return kCaptured;
    while (!IsIdle()) usleep(100);
    return stop_status != 0 ? stop_status.load() : status.exchange(0);
  }

  std::atomic<int32_t> status = 0;
  bool is_capturing = false;
  std::deque<std::function<void()>> graph;

 private:
  std::mutex mutex_;
  std::deque<std::function<void()>> tasks_;
};

struct Function {
  End (*cube)(const Core&);
  End (*vector)(const Core&);
};

struct Device {
  std::mutex mutex;
  std::map<const void*, size_t> memory;
  size_t bytes = 0;
  std::atomic<bool> has_probes = false;
  std::deque<Stream> streams{1};
  std::deque<Function> functions;
  std::deque<std::atomic<int>> events;  // How many of an event's records have yet to run.
  std::map<const void*, void*> stubs;
  ArgumentList arguments;
  std::array<char, 64> placeholder_data{};
  std::array<char, 512> overflow_flags{};
};

Device& TheDevice() {
  static Device& device = *new Device;
  return device;
}

Stream& Of(void* stream) {
  return stream == nullptr ? TheDevice().streams[0] : *static_cast<Stream*>(stream);
}

// Each word as its bytes, but addresses as what they point to.
void Print(std::string_view arguments) {
  const std::lock_guard lock(TheDevice().mutex);
  for (size_t at = 0; at < arguments.size(); at += 8) {
    const char* address = nullptr;
    arguments.copy(reinterpret_cast<char*>(&address), 8, at);
    const size_t offset =
        reinterpret_cast<size_t>(address) - reinterpret_cast<size_t>(arguments.data());
    if (TheDevice().memory.contains(address)) {
      const size_t bytes = TheDevice().memory[address];
      const bool is_inert = bytes >= 4096 && std::count(address, address + 4096, 0) == 4096;
      std::printf(std::memcmp(address, &vendor::kMagic, 8) == 0 ? "buffer"
                  : is_inert                                    ? "inert"
                                                                : "memory");
    } else if (offset < arguments.size()) {
      std::printf("@%zu", offset);
    } else {
      for (const unsigned char byte : arguments.substr(at, 8)) std::printf("%02x", byte);
    }
    std::printf(at + 8 < arguments.size() ? " " : "\n");
  }
  std::fflush(stdout);
}

void Run(const Function& function, uint32_t blocks, Stream& stream, KernelArguments arguments) {
  const size_t size = arguments.bytes.size();
  arguments.bytes.resize(size + 32);  // For a kernel that is given no word for its buffer.
  for (const Placeholder placeholder : arguments.placeholders) {
    const char* address = &arguments.bytes[placeholder.data_offset];
    arguments.Put(placeholder.address_offset, &address, sizeof address);
  }
  if (std::getenv("MOCK_PRINT") != nullptr) Print({arguments.bytes.data(), size});
  Core core{vendor::FindLayout(Variable("MOCK_LAYOUT", "26.0.0")),
            arguments.bytes.data(),
            TheDevice().overflow_flags.data(),
            function.cube == nullptr ? LaunchShape{blocks, 0, 1} : LaunchShape{blocks, 1, 2},
            0,
            TheDevice().has_probes};
  End worst = End::kReturns;
  for (; core.number < core.shape.cores(); ++core.number) {
    const bool is_cube = core.shape.KindOf(core.number) == CoreKind::kCube;
    worst = std::max(worst, (is_cube ? function.cube : function.vector)(core));
  }
  if (const char* status = std::getenv("MOCK_STOPS"); status != nullptr && worst != End::kReturns) {
    stop_status = std::stoi(status);
    return;
  }
  if (worst == End::kFaults) stream.status = kCoreException;
  while (worst == End::kHangs) sleep(1);
}

// get_arguments() is called when the kernel starts.
int32_t Launch(const void* function, uint32_t blocks, void* stream,
               const std::function<KernelArguments()>& get_arguments) {
  return Of(stream).Submit(
      [=] { Run(*static_cast<const Function*>(function), blocks, Of(stream), get_arguments()); });
}

int32_t Launch(const void* function, uint32_t blocks, void* stream, const KernelArguments& given) {
  return Launch(function, blocks, stream, [given] { return given; });
}

void* Find(void* binary, const std::string& name) {
  const auto half = [&](const char* suffix) {
    return reinterpret_cast<End (*)(const Core&)>(dlsym(binary, (name + suffix).c_str()));
  };
  const auto cube = half("_mix_aic");
  const std::lock_guard lock(TheDevice().mutex);
  return &TheDevice().functions.emplace_back(
      Function{cube, half(cube == nullptr ? "" : "_mix_aiv")});
}

void* FindByKey(void* binary, uint64_t key) {
  return Find(binary, key == kKeyOfOverrun ? "overrun" : "tiled_" + std::to_string(key));
}

template <typename T>
int32_t Give(Out<T> out, std::type_identity_t<T> value) {
  *out.value = value;
  return 0;
}

}  // namespace

int32_t aclInit(const char*) { return 0; }
int32_t aclFinalize() { return 0; }
int32_t aclrtSetDevice(int32_t) { return 0; }
int32_t aclrtGetDevice(Out<int32_t> device) { return Give(device, 0); }
int32_t aclrtGetCurrentContext(Out<void*> context) { return Give(context, &TheDevice()); }
int32_t aclrtSetCurrentContext(void*) { return 0; }
void* aclrtGetSocName() { return const_cast<char*>(Variable("MOCK_CHIP", "Ascend910B4")); }
int32_t rtGetL2CacheOffset(uint32_t, Out<uint64_t> offset) { return Give(offset, kL2Offset); }
int32_t aclrtCtxGetFloatOverflowAddr(Out<void*> memory) {
  return Give(memory, TheDevice().overflow_flags.data());
}

int32_t aclrtSynchronizeDevice() {
  int32_t status = 0;
  for (Stream& stream : TheDevice().streams) status = std::max(status, stream.Wait());
  return status;
}

int32_t aclrtResetDevice(int32_t) {
  aclrtSynchronizeDevice();
  if (std::getenv("MOCK_PRINT") != nullptr) std::printf("%zu left\n", TheDevice().memory.size());
  return 0;
}

int32_t aclrtMalloc(Out<void*> memory, size_t bytes, uint32_t) {
  Device& device = TheDevice();
  const std::lock_guard lock(device.mutex);
  if (device.bytes + bytes > std::stoull(Variable("MOCK_MIB", "1024")) << 20) return kOutOfMemory;
  // The same addresses in every run, where the system allows.
  static char* next = reinterpret_cast<char*>(0x1240'0000'0000);
  void* address = mmap(std::exchange(next, next + (bytes | 0xffff) + 1), bytes,
                       PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  device.bytes += device.memory[address] = bytes;
  return Give(memory, address);
}

// The addresses are never used again.
int32_t aclrtFree(void* memory) {
  Device& device = TheDevice();
  const std::lock_guard lock(device.mutex);
  const size_t bytes = device.memory.extract(memory).mapped();
  device.bytes -= bytes;
  return mprotect(memory, bytes, PROT_NONE);
}

// A device's memory may be read while a kernel writes it.
[[gnu::no_sanitize_thread]] int32_t aclrtMemcpy(void* target, size_t, const void* source,
                                                size_t bytes, uint32_t) {
  for (size_t i = 0; i < bytes; ++i) {
    static_cast<volatile char*>(target)[i] = static_cast<const volatile char*>(source)[i];
  }
  return 0;
}

int32_t aclrtMemcpyAsync(void* target, size_t, const void* source, size_t bytes, uint32_t,
                         void* stream) {
  return Of(stream).Submit([=] { std::memcpy(target, source, bytes); });
}

int32_t aclrtMemset(void* target, size_t, int32_t value, size_t bytes) {
  std::memset(target, value, bytes);
  return 0;
}

int32_t aclrtMemsetAsync(void* target, size_t, int32_t value, size_t bytes, void* stream) {
  return Of(stream).Submit([=] { std::memset(target, value, bytes); });
}

int32_t aclrtCreateStream(Out<void*> stream) {
  return Give(stream, &TheDevice().streams.emplace_back());
}
int32_t aclrtSynchronizeStream(void* stream) { return Of(stream).Wait(); }
int32_t aclrtStreamQuery(void* stream, Out<uint32_t> status) {
  return Give(status, Of(stream).IsIdle() ? 0 : 1);
}

int32_t aclrtCreateEventExWithFlag(Out<void*> event, uint32_t) {
  const std::lock_guard lock(TheDevice().mutex);
  return Give(event, &TheDevice().events.emplace_back());
}
int32_t aclrtDestroyEvent(void*) { return 0; }
int32_t aclrtRecordEvent(void* event, void* stream) {
  auto* pending = static_cast<std::atomic<int>*>(event);
  ++*pending;
  return Of(stream).Submit([pending] { --*pending; });
}
int32_t aclrtQueryEventStatus(void* event, Out<uint32_t> status) {
  if (stop_status != 0) {
    std::fputs("a query failed\n", stderr);
    return stop_status;
  }
  return Give(status, *static_cast<std::atomic<int>*>(event) == 0 ? 1 : 0);
}
int32_t aclrtSynchronizeEvent(void* event) {
  while (*static_cast<std::atomic<int>*>(event) != 0) usleep(100);
  return 0;
}

int32_t aclmdlRICaptureBegin(void* stream, uint32_t) {
  Of(stream).is_capturing = true;
  return 0;
}
int32_t aclmdlRICaptureGetInfo(void* stream, Out<uint32_t> status, Out<void*> model) {
  Give(model, stream);
  return Give(status, Of(stream).is_capturing ? 1 : 0);
}
int32_t aclmdlRICaptureEnd(void* stream, Out<void*> model) {
  Of(stream).is_capturing = false;
  return Give(model, stream);
}
int32_t aclmdlRIExecuteAsync(void* model, void* stream) {
  for (const auto& task : Of(model).graph) Of(stream).Submit(task);
  return 0;
}

int32_t aclrtBinaryLoadFromData(const void* image, size_t bytes, const void*, Out<void*> binary) {
  TheDevice().has_probes =
      ParseDeviceImage({static_cast<const char*>(image), bytes}).has_vendor_probes;
  const int file = memfd_create("image", 0);
  if (write(file, image, bytes) < 0) return 1;
  Give(binary, dlopen(("/proc/self/fd/" + std::to_string(file)).c_str(), RTLD_NOW));
  return *binary.value == nullptr ? 1 : 0;
}
int32_t rtRegisterAllKernel(const DeviceBinary* image, Out<void*> binary) {
  return aclrtBinaryLoadFromData(image->data, image->bytes, nullptr, binary);
}
int32_t aclrtBinaryGetFunction(void* binary, Text name, Out<void*> function) {
  return Give(function, Find(binary, name.value));
}
int32_t rtFunctionRegister(void* binary, const void* stub, const char*, Text name, uint32_t) {
  TheDevice().stubs[stub] = Find(binary, name.value);
  return 0;
}
int32_t aclrtGetFunctionAddr(void* handle, Out<void*> cube, Out<void*> vector) {
  const Function& function = *static_cast<Function*>(handle);
  Give(cube, reinterpret_cast<void*>(function.cube));
  return Give(vector, reinterpret_cast<void*>(function.vector));
}
int32_t rtKernelGetAddrAndPrefCnt(void* binary, uint64_t key, const void* stub, uint32_t by_key,
                                  Out<void*> entry, Out<uint32_t>) {
  void* cube = nullptr;
  return aclrtGetFunctionAddr(by_key != 0 ? FindByKey(binary, key) : TheDevice().stubs.at(stub),
                              {&cube}, entry);
}

// Of `plain`, with its buffer.
int32_t aclrtFunctionGetParamCount(const void*, Out<size_t> count) { return Give(count, 3); }
int32_t aclrtFunctionGetParamInfo(const void*, size_t index, Out<size_t> offset,
                                  Out<size_t> bytes) {
  Give(offset, 8 * index);
  return Give(bytes, index == 1 ? 4 : 8);
}

int32_t aclrtKernelArgsInit(void*, Out<void*> arguments) {
  return Give(arguments, &(TheDevice().arguments = {}));
}
int32_t aclrtKernelArgsAppend(void*, void* value, size_t bytes, Out<void*> parameter) {
  static std::array<char, 64> handles;
  static size_t count = 0;
  TheDevice().arguments.Append(&handles.at(count), value, bytes);
  return Give(parameter, &handles[count++]);
}
int32_t aclrtKernelArgsAppendPlaceHolder(void* arguments, Out<void*> parameter) {
  return aclrtKernelArgsAppend(arguments, nullptr, 8, parameter);
}
int32_t aclrtKernelArgsGetPlaceHolderBuffer(void*, void* parameter, size_t bytes,
                                            Out<void*> buffer) {
  TheDevice().arguments.SetBuffer(parameter, TheDevice().placeholder_data.data(), bytes);
  return Give(buffer, TheDevice().placeholder_data.data());
}

int32_t aclrtLaunchKernelWithHostArgs(void* function, uint32_t blocks, void* stream, void*,
                                      void* arguments, size_t bytes, Placeholder* placeholders,
                                      size_t count) {
  return Launch(function, blocks, stream,
                KernelArguments::Of(arguments, bytes, placeholders, count));
}
int32_t aclrtLaunchKernel(void* function, uint32_t blocks, const void* arguments, size_t bytes,
                          void* stream) {
  return Launch(function, blocks, stream, [=] { return KernelArguments::Of(arguments, bytes); });
}
int32_t aclrtLaunchKernelV2(void* function, uint32_t blocks, const void* arguments, size_t bytes,
                            void*, void* stream) {
  return aclrtLaunchKernel(function, blocks, arguments, bytes, stream);
}
int32_t aclrtLaunchKernelWithConfig(void* function, uint32_t blocks, void* stream, void*, void*,
                                    void*) {
  return Launch(function, blocks, stream, TheDevice().arguments.Flatten());
}
int32_t aclrtLaunchKernelWithArgsArray(void* function, uint32_t blocks, void* stream, void*,
                                       void** values) {
  KernelArguments arguments = KernelArguments::Of(values[0], 8);
  arguments.Put(8, values[1], 4);
  return Launch(function, blocks, stream, arguments);
}
int32_t rtKernelLaunch(const void* stub, uint32_t blocks, void* arguments, uint32_t bytes, void*,
                       void* stream) {
  return Launch(TheDevice().stubs.at(stub), blocks, stream, KernelArguments::Of(arguments, bytes));
}
int32_t rtLaunchKernelByFuncHandleV3(void* function, uint32_t blocks, ArgumentBlock* block,
                                     void* stream, const void*) {
  return block->is_on_device != 0
             ? aclrtLaunchKernel(function, blocks, block->data, block->bytes, stream)
             : Launch(function, blocks, stream, KernelArguments::Of(*block));
}
int32_t rtKernelLaunchWithFlagV2(const void* stub, uint32_t blocks, ArgumentBlock* block, void*,
                                 void* stream, uint32_t, const void*) {
  return rtLaunchKernelByFuncHandleV3(TheDevice().stubs.at(stub), blocks, block, stream, nullptr);
}
int32_t rtKernelLaunchWithHandleV2(void* binary, uint64_t key, uint32_t blocks,
                                   ArgumentBlock* block, void*, void* stream, const void*) {
  return rtLaunchKernelByFuncHandleV3(FindByKey(binary, key), blocks, block, stream, nullptr);
}

}  // namespace npusan::mock
