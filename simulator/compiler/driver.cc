// A source is compiled for the host and for each kind of core that its kernels use. The device
// objects are linked into one ELF image, which the host object embeds and hands to the runtime.
#include "simulator/compiler/driver.h"

#include <atomic>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "simulator/compiler/ascendc_headers.h"
#include "simulator/compiler/image.h"
#include "simulator/compiler/launchers.h"
#include "simulator/compiler/link.h"
#include "simulator/compiler/overlay.h"
#include "simulator/compiler/separate_code.h"

namespace npusan::compiler {
namespace {

namespace fs = std::filesystem;

// On aarch64 only full debug information gives the size of a struct that is passed by value.
#ifdef __aarch64__
constexpr bool kNeedsDebugTypes = true;
#else
constexpr bool kNeedsDebugTypes = false;
#endif

// Removes from make rules the files below `folder`, and the empty rules that -MP gives them.
std::string WithoutFilesIn(const fs::path& folder, std::string rules) {
  const std::string start = absl::StrReplaceAll(folder.string(), {{" ", "\\ "}}) + '/';
  for (size_t at = rules.find(start); at != std::string::npos; at = rules.find(start, at)) {
    rules.erase(at, rules.find_first_of(" \n", at + start.size()) - at);
  }
  return rules;
}

// Builds the objects that stand for one source.
class SourceBuilder {
 public:
  SourceBuilder(const Options& options, const AscendcHeaders& ascendc, const Source& source,
                fs::path folder)
      : options_(options),
        ascendc_(ascendc),
        source_(source.path),
        language_(source.language),
        folder_(std::move(folder)) {}

  // Writes files that all sources share, so it must end before any Run begins.
  absl::Status Prepare() {
    fs::create_directory(folder_);
    const auto overlay =
        MakeOverlay(source_, options_.include_folders, options_.forced_includes, ascendc_, folder_);
    if (!overlay.ok()) return overlay.status();
    overlay_ = *overlay;
    if (language_ == Language::kByContents) {
      language_ = overlay_.has_device_code ? Language::kDevice : Language::kCpp;
    }
    if (options_.simt && !overlay_.simd_evidence.empty()) {
      return absl::InvalidArgumentError(
          overlay_.simd_evidence +
          ", but for dav-3510 the simulator runs only SIMT kernels, not its register-based SIMD "
          "code; SIMD code that also suits an Ascend 910B builds with --npu-arch=dav-2201");
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Words> Run() const {
    if (options_.goal == Goal::kImage) {
      NPUSAN_RETURN_IF_ERROR(BuildKernels());
      NPUSAN_RETURN_IF_ERROR(WriteDependencies());
      return Words{};
    }
    Words objects{ObjectOf(Pass::kHost, folder_)};
    if (language_ == Language::kDevice) {
      NPUSAN_RETURN_IF_ERROR(MakeLaunchers());
      const auto device = options_.separate_device_code ? CompileToBitcode() : CompileToImage();
      if (!device.ok()) return device.status();
      objects.push_back(*device);
    } else {
      NPUSAN_RETURN_IF_ERROR(
          RunTool(PlainCompiler(Pass::kHost) + Words{"-o", objects[0]}, folder_));
    }
    NPUSAN_RETURN_IF_ERROR(WriteDependencies());
    if (options_.goal == Goal::kLinked) return objects;
    const fs::path whole =
        options_.goal == Goal::kObjects ? output() : folder_ / (source_.filename().string() + ".o");
    NPUSAN_RETURN_IF_ERROR(
        RunTool(Words{LlvmTool("ld.lld"), "-r", "-o", whole} + objects, folder_));
    return Words{whole};
  }

  // Device code comes once for each kind of core, so that a compiler cache sees all of it.
  absl::StatusOr<std::string> Text() const {
    std::vector<Words> commands;
    if (language_ != Language::kDevice) {
      commands.push_back(PlainCompiler(Pass::kHost));
    } else {
      commands.push_back(DeviceCompiler(Pass::kHost));
      if (options_.default_cubes == 0 ? options_.default_vectors == 0
                                      : options_.default_vectors != 0) {
        commands.push_back(DeviceCompiler(Pass::kCube));
      }
    }
    std::string text;
    const fs::path part = folder_ / "text";
    for (const Words& command : commands) {
      NPUSAN_RETURN_IF_ERROR(RunTool(
          command + options_.text_flags + Words{"-Qunused-arguments", "-o", part}, folder_));
      text += ReadFile(part).value_or("");
    }
    NPUSAN_RETURN_IF_ERROR(WriteDependencies());
    return text;
  }

  absl::Status Preprocess() const {
    return RunTool(DeviceCompiler(first_pass()) + Words{"-E", "-o", options_.output}, folder_);
  }

  absl::Status BuildKernels() const {
    NPUSAN_RETURN_IF_ERROR(BuildImage(PlanOfImage("__npusan_image")).status());
    fs::copy_file(folder_ / "image", output(), fs::copy_options::overwrite_existing);
    return absl::OkStatus();
  }

 private:
  // Where the object goes with -c.
  fs::path output() const {
    return options_.output.empty() ? source_.filename().replace_extension(".o") : options_.output;
  }

  fs::path DependenciesOf(Pass pass) const { return folder_ / (NameOf(pass) + ".d"); }

  Words PlainCompiler(Pass pass) const {
    const std::string language = language_ == Language::kC          ? "-xc"
                                 : language_ == Language::kAssembly ? "-xassembler-with-cpp"
                                                                    : "-xc++";
    Words words =
        Compiler() + Words{language == "-xc++" ? "-std=c++17" : "-std=gnu17",
                           "-fsigned-char",
                           "-Wno-c++11-narrowing",
                           options_.debug_types || kNeedsDebugTypes ? "-g" : "-gline-tables-only",
                           "-ivfsoverlay",
                           overlay_.description};
    if (const Words& flags = options_.dependency_flags; !flags.empty()) {
      words = words + flags + Words{"-MF", DependenciesOf(pass)};
      if (std::ranges::none_of(flags,
                               [](auto& flag) { return StartsWithOneOf(flag, {"-MT", "-MQ"}); })) {
        words = words + Words{"-MQ", output()};
      }
    }
    // An installation's own host headers come before the stand-ins.
    return words + options_.compile_flags +
           (pass == Pass::kHost ? options_.host_flags : options_.device_flags) +
           Words{"-isystem", headers_, "-isystem", headers_ / "acl"} + ascendc_.flags +
           Words{"-idirafter", headers_ / "stand_ins", language, source_};
  }

  // Code that is only for cube cores may not compile with a vector core's macros.
  Pass first_pass() const {
    return options_.default_cubes > options_.default_vectors ? Pass::kCube : Pass::kVector;
  }

  // The host pass has the device's macros too, because Ascend C does not compile without them.
  Words DeviceCompiler(Pass pass) const {
    const bool is_cube = (pass == Pass::kHost ? first_pass() : pass) == Pass::kCube;
    Words words = PlainCompiler(pass);
    // The prelude goes before any header that the user forces.
    const Words chip = options_.simt ? Words{"-include",
                                             headers_ / "npusan/simt/prelude.h",
                                             "-isystem",
                                             headers_ / "npusan/simt",
                                             "-D__NPU_ARCH__=3510",
                                             "-D__CCE_AICORE__=310",
                                             "-D__DAV_VEC__"}
                                     : Words{"-include",
                                             headers_ / "npusan/prelude.h",
                                             "-D__NPU_ARCH__=2201",
                                             "-D__CCE_AICORE__=220",
                                             is_cube ? "-D__DAV_C220_CUBE__" : "-D__DAV_C220_VEC__",
                                             is_cube ? "-D__DAV_CUBE__" : "-D__DAV_VEC__"};
    words.insert(words.begin() + 1, chip.begin(), chip.end());
    words = words + Words{"-D__CCE__=1",
                          "-D__NPU_DEVICE__",
                          pass == Pass::kHost ? "-DNPUSAN_HOST_PASS" : "-DNPUSAN_DEVICE_PASS",
                          absl::StrCat("-DNPUSAN_DEFAULT_CORES=", options_.default_cubes, ",",
                                       options_.default_vectors),
                          "-fno-delete-null-pointer-checks",
                          "-fno-strict-aliasing",
                          "-U_FORTIFY_SOURCE",  // It would hide copies from the plugin.
                          "-Wno-error",         // This clang warns of more than the vendor's.
                          "-Wno-non-pod-varargs",
                          "-Wno-missing-template-arg-list-after-template-kw"};
    if (!options_.launchers.empty()) words.emplace_back("-DNPUSAN_LIBRARY");
    // Kernels are found by name, and static ones of two files may meet in one image.
    if (options_.separate_device_code) words.emplace_back("-funique-internal-linkage-names");
    if (pass == Pass::kHost) return words;
    // The plugin reads from these checks which constants are cut, and then removes them.
    if (!options_.simt) {
      words = words + Words{"-fsanitize=implicit-integer-truncation",
                            "-fno-sanitize-trap=implicit-integer-truncation"};
    }
    // Only the host pass shows warnings. Call stacks are read from frame pointers.
    return words + Words{"-w", "-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer"};
  }

  // The host pass includes the launchers after the source.
  Words HostCompiler() const {
    if (options_.launchers.empty()) return DeviceCompiler(Pass::kHost);
    return DeviceCompiler(Pass::kHost) + Words{"-DNPUSAN_LAUNCHERS=<" + launchers_.string() + ">"};
  }

  // Macros make some kernels, so they are looked for in the preprocessed source.
  absl::Status MakeLaunchers() const {
    if (options_.launchers.empty()) return absl::OkStatus();
    const fs::path file = folder_ / "kernels.ii";
    NPUSAN_RETURN_IF_ERROR(RunTool(
        DeviceCompiler(Pass::kHost) + Words{"-E", "-P", "-w", "-Qunused-arguments", "-o", file},
        folder_));
    const auto text = ReadFile(file);
    if (!text.ok()) return text.status();
    return WriteLaunchers(FindLaunchers(*text), options_.launchers, launchers_);
  }

  // Inferring a type takes both kinds of core too.
  bool LikelyNeedsBothKinds() const {
    if (options_.default_cubes != 0) return options_.default_vectors != 0;
    return overlay_.names_cube_kernels ||
           (options_.default_vectors == 0 && !overlay_.names_vector_kernels);
  }

  Manifest EmptyManifest() const {
    return {.auto_sync = options_.auto_sync,
            .library_roots = ascendc_.library_roots + Words{headers_},
            .tensor_roots = ascendc_.tensor_roots};
  }

  ImagePlan PlanOfImage(const std::string& symbol) const {
    return {.compiler = [this](Pass pass) { return DeviceCompiler(pass); },
            .first = first_pass(),
            .start_both = LikelyNeedsBothKinds(),
            .manifest = EmptyManifest(),
            .symbol = symbol,
            .folder = folder_};
  }

  absl::StatusOr<fs::path> CompileToImage() const {
    // One source may be built twice into a program, with different definitions.
    const std::string key = fs::absolute(source_).string() + " " + fs::absolute(output()).string();
    const std::string symbol = absl::StrCat("__npusan_image_", std::hash<std::string>()(key));
    Job host = StartPass(HostCompiler(), Pass::kHost, folder_, symbol);
    auto image = BuildImage(PlanOfImage(symbol));
    if (image.ok()) NPUSAN_RETURN_IF_ERROR(host.Finish(true));
    return image;
  }

  absl::StatusOr<fs::path> CompileToBitcode() const {
    NPUSAN_RETURN_IF_ERROR(
        StartPass(HostCompiler(), Pass::kHost, folder_, kLinkedImageSymbol).Finish(true));
    const auto ratio = MatmulRatioFlags(ReadFacts(Pass::kHost, folder_));
    if (!ratio.ok()) return ratio.status();
    const auto start = [&](Pass pass) {
      return Job(
          {DeviceCompiler(pass) + *ratio +
           Words{"-emit-llvm", "-Xclang", "-disable-llvm-passes", "-o", ObjectOf(pass, folder_)}},
          folder_ / (NameOf(pass) + ".log"));
    };
    Job vector = start(Pass::kVector), cube = start(Pass::kCube);
    NPUSAN_RETURN_IF_ERROR(vector.Finish(false));
    NPUSAN_RETURN_IF_ERROR(cube.Finish(false));
    return PackDeviceCode(EmptyManifest(), folder_);
  }

  // Each pass may include other headers. Those that the driver generated will be gone.
  absl::Status WriteDependencies() const {
    std::string rules;
    for (const Pass pass : {Pass::kHost, Pass::kVector, Pass::kCube}) {
      rules += ReadFile(DependenciesOf(pass)).value_or("");
    }
    if (rules.empty()) return absl::OkStatus();
    return WriteFile(options_.dependency_file.empty() ? output().replace_extension(".d")
                                                      : options_.dependency_file,
                     WithoutFilesIn(folder_.parent_path(), rules));
  }

  const Options& options_;
  const AscendcHeaders& ascendc_;
  fs::path source_;
  Language language_;
  fs::path folder_;
  fs::path headers_ = RuntimeFolder() / "include";
  fs::path launchers_ = folder_ / "launchers.h";
  Overlay overlay_;
};

std::vector<absl::StatusOr<Words>> RunAll(const std::vector<SourceBuilder>& builders) {
  std::vector<absl::StatusOr<Words>> results(builders.size());
  std::atomic<size_t> next = 0;
  std::vector<std::thread> threads(
      std::min<size_t>(builders.size(), std::max(1U, std::thread::hardware_concurrency())));
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (size_t i = next++; i < builders.size(); i = next++) results[i] = builders[i].Run();
    });
  }
  for (std::thread& thread : threads) thread.join();
  return results;
}

// Calls use(builders, ascendc, scratch) with a builder for each source.
template <typename Use>
absl::Status WithBuilders(const Options& options, Use use) {
  const auto scratch = ScratchFolder::Make();
  if (!scratch.ok()) return scratch.status();
  absl::StatusOr<AscendcHeaders> ascendc = AscendcHeaders();
  if (!options.ascendc.empty()) ascendc = PrepareAscendc(options.ascendc, scratch->path());
  if (!ascendc.ok()) return ascendc.status();
  std::vector<SourceBuilder> builders;
  for (const Source& source : options.sources) {
    builders.emplace_back(options, *ascendc, source,
                          scratch->path() / std::to_string(builders.size()));
    NPUSAN_RETURN_IF_ERROR(builders.back().Prepare());
  }
  return use(builders, *ascendc, scratch->path());
}

absl::Status WriteTexts(const std::vector<SourceBuilder>& builders, const fs::path& output) {
  for (const SourceBuilder& builder : builders) {
    const auto text = builder.Text();
    if (!text.ok()) return text.status();
    if (!output.empty() && output != "-") return WriteFile(output, *text);
    std::cout << *text;
  }
  return absl::OkStatus();
}

absl::Status Answer(const Words& question) {
  if (question == Words{"--version"}) {
    std::cout << "npusan " NPUSAN_VERSION ", which stands in for bisheng" << '\n' << std::flush;
  }
  const auto child = Spawn({Words{LlvmTool("clang")} + question});
  if (!child.ok()) return child.status();
  return WaitFor(*child) == 0 ? absl::OkStatus() : absl::AbortedError("clang failed");
}

}  // namespace

absl::Status Build(const Options& options) {
  if (options.goal == Goal::kAnswer) return Answer(options.text_flags);
  if (options.goal == Goal::kLinkFlags) {
    std::cout << absl::StrJoin(SimulatorLinkFlags(), " ") << '\n';
    return absl::OkStatus();
  }
  return WithBuilders(options, [&](const std::vector<SourceBuilder>& builders,
                                   const AscendcHeaders& ascendc, const fs::path& scratch) {
    if (options.goal == Goal::kText) return WriteTexts(builders, options.output);
    Words objects;
    for (const absl::StatusOr<Words>& parts : RunAll(builders)) {
      if (!parts.ok()) return parts.status();
      objects = objects + *parts;
    }
    objects = objects + options.link_words;
    const fs::path output = options.output.empty() ? "a.out" : options.output;
    if (options.goal == Goal::kArchive) return Archive(objects, output, scratch);
    if (options.goal == Goal::kImage && builders.empty())
      return LinkImage(objects, output, scratch);
    if (options.goal != Goal::kLinked) return absl::OkStatus();
    return Link(objects, output, ascendc.host_libraries, scratch);
  });
}

absl::Status Preprocess(const Options& options) {
  return WithBuilders(options, [](auto& builders, auto&...) { return builders[0].Preprocess(); });
}

absl::Status BuildKernels(const Options& options) {
  return WithBuilders(options, [](auto& builders, auto&...) { return builders[0].BuildKernels(); });
}

}  // namespace npusan::compiler
