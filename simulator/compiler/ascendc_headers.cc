#include "simulator/compiler/ascendc_headers.h"

#include <iostream>

#include "absl/strings/str_replace.h"
#include "common/system/files.h"
#include "simulator/compiler/ascendc_hooks.h"
#include "simulator/compiler/tiling_structs.h"

namespace npusan::compiler {
namespace {

namespace fs = std::filesystem;

std::string Including(const fs::path& header) { return "#include \"" + header.string() + "\"\n"; }

absl::Status WriteHeader(const fs::path& file, std::string_view text) {
  fs::create_directories(file.parent_path());
  return WriteFile(file, text);
}

}  // namespace

absl::StatusOr<fs::path> FindAscendc(const fs::path& folder) {
  for (const char* below : {".", "asc", "x86_64-linux/asc", "aarch64-linux/asc"}) {
    if (std::error_code absent; fs::exists(folder / below / "include/kernel_operator.h", absent)) {
      return fs::canonical(folder / below);
    }
  }
  return absl::InvalidArgumentError(
      folder.string() +
      " has no include/kernel_operator.h or asc/include/kernel_operator.h; give --ascendc a CANN "
      "installation or a checkout of asc-devkit");
}

absl::Status ForwardHeader(const AscendcHeaders& headers, const fs::path& name) {
  // An installation keeps these names of older releases.
  const fs::path link =
      headers.links / absl::StrReplaceAll(name.string(), {{"lib/matrix/", "lib/"},
                                                          {"tiling/matrix/", "tiling/matmul/"}});
  std::error_code ignored;
  if (headers.links.empty() || name.is_absolute() ||
      name.string().find("..") != std::string::npos || !fs::is_regular_file(link, ignored) ||
      fs::exists(headers.forwarding / name)) {
    return absl::OkStatus();
  }
  return WriteHeader(headers.forwarding / name, Including(fs::canonical(link)));
}

absl::StatusOr<AscendcHeaders> PrepareAscendc(const fs::path& folder, const fs::path& scratch) {
  const auto root = FindAscendc(folder);
  if (!root.ok()) return root.status();
  const fs::path include = *root / "include";
  const fs::path advanced_api = include / "adv_api";
  const fs::path tiling = include / "utils/tiling";
  const fs::path forwarding = scratch / "forwarding";
  const fs::path links = scratch / "links";
  AscendcHeaders headers{
      .flags = {"-D__MSTX_DFX_REPORT__"},
      .library_roots = {include, *root / "impl", forwarding, links},
      .tensor_roots = {include / "basic_api", *root / "impl/basic_api", links / "impl"},
      .forwarding = forwarding,
      .links = links};
  fs::create_directories(links / "ascendc/host_api");
  fs::create_directories(forwarding / "tiling");
  fs::create_directory_symlink(advanced_api, links / "lib");
  fs::create_directory_symlink(advanced_api, links / "tiling");
  fs::create_directory_symlink(*root / "impl/basic_api", links / "impl");
  fs::create_directory_symlink(tiling, links / "ascendc/host_api/tiling");
  fs::create_directory_symlink(tiling / "platform", forwarding / "tiling/platform");
  const std::pair<fs::path, std::string> generated[] = {
      {"kernel_tiling/kernel_tiling.h", TilingStructs(advanced_api)},
      {"kernel_tiling.h", Including("kernel_tiling/kernel_tiling.h")},
      {"lib/matmul_intf.h", Including(advanced_api / "matmul/matmul_intf.h")},
      {"tiling/template_argument.h", Including(tiling / "template_argument.h")}};
  for (const auto& [name, text] : generated) {
    NPUSAN_RETURN_IF_ERROR(WriteHeader(forwarding / name, text));
  }
  for (const char* name :
       {"utils/debug/asc_aicore_printf_impl.h", "utils/debug/asc_aicore_dump_impl.h",
        "utils/debug/asc_aicore_time_impl.h", "utils/debug/npu_arch_2201/asc_debug_utils_impl.h",
        "basic_api/dav_c220/kernel_operator_sys_var_impl.h"}) {
    if (fs::exists(*root / "impl" / name))
      headers.files_to_rewrite.push_back(*root / "impl" / name);
  }
  if (auto hooked = AddHooks(*root); hooked.ok()) {
    headers.hooked = *std::move(hooked);
    headers.flags.emplace_back("-DNPUSAN_HAS_TENSOR_HOOKS");
  } else if (fs::exists(include / "basic_api/kernel_tpipe.h")) {
    std::cerr << "npusan: warning: the queues and buffers of this release of Ascend C will not be "
                 "checked, because "
              << hooked.status().message() << '\n';
  }
  std::vector<fs::path> folders{*root,
                                include,
                                include / "basic_api",
                                advanced_api,
                                include / "c_api",
                                include / "utils",
                                *root / "impl/basic_api",
                                forwarding,
                                links};
  if (const fs::path installation = root->parent_path(); root->filename() == "asc") {
    folders.push_back(installation / "include");
    folders.push_back(folder / "tools/mstx/include/mstx");
    headers.host_libraries = installation / "lib64";
  }
  for (const fs::path& path : folders) headers.flags.push_back("-isystem" + path.string());
  return headers;
}

}  // namespace npusan::compiler
