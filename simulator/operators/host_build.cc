#include "simulator/operators/host_build.h"

#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "simulator/cases/library.h"
#include "simulator/cases/parallel.h"
#include "simulator/cases/refusal.h"
#include "simulator/compiler/toolchain.h"

namespace npusan::operators {
namespace {

namespace fs = std::filesystem;
using compiler::operator+;  // NOLINT(misc-unused-using-decls): the check misses operators.
using compiler::Words;

fs::path HostLibraries(const Words& flags) {
  fs::path installation = InstallationOf(flags);
  for (const char* name : {"include/register/op_def_registry.h", "lib64/libopp_registry.so",
                           "include/base/context_builder/op_tiling_context_builder.h"}) {
    if (!installation.empty() && fs::exists(installation / name)) continue;
    throw Refusal(
        "an operator's host code needs the libraries of a CANN installation, which needs no NPU, "
        "but " +
        (installation.empty() ? "neither --ascendc nor ASCEND_HOME_PATH names one"
                              : installation.string() + " has no " + name) +
        "; without one, give the case its \"blocks\" and \"tiling\"");
  }
  return installation;
}

Words HostFlags(const fs::path& project, const fs::path& root, const BuildSettings& settings,
                const Words& user) {
  Words flags;
  std::vector<fs::path> folders{project};
  folders.insert(folders.end(), settings.dependencies.begin(), settings.dependencies.end());
  for (const fs::path& folder : folders) {
    flags.push_back("-I" + (folder / "op_host").string());
    if (root != project) flags.push_back("-I" + folder.parent_path().string());
  }
  flags = flags + settings.host_flags + Words{"-I" + (project / "op_kernel").string()};
  if (root != project) {
    // The build functions of the vendor's libraries give these to every operator.
    for (const char* folder : {"common/inc", "common/include", "utils/inc"}) {
      flags.push_back("-I" + (root / folder).string());
    }
    flags =
        Words{"-DLOG_CPP", "-DDISABLE_COMPILE_V1", "-DBUILD_OPEN_PROJECT",
              "-DOPS_UTILS_LOG_SUB_MOD_NAME=\"OP_TILING\"", "-DOPS_UTILS_LOG_PACKAGE_TYPE=\"\""} +
        flags;
  }
  for (const std::string& flag : user) {
    if (compiler::StartsWithOneOf(flag, {"-I", "-D"})) flags.push_back(flag);
  }
  return flags;
}

std::string FirstError(const std::string& errors) {
  const size_t at = std::min(errors.find("error: "), errors.size());
  const size_t start = errors.rfind('\n', at) + 1;
  return errors.substr(start, errors.find('\n', at) - start);
}

// A tiling template registers itself, so its absence would only change the tiling.
bool IsEssential(const fs::path& source) {
  const std::string text = ReadFile(source).value_or("");
  return absl::StrContains(text, "OP_ADD") || absl::StrContains(text, "TilingContext") ||
         absl::StrContains(source.filename().string(), "tiling");
}

void NoteLeftOut(const std::map<fs::path, std::string>& failures) {
  for (const auto& [source, errors] : failures) {
    std::cerr << "npusan: " << source.filename().string()
              << " is left out, because it does not compile: " << FirstError(errors) << '\n';
  }
}

}  // namespace

HostBuild::HostBuild(const fs::path& project, const Words& flags, const fs::path& scratch,
                     size_t jobs)
    : project_(project),
      root_(LibraryRoot(project)),
      scratch_(scratch),
      jobs_(jobs),
      settings_(ReadBuildSettings(project / "op_kernel/any", "")),
      compiler_(HostLibraries(flags), HostFlags(project, root_, settings_, flags), scratch) {
  const fs::path folder = project / "op_host";
  Paths own = HostSourcesIn(folder);
  if (own.empty()) throw Refusal(folder.string() + " has no sources");
  std::erase_if(own, [&](const fs::path& source) { return IsForAnotherChip(source, folder); });
  const auto failures = Add(own, {});
  for (const auto& [source, errors] : failures) {
    if (!IsEssential(source)) continue;
    std::cerr << errors;
    throw Refusal("the operator's host code does not compile: " + FirstError(errors));
  }
  NoteLeftOut(failures);
  Offer(folder);
  for (const fs::path& dependency : settings_.dependencies) {
    Offer(fs::exists(dependency / "op_host") ? dependency / "op_host" : dependency);
  }
  if (root_ == project_) return;
  for (const fs::path& shared : {root_ / "common/src", project_.parent_path() / "common/op_host"}) {
    Offer(shared);
  }
}

std::map<fs::path, std::string> HostBuild::Add(const Paths& sources, const Words& flags) {
  std::vector<HostCompiler::Object> objects(sources.size());
  ForEachInParallel(sources.size(), jobs_,
                    [&](size_t i) { objects[i] = compiler_.Compile(sources[i], flags); });
  for (const fs::path& source : sources) {
    seen_.insert(source);
    pool_.erase(source);
  }
  std::map<fs::path, std::string> failures;
  for (size_t i = 0; i < sources.size(); ++i) {
    if (objects[i].file.empty()) {
      failures[sources[i]] = objects[i].errors;
      continue;
    }
    objects_[sources[i]] = objects[i].file;
    // Another operator's header is a sign that its sources are needed.
    for (const fs::path& header : objects[i].headers) {
      const std::string name = header;
      const size_t host = name.rfind("/op_host/");
      if (host != std::string::npos && name.starts_with((root_ / "").string()) &&
          !name.starts_with((project_ / "").string())) {
        Offer(name.substr(0, host) + "/op_host");
      }
    }
  }
  return failures;
}

void HostBuild::Offer(const fs::path& folder) {
  if (!seen_.insert(folder).second) return;
  for (const fs::path& source : HostSourcesIn(folder)) {
    if (!seen_.contains(source)) pool_[source] = ReadFile(source).value_or("");
  }
}

bool HostBuild::AddRegistrations(const std::string& type, bool any_chip) {
  Paths sources;
  for (const auto& [source, text] : pool_) {
    if ((any_chip || !IsForAnotherChip(source, root_)) && MayRegister(text, type)) {
      sources.push_back(source);
    }
  }
  NoteLeftOut(Add(sources, {}));
  return !sources.empty();
}

fs::path HostBuild::Link(const std::string& main, const Words& flags) {
  const HostCompiler::Object start = compiler_.Compile(HostCodeFolder() / (main + ".h"), {"-xc++"});
  if (start.file.empty()) {
    throw Refusal("npusan cannot use the host libraries of " + installation().string() + ": " +
                  FirstError(start.errors));
  }
  fs::path program = scratch_ / main;
  for (;;) {
    Words objects{start.file};
    for (const auto& [source, object] : objects_) objects.push_back(object);
    const std::set<std::string> missing = compiler_.Link(objects, program);
    if (missing.empty()) return program;
    Paths sources;
    for (const auto& [source, text] : pool_) {
      const auto defines = [&text = text](const auto& symbol) { return MayDefine(text, symbol); };
      if (std::ranges::any_of(missing, defines)) sources.push_back(source);
    }
    if (!sources.empty()) {
      auto failures = Add(sources, flags);
      std::erase_if(failures,
                    [&](const auto& entry) { return IsForAnotherChip(entry.first, root_); });
      NoteLeftOut(failures);
      continue;
    }
    // Most of these are for other chips, and are never called.
    const auto rest = compiler_.Link(objects + Words{compiler_.Stubs(missing)}, program);
    if (rest.empty()) return program;
    throw Refusal("cannot link the operator's host code, which lacks " + *rest.begin());
  }
}

fs::path HostBuild::Server() { return Link("server", {}); }

fs::path HostBuild::Tests() {
  const fs::path folder = project_ / "tests/ut/op_host";
  Paths tests = HostSourcesIn(folder);
  std::erase_if(tests, [&](const fs::path& test) {
    return IsForAnotherChip(test, folder) ||
           !absl::StrContains(absl::AsciiStrToLower(test.filename().string()), "tiling");
  });
  Words flags{"-I" + HostCodeFolder().string()};
  for (const char* support : {"tests/ut/common", "tests/ut/framework_normal/common"}) {
    flags.push_back("-I" + (root_ / support).string());
    Offer(root_ / support);
  }
  const auto failures = Add(tests, flags);
  NoteLeftOut(failures);
  return failures.size() == tests.size() ? fs::path() : Link("tests", flags);
}

fs::path HostBuild::Definitions() {
  fs::path library = scratch_ / "definitions.so";
  Words words = compiler::Linker(library) + Words{"-shared", "-Wl,-z,lazy"};
  for (const auto& [source, object] : objects_) {
    if (absl::StrContains(Must(ReadFile(source)), "OP_ADD")) words.push_back(object);
  }
  // The definition of a custom operator shares its file with the tiling function.
  Must(compiler::RunTool(words + compiler_.Libraries(), scratch_));
  return library;
}

}  // namespace npusan::operators
