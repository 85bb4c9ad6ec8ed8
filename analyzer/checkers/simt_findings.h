// What the checkers say about SIMT threads.
#pragma once

#include "analyzer/checkers/initcheck/undefined_flow.h"
#include "analyzer/finding.h"

namespace npusan {

// Sets the message and the fix of a race between two threads of one launch.
void DescribeThreadRace(const Conflict& conflict, Finding& finding);

// The lanes of a warp's access that use undefined bytes, given by position in its packed data. A
// load that only copies counts if all that it reads is undefined.
uint32_t LanesUsingUndefined(const Event& event, const Undefined& parts);

// Ends the message of a finding about threads with examples of them, and a count of the rest.
void NameThreads(Finding& finding);

}  // namespace npusan
