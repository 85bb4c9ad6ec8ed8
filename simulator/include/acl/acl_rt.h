// The runtime interface of AscendCL.
#pragma once

#include "acl_base.h"
#include "acl_devices.h"
#include "acl_events.h"
#include "acl_faults.h"
#include "acl_graphs.h"
#include "acl_kernels.h"
#include "acl_memory.h"
#include "acl_sharing.h"
#include "acl_streams.h"
#include "acl_transfers.h"
