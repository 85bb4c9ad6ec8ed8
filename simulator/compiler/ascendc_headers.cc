#include "simulator/compiler/ascendc_headers.h"

#include <fstream>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/system/files.h"

namespace npusan::compiler {
namespace {

namespace fs = std::filesystem;

// The kernel's view of the tiling records that the library declares with macros for the host.
std::string TilingStructs(const fs::path& advanced_api) {
  std::set<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(advanced_api)) {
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
  return absl::StrCat("#pragma once\n#include <cstdint>\n#pragma pack(push, 8)\n",
                      "namespace AscendC::tiling {\n", structs, "}\n#pragma pack(pop)\n", usings);
}

absl::StatusOr<fs::path> FindRoot(const fs::path& folder) {
  for (const char* below : {".", "asc", "x86_64-linux/asc", "aarch64-linux/asc"}) {
    if (fs::exists(folder / below / "include/kernel_operator.h")) {
      return fs::canonical(folder / below);
    }
  }
  return absl::InvalidArgumentError(
      folder.string() +
      " has no include/kernel_operator.h or asc/include/kernel_operator.h; give --ascendc a CANN "
      "installation or a checkout of asc-devkit");
}

}  // namespace

absl::StatusOr<AscendcHeaders> PrepareAscendc(const fs::path& folder, const fs::path& scratch) {
  const auto root = FindRoot(folder);
  if (!root.ok()) return root.status();
  const fs::path advanced_api = *root / "include/adv_api";
  const fs::path extra = scratch / "ascendc";
  fs::create_directories(extra / "kernel_tiling");
  NPUSAN_RETURN_IF_ERROR(
      WriteFile(extra / "kernel_tiling/kernel_tiling.h", TilingStructs(advanced_api)));
  // An installation calls the advanced API "lib".
  fs::create_directory_symlink(advanced_api, extra / "lib");
  fs::create_directories(extra / "forwarding/lib");
  NPUSAN_RETURN_IF_ERROR(WriteFile(extra / "forwarding/lib/matmul_intf.h",
                                   "#include \"adv_api/matmul/matmul_intf.h\"\n"));

  AscendcHeaders headers{
      {"-D__MSTX_DFX_REPORT__",
       "-fdebug-prefix-map=" + (extra / "lib").string() + "=" + advanced_api.string()},
      {*root / "include", *root / "impl", extra}};
  for (const fs::path& path : {*root, *root / "include", *root / "include/basic_api", advanced_api,
                               *root / "include/c_api", *root / "include/utils",
                               *root / "impl/basic_api", extra, extra / "forwarding"}) {
    headers.flags.push_back("-isystem" + path.string());
  }
  return headers;
}

}  // namespace npusan::compiler
