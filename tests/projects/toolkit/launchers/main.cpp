#include "aclrtlaunch_fill.h"
#include "aclrtlaunch_note_int32_t.h"
#include "check_fill.h"

// The value makes a round trip through the user's part of the workspace.
int main(int argc, char**) {
  return CheckFill(argc, [](aclrtStream stream, void* out, FillTiling tiling) {
    constexpr size_t kSystemBytes = 16 << 20;
    void* workspace = nullptr;
    aclrtMalloc(&workspace, kSystemBytes + 4, ACL_MEM_MALLOC_HUGE_FIRST);
    if (ACLRT_LAUNCH_KERNEL(note_int32_t)(1, stream, tiling.value, workspace, nullptr) != 0) return;
    aclrtSynchronizeStream(stream);
    aclrtMemcpy(&tiling.value, 4, static_cast<char*>(workspace) + kSystemBytes, 4,
                ACL_MEMCPY_DEVICE_TO_HOST);
    aclrtFree(workspace);
    ACLRT_LAUNCH_KERNEL(fill)(1, stream, out, &tiling);
  });
}
