// Shows the findings that have one cause as one.
#pragma once

#include "analyzer/report/results.h"

namespace npusan {

// Call this last. Merging, suppressions and baselines work on the parts, so what they match does
// not depend on which parts a run happens to have. Only parts in the same state are joined.
void GroupByCause(Results& results);

}  // namespace npusan
