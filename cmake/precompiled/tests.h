// The system headers that the tests include.
#pragma once

#include "gmock/gmock.h"
#include "product.h"
