// Each function that the headers declare stops the program with its name. These definitions are
// weak, so to serve a call it is enough to define it in another file of the runtime.
#include "simulator/chip/unsupported.h"

#define NPUSAN_DECLARED(name)                                        \
  extern "C" [[gnu::weak, gnu::visibility("default")]] void name() { \
    npusan::simulator::ExitForLackOf(#name);                         \
  }
#include "npusan/declared_calls.def"
