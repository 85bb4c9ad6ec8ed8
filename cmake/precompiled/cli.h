// The system headers that the command line includes.
#pragma once

#include <CLI/CLI.hpp>

#include "product.h"
