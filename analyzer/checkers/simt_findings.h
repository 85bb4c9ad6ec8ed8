// What the checkers say about SIMT threads.
#pragma once

#include "analyzer/finding.h"

namespace npusan {

// Sets the message and the fix of a race between two threads of one launch.
void DescribeThreadRace(const Conflict& conflict, Finding& finding);

// The fix for a race between two threads of one block, whose accesses are in program order.
std::string OrderThreads(const Touch& first, const Touch& second);
// Whether two threads race on one line in a way that no barrier of a block can fix.
bool IsBeyondBarriers(const Conflict& conflict);

// Ends the message of a finding about threads with examples of them, and a count of the rest.
void NameThreads(Finding& finding);

}  // namespace npusan
