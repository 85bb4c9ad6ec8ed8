// What a plug-in includes. docs/plugins.md walks through one.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "analyzer/checker.h"
#include "npusan/plugin_interface.h"

namespace npusan {

// The value of each of a checker's options, by name.
using Settings = std::map<std::string, std::string>;

struct CheckerInfo {
  struct Option {
    std::string name;
    std::string value;  // Unless the user gives another.
    std::string help;
  };

  std::string name;  // As in the Kinds that it reports.
  std::string help;
  std::vector<Option> options;
  // Called once for each trace, maybe from several threads at once. Throws to refuse the settings.
  std::unique_ptr<Checker> (*make)(Findings&, const Settings&) = nullptr;
};

}  // namespace npusan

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
