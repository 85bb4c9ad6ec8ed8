// Makes an npusan whose one command is `record`. The analyzer, which the others need, takes too
// long to compile a second time for the test on aarch64.
#include "cli/commands.h"

namespace npusan::cli {

std::vector<Command> AllCommands() { return {RecordCommand()}; }

}  // namespace npusan::cli
