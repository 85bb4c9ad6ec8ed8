#include "simulator/sweep/sweep_case.h"

#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "simulator/compiler/words.h"

namespace npusan::sweep {
namespace {

using operators::Field;
using Kind = Field::Kind;

constexpr int64_t kLargest = int64_t{1} << 40;

int64_t WholeNumber(const Field& field) {
  const operators::Number value = field.NumberOf(*operators::TypeNamed("int64"));
  if (value < -kLargest || value > kLargest) field.Refuse("is too large for a dimension");
  return static_cast<int64_t>(value);
}

bool Has(const Field& field, const char* key) {
  return field.Is(Kind::kObject) && field.Find(key) != nullptr;
}

// Calls visit for each argument that is an object, and for each item of its list.
template <typename Visit>
void ForEachTensor(Field& root, Visit visit) {
  root.Get("arguments").Items();
  for (Field& argument : root.At("arguments").parts()) {
    if (argument.Is(Kind::kNull)) continue;
    if (argument.Find("list") != nullptr) std::ranges::for_each(argument.At("list").parts(), visit);
    visit(argument);
  }
}

// False if a formula has no value.
bool FillFormulas(Field& field, const Variables& variables) {
  bool has_all = true;
  for (Field& part : field.parts()) {
    if (part.key() != "order" && part.key() != "comment") has_all &= FillFormulas(part, variables);
  }
  if (!field.Is(Kind::kText) || compiler::IsOneOf(field.Text(), {"nan", "inf", "-inf"}))
    return has_all;
  const std::optional<int64_t> value = Evaluate(field, variables);
  field.Become(absl::StrCat(value.value_or(0)));
  return value.has_value();
}

}  // namespace

SweepCase::SweepCase(Field root, const operators::Definition& definition)
    : root_(std::move(root)), definition_(&definition) {
  for (const char* key : {"blocks", "tiling", "tiling_key", "workspace"}) {
    if (Has(root_, key))
      root_.Get(key).Refuse("comes from the tiling function in a sweep; remove it");
  }
  root_.Allow({"kernel", "kernel_type", "auto_sync", "include", "define", "arguments", "attributes",
               "reference", "dimensions", "constraints"});
  if (const Field* dimensions = root_.Find("dimensions")) {
    for (const Field& dimension : dimensions->Members()) {
      if (dimension.key() != "comment") ReadDimension(dimension);
    }
  }
  ForEachTensor(root_, [&](const Field& tensor) {
    if (Has(tensor, "shape")) shapes_.push_back(tensor.Get("shape"));
  });
  for (const Field& argument : root_.Get("arguments").Items()) {
    if (!Has(argument, "optional") || !argument.Get("optional").Bool()) continue;
    axes_.push_back({.name = argument.path(), .high = 1, .is_size = false});
  }
  if (const Field* attributes = root_.Find("attributes")) {
    for (const Field& attribute : attributes->Members()) {
      if (!attribute.Is(Kind::kObject)) continue;
      attribute.Allow({"one_of"});
      const int64_t count = std::ssize(attribute.Get("one_of").Items());
      if (count == 0) attribute.Get("one_of").Refuse("is empty");
      axes_.push_back({.name = attribute.path(), .high = count - 1, .is_size = false});
    }
  }
  axes_[0] = TypesAxis();
  // These refuse a text that is no formula.
  Values least;
  for (const Axis& axis : axes_) least.push_back(axis.At(0));
  Admits(least, UINT64_MAX);
  Fill(least);
}

void SweepCase::ReadDimension(const Field& field) {
  Axis& axis = axes_.emplace_back(Axis{field.key()});
  if (axis.name.empty() || absl::ascii_isdigit(axis.name[0]) ||
      !std::ranges::all_of(axis.name,
                           [](char one) { return absl::ascii_isalnum(one) || one == '_'; })) {
    field.Refuse("needs a name of letters, digits and underscores");
  }
  if (field.Is(Kind::kNumber)) return axis.listed.push_back(WholeNumber(field));
  // A list of two would pass for a range.
  if (field.Is(Kind::kList))
    field.Refuse(R"(must be {"from": 1, "to": 100} or {"one_of": [1, 100]})");
  if (const Field* listed = field.Find("one_of")) {
    field.Allow({"one_of"});
    std::set<int64_t> values;
    for (const Field& value : listed->Items()) values.insert(WholeNumber(value));
    if (values.empty()) listed->Refuse("is empty");
    return axis.listed.assign(values.begin(), values.end());
  }
  field.Allow({"from", "to", "step", "one_of"});
  if (Has(field, "step")) axis.step = WholeNumber(field.Get("step"));
  if (axis.step < 1) field.Get("step").Refuse("must be 1 or more");
  axis.low = Has(field, "from") ? WholeNumber(field.Get("from")) : axis.step;
  axis.high = WholeNumber(field.Get("to"));
  if (axis.high < axis.low)
    field.Get("to").Refuse(absl::StrCat("is below the first value, ", axis.low));
}

// An argument may list several types, and the combinations are those of any of them.
Axis SweepCase::TypesAxis() const {
  Field open = root_;
  std::vector<std::pair<Field*, Field>> lists;
  ForEachTensor(open, [&](Field& tensor) {
    if (!Has(tensor, "type") || !tensor.Get("type").Is(Kind::kList)) return;
    lists.emplace_back(&tensor, tensor.Get("type"));
    if (lists.back().second.Items().empty()) lists.back().second.Refuse("is empty");
    tensor.Erase("type");
  });
  const std::vector<size_t> all = operators::CombinationsFor(open, *definition_);
  Axis axis{.name = "types", .listed = {all.begin(), all.end()}, .is_size = false};
  for (const auto& [tensor, types] : lists) {
    std::set<int64_t> fitting;
    for (const Field& type : types.Items()) {
      tensor->Set("type", type.Json());
      for (const size_t combination : operators::CombinationsFor(open, *definition_))
        fitting.insert(combination);
    }
    tensor->Erase("type");
    std::erase_if(axis.listed, [&](int64_t combination) { return !fitting.contains(combination); });
    if (axis.listed.empty())
      types.Refuse("has no type that goes with those of the other arguments");
  }
  return axis;
}

Variables SweepCase::VariablesOf(const Values& values) const {
  Variables variables;
  for (size_t at = 0; at < axes_.size(); ++at) {
    if (axes_[at].is_size) variables[axes_[at].name] = values[at];
  }
  return variables;
}

bool SweepCase::Admits(const Values& values, uint64_t most_elements) const {
  const Variables variables = VariablesOf(values);
  bool admits = true;
  if (const Field* constraints = root_.Find("constraints")) {
    for (const Field& one : constraints->Items())
      admits &= Evaluate(one, variables).value_or(0) != 0;
  }
  double elements = 0;
  for (const Field& shape : shapes_) {
    double count = 1;
    for (const Field& extent : shape.Items()) {
      const double value =
          extent.Is(Kind::kText) ? Evaluate(extent, variables).value_or(-1) : extent.Count();
      admits &= value >= 0;
      count *= value;
    }
    elements += count;
  }
  return admits && elements <= static_cast<double>(most_elements);
}

std::optional<Field> SweepCase::Fill(const Values& values) const {
  const Variables variables = VariablesOf(values);
  const auto choice = [&](const Field& field) {
    const auto axis = std::ranges::find(axes_, field.path(), &Axis::name);
    return axis == axes_.end() ? 0 : values[axis - axes_.begin()];
  };
  Field root = root_;
  root.Erase("dimensions");
  root.Erase("constraints");
  bool has_all = true;
  ForEachTensor(root, [&](Field& tensor) {
    if (choice(tensor) == 1) {
      const Field* name = tensor.Find("name");
      tensor.Become(name == nullptr ? "null" : "{\"name\": " + name->Json() + ", \"null\": true}");
      return;
    }
    tensor.Erase("optional");
    if (Has(tensor, "type") && tensor.Get("type").Is(Kind::kList)) tensor.Erase("type");
    for (const char* key : {"shape", "origin_shape", "fill", "values", "random"}) {
      if (Has(tensor, key)) has_all &= FillFormulas(tensor.At(key), variables);
    }
  });
  for (const operators::Attribute& attribute : definition_->attributes) {
    if (!Has(root, "attributes") || root.Get("attributes").Find(attribute.name) == nullptr)
      continue;
    Field& value = root.At("attributes").At(attribute.name);
    if (value.Is(Kind::kObject)) value.Become(value.Get("one_of").Items()[choice(value)].Json());
    if (attribute.type != "str") has_all &= FillFormulas(value, variables);
  }
  return has_all ? std::optional(root) : std::nullopt;
}

operators::ShapeCase SweepCase::At(const Values& values) const {
  std::optional<Field> root = Fill(values);
  if (!root)
    root_.Refuse("has a formula with no value for " + Describe(values) + "; add a constraint");
  return {*std::move(root), *definition_, static_cast<size_t>(values[0])};
}

std::string SweepCase::Describe(const Values& values) const {
  std::vector<std::string> parts;
  for (size_t at = 0; at < axes_.size(); ++at) {
    if (axes_[at].is_size) parts.push_back(absl::StrCat(axes_[at].name, " = ", values[at]));
  }
  parts.emplace_back(definition_->ports[0].types[values[0]]->name);
  return absl::StrJoin(parts, ", ");
}

}  // namespace npusan::sweep
