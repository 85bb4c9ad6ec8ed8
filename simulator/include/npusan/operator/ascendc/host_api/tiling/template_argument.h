// The other name of this header.
#pragma once

#include <tiling/template_argument.h>
