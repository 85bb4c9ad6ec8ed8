#include <string>

#include "acl/acl_rt_compile.h"
#include "check_fill.h"

namespace {

constexpr char kSource[] = R"(#include "parts/tiling.h"
namespace kernels {
template <typename T> __global__ __vector__ void fill(__gm__ T* out, Tiling tiling) {
  for (int i = 0; i < tiling.count; i += STEP) out[i] = tiling.value;
}
})";

// Without STEP the source is wrong. Returns the status, and prints the log.
aclError Compile(aclrtcProg& program, const char* option) {
  const char* header = "struct Tiling { int count, value; };";
  const char* header_name = "parts/tiling.h";
  aclrtcCreateProg(&program, kSource, "fill.cpp", 1, &header, &header_name);
  for (const char* name : {"kernels::fill<int>", "&kernels::fill<float>"}) {
    aclrtcAddNameExpr(program, name);
  }
  const aclError status = aclrtcCompileProg(program, 1, &option);
  size_t bytes = 0;
  aclrtcGetCompileLogSize(program, &bytes);
  std::string log(bytes, '?');
  aclrtcGetCompileLog(program, &log[0]);
  std::printf("status %d: %s\n", status, log.c_str());
  return status;
}

}  // namespace

int main(int argc, char**) {
  aclrtcProg program = nullptr;
  if (Compile(program, "--npu-arch=dav-2201") == ACL_SUCCESS) return 1;
  aclrtcDestroyProg(&program);
  if (Compile(program, "-DSTEP=1") != ACL_SUCCESS) return 1;
  size_t bytes = 0;
  aclrtcGetBinDataSize(program, &bytes);
  std::vector<char> image(bytes);
  aclrtcGetBinData(program, image.data());
  const char* name = nullptr;
  if (aclrtcGetLoweredName(program, "kernels::fill<char>", &name) == ACL_SUCCESS) return 1;
  aclrtcGetLoweredName(program, "kernels::fill<int>", &name);
  return CheckFill(argc, [&](aclrtStream stream, void* out, FillTiling tiling) {
    aclrtBinHandle binary = nullptr;
    aclrtFuncHandle fill = nullptr;
    aclrtBinaryLoadFromData(image.data(), bytes, nullptr, &binary);
    aclrtBinaryGetFunction(binary, name, &fill);
    void* arguments[] = {&out, &tiling};
    aclrtLaunchKernelWithArgsArray(fill, 1, stream, nullptr, arguments);
  });
}
