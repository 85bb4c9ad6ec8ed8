#include "simulator/cases/operator_source.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/symbols/demangle.h"
#include "probes/page_pool.h"
#include "simulator/cases/library.h"
#include "simulator/cases/refusal.h"
#include "simulator/cases/sibling_headers.h"
#include "simulator/compiler/driver.h"
#include "simulator/compiler/source_files.h"
#include "simulator/compiler/source_rewriter.h"
#include "simulator/compiler/toolchain.h"

namespace npusan::operators {
namespace {

namespace fs = std::filesystem;
using compiler::operator+;
using compiler::Words;

constexpr char kTypeMacros[] = "-DNPUSAN_TYPE_MACROS";

// Outside comments and strings.
bool HasToken(std::string_view text, std::initializer_list<std::string_view> wanted) {
  for (size_t at = 0, end = 0; at < text.size(); at = end) {
    end = compiler::TokenEnd(text, at);
    if (compiler::IsOneOf(text.substr(at, end - at), wanted)) return true;
  }
  return false;
}

std::string WithoutArguments(const std::string& name) { return name.substr(0, name.find('<')); }

// The symbol of an extern "C" kernel has no namespace.
std::string UnqualifiedName(const Survey::Kernel& kernel) {
  return kernel.name.substr(kernel.name.rfind(':') + 1);
}

std::string NameOf(const Manifest::Kernel& kernel) {
  return Replaced(Replaced(Demangled(kernel.name), "(anonymous namespace)::", ""), " ", "");
}

}  // namespace

OperatorSource::OperatorSource(fs::path source, Words flags, fs::path scratch,
                               const Definition& definition)
    : source_(std::move(source)),
      flags_(std::move(flags)),
      scratch_(std::move(scratch)),
      host_(definition),
      settings_(ReadBuildSettings(source_, host_.name)) {
  Must(ReadFile(source_));
  own_flags_ = settings_.macros + settings_.kernel_folders +
               ForwardSiblingHeaders(source_, InstallationOf(flags_), scratch_);
  if (!compiler::HasEnding(source_, {".asc"})) AddFlag(kTypeMacros);
  if (settings_.auto_sync == std::set{false}) AddFlag("--cce-auto-sync=off");
}

void OperatorSource::Describe(const std::string& name, const ElementType& type,
                              const std::string& format) {
  const std::string upper = absl::AsciiStrToUpper(name);
  AddFlag("-DDTYPE_" + upper + "=" + std::string(type.cpp));
  AddFlag("-DORIG_DTYPE_" + upper + "=" + std::string(type.symbol));
  if (upper != format) AddFlag("-DFORMAT_" + upper + "=FORMAT_" + format);
}

// The source is a forced include of a file with `code`, so that it needs no edit.
compiler::Options OperatorSource::OptionsWith(const Words& flags, const std::string& records,
                                              const std::string& code,
                                              const fs::path& output) const {
  const fs::path support = compiler::RuntimeFolder() / "include/npusan/operator";
  const fs::path source = fs::absolute(source_).lexically_normal();
  Must(WriteFile(scratch_ / "records.h", records));
  Must(WriteFile(scratch_ / "entry.cpp", code));
  return Must(
      compiler::ParseOptions(Words{scratch_ / "entry.cpp", "-o", output, "-w", "-I", support, "-I",
                                   source.parent_path(), "-DTILING_KEY_VAR=" + KeyLiteral(key_),
                                   "-DASCENDC_TPL_KERNEL", "-DDETERMINISTIC_MODE=0"} +
                             own_flags_ + flags + flags_ +
                             Words{"-include", support / "operator.h", "-include",
                                   scratch_ / "records.h", "-include", source}));
}

std::string OperatorSource::Preprocess(const Words& flags) const {
  const fs::path output = scratch_ / "survey.ii";
  Must(compiler::Preprocess(
      OptionsWith(flags + Words{"-DNPUSAN_SURVEY"}, "NPUSAN_RECORDS\n", "", output)));
  return Must(ReadFile(output));
}

const Survey& OperatorSource::Examine(uint64_t key) {
  key_ = key;
  std::string text = Preprocess({});
  if (std::ranges::count(own_flags_, kTypeMacros) == 0 &&
      !absl::StrContains(text, "/kernel_type.h\"")) {
    AddFlag(kTypeMacros);
    text = Preprocess({});
  }
  survey_.emplace(text, key, key_values_);
  if (HasToken(survey_->sources, {"REGISTER_TILING_DEFAULT", "REGISTER_TILING_FOR_TILINGKEY"})) {
    survey_->ReadRegistrations(Preprocess({"-D__CHECK_FEATURE_AT_PRECOMPILE"}), key);
  }
  return *survey_;
}

bool OperatorSource::NeedsTypeOf(const std::string& name) const {
  const std::string upper = absl::AsciiStrToUpper(name);
  return std::ranges::any_of(Words{"DTYPE_" + upper, "ORIG_DTYPE_" + upper}, [&](auto& macro) {
    const auto defines = [&](const std::string& flag) {
      return flag.starts_with("-D" + macro + "=");
    };
    return std::ranges::none_of(own_flags_ + flags_, defines) &&
           !absl::StrContains(survey_->sources, "define " + macro + " ") &&
           HasToken(survey_->sources, {macro});
  });
}

std::set<uint64_t> OperatorSource::Keys() const {
  return survey_->template_key.declared() ? survey_->template_key.Keys() : survey_->keys;
}

bool OperatorSource::HasLostItsKeys() const {
  return !survey_->tests_key() && !survey_->template_key.declared() &&
         absl::StrContains(survey_->sources, "ORIG_DTYPE_") &&
         HasToken(compiler::WithLineFeeds(Must(ReadFile(source_))), {"TILING_KEY_IS"});
}

bool OperatorSource::MayLackItsKey(bool has_stored) const {
  // The test that names the key may be in code that this launch cannot reach.
  return !(has_stored && survey_->keys.contains(key_)) && !survey_->template_key.declared() &&
         HasToken(survey_->sources, {"TILING_KEY_IS", "TILING_KEY_VAR"});
}

bool OperatorSource::TestsKeyInDirectives() const {
  for (const absl::string_view line : absl::StrSplit(survey_->sources, '\n')) {
    const absl::string_view code = absl::StripLeadingAsciiWhitespace(line);
    if ((absl::StartsWith(code, "#if ") || absl::StartsWith(code, "#elif ")) &&
        (absl::StrContains(code, "TILING_KEY_IS") ||
         absl::StrContains(code, "TILING_KEY_VAR =="))) {
      return true;
    }
  }
  return false;
}

const Survey::Kernel* OperatorSource::FindKernel(const std::string& name) const {
  const std::vector<Survey::Kernel>& kernels = survey_->kernels;
  if (name.empty() && kernels.size() == 1) return kernels.data();
  const std::string wanted = name.empty() ? source_.stem().string() : WithoutArguments(name);
  auto found = std::ranges::find(kernels, wanted, &Survey::Kernel::name);
  if (found == kernels.end()) found = std::ranges::find(kernels, wanted, UnqualifiedName);
  return found == kernels.end() ? nullptr : &*found;
}

Words OperatorSource::KernelNames() const {
  Words names;
  for (const Survey::Kernel& kernel : survey_->kernels) names.push_back(kernel.name);
  if (names.empty()) throw Refusal(source_.string() + " defines no __global__ function");
  return names;
}

void OperatorSource::Choose(const Survey::Kernel& kernel, const std::string& arguments) {
  kernel_ = kernel;
  callee_ = kernel.name + arguments;
}

void OperatorSource::Choose(const Survey::Kernel& kernel, const TemplateKey::Instance& instance) {
  Choose(kernel, instance.arguments);
  instance_ = instance;
  // The source may test the key with #if.
  if (instance.key != key_) Examine(instance.key);
}

bool OperatorSource::is_operator() const {
  const Words& names = kernel_.parameters;
  if (names.size() < 2 || survey_->launches_kernels || survey_->marks_workspace) return false;
  const auto mentions = [&](size_t from_end, const char* word) {
    return absl::StrContains(absl::AsciiStrToLower(names[names.size() - from_end]), word);
  };
  if (!host_.ports.empty() && host_.ports.size() + 2 == names.size()) return true;
  return mentions(2, "work") && (survey_->reads_tiling || mentions(1, "tiling"));
}

std::string OperatorSource::StructOfKey(const std::string& usual) const {
  if (!instance_.tiling_struct.empty()) return instance_.tiling_struct;
  std::string type = survey_->default_struct.empty() ? InKernel(host_.RegisteredRecord(key_)) : "";
  if (type.empty()) type = usual;
  for (const auto& [condition, name] : survey_->conditional_structs) {
    type = absl::StrCat("std::conditional_t<(", condition, "), ", name, ", ",
                        type.empty() ? "void" : type, ">");
  }
  return type;
}

std::string OperatorSource::DefaultStruct() const {
  if (!survey_->default_struct.empty()) return survey_->default_struct;
  const std::string registered = host_.RegisteredRecord(std::nullopt);
  const Words records = host_.RecordNames();
  return InKernel(registered.empty() && records.size() == 1 ? records[0] : registered);
}

std::string OperatorSource::InKernel(const std::string& record) const {
  const auto found = survey_->defined_structs.find(record);
  return found == survey_->defined_structs.end() ? record : found->second;
}

std::string OperatorSource::ChooseStructs(const std::string& tiling_struct) {
  // What the kernel reads by name for this key is the best evidence of what the host gives it.
  const auto& read = survey_->structs_read;
  std::string usual = read.contains(key_) ? read.at(key_) : DefaultStruct();
  if (usual.empty() && read.contains(std::nullopt)) usual = read.at(std::nullopt);
  std::string tiling = tiling_struct.empty() ? StructOfKey(usual) : InKernel(tiling_struct);
  plain_struct_ = StructOfKey(DefaultStruct());
  if (plain_struct_.empty()) plain_struct_ = tiling;
  std::set<std::string> wanted = survey_->names;
  wanted.insert({tiling, plain_struct_});
  const auto defined = std::views::keys(survey_->defined_structs);
  records_ = host_.Structs(wanted, {defined.begin(), defined.end()});
  // The vendor's launch stubs take any pointer for a GM_ADDR. Host code is dropped here, but must
  // compile, so such launches call these instead.
  for (const Survey::Kernel& kernel : survey_->kernels) {
    if (!survey_->launches_kernels || kernel.is_template || kernel.in_namespace) continue;
    absl::StrAppend(&records_, "namespace npusan_stubs { template <typename... Any> void ",
                    kernel.name, "(Any...); }\nusing namespace npusan_stubs;\n");
  }
  return tiling;
}

std::string OperatorSource::CompileSurvey(const std::string& text, const Words& flags) const {
  std::string code = Replaced(text, "NPUSAN_RECORDS", records_);
  if (!plain_struct_.empty()) code = Replaced(code, "NPUSAN_TILING_STRUCT", plain_struct_);
  const fs::path input = scratch_ / "surveyed.ii", output = scratch_ / "surveyed.out";
  Must(WriteFile(input, code));
  Must(compiler::RunTool(Words{compiler::LlvmTool("clang++"), "-std=c++17", "-fsigned-char",
                               "-Wno-everything", input, "-o", output} +
                             flags,
                         scratch_));
  return output;
}

void OperatorSource::EvaluateKeys(const std::string& tiling_struct) {
  ChooseStructs(tiling_struct);
  const std::string use = "\ninline auto npusan_kernel() { return &::" + callee_ + "; }\n";
  key_values_ = ReadKeyProbes(
      Must(ReadFile(CompileSurvey(survey_->with_key_probes + use, {"-S", "-emit-llvm"}))));
  Examine(key_);
}

OperatorSource::Layouts OperatorSource::Measure(const std::string& tiling_struct) {
  const std::string tiling = ChooseStructs(tiling_struct);
  std::string code = absl::StrCat(survey_->with_empty_kernels,
                                  "\n# 1 \"the case's kernel\"\ndecltype(&::", callee_,
                                  ") npusan_layout_kernel;\n");
  if (!tiling.empty()) {
    absl::StrAppend(&code, "# 1 \"the case's tiling\"\n", tiling, "* npusan_layout_tiling;\n");
  }
  auto found =
      ReadLayouts(CompileSurvey(code, {"-c", "-gdwarf-5", "-fstandalone-debug"}), "npusan_layout_");
  Layouts layouts{found["kernel"].parts};
  if (layouts.parameters.size() != kernel_.parameters.size()) {
    throw Refusal("cannot tell the parameters of " + callee_);
  }
  if (found["tiling"].kind == Layout::Kind::kStruct) layouts.tiling = found["tiling"];
  return layouts;
}

Manifest::Kernel OperatorSource::Build(const fs::path& image, const std::string& symbol,
                                       const std::string& tiling_struct) {
  ChooseStructs(tiling_struct);
  Words flags;
  if (!plain_struct_.empty()) flags.push_back("-DNPUSAN_TILING_STRUCT=" + plain_struct_);
  if (is_operator()) {
    flags.push_back(absl::StrCat("-DNPUSAN_WORKSPACE_PARAMETER=", kernel_.parameters.size() - 2));
  }
  // Knowing the type now saves compiling for a kind of core that the kernel does not use.
  const std::string& type =
      instance_.kernel_type.empty() ? survey_->kernel_type : instance_.kernel_type;
  if (!type.empty() && survey_->kernels.size() == 1) flags.push_back("--kernel-type=" + type);
  if (!instance_.kernel_type.empty()) flags.emplace_back("-DNPUSAN_KEY_GIVES_TYPE");
  Must(compiler::BuildKernels(
      OptionsWith(flags, records_, "auto npusan_kernel = &::" + callee_ + ";\n", image)));

  const std::string elf = Must(ReadFile(image));
  const Manifest manifest =
      Manifest::FromText(FindSection(elf, probes::kManifestSection).value_or(""));
  Words namesakes;
  for (const Manifest::Kernel& kernel : manifest.kernels) {
    if (kernel.name == symbol || NameOf(kernel) == Replaced(callee_, " ", "")) return kernel;
    if (WithoutArguments(NameOf(kernel)) == kernel_.name || kernel.name == UnqualifiedName(kernel_))
      namesakes.push_back(kernel.name);
  }
  if (namesakes.size() == 1) return *manifest.Find(namesakes[0]);
  for (std::string& name : namesakes) name = Demangled(name);
  throw Refusal("\"kernel\" must spell " + callee_ + " as one of " +
                absl::StrJoin(namesakes, ", "));
}

}  // namespace npusan::operators
