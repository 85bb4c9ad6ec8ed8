// The built-in checkers.
#pragma once

#include <memory>

#include "analyzer/checker.h"

namespace npusan {

std::unique_ptr<Checker> MakeMemcheck(Findings& findings);
std::unique_ptr<Checker> MakeUnusedMemoryCheck(Findings& findings);
std::unique_ptr<Checker> MakeRacecheck(Findings& findings);
std::unique_ptr<Checker> MakeInitcheck(Findings& findings);
std::unique_ptr<Checker> MakeSynccheck(Findings& findings);
std::unique_ptr<Checker> MakeSimtSynccheck(Findings& findings);
// Reports under the names of memcheck and synccheck.
std::unique_ptr<Checker> MakeHostcheck(Findings& findings);

}  // namespace npusan
