// Included ahead of every source in this folder. The functions of calls.def are written here under
// their public names but linked with a prefix, which leaves those names to layers/layer.cc.
#pragma once

#define NPUSAN_PRAGMA(text) _Pragma(#text)
#define NPUSAN_CALL(id, name, ...) NPUSAN_PRAGMA(redefine_extname name npusan_##name)
#define NPUSAN_ALIAS NPUSAN_CALL
#define NPUSAN_ANNOTATION(...)
#include "common/host/calls.def"
