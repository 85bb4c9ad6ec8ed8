#pragma once

// Multiplies a number in device memory by 6.
void Launch(int* number);
