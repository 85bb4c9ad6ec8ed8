// The cases of a sweep that was given none. They are guesses: nothing in an operator says which
// shapes and contents are valid.
#pragma once

#include "simulator/cases/definition.h"
#include "simulator/cases/field.h"
#include "simulator/include/npusan/operator/host_code/wire.h"
#include "simulator/sweep/space.h"

namespace npusan::sweep {

struct Guess {
  operators::Field root;
  std::vector<Values> starts;  // Each has a value for each dimension.
};

// Whether the operator takes a case with fixed shapes.
using Takes = std::function<bool(const operators::Field&)>;

// Makes each extent of the tested calls a dimension, and keeps the relations that they show.
// Without a call that the operator takes, it tries the usual shapes of elementwise operators.
std::vector<Guess> GuessCases(const operators::Definition& definition,
                              const std::vector<wire::Call>& tested, const Takes& takes);

}  // namespace npusan::sweep
