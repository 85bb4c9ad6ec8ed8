// Calls RowSum through its generated aclnn pair.
#include <cstdio>
#include <vector>

#include "acl/acl.h"
#include "aclnn_row_sum.h"

namespace {

aclTensor* Upload(const std::vector<float>& values, const std::vector<int64_t>& shape, void*& data) {
  const size_t bytes = values.size() * sizeof(float);
  aclrtMalloc(&data, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(data, bytes, values.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE);
  return aclCreateTensor(shape.data(), shape.size(), ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND, shape.data(), shape.size(), data);
}

}  // namespace

int main() {
  constexpr int kRows = 2, kColumns = 65;
  aclrtStream stream = nullptr;
  aclInit(nullptr);
  aclrtSetDevice(0);
  aclrtCreateStream(&stream);
  std::vector<float> sums(kRows);
  void *x_data = nullptr, *y_data = nullptr;
  aclTensor* x = Upload(std::vector<float>(kRows * kColumns, 1), {kRows, kColumns}, x_data);
  aclTensor* y = Upload(sums, {kRows}, y_data);

  uint64_t workspace_bytes = 0;
  aclOpExecutor* executor = nullptr;
  if (aclnnRowSumGetWorkspaceSize(x, 2.0, y, &workspace_bytes, &executor) != 0 ||
      aclnnRowSum(nullptr, workspace_bytes, executor, stream) != 0) {
    return 1;
  }
  aclrtSynchronizeStream(stream);
  const size_t bytes = sums.size() * sizeof(float);
  aclrtMemcpy(sums.data(), bytes, y_data, bytes, ACL_MEMCPY_DEVICE_TO_HOST);
  std::printf("sums: %g %g\n", sums[0], sums[1]);

  aclDestroyTensor(x);
  aclDestroyTensor(y);
  aclrtFree(x_data);
  aclrtFree(y_data);
  aclrtDestroyStream(stream);
  aclrtResetDevice(0);
  aclFinalize();
}
