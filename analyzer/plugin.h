// What a plug-in includes. docs/plugins.md walks through one.
#pragma once

#include <vector>

#include "analyzer/checker.h"
#include "analyzer/host_event.h"
#include "analyzer/host_wording.h"
#include "analyzer/sync_wording.h"
#include "analyzer/tensor_fault.h"
#include "analyzer/undefined_use.h"
#include "analyzer/wording.h"
#include "common/isa/chip.h"
#include "npusan/plugin_interface.h"

// The interface passes standard types, so both sides must lay them out alike.
#if defined(_LIBCPP_VERSION)
#define NPUSAN_STANDARD_LIBRARY "libc++"
#elif _GLIBCXX_USE_CXX11_ABI && !defined(_GLIBCXX_DEBUG)
#define NPUSAN_STANDARD_LIBRARY "libstdc++"
#else
#define NPUSAN_STANDARD_LIBRARY "libstdc++ with its old or debug layout"
#endif
#define NPUSAN_PLUGIN_VERSION NPUSAN_PLUGIN_INTERFACE " for " NPUSAN_STANDARD_LIBRARY

// Write this once in a plug-in, with a CheckerInfo for each of its checkers.
#define NPUSAN_PLUGIN(...)                                                        \
  extern "C" [[gnu::visibility("default")]] const char* npusan_plugin_version() { \
    return NPUSAN_PLUGIN_VERSION;                                                 \
  }                                                                               \
  extern "C" [[gnu::visibility("default")]] void npusan_plugin_checkers(          \
      std::vector<::npusan::CheckerInfo>* checkers) {                             \
    *checkers = {__VA_ARGS__};                                                    \
  }
