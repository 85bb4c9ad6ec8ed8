// Finds values that an instruction, a call of Ascend C or a launch does not take, or that are cut
// on their way there.
#pragma once

#include "analyzer/checker.h"

namespace npusan {

// For an instruction that touches memory. Returns whether an operand is at fault, which then
// accounts for where its accesses land.
bool CheckParameters(const Event& event, Findings& findings);
void CheckWrittenTwice(const Event& event, Findings& findings);
// A vector instruction whose mask is empty touches nothing, but its addresses must lie in UB.
void CheckIdleAddresses(const Event& event, Findings& findings);

// For the notes of these names. `origin` is where the value was cut.
void ReportCutOperand(const Event& note, const Instruction& instruction, const Site* origin,
                      Findings& findings);
void CheckLibraryArgument(const Event& note, Findings& findings);
void ReportLaunchBounds(const Event& note, Findings& findings);

// Returns whether the call is a launch that the runtime refused for its parameters.
bool CheckRefusedLaunch(const Site& call, int32_t status, Findings& findings);

// "the source gap".
std::string OperandName(const Instruction& instruction, size_t position);

}  // namespace npusan
