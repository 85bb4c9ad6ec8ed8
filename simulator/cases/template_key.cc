#include "simulator/cases/template_key.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "simulator/cases/refusal.h"

namespace npusan::operators {
namespace {

// One of the macros inside a declaration or a selection.
struct Entry {
  explicit Entry(Tokens tokens) : arguments(ListAt(tokens, 1)) {
    constexpr std::string_view kPrefix = "ASCENDC_TPL_";
    const std::string_view name = tokens[0];
    if (!name.starts_with(kPrefix) || arguments.empty()) {
      throw Refusal("cannot read " + Join(tokens) + " in the kernel's tiling key");
    }
    kind = name.substr(kPrefix.size(), name.rfind('_') - kPrefix.size());
  }

  std::string kind;
  std::vector<Tokens> arguments;
};

uint64_t ValueOf(Tokens tokens) {
  if (const auto value = LiteralValue(tokens)) return *value;
  std::string name = Join(tokens);
  if (name.starts_with("C_")) name.erase(0, 2);
  if (const ElementType* type = TypeNamed(name)) return type->code;
  if (name.starts_with("FORMAT_") && FormatCode(name.substr(7))) return *FormatCode(name.substr(7));
  throw Refusal("cannot tell the value of " + Join(tokens) + " in the kernel's tiling key");
}

// The values from argument `first` on. Integers start with a style: a list, or a count of ranges,
// their ends and then single values.
std::vector<uint64_t> ValuesOf(const Entry& entry, size_t first) {
  constexpr uint64_t kList = 1, kMostValues = 1 << 20;
  std::vector<uint64_t> given, values;
  for (size_t i = first; i < entry.arguments.size(); ++i) {
    // ASCENDC_TPL_INPUT and _OUTPUT only tie a type to a port.
    if (entry.arguments[i][0].starts_with("ASCENDC_TPL_")) continue;
    given.push_back(ValueOf(entry.arguments[i]));
  }
  if (entry.kind != "UINT" || given.size() < 2) return given;
  size_t at = 1;
  if (given[0] != kList) {
    for (at = 2; at + 1 < given.size() && at / 2 <= given[1]; at += 2) {
      for (uint64_t value = given[at]; value <= given[at + 1] && values.size() < kMostValues;) {
        values.push_back(value++);
      }
    }
  }
  values.insert(values.end(), given.begin() + at, given.end());
  return values;
}

std::string KernelTypeOf(uint64_t code) {
  constexpr const char* kTypes[] = {"vector", "cube", "", "", "vector", "cube", "mix-1-1", "mix"};
  return code < std::size(kTypes) ? kTypes[code] : "";
}

bool Has(const std::vector<uint64_t>& values, uint64_t value) {
  return std::ranges::find(values, value) != values.end();
}

}  // namespace

void TemplateKey::Declare(const std::vector<Tokens>& parameters) {
  // The first is the operator's name.
  for (size_t i = 1; i < parameters.size(); ++i) {
    const Entry entry(parameters[i]);
    const bool has_width = entry.kind == "UINT" && entry.arguments.size() > 1;
    const uint32_t bits = has_width ? ValueOf(entry.arguments[1]) : entry.kind == "BOOL" ? 1 : 8;
    parameters_.push_back(
        {Join(entry.arguments[0]), entry.kind, bits, ValuesOf(entry, has_width ? 2 : 1)});
  }
}

void TemplateKey::Select(const std::vector<Tokens>& selections) {
  for (const Tokens tokens : selections) {
    Selection& selection = selections_.emplace_back();
    for (const Tokens part : ListAt(tokens, 1)) {
      const Entry entry(part);
      if (entry.kind == "TILING_STRUCT") {
        selection.tiling_struct = Join(entry.arguments[0]);
      } else if (entry.kind == "KERNEL_TYPE") {
        selection.kernel_type = KernelTypeOf(ValueOf(entry.arguments[0]));
      } else if (entry.kind != "DETERMINISTIC") {
        selection.values[Join(entry.arguments[0])] = ValuesOf(entry, 1);
      }
    }
  }
}

std::optional<TemplateKey::Instance> TemplateKey::Make(const std::vector<uint64_t>& values) const {
  Instance instance;
  std::vector<std::string> arguments;
  uint32_t shift = 0;
  for (size_t i = 0; i < values.size(); shift += parameters_[i++].bits) {
    const Parameter& parameter = parameters_[i];
    const uint64_t index =
        std::ranges::find(parameter.values, values[i]) - parameter.values.begin();
    if (shift < 64) instance.key |= (parameter.kind == "UINT" ? index : values[i]) << shift;
    instance.values.emplace_back(parameter.name, values[i]);
    arguments.push_back(absl::StrCat(values[i]));
    if (parameter.kind == "KERNEL_TYPE") instance.kernel_type = KernelTypeOf(values[i]);
    for (const ElementType& type : ElementTypes()) {
      if (parameter.kind == "DATATYPE" && type.code == values[i]) arguments.back() = type.cpp;
    }
  }
  instance.arguments = "<" + absl::StrJoin(arguments, ", ") + ">";
  for (const Selection& selection : selections_) {
    if (std::ranges::all_of(instance.values, [&](const auto& value) {
          const auto selected = selection.values.find(value.first);
          return selected == selection.values.end() || Has(selected->second, value.second);
        })) {
      instance.tiling_struct = selection.tiling_struct;
      if (!selection.kernel_type.empty()) instance.kernel_type = selection.kernel_type;
      return instance;
    }
  }
  return selections_.empty() ? std::optional(instance) : std::nullopt;
}

std::optional<TemplateKey::Instance> TemplateKey::Decode(uint64_t key) const {
  std::vector<uint64_t> values;
  for (const Parameter& parameter : parameters_) {
    const uint64_t rest = parameter.bits < 64 ? key >> parameter.bits : 0;
    const uint64_t code = key ^ rest << parameter.bits % 64;
    if (parameter.kind == "UINT" && code >= parameter.values.size()) return std::nullopt;
    values.push_back(parameter.kind == "UINT" ? parameter.values[code] : code);
    key = rest;
  }
  return key == 0 ? Make(values) : std::nullopt;
}

TemplateKey::Instance TemplateKey::Read(const Field& field) const {
  std::optional<Instance> instance;
  if (field.Is(Field::Kind::kObject)) {
    std::vector<std::string> names;
    std::vector<uint64_t> values;
    names.reserve(parameters_.size());
    for (const Parameter& parameter : parameters_) names.push_back(parameter.name);
    field.Allow(names);
    for (const Parameter& parameter : parameters_) {
      const Field& given = field.Get(parameter.name);
      const ElementType* type = given.Is(Field::Kind::kText) ? TypeNamed(given.Text()) : nullptr;
      values.push_back(type != nullptr ? type->code : given.NumberOf(*TypeOf('u', 64)));
      if (!parameter.values.empty() && !Has(parameter.values, values.back())) {
        given.Refuse("must be one of " + absl::StrJoin(parameter.values, ", "));
      }
    }
    instance = Make(values);
  } else {
    instance = Decode(field.Count());
  }
  if (!instance) field.Refuse("is none of the instances that the kernel's ASCENDC_TPL_SEL lists");
  return *instance;
}

std::set<uint64_t> TemplateKey::Keys() const {
  constexpr size_t kMostKeys = 4096;
  std::set<uint64_t> keys;
  std::vector<uint64_t> values;
  const auto add = [&](const auto& self, const Selection& selection) -> void {
    if (values.size() == parameters_.size()) return void(keys.insert(Make(values).value().key));
    const Parameter& parameter = parameters_[values.size()];
    const auto selected = selection.values.find(parameter.name);
    for (const uint64_t value :
         selected == selection.values.end() ? parameter.values : selected->second) {
      if (keys.size() == kMostKeys) return;
      if (!parameter.values.empty() && !Has(parameter.values, value)) continue;
      values.push_back(value);
      self(self, selection);
      values.pop_back();
    }
  };
  for (const Selection& selection : selections_) add(add, selection);
  return keys;
}

TemplateKey::Instance TemplateKey::First() const {
  std::vector<uint64_t> values;
  for (const Parameter& parameter : parameters_) {
    const bool is_selected = !selections_.empty() && selections_[0].values.contains(parameter.name);
    const auto& choices = is_selected ? selections_[0].values.at(parameter.name) : parameter.values;
    values.push_back(choices.empty() ? 0 : choices[0]);
  }
  return Make(values).value_or(Instance());
}

}  // namespace npusan::operators
