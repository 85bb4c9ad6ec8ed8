#include "check_fill.h"

extern "C" void LaunchFill(void* stream, void* out, FillTiling tiling);

int main(int argc, char**) {
  const int status = CheckFill(argc, LaunchFill);
  aclrtBinHandle image = nullptr;
  aclrtFuncHandle fill = nullptr;
  return status != 0 || aclrtBinaryLoadFromFile(IMAGE, nullptr, &image) != ACL_SUCCESS ||
         aclrtBinaryGetFunction(image, "fill", &fill) != ACL_SUCCESS;
}
