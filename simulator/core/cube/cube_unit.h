// What the parts of the cube unit share.
#pragma once

#include <cstring>
#include <vector>

#include "simulator/core/memory/execution.h"

namespace npusan::simulator {

// Each returns false for types that it lacks.
bool ExecuteMmad(Execution& execution);
bool ExecuteFixpipe(Execution& execution);
bool ExecuteImageLoad(Execution& execution);

// Replaces `elements` with the data of access `index`, as they are in memory.
template <typename Element>
void ReadElements(Execution& execution, size_t index, std::vector<Element>& elements) {
  const Bytes data = execution.Read(index);
  elements.resize(data.size() / sizeof(Element));
  std::memcpy(elements.data(), data.data(), elements.size() * sizeof(Element));
}

template <typename Element>
void WriteElements(Execution& execution, const std::vector<Element>& elements) {
  execution.Write(std::as_bytes(std::span(elements)));
}

}  // namespace npusan::simulator
