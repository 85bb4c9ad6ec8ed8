// The SIMT interface of the simulator, but for half types and cooperative groups.
#pragma once

#include "common_functions.h"
#include "device_functions.h"
#include "math_functions.h"
#include "vector_functions.h"
