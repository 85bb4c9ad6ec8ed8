#include "acl/acl.h"
#include "securec.h"

// C++ would refuse this variable's name.
int HasDevice(void) {
  uint32_t new = 0;
  return aclrtGetDeviceCount(&new) == ACL_SUCCESS && new > 0;
}
