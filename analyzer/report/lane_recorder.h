// Follows a replay, and draws each race and deadlock when it is first seen.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "analyzer/checker.h"
#include "analyzer/report/lanes.h"

namespace npusan {

// The drawings of one replay, by the places that they are about.
class LaneBook {
 public:
  // The blank drawing of a race, or without `other` of a deadlock. Null if there is one already.
  Lanes* Start(const Site& site, const Site* other);
  std::optional<Lanes> Of(const Finding& finding) const;

 private:
  std::map<std::pair<uint32_t, uint32_t>, Lanes> drawings_;
};

std::unique_ptr<Checker> MakeLaneRecorder(LaneBook& book);

}  // namespace npusan
