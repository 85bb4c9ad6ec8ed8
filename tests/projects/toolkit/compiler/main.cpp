#include "check_fill.h"

extern "C" int HasDevice();
extern "C" void LaunchFill(void* stream, void* out, FillTiling tiling);

int main(int argc, char**) { return HasDevice() != 0 ? CheckFill(argc, LaunchFill) : 1; }
