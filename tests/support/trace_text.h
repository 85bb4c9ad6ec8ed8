// All that a trace holds as text, in a form that does not follow the wording of any command.
#pragma once

#include <string>

#include "analyzer/report/report.h"

namespace npusan::testing {

std::string EventsText(const Trace& trace);
// A line for each finding, with its kind and the source lines that it cites.
std::string FindingsText(const Report& report);

}  // namespace npusan::testing
