// Joins the findings of a sweep's runs. One fault shows in many shapes, with other sizes each time.
#pragma once

#include <map>
#include <set>

#include "analyzer/report/results.h"
#include "simulator/sweep/choice.h"

namespace npusan::sweep {

// The same for one fault in every shape: its kind and the lines that are at fault.
std::string GroupName(const Result& finding);

struct FindingGroup {
  Chosen smallest;
  Result finding;  // As that shape shows it.
  std::set<Point> points;
  std::set<uint64_t> keys;
};

// By name. The order in which runs are added does not matter.
using FindingGroups = std::map<std::string, FindingGroup>;

void AddFindings(const Chosen& shape, const std::vector<Result>& findings, FindingGroups& groups);

}  // namespace npusan::sweep
