#include "cli/commands.h"

namespace npusan::cli {

std::vector<Command> AllCommands() {
  return {
#if NPUSAN_RECORDER
      RunCommand(),   RecordCommand(),  DoctorCommand(),
#endif
      CheckCommand(), MergeCommand(),
#if NPUSAN_RECORDER && NPUSAN_SIMULATOR
      SweepCommand(),
#endif
#if NPUSAN_SIMULATOR
      CcCommand(),    ToolkitCommand(), CaseCommand(),
#endif
      InfoCommand(),  DumpCommand(),    MemoryCommand(), DiffCommand(), ExportCommand(),
  };
}

}  // namespace npusan::cli
