// A source is compiled for the host and for each kind of core that its kernels use. The device
// objects are linked into one ELF image, which the host object embeds and hands to the runtime.
#include "simulator/compiler/driver.h"

#include <iostream>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "common/host/manifest.h"
#include "common/process/process.h"
#include "common/system/files.h"
#include "probes/page_pool.h"
#include "simulator/compiler/ascendc_headers.h"
#include "simulator/compiler/overlay.h"

namespace npusan::compiler {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

Words operator+(Words a, const Words& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

// A running tool. Its messages are held back, so that an error is shown once and not per pass.
class Job {
 public:
  Job(Command command, const fs::path& log) : log_(log) {
    command.error_file = log;
    child_ = Spawn(command);
  }

  absl::Status Finish(bool show_warnings) {
    if (!child_.ok()) return child_.status();
    const bool failed = WaitFor(*child_) != 0;
    if (failed || show_warnings) std::cerr << ReadFile(log_).value_or("");
    return failed ? absl::AbortedError("the build failed") : absl::OkStatus();
  }
  void Abandon() {
    if (child_.ok()) WaitFor(*child_);
  }

 private:
  fs::path log_;
  absl::StatusOr<pid_t> child_;
};

class Builder {
 public:
  Builder(const Options& options, fs::path scratch, AscendcHeaders ascendc)
      : options_(options), scratch_(std::move(scratch)), ascendc_(std::move(ascendc)) {}

  absl::Status Run() {
    Words objects;
    for (const fs::path& source : options_.sources) {
      const fs::path folder = scratch_ / std::to_string(objects.size());
      fs::create_directory(folder);
      const auto parts = Compile(source, folder);
      if (!parts.ok()) return parts.status();
      objects = objects + *parts;
      if (options_.compile_only) {
        const fs::path output =
            options_.output.empty() ? source.filename().replace_extension(".o") : options_.output;
        NPUSAN_RETURN_IF_ERROR(RunTool(Words{NPUSAN_LLD, "-r", "-o", output} + *parts));
      }
    }
    if (options_.compile_only) return absl::OkStatus();
    return RunTool(Linker(options_.output.empty() ? "a.out" : options_.output) + objects +
                   options_.link_words +
                   Words{"-Wl,-rpath," + runtime_.string(), "-lnpusan_launch", "-lascendcl",
                         "-lnpusan_aicore", "-ldl", "-pthread"});
  }

 private:
  absl::Status RunTool(const Words& words) { return Job({words}, scratch_ / "log").Finish(true); }

  Words Linker(const fs::path& output) const {
    return {NPUSAN_CLANG, "--ld-path=" NPUSAN_LLD, "-L" + runtime_.string(), "-o", output};
  }

  Words Compiler(const fs::path& source, const Overlay& overlay) const {
    return Words{NPUSAN_CLANG,           "-c",
                 "-std=c++17",           "-O1",
                 "-gline-tables-only",   "-fPIC",
                 "-fsigned-char",        "-fno-optimize-sibling-calls",
                 "-Wno-c++11-narrowing", "-ivfsoverlay",
                 overlay.description} +
           options_.compile_flags + Words{"-isystem" + headers_.string()} + ascendc_.flags +
           Words{"-xc++", source};
  }

  Job StartPass(const Words& compiler, const std::string& pass, const fs::path& folder,
                const std::string& image_symbol = "") const {
    const bool is_cube = pass == "cube";
    Words words = compiler + Words{"-D__NPU_ARCH__=2201",
                                   "-D__CCE_AICORE__=220",
                                   "-D__CCE__=1",
                                   "-D__NPU_DEVICE__",
                                   is_cube ? "-D__DAV_C220_CUBE__" : "-D__DAV_C220_VEC__",
                                   is_cube ? "-D__DAV_CUBE__" : "-D__DAV_VEC__",
                                   "-include",
                                   headers_ / "npusan/prelude.h",
                                   "-fpass-plugin=" + (runtime_ / "libnpusan_plugin.so").string(),
                                   "-fno-delete-null-pointer-checks",
                                   "-fno-strict-aliasing",
                                   "-Wno-non-pod-varargs",
                                   "-Wno-missing-template-arg-list-after-template-kw",
                                   "-o",
                                   folder / (pass + ".o")};
    if (pass != "host") {
      words = words + Words{"-fno-omit-frame-pointer",
                            "-mno-omit-leaf-frame-pointer",
                            "-fno-vectorize",
                            "-fno-slp-vectorize",
                            "-fno-unroll-loops",
                            "-mllvm",
                            "-sink-common-insts=false",
                            "-mllvm",
                            "-hoist-common-insts=false",
                            "-mllvm",
                            "-simplifycfg-merge-cond-stores=false"};
    }
    return {{words,
             {{"NPUSAN_PASS", pass},
              {"NPUSAN_IMAGE", image_symbol},
              {"NPUSAN_MANIFEST", folder / (pass + ".kernels")}}},
            folder / (pass + ".log")};
  }

  // Returns the objects that stand for `source`.
  absl::StatusOr<Words> Compile(const fs::path& source, const fs::path& folder) {
    const auto overlay = MakeOverlay(source, options_.include_folders, folder);
    if (!overlay.ok()) return overlay.status();
    const Words compiler = Compiler(source, *overlay);
    const fs::path host_object = folder / "host.o";
    if (!overlay->has_device_code && source.extension() != ".asc") {
      NPUSAN_RETURN_IF_ERROR(RunTool(compiler + Words{"-o", host_object}));
      return Words{host_object};
    }
    // One source may be built twice into a program, with different definitions.
    const std::string key =
        absl::StrCat(fs::absolute(source).string(), " ", options_.output.string());
    const std::string symbol = absl::StrCat("__npusan_image_", std::hash<std::string>()(key));
    Job host = StartPass(compiler, "host", folder, symbol);
    const absl::Status device = BuildImage(compiler, folder, symbol);
    if (!device.ok()) {
      host.Abandon();
      return device;
    }
    NPUSAN_RETURN_IF_ERROR(host.Finish(true));
    return Words{host_object, folder / "image.o"};
  }

  absl::Status BuildImage(const Words& compiler, const fs::path& folder,
                          const std::string& symbol) {
    NPUSAN_RETURN_IF_ERROR(StartPass(compiler, "vector", folder).Finish(false));
    Manifest manifest = Manifest::FromText(ReadFile(folder / "vector.kernels").value_or(""));
    manifest.auto_sync = options_.auto_sync;
    manifest.library_roots = ascendc_.library_roots + Words{headers_};
    Words objects{folder / "vector.o"};
    if (std::ranges::any_of(manifest.kernels, &Manifest::Kernel::cubes_per_block)) {
      NPUSAN_RETURN_IF_ERROR(StartPass(compiler, "cube", folder).Finish(false));
      objects.push_back(folder / "cube.o");
    }
    std::string script = absl::StrCat("SECTIONS { ", probes::kManifestSection, " 0 (INFO) : {");
    for (const unsigned char byte : manifest.ToText())
      absl::StrAppend(&script, " BYTE(", +byte, ")");
    NPUSAN_RETURN_IF_ERROR(
        WriteFile(folder / "manifest.ld", script + " } } INSERT AFTER .comment"));
    NPUSAN_RETURN_IF_ERROR(RunTool(Linker(folder / "image") + objects +
                                   Words{"-shared", "-nostartfiles", "-Wl,--no-undefined", "-T",
                                         folder / "manifest.ld", "-lnpusan_aicore"}));
    std::ostringstream assembly;
    assembly << ".section .rodata\n.balign 16\n";
    for (const char* end : {"_start", "_end"}) {
      assembly << ".globl " << symbol << end << "\n.hidden " << symbol << end << '\n';
    }
    assembly << symbol << "_start:\n.incbin " << folder / "image" << '\n'
             << symbol << "_end:\n.section .note.GNU-stack,\"\",%progbits\n";
    NPUSAN_RETURN_IF_ERROR(WriteFile(folder / "image.s", assembly.str()));
    return RunTool({NPUSAN_CLANG, "-c", folder / "image.s", "-o", folder / "image.o"});
  }

  const Options& options_;
  fs::path scratch_;
  AscendcHeaders ascendc_;
  fs::path runtime_ = InstallRoot() / "lib/npusan/simulator";
  fs::path headers_ = runtime_ / "include";
};

}  // namespace

absl::Status Build(const Options& options) {
  const auto scratch = ScratchFolder::Make();
  if (!scratch.ok()) return scratch.status();
  absl::StatusOr<AscendcHeaders> ascendc = AscendcHeaders();
  if (!options.ascendc.empty()) ascendc = PrepareAscendc(options.ascendc, scratch->path());
  if (!ascendc.ok()) return ascendc.status();
  return Builder(options, scratch->path(), *std::move(ascendc)).Run();
}

}  // namespace npusan::compiler
