// A thread that reads the buffers back while the program's own threads are blocked or about to die:
// when the collector asks, and at a signal that would end the process. It also times launches.
#pragma once

namespace npusan::recorder {

// Once in each process.
void StartMonitor();

}  // namespace npusan::recorder
