// Arithmetic on a sweep's dimensions, such as "2 * rows" and "rows % 8 == 0".
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "simulator/cases/field.h"

namespace npusan::sweep {

using Variables = std::map<std::string, int64_t>;

// Has C's + - * / %, comparisons, && and ||, and min, max and ceil_div. Nothing if it divides by
// zero or overflows. Refuses a text that is no formula, whatever the values.
std::optional<int64_t> Evaluate(const operators::Field& formula, const Variables& variables);

}  // namespace npusan::sweep
