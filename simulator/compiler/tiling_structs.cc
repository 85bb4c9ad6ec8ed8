#include "simulator/compiler/tiling_structs.h"

#include <fstream>
#include <set>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace npusan::compiler {

namespace fs = std::filesystem;

std::string TilingStructs(const fs::path& advanced_api) {
  if (const fs::path installed = advanced_api / "kernel_tiling.h"; fs::exists(installed)) {
    return "#include \"" + installed.string() + "\"\n";
  }
  std::set<fs::path> files;
  std::error_code no_advanced_api;
  for (const auto& entry : fs::recursive_directory_iterator(advanced_api, no_advanced_api)) {
    if (entry.path().string().ends_with("tilingdata.h")) files.insert(entry.path());
  }
  std::string structs, usings;
  for (const fs::path& file : files) {
    std::ifstream in(file);
    for (std::string line; std::getline(in, line);) {
      std::vector<std::string> parts = absl::StrSplit(line, absl::ByAnyChar("(,);"));
      for (std::string& part : parts) absl::StripAsciiWhitespace(&part);
      parts.resize(4);
      if (parts[0] == "BEGIN_TILING_DATA_DEF") {
        absl::StrAppend(&structs, "struct ", parts[1], " {\n");
        absl::StrAppend(&usings, "using AscendC::tiling::", parts[1], ";\n");
      } else if (parts[0] == "TILING_DATA_FIELD_DEF_ARR") {
        absl::StrAppend(&structs, parts[1], " ", parts[3], "[", parts[2], "] = {};\n");
      } else if (parts[0].starts_with("TILING_DATA_FIELD_DEF")) {
        absl::StrAppend(&structs, parts[1], " ", parts[2], " = {};\n");
      } else if (parts[0] == "END_TILING_DATA_DEF") {
        structs += "};\n";
      }
    }
  }
  // A toolkit folder has a copy too, which #pragma once would not recognize.
  return absl::StrCat("#ifndef __TIKCFW_KERNEL_TILING_H_\n#define __TIKCFW_KERNEL_TILING_H_\n",
                      "#include <cstdint>\n#pragma pack(push, 8)\nnamespace AscendC::tiling {\n",
                      structs, "}\n#pragma pack(pop)\n", usings, "#endif\n");
}

}  // namespace npusan::compiler
