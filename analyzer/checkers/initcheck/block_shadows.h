// What initcheck knows of GM, for a replay that enters what scouts have found.
#pragma once

#include <span>

#include "analyzer/checker.h"
#include "analyzer/checkers/initcheck/origins.h"

namespace npusan {

class BlockShadows {
 public:
  virtual ~BlockShadows() = default;

  // Null for memory that counts as defined.
  virtual Shadow* ShadowOf(const Buffer& block) = 0;
  virtual Origins& origins() = 0;
};

// One of `checkers` must be initcheck.
BlockShadows& FindShadows(std::span<Checker* const> checkers);

}  // namespace npusan
