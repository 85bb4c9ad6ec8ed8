// AscendCL and runtime calls that load kernels and find their functions.
#include <cstdio>
#include <fstream>
#include <sstream>

#include "probes/page_pool.h"
#include "runtime/rt.h"
#include "simulator/runtime/runtime.h"

using npusan::Manifest;
using npusan::simulator::FunctionOf;
using npusan::simulator::KernelFunction;
using npusan::simulator::KernelImage;
using npusan::simulator::Runtime;

namespace {

// The first function of a binary whose name is wanted.
template <typename IsWanted>
aclError FindFunction(aclrtBinHandle handle, aclrtFuncHandle* function, IsWanted is_wanted) {
  if (handle == nullptr || function == nullptr) return ACL_ERROR_INVALID_PARAM;
  const auto lock = Runtime::Get().Lock();
  auto& kernels = Runtime::Get().kernels;
  const auto binary = kernels.binaries.find(handle);
  if (binary == kernels.binaries.end()) return ACL_ERROR_RT_PARAM_INVALID;
  for (const Manifest::Kernel& kernel : binary->second.manifest.kernels) {
    if (!is_wanted(kernel.name)) continue;
    const auto& image = binary->second.image;
    *function = const_cast<KernelFunction*>(image->Find(kernel.name));
    kernels.functions[*function] = {image, image->Find(kernel.name)};
    return ACL_SUCCESS;
  }
  return ACL_ERROR_RT_PARAM_INVALID;
}

}  // namespace

aclError aclrtBinaryLoadFromData(const void* image, size_t bytes, const aclrtBinaryLoadOptions*,
                                 aclrtBinHandle* binary) {
  if (image == nullptr || binary == nullptr) return ACL_ERROR_INVALID_PARAM;
  const std::string_view elf(static_cast<const char*>(image), bytes);
  std::string error;
  auto loaded = KernelImage::Load(std::string(elf), error);
  if (loaded == nullptr) {
    std::fprintf(stderr, "npusan: cannot load a kernel image: %s\n", error.c_str());
    return ACL_ERROR_RT_PARAM_INVALID;
  }
  Runtime& runtime = Runtime::Get();
  const auto lock = runtime.Lock();
  runtime.kernels.binaries[*binary = runtime.NewHandle()] = {
      std::move(loaded),
      Manifest::FromText(npusan::FindSection(elf, npusan::probes::kManifestSection).value_or(""))};
  return ACL_SUCCESS;
}

aclError aclrtBinaryLoadFromFile(const char* path, aclrtBinaryLoadOptions* options,
                                 aclrtBinHandle* binary) {
  std::ostringstream contents;
  if (path == nullptr) return ACL_ERROR_INVALID_PARAM;
  if (!(contents << std::ifstream(path, std::ios::binary).rdbuf()))
    return ACL_ERROR_RT_PARAM_INVALID;
  const std::string image = contents.str();
  return aclrtBinaryLoadFromData(image.data(), image.size(), options, binary);
}

aclrtBinary aclrtCreateBinary(const void* image, size_t bytes) {
  if (image == nullptr) return nullptr;
  Runtime& runtime = Runtime::Get();
  const auto lock = runtime.Lock();
  aclrtBinary created = runtime.NewHandle();
  runtime.kernels.created[created] = {static_cast<const char*>(image), bytes};
  return created;
}

aclError aclrtDestroyBinary(aclrtBinary created) {
  const auto lock = Runtime::Get().Lock();
  return Runtime::Get().kernels.created.erase(created) != 0 ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM;
}

aclError aclrtBinaryLoad(aclrtBinary created, aclrtBinHandle* binary) {
  auto lock = Runtime::Get().Lock();
  const auto& images = Runtime::Get().kernels.created;
  const std::string_view image = images.contains(created) ? images.at(created) : std::string_view();
  lock.unlock();
  return aclrtBinaryLoadFromData(image.data(), image.size(), nullptr, binary);
}

aclError aclrtBinaryUnLoad(aclrtBinHandle handle) {
  if (handle == nullptr) return ACL_ERROR_INVALID_PARAM;
  const auto lock = Runtime::Get().Lock();
  auto& kernels = Runtime::Get().kernels;
  const auto binary = kernels.binaries.extract(handle);
  if (binary.empty()) return ACL_ERROR_RT_PARAM_INVALID;
  std::erase_if(kernels.functions, [&](const auto& entry) {
    return entry.second->image == binary.mapped().image.get();
  });
  std::erase_if(kernels.stubs,
                [&](const auto& entry) { return !kernels.functions.contains(entry.second); });
  return ACL_SUCCESS;
}

aclError aclrtBinaryGetFunction(aclrtBinHandle binary, const char* name,
                                aclrtFuncHandle* function) {
  if (name == nullptr) return ACL_ERROR_INVALID_PARAM;
  return FindFunction(binary, function, [name](std::string_view symbol) { return symbol == name; });
}

aclError aclrtBinaryGetFunctionByEntry(aclrtBinHandle binary, uint64_t tiling_key,
                                       aclrtFuncHandle* function) {
  return FindFunction(binary, function, [=](std::string_view symbol) {
    return npusan::HasTilingKey(symbol, tiling_key);
  });
}

aclError aclrtGetFunctionAddr(aclrtFuncHandle handle, void** cube_entry, void** vector_entry) {
  const auto function = FunctionOf(handle);
  if (function == nullptr || cube_entry == nullptr || vector_entry == nullptr)
    return ACL_ERROR_INVALID_PARAM;
  *cube_entry = reinterpret_cast<void*>(function->cube_entry);
  *vector_entry = reinterpret_cast<void*>(function->vector_entry);
  return ACL_SUCCESS;
}

aclError aclrtGetFunctionName(aclrtFuncHandle handle, uint32_t capacity, char* name) {
  const auto function = FunctionOf(handle);
  if (function == nullptr || name == nullptr || function->kernel.name.size() >= capacity)
    return ACL_ERROR_INVALID_PARAM;
  name[function->kernel.name.copy(name, capacity)] = '\0';
  return ACL_SUCCESS;
}

aclError aclrtGetFunctionAttribute(aclrtFuncHandle handle, aclrtFuncAttribute attribute,
                                   int64_t* value) {
  const auto function = FunctionOf(handle);
  if (function == nullptr || value == nullptr) return ACL_ERROR_INVALID_PARAM;
  const uint32_t cubes = function->kernel.cubes_per_block;
  const uint32_t vectors = function->kernel.vectors_per_block;
  switch (attribute) {
    case ACL_FUNC_ATTR_KERNEL_TYPE:
      *value = cubes == 0     ? ACL_KERNEL_TYPE_VECTOR
               : vectors == 0 ? ACL_KERNEL_TYPE_CUBE
                              : ACL_KERNEL_TYPE_MIX;
      return ACL_SUCCESS;
    case ACL_FUNC_ATTR_KERNEL_RATIO:
      *value = cubes << 16 | vectors;
      return ACL_SUCCESS;
    case ACL_FUNC_ATTR_KERNEL_SCHED_MODE:
      *value = function->kernel.has_batch_mode ? 1 : 0;
      return ACL_SUCCESS;
  }
  return ACL_ERROR_INVALID_PARAM;
}

aclError aclrtFunctionGetParamCount(const void* handle, size_t* count) {
  const auto function = FunctionOf(handle);
  if (function == nullptr || count == nullptr) return ACL_ERROR_INVALID_PARAM;
  *count = function->kernel.parameters.size();
  return ACL_SUCCESS;
}

aclError aclrtFunctionGetParamInfo(const void* handle, size_t index, size_t* offset,
                                   size_t* bytes) {
  const auto function = FunctionOf(handle);
  if (function == nullptr || index >= function->kernel.parameters.size())
    return ACL_ERROR_INVALID_PARAM;
  if (offset != nullptr) *offset = function->kernel.parameters[index].first;
  if (bytes != nullptr) *bytes = function->kernel.parameters[index].second;
  return ACL_SUCCESS;
}

rtError_t rtDevBinaryRegister(const rtDevBinary_t* image, void** binary) {
  if (image == nullptr) return ACL_ERROR_RT_PARAM_INVALID;
  return aclrtBinaryLoadFromData(image->data, image->length, nullptr, binary);
}

rtError_t rtRegisterAllKernel(const rtDevBinary_t* image, void** binary) {
  return rtDevBinaryRegister(image, binary);
}

rtError_t rtFunctionRegister(void* binary, const void* stub, const char*, const void* name,
                             uint32_t) {
  aclrtFuncHandle function = nullptr;
  const aclError status = aclrtBinaryGetFunction(binary, static_cast<const char*>(name), &function);
  const auto lock = Runtime::Get().Lock();
  if (status == ACL_SUCCESS) Runtime::Get().kernels.stubs[stub] = function;
  return status;
}
