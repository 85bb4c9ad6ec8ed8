// The part of the AscendCL interface that the simulator serves, declared from its documented ABI.
#pragma once

#include "acl_queries.h"
#include "acl_rt.h"
