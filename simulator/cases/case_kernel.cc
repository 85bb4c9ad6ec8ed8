#include "simulator/cases/case_kernel.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/symbols/demangle.h"

namespace npusan::operators {
namespace {

namespace fs = std::filesystem;
using compiler::Words;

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

std::vector<const ElementType*> TypesOf(const std::vector<CaseArgument>& arguments,
                                        const std::vector<Port>& ports) {
  const std::vector<size_t> combinations = FittingCombinations(ports, arguments);
  std::vector<const ElementType*> types;
  for (const CaseArgument& argument : arguments) {
    const size_t index = types.size();
    types.push_back(argument.type != nullptr || index >= ports.size()
                        ? argument.type
                        : TypeFrom(ports[index], combinations, !argument.address));
  }
  return types;
}

CaseKernel::CaseKernel(const fs::path& source, const Words& flags, const fs::path& scratch,
                       const Field& root, const CaseMemory& memory, const Definition& definition)
    : scratch_(scratch),
      root_(root),
      arguments_(memory.arguments()),
      ports_(definition.ports),
      source_(source, flags, scratch, definition) {
  ApplyBuildSettings(flags);
  DescribeArguments();
  const Field* key = root_.Find("tiling_key");
  const Survey& survey =
      source_.Examine(key == nullptr || key->Is(Field::Kind::kObject) ? 0 : key->Count());
  const Survey::Kernel kernel = ChooseKernel(survey);
  CheckArguments(kernel);
  if (!kernel.is_template || !survey.template_key.declared()) CheckKey(survey);
}

BuiltKernel CaseKernel::Build() {
  const fs::path image = scratch_ / "image";
  return {image,
          source_.Build(image, TextOf("symbol"), TextOf("tiling_struct")),
          source_.key(),
          source_.Keys(),
          {source_.MayLackItsKey(false), source_.MayLackItsKey(true)}};
}

std::string CaseKernel::TextOf(const char* key) const {
  return root_.Find(key) == nullptr ? "" : root_.Get(key).Text();
}

void CaseKernel::ApplyBuildSettings(const Words& flags) {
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

void CaseKernel::DescribeArguments() {
  const std::vector<const ElementType*> types = TypesOf(arguments_, ports_);
  for (size_t index = 0; index < arguments_.size(); ++index) {
    const CaseArgument& argument = arguments_[index];
    std::string name = argument.name, format = argument.format;
    if (index < ports_.size()) {
      const Port& port = ports_[index];
      // This is the name that the vendor's build would put in the macros.
      name = port.name + (source_.definition().InputOf(index) ? "_ref" : "");
      if (format.empty() && !port.formats.empty() && std::ranges::count(port.formats, "ND") == 0) {
        format = port.formats[0];
      }
    }
    if (format.empty()) format = "ND";
    if (format.starts_with("FORMAT_")) format.erase(0, 7);
    // In an #if, a misspelt format would be 0.
    if (!argument.format.empty() && !FormatCode(format)) {
      argument.field->Get("format").Refuse("is no format" + Suggestion(format, FormatNames()));
    }
    if (types[index] != nullptr && !name.empty()) source_.Describe(name, *types[index], format);
  }
  if (const Field* macros = root_.Find("define")) {
    for (const Field& macro : macros->Items()) source_.AddFlag("-D" + macro.Text());
  }
}

Survey::Kernel CaseKernel::ChooseKernel(const Survey& survey) {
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
void CaseKernel::CheckKey(const Survey& survey) {
  // The tiling function has taken the types of a case that leaves the tiling to it.
  const Field* tiling = root_.Find("tiling");
  if ((tiling == nullptr || tiling->Json() != "{}") && source_.HasLostItsKeys()) {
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

void CaseKernel::CheckArguments(const Survey::Kernel& kernel) const {
  Words wanted = kernel.parameters;
  if (source_.is_operator() && arguments_.size() + 2 == wanted.size()) {
    root_.Get("workspace");
    root_.Get("tiling");
  }
  for (const char* key : {"tiling", "workspace"}) {
    if (root_.Find(key) != nullptr && !wanted.empty()) wanted.pop_back();
  }
  // A capture may have a struct in several pieces, which ReadValues joins and counts.
  if (arguments_.size() > wanted.size() && root_.Find("symbol") != nullptr) return;
  if (arguments_.size() != wanted.size()) {
    root_.Get("arguments")
        .Refuse(absl::StrCat("has ", arguments_.size(), " items, but ", kernel.name, " takes ",
                             wanted.size(), ": ", absl::StrJoin(wanted, ", ")));
  }
  for (size_t i = 0; i < arguments_.size(); ++i) {
    const std::string& name = arguments_[i].name;
    const std::string& defined = i < ports_.size() ? ports_[i].name : wanted[i];
    if (!name.empty() && !wanted[i].empty() && !IsSameName(name, wanted[i]) &&
        !IsSameName(name, defined)) {
      arguments_[i].field->Get("name").Refuse(
          absl::StrCat("is ", name, ", but the parameter in this place is ", defined));
    }
    if (source_.NeedsTypeOf(defined)) {
      arguments_[i].field->Refuse(
          absl::StrCat("needs a \"type\"",
                       i < ports_.size() || name == defined ? "" : " and the \"name\" " + defined,
                       ", because the kernel uses DTYPE_", absl::AsciiStrToUpper(defined)));
    }
  }
}

}  // namespace npusan::operators
