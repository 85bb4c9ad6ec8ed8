#include "simulator/operators/host_compiler.h"

#include <unistd.h>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/symbols/demangle.h"
#include "simulator/cases/refusal.h"
#include "simulator/compiler/header_cache.h"
#include "simulator/compiler/toolchain.h"

namespace npusan::operators {
namespace {

namespace fs = std::filesystem;
using compiler::operator+;  // NOLINT(misc-unused-using-decls): the check misses operators.
using compiler::Words;

constexpr size_t kMostCachedObjects = 1024;

// The vendor's libraries have the old string ABI.
Words CommonFlags() {
  return {"-std=c++17",
          "-O0",
          "-w",
          "-fPIC",
          "-ffunction-sections",
          "-fdata-sections",
          "-fno-access-control",
          "-D_GLIBCXX_USE_CXX11_ABI=0"};
}

Words Clang() {
  return Words{compiler::LlvmTool("clang++"), "-fno-strict-return", "-Wno-everything"} +
         CommonFlags();
}

// What the tool said, if it failed.
std::optional<std::string> Failure(const Words& words, const fs::path& log) {
  const auto child = Spawn({words, {}, log});
  if (!child.ok()) return std::string(child.status().message());
  if (WaitFor(*child) == 0) return std::nullopt;
  return ReadFile(log).value_or("");
}

std::set<fs::path> OwnHeaders(absl::string_view text) {
  std::set<fs::path> headers;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    if (!absl::StartsWith(line, "# 1 \"") || !absl::EndsWith(line, "\" 1")) continue;
    std::string name;
    absl::CUnescape(line.substr(5, line.size() - 8), &name);
    headers.insert(fs::path(name).lexically_normal());
  }
  return headers;
}

}  // namespace

fs::path HostCodeFolder() {
  return compiler::RuntimeFolder() / "include/npusan/operator/host_code";
}

HostCompiler::HostCompiler(fs::path installation, Words flags, fs::path scratch)
    : installation_(std::move(installation)),
      flags_(std::move(flags)),
      scratch_(std::move(scratch)),
      cache_(compiler::CacheFolder("npusan-objects")) {
  fs::create_directories(scratch_);
  for (const char* folder : {"include",
                             "include/op_common",
                             "include/op_common/op_host",
                             "include/exe_graph",
                             "include/tiling",
                             "include/external",
                             "include/base/context_builder",
                             "include/aclnn",
                             "include/graph",
                             "include/base",
                             "include/toolchain",
                             "pkg_inc",
                             "pkg_inc/base",
                             "pkg_inc/op_common",
                             "pkg_inc/op_common/op_host",
                             "pkg_inc/runtime",
                             "pkg_inc/profiling",
                             "include/experiment/metadef",
                             "include/experiment/platform",
                             "include/experiment/slog",
                             "include/experiment/runtime",
                             "include/ascendc",
                             "ascendc/include/highlevel_api",
                             "asc/include"}) {
    flags_.push_back("-isystem" + (installation_ / folder).string());
  }
}

HostCompiler::~HostCompiler() {
  if (!cache_) return;
  std::error_code ignored;
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(*cache_, ignored)) {
    entries.emplace_back(entry.last_write_time(ignored), entry.path());
  }
  std::ranges::sort(entries, std::greater());
  for (size_t i = kMostCachedObjects; i < entries.size(); ++i)
    fs::remove(entries[i].second, ignored);
}

fs::path HostCompiler::NewName() { return scratch_ / absl::StrCat(++count_); }

const Words& HostCompiler::PrecompiledHeader() {
  std::call_once(is_precompiled_, [&] {
    const fs::path header = HostCodeFolder() / "common.h", file = scratch_ / "common.pch";
    precompiled_ =
        Failure(Clang() + flags_ +
                    Words{"-fpch-instantiate-templates", "-xc++-header", header, "-o", file},
                scratch_ / "common.log")
            ? Words{"-include", header}
            : Words{"-include-pch", file};
  });
  return precompiled_;
}

HostCompiler::Object HostCompiler::Compile(const fs::path& source, const Words& flags) {
  const std::string name = NewName();
  const Words command = Clang() + flags + flags_ + Words{source};
  if (auto errors = Failure(
          command + Words{"-include", HostCodeFolder() / "common.h", "-E", "-o", name + ".ii"},
          name + ".log")) {
    return {.errors = *std::move(errors)};
  }
  const std::string text = Must(ReadFile(name + ".ii"));
  std::error_code absent;
  fs::remove(name + ".ii", absent);
  Object object{name + ".o", "", OwnHeaders(text)};
  const std::string tool =
      absl::StrCat(absl::StrJoin(Clang(), " "),
                   fs::last_write_time(command[0], absent).time_since_epoch().count());
  const std::hash<std::string> hash;
  const fs::path entry =
      cache_.value_or(scratch_) /
      absl::StrCat(absl::Hex(hash(text)), "-", absl::Hex(hash(tool + text)), "-", text.size());
  // Another run may evict the entry, so it is copied.
  if (fs::copy_file(entry, object.file, absent)) {
    fs::last_write_time(entry, fs::file_time_type::clock::now(), absent);
    return object;
  }
  const Words output{"-c", "-o", object.file};
  if (auto errors = Failure(command + PrecompiledHeader() + output, name + ".log")) {
    // The vendor builds with GCC, which is slower here but takes more, such as arithmetic on void*.
    const Words gcc{"g++", "-fpermissive", "-include", HostCodeFolder() / "common.h"};
    if (Failure(gcc + CommonFlags() + flags + flags_ + Words{source} + output, name + ".log")) {
      return {.errors = *std::move(errors)};
    }
  }
  if (cache_) WriteFile(entry, Must(ReadFile(object.file))).IgnoreError();
  return object;
}

Words HostCompiler::Libraries() const {
  const fs::path libraries = installation_ / "lib64";
  // The old kind of run path also serves the libraries that the vendor's open.
  Words words{"-Wl,--allow-shlib-undefined,--disable-new-dtags,--as-needed", "-Xlinker",
              "-rpath=" + libraries.string(), "-ldl", "-pthread"};
  for (const char* name : {"tiling_api", "rt2_registry", "ops_base", "opp_registry", "exe_graph",
                           "metadef", "register", "graph_base", "graph", "platform",
                           "error_manager", "unified_dlog", "ascendalog", "mmpa", "c_sec"}) {
    for (const char* ending : {".so", ".a"}) {
      const fs::path file = libraries / absl::StrCat("lib", name, ending);
      if (!fs::exists(file)) continue;
      words.push_back(file);
      break;
    }
  }
  return words;
}

std::set<std::string> HostCompiler::Link(const Words& objects, const fs::path& program) {
  const Words options{
      "-Wl,--gc-sections,--no-demangle,--error-limit=0,--allow-multiple-definition"};
  const auto errors =
      Failure(compiler::Linker(program) + objects + options + Libraries(), scratch_ / "link.log");
  if (!errors) return {};
  std::set<std::string> missing;
  for (const absl::string_view line : absl::StrSplit(*errors, '\n')) {
    if (absl::StrContains(line, "error: undefined "))
      missing.emplace(line.substr(line.rfind(' ') + 1));
  }
  if (missing.empty()) throw Refusal("cannot link the operator's host code: " + *errors);
  return missing;
}

fs::path HostCompiler::Stubs(const std::set<std::string>& symbols) {
  std::string code = "void npusan_lacks(const char*);\n";
  size_t count = 0;
  for (const std::string& symbol : symbols) {
    absl::StrAppend(&code, "void stub", ++count, "(void) __asm__(\"", symbol, "\");\nvoid stub",
                    count, "(void) { npusan_lacks(\"", absl::CEscape(Demangled(symbol)),
                    "\"); }\n");
  }
  const std::string name = NewName();
  Must(WriteFile(name + ".c", code));
  Must(compiler::RunTool(
      {compiler::LlvmTool("clang"), "-fPIC", "-c", name + ".c", "-o", name + ".o"}, scratch_));
  return name + ".o";
}

}  // namespace npusan::operators
