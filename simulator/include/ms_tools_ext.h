// Programs include the mstx client with or without its folder.
#pragma once

#include "mstx/ms_tools_ext.h"
