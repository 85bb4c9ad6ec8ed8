#include "simulator/compiler/separate_code.h"

#include <set>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "simulator/compiler/image.h"

namespace npusan::compiler {
namespace {

namespace fs = std::filesystem;

// A package is this mark, a line with the sizes of its parts, and the parts: the manifest and the
// bitcode for vector and cube cores. The mark finds it in an object and in an archive alike.
constexpr std::string_view kMark = "\x7fnpusan device code\x01";
using Package = std::array<std::string, 3>;

absl::Status FindPackages(const fs::path& file, std::set<Package>& packages) {
  const auto bytes = ReadFile(file);
  if (!bytes.ok()) return bytes.status();
  for (size_t at = bytes->find(kMark); at != std::string::npos; at = bytes->find(kMark, at)) {
    const size_t line = at + kMark.size();
    at = std::min(bytes->find('\n', line), bytes->size() - 1) + 1;
    std::istringstream sizes(bytes->substr(line, at - line));
    Package package;
    for (std::string& part : package) {
      size_t size = 0;
      if (!(sizes >> size) || size > bytes->size() - at) {
        return absl::InvalidArgumentError("the device code in " + file.string() + " is damaged");
      }
      part = bytes->substr(at, size);
      at += size;
    }
    packages.insert(std::move(package));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<fs::path> PackDeviceCode(const Manifest& manifest, const fs::path& folder) {
  const Package package{manifest.ToText(), ReadFile(ObjectOf(Pass::kVector, folder)).value_or(""),
                        ReadFile(ObjectOf(Pass::kCube, folder)).value_or("")};
  std::string head(kMark), parts;
  for (const std::string& part : package) {
    absl::StrAppend(&head, " ", part.size());
    parts += part;
  }
  NPUSAN_RETURN_IF_ERROR(WriteFile(folder / "package", head + "\n" + parts));
  NPUSAN_RETURN_IF_ERROR(Embed(folder / "package", "", folder / "package.o"));
  return folder / "package.o";
}

absl::StatusOr<Words> LinkDeviceCode(const std::vector<fs::path>& inputs, const fs::path& folder) {
  std::set<Package> packages;
  for (const fs::path& input : inputs) NPUSAN_RETURN_IF_ERROR(FindPackages(input, packages));
  if (packages.empty()) return Words{};

  const auto linked = [&](Pass pass) { return folder / (NameOf(pass) + ".bc"); };
  ImagePlan plan{.compiler = [&](Pass pass) { return Compiler() + Words{linked(pass)}; },
                 .is_source = false,
                 .symbol = kLinkedImageSymbol,
                 .folder = folder};
  std::set<std::string> roots, tensor_roots;
  std::map<Pass, Words> modules;
  for (const Package& package : packages) {
    const Manifest manifest = Manifest::FromText(package[0]);
    plan.manifest.auto_sync |= manifest.auto_sync;
    roots.insert(manifest.library_roots.begin(), manifest.library_roots.end());
    tensor_roots.insert(manifest.tensor_roots.begin(), manifest.tensor_roots.end());
    for (const Pass pass : {Pass::kVector, Pass::kCube}) {
      const fs::path file = folder / absl::StrCat(NameOf(pass), modules[pass].size(), ".bc");
      NPUSAN_RETURN_IF_ERROR(WriteFile(file, package[pass == Pass::kVector ? 1 : 2]));
      modules[pass].push_back(file);
    }
  }
  plan.manifest.library_roots.assign(roots.begin(), roots.end());
  plan.manifest.tensor_roots.assign(tensor_roots.begin(), tensor_roots.end());
  for (const auto& [pass, files] : modules) {
    NPUSAN_RETURN_IF_ERROR(
        RunTool(Words{LlvmTool("llvm-link"), "-o", linked(pass)} + files, folder));
  }
  const auto image = BuildImage(plan);
  if (!image.ok()) return image.status();
  return Words{*image};
}

}  // namespace npusan::compiler
