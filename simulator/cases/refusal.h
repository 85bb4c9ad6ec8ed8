// Reading a case is mostly checks, many calls deep, so this folder throws when one fails. The
// command prints the message and exits with the status for bad usage.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "absl/status/statusor.h"

namespace npusan::operators {

struct Refusal : std::runtime_error {
  using runtime_error::runtime_error;
};

inline void Must(const absl::Status& status) {
  if (!status.ok()) throw Refusal(std::string(status.message()));
}

template <typename Value>
Value Must(absl::StatusOr<Value> result) {
  Must(result.status());
  return *std::move(result);
}

}  // namespace npusan::operators
