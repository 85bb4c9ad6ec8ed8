// Another name that programs include.
#pragma once

#include "acl_rt.h"
