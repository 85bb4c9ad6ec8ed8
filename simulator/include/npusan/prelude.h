// Stands in for the vendor's compiler. `npusan cc` puts it ahead of every Ascend C source.
#pragma once

#define NPUSAN_EPILOGUE <npusan/epilogue.h>

// Device headers use these without including them.
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "builtin_support.h"
#include "compiler_names.h"
#include "enums.h"
#include "launch.h"
#include "qualifiers.h"
#include "scalar_helpers.h"

// Generated from the instruction table.
#include "npusan/builtins.h"

#include "control_builtins.h"
#include "cube_builtins.h"
#include "internal_builtins.h"
#include "system_builtins.h"
#include "tensor_reports.h"
#include "vector_builtins.h"

// These use the builtins.
#include "printing.h"
#include "scoped_operands.h"
#include "tensor_hooks.h"
