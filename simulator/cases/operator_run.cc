#include "simulator/cases/operator_run.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/symbols/demangle.h"
#include "common/system/files.h"
#include "simulator/cases/host_program.h"
#include "simulator/cases/operator_source.h"
#include "simulator/cases/output_folder.h"
#include "simulator/cases/parameters.h"
#include "simulator/cases/refusal.h"

namespace npusan::operators {
namespace {

namespace fs = std::filesystem;
using compiler::Words;

Field ReadCase(const std::string& file) {
  Field root = Field::Read(file);
  root.Allow({"kernel", "symbol", "blocks", "tiling_key", "kernel_type", "auto_sync", "include",
              "define", "arguments", "memory", "workspace", "tiling", "tiling_struct"});
  if (const Field& blocks = root.Get("blocks"); blocks.Count() == 0 || blocks.Count() > 65535) {
    blocks.Refuse("must be from 1 to 65535");
  }
  return root;
}

// A definition and a kernel may spell one name as x_scale and xScale.
bool IsSameName(const std::string& a, const std::string& b) {
  return absl::EqualsIgnoreCase(Replaced(a, "_", ""), Replaced(b, "_", ""));
}

// The combinations of the operator's definition that have the types which the case gives.
std::vector<size_t> FittingCombinations(const std::vector<Port>& ports,
                                        const std::vector<CaseArgument>& arguments) {
  std::vector<size_t> fitting;
  size_t count = 0;
  for (const Port& port : ports) count = std::max(count, port.types.size());
  for (size_t column = 0; column < count; ++column) {
    bool fits = true;
    for (size_t i = 0; i < std::min(ports.size(), arguments.size()); ++i) {
      fits &= arguments[i].type == nullptr || ports[i].types.size() != count ||
              ports[i].types[column] == arguments[i].type;
    }
    if (fits) fitting.push_back(column);
  }
  return fitting;
}

// Where the case gives no type, the definition may leave one. Any will do for an absent argument.
const ElementType* TypeFrom(const Port& port, const std::vector<size_t>& combinations,
                            bool is_absent) {
  std::vector<const ElementType*> types;
  for (const size_t column : combinations) {
    if (column < port.types.size()) types.push_back(port.types[column]);
  }
  if (types.empty()) types = port.types;
  if (types.empty()) return nullptr;
  return is_absent || std::ranges::count(types, types[0]) == std::ssize(types) ? types[0] : nullptr;
}

}  // namespace

class OperatorRun::Case {
 public:
  Case(const Request& request, const std::string& file, std::string output_folder)
      : scratch_(request.scratch),
        output_folder_(std::move(output_folder)),
        root_(ReadCase(file)),
        memory_(root_),
        source_(request.source, request.flags, scratch_) {
    if (request.checks_nan && std::ranges::none_of(memory_.tensors(), [](const auto& placed) {
          return placed.tensor.is_output;
        })) {
      root_.Refuse("has no tensor with \"output\": true, so --check-nan would check nothing");
    }
    ProtectFiles();
    ApplyBuildSettings(request.flags);
    DescribeArguments();
    const Field* key = root_.Find("tiling_key");
    const Survey& survey =
        source_.Examine(key == nullptr || key->Is(Field::Kind::kObject) ? 0 : key->Count());
    const Survey::Kernel kernel = ChooseKernel(survey);
    CheckArguments(kernel);
    if (!kernel.is_template || !survey.template_key.declared()) CheckKey(survey);
    const OperatorSource::Layouts layouts = source_.Measure(TextOf("tiling_struct"));
    if (const Field* size = root_.Find("workspace")) memory_.AddWorkspace(*size);
    if (const Field* tiling = root_.Find("tiling")) AddTiling(*tiling, layouts.tiling);
    const std::vector<ParameterValue> values = ReadValues(root_, memory_, layouts.parameters);
    // An earlier run's output must not be taken for this one's.
    for (const auto& [tensor, address] : memory_.tensors()) {
      if (tensor.is_output) output_folder_.MakeRoom(tensor.name);
    }
    // The slow step comes after every check of the case.
    CaseLaunch launch{source_.Build(scratch_ / "image", TextOf("symbol")), &root_.Get("blocks")};
    Pack(values, launch);
    kernel_ = Demangled(launch.kernel.name);
    BuildHostProgram(file, memory_, launch, scratch_);
  }

  std::string program() const { return scratch_ / "program"; }
  const std::string& kernel() const { return kernel_; }
  bool MayLackItsKey(bool has_stored) const { return source_.MayLackItsKey(has_stored); }

  std::vector<Output> CollectOutputs() const {
    std::vector<Output> outputs;
    for (size_t index = 0; index < memory_.tensors().size(); ++index) {
      const auto& [tensor, address] = memory_.tensors()[index];
      const auto bytes = ReadFile(OutputFile(scratch_, index));
      if (!bytes.ok() || bytes->size() != tensor.size()) continue;
      output_folder_.Save(tensor.name, AsNpy(tensor, *bytes));
      const std::string& before = *memory_.blocks()[address.block].contents;
      outputs.push_back({tensor.name, tensor.expected.has_value(),
                         before.compare(address.offset, tensor.size(), *bytes) != 0,
                         Difference(tensor, *bytes), tensor.field->line()});
    }
    return outputs;
  }

  void CompleteCapture(const fs::path& file) const {
    auto text = ReadFile(file);
    if (!text.ok() || root_.Find("tiling_key") == nullptr) return;
    text->insert(text->find('{') + 1, absl::StrCat("\n  \"tiling_key\": ", source_.key(), ","));
    Must(WriteFile(file, *text));
  }

 private:
  std::string TextOf(const char* key) const {
    return root_.Find(key) == nullptr ? "" : root_.Get(key).Text();
  }

  void ProtectFiles() const {
    for (const auto& [output, address] : memory_.tensors()) {
      if (!output.is_output) continue;
      const fs::path saved = output_folder_.FileOf(output.name);
      const auto refuse = [field = output.field](const std::string& file) {
        field->Refuse("would be saved over " + file + "; give --outputs another folder");
      };
      for (const PlacedTensor& input : memory_.tensors()) {
        for (const std::string& file : input.tensor.files) {
          std::error_code absent;
          if (fs::equivalent(saved, file, absent)) refuse(file);
        }
      }
      if (!output_folder_.MayReplace(output.name)) {
        refuse(saved.string() + ", which is no earlier output");
      }
    }
  }

  void ApplyBuildSettings(const Words& flags) {
    if (const Field* type = root_.Find("kernel_type")) {
      const Words types{"vector", "cube", "mix", "mix-1-1"};
      if (std::ranges::count(types, type->Text()) == 0) {
        type->Refuse("is no type of kernel" + Suggestion(type->Text(), types));
      }
      source_.AddFlag("--kernel-type=" + type->Text());
    }
    if (const Field* on = root_.Find("auto_sync")) {
      source_.AddFlag(on->Bool() ? "--cce-auto-sync=on" : "--cce-auto-sync=off");
    } else if (source_.settings().auto_sync.size() > 1 &&
               !absl::StrContains(absl::StrJoin(flags, " "), "--cce-auto-sync")) {
      root_.Refuse("needs \"auto_sync\", because the operator's build files have it on and off");
    }
    if (const Field* folders = root_.Find("include")) {
      for (const Field& folder : folders->Items()) {
        if (!fs::is_directory(folder.File())) folder.Refuse("names no folder: " + folder.File());
        source_.AddFlag("-I" + folder.File());
      }
    }
  }

  // The name that the vendor's build would put in an argument's macros, or none.
  std::string MacroName(size_t index) const {
    const std::vector<Port>& ports = source_.host().ports();
    if (index >= ports.size()) return memory_.arguments()[index].name;
    const bool repeats =
        std::ranges::find(ports, ports[index].name, &Port::name) != ports.begin() + index;
    return ports[index].name + (repeats ? "_ref" : "");
  }

  void DescribeArguments() {
    const std::vector<Port>& ports = source_.host().ports();
    const std::vector<size_t> combinations = FittingCombinations(ports, memory_.arguments());
    for (size_t index = 0; index < memory_.arguments().size(); ++index) {
      const CaseArgument& argument = memory_.arguments()[index];
      const ElementType* type = argument.type;
      std::string format = argument.format;
      if (index < ports.size()) {
        const Port& port = ports[index];
        if (type == nullptr) type = TypeFrom(port, combinations, !argument.address);
        if (port.initial_value && argument.address)
          memory_.Initialize(*argument.address, type, *port.initial_value);
        if (format.empty() && !port.formats.empty() &&
            std::ranges::count(port.formats, "ND") == 0) {
          format = port.formats[0];
        }
      }
      if (format.empty()) format = "ND";
      if (format.starts_with("FORMAT_")) format.erase(0, 7);
      // In an #if, a misspelt format would be 0.
      if (!argument.format.empty() && !FormatCode(format)) {
        argument.field->Get("format").Refuse("is no format" + Suggestion(format, FormatNames()));
      }
      if (type != nullptr && !MacroName(index).empty())
        source_.Describe(MacroName(index), *type, format);
    }
    if (const Field* macros = root_.Find("define")) {
      for (const Field& macro : macros->Items()) source_.AddFlag("-D" + macro.Text());
    }
  }

  Survey::Kernel ChooseKernel(const Survey& survey) {
    const Words names = source_.KernelNames();
    std::string name = TextOf("kernel");
    if (name.empty() && !TextOf("symbol").empty()) {
      name = Replaced(Demangled(TextOf("symbol")), "(anonymous namespace)::", "");
      if (source_.FindKernel(name) == nullptr) name.clear();
    }
    const Survey::Kernel* found = source_.FindKernel(name);
    if (found == nullptr) {
      if (name.empty()) root_.Refuse("needs \"kernel\", one of " + absl::StrJoin(names, ", "));
      root_.Get("kernel").Refuse("is not in the source" + Suggestion(name, names));
    }
    Survey::Kernel kernel = *found;
    const std::string arguments = name.substr(std::min(name.find('<'), name.size()));
    if (kernel.is_template && survey.template_key.declared() &&
        (arguments.empty() || root_.Find("tiling_key") != nullptr)) {
      source_.Choose(kernel, survey.template_key.Read(root_.Get("tiling_key")));
      return kernel;
    }
    if (kernel.is_template && arguments.empty()) {
      root_.Refuse("needs \"kernel\" with the template's arguments, as in " + kernel.name +
                   "<float>");
    }
    source_.Choose(kernel, arguments);
    return kernel;
  }

  // With a key that it does not test, a kernel would do nothing and pass.
  void CheckKey(const Survey& survey) {
    if (source_.HasLostItsKeys()) {
      root_.Get("arguments").Refuse("has types or formats for which the kernel has no tiling key");
    }
    const Field* key = root_.Find("tiling_key");
    const uint64_t number = key == nullptr ? 0 : key->Count();
    if (survey.has_unknown_key && !survey.keys.contains(number)) {
      source_.EvaluateKeys(TextOf("tiling_struct"));
    }
    if (!survey.tests_key()) return;
    const std::string choices = absl::StrJoin(survey.keys, ", ");
    if (key == nullptr && (survey.has_unknown_key || survey.keys != std::set<uint64_t>{0})) {
      root_.Refuse("needs \"tiling_key\", " +
                   (survey.has_unknown_key ? "which the kernel tests" : "one of " + choices));
    }
    if (key != nullptr && !survey.keys.contains(number) && !survey.has_unknown_key &&
        !source_.TestsKeyInDirectives()) {
      key->Refuse("is not among those that the kernel has for these types: " + choices);
    }
  }

  void CheckArguments(const Survey::Kernel& kernel) const {
    const std::vector<CaseArgument>& arguments = memory_.arguments();
    const std::vector<Port>& ports = source_.host().ports();
    Words wanted = kernel.parameters;
    if (source_.is_operator() && arguments.size() + 2 == wanted.size()) {
      root_.Get("workspace");
      root_.Get("tiling");
    }
    for (const char* key : {"tiling", "workspace"}) {
      if (root_.Find(key) != nullptr && !wanted.empty()) wanted.pop_back();
    }
    // A capture may have a struct in several pieces, which ReadValues joins and counts.
    if (arguments.size() > wanted.size() && root_.Find("symbol") != nullptr) return;
    if (arguments.size() != wanted.size()) {
      root_.Get("arguments")
          .Refuse(absl::StrCat("has ", arguments.size(), " items, but ", kernel.name, " takes ",
                               wanted.size(), ": ", absl::StrJoin(wanted, ", ")));
    }
    for (size_t i = 0; i < arguments.size(); ++i) {
      const std::string& name = arguments[i].name;
      const std::string& defined = i < ports.size() ? ports[i].name : wanted[i];
      if (!name.empty() && !wanted[i].empty() && !IsSameName(name, wanted[i]) &&
          !IsSameName(name, defined)) {
        arguments[i].field->Get("name").Refuse(
            absl::StrCat("is ", name, ", but the parameter in this place is ", defined));
      }
      if (source_.NeedsTypeOf(defined)) {
        arguments[i].field->Refuse(
            absl::StrCat("needs a \"type\"",
                         i < ports.size() || name == defined ? "" : " and the \"name\" " + defined,
                         ", because the kernel uses DTYPE_", absl::AsciiStrToUpper(defined)));
      }
    }
  }

  void AddTiling(const Field& field, const std::optional<Layout>& layout) {
    if (!field.Is(Field::Kind::kText)) {
      if (!layout && !field.Members().empty()) {
        field.Refuse(
            "has fields, but the source registers no struct; name it in \"tiling_struct\"");
      }
      return memory_.AddTiling(field, layout ? Encode(field, *layout) : "");
    }
    const auto bytes = ReadFile(field.File());
    if (!bytes.ok()) field.Refuse("names no file: " + std::string(bytes.status().message()));
    if (!field.Text().ends_with(".bin")) RefuseContainer(field, *bytes);
    if (layout && bytes->size() < layout->bytes) {
      field.Refuse(absl::StrCat("has ", bytes->size(), " bytes, but ", layout->type_name, " has ",
                                layout->bytes));
    }
    memory_.AddTiling(field, *bytes);
  }

  fs::path scratch_;
  OutputFolder output_folder_;
  Field root_;
  CaseMemory memory_;
  OperatorSource source_;
  std::string kernel_;
};

OperatorRun::OperatorRun(const Request& request, const std::string& case_file,
                         std::string output_folder)
    : case_(std::make_unique<Case>(request, case_file, std::move(output_folder))) {}
OperatorRun::~OperatorRun() = default;

std::string OperatorRun::program() const { return case_->program(); }
const std::string& OperatorRun::kernel() const { return case_->kernel(); }
bool OperatorRun::MayLackItsKey(bool has_stored) const { return case_->MayLackItsKey(has_stored); }
std::vector<OperatorRun::Output> OperatorRun::CollectOutputs() const {
  return case_->CollectOutputs();
}
void OperatorRun::CompleteCapture(const std::string& folder) const {
  case_->CompleteCapture(fs::path(folder) / "case.json");
}

}  // namespace npusan::operators
