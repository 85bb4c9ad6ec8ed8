// The SIMT prelude has all that this header stands for.
#pragma once

#include "../../printing.h"
