// The options of `npusan cc` that `npusan run` and `npusan case` take too.
#pragma once

#include <string>
#include <vector>

#include "cli/commands.h"

namespace npusan::cli {

struct BuildArguments {
  std::string ascendc;
  std::string architecture;
  std::string auto_sync;
  std::vector<std::string> folders;
  std::vector<std::string> definitions;
  std::vector<std::string> library_folders;
  std::vector<std::string> libraries;

  // Those that compiling needs.
  std::vector<Option> Options() {
    return {{"--ascendc", &ascendc, "As for cc"},
            {"--npu-arch", &architecture, "As for cc"},
            {"--cce-auto-sync", &auto_sync, "As for cc"},
            {"-I", &folders, "As for cc"},
            {"-D", &definitions, "As for cc"}};
  }

  std::vector<std::string> Flags() const {
    std::vector<std::string> words;
    const auto add = [&](const std::string& option, const std::vector<std::string>& values) {
      for (const std::string& value : values) {
        if (!value.empty()) words.push_back(option + value);
      }
    };
    add("--ascendc=", {ascendc});
    add("--npu-arch=", {architecture});
    add("--cce-auto-sync=", {auto_sync});
    add("-I", folders);
    add("-D", definitions);
    add("-L", library_folders);
    add("-l", libraries);
    return words;
  }
};

}  // namespace npusan::cli
