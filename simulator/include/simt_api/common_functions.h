// The SIMT prelude has all that this header stands for.
#pragma once

#include "device_types.h"
