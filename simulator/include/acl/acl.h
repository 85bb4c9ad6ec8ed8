// The AscendCL interface, declared from its documented ABI. Models and single operators are left
// out.
#pragma once

#include "acl_rt.h"
