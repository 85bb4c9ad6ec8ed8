#include "acl/acl.h"
#include "library.h"

// Exits with what the library makes of 7.
int main() {
  int number = 7;
  void* device = nullptr;
  aclrtSetDevice(0);
  aclrtMalloc(&device, sizeof number, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(device, sizeof number, &number, sizeof number, ACL_MEMCPY_HOST_TO_DEVICE);
  Launch(static_cast<int*>(device));
  aclrtSynchronizeDevice();
  aclrtMemcpy(&number, sizeof number, device, sizeof number, ACL_MEMCPY_DEVICE_TO_HOST);
  return number;
}
