#include "simulator/operators/shape_case.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "simulator/cases/tensor.h"
#include "simulator/operators/operator.h"

namespace npusan::operators {
namespace {

using Kind = Field::Kind;
using Words = std::vector<std::string>;

std::string Quoted(std::string_view text) { return Field::Quoted(std::string(text)); }

template <typename Item>
std::string ListOf(const std::vector<Item>& items) {
  return "[" + absl::StrJoin(items, ", ") + "]";
}

bool IsAbsent(const Field& argument) {
  return argument.Is(Kind::kNull) || argument.Find("null") != nullptr;
}

bool HasContents(const Field& tensor) {
  return std::ranges::any_of(Words{"file", "values", "fill", "random", "unwritten"},
                             [&](const std::string& key) { return tensor.Find(key) != nullptr; });
}

// The tensors of an argument that is no view.
template <typename Argument>
std::vector<Argument*> TensorsIn(Argument& argument) {
  if (IsAbsent(argument) || argument.Find("in") != nullptr) return {};
  if (argument.Find("list") == nullptr) return {&argument};
  std::vector<Argument*> tensors;
  for (const Field& item : argument.Get("list").Items())
    tensors.push_back(&const_cast<Field&>(item));
  return tensors;
}

// For each port, its argument or null. One without a name is for the port after the last one's.
std::vector<const Field*> Match(const Field& root, const Definition& definition) {
  const std::vector<Port>& ports = definition.ports;
  std::vector<const Field*> given(ports.size());
  Words names;
  for (const Port& port : ports) names.push_back(port.name);
  size_t port = 0;
  for (const Field& argument : root.Get("arguments").Items()) {
    if (const Field* name = argument.Is(Kind::kNull) ? nullptr : argument.Find("name")) {
      const auto fits = [&](const std::string& other) { return IsSameName(other, name->Text()); };
      if (std::ranges::none_of(names, fits)) {
        name->Refuse("is no input or output of " + definition.name +
                     Suggestion(name->Text(), names));
      }
      for (port = 0; port < ports.size() && (given[port] != nullptr || !fits(names[port]));) ++port;
      if (port == ports.size()) name->Refuse("is given twice");
    } else if (port >= ports.size() || given[port] != nullptr) {
      argument.Refuse("is more than " + definition.name + " takes: " + absl::StrJoin(names, ", "));
    }
    given[port++] = &argument;
  }
  return given;
}

// Null if the case leaves it open.
const ElementType* TypeIn(const Field& argument) {
  if (argument.Is(Kind::kNull)) return nullptr;
  if (const Field* type = argument.Find("type")) return &ReadType(*type);
  for (const Field* tensor : TensorsIn(argument)) {
    if (tensor != &argument) return TypeIn(*tensor);
    const Field* file = tensor->Find("file");
    if (file == nullptr || !file->Text().ends_with(".npy")) continue;
    // Its shape may still be a formula.
    Field alone = *tensor;
    alone.Erase("shape");
    return Tensor(alone, "", 0).type;
  }
  return nullptr;
}

std::string FormatIn(const Field* argument) {
  if (argument == nullptr || argument->Is(Kind::kNull) || argument->Find("format") == nullptr)
    return "";
  return std::string(absl::StripPrefix(argument->Get("format").Text(), "FORMAT_"));
}

std::string FormatAt(const Port& port, size_t combination) {
  return combination < port.formats.size() ? port.formats[combination] : "ND";
}

const ElementType* TypeAt(const Port& port, size_t combination) {
  return combination < port.types.size() ? port.types[combination] : nullptr;
}

[[noreturn]] void RefuseTypes(const Field& root, const Definition& definition, size_t count) {
  constexpr size_t kMostShown = 8;
  Words names, rows;
  for (const Port& port : definition.ports) names.push_back(port.name);
  for (size_t combination = 0; combination < std::min(count, kMostShown); ++combination) {
    Words row;
    for (const Port& port : definition.ports) {
      const ElementType* type = TypeAt(port, combination);
      const std::string format = FormatAt(port, combination);
      row.push_back(std::string(type == nullptr ? "a type that the simulator lacks" : type->name) +
                    (format == "ND" ? "" : " " + format));
    }
    rows.push_back(ListOf(row));
  }
  root.Get("arguments")
      .Refuse(absl::StrCat("has types or formats that ", definition.name, " does not take; for ",
                           ListOf(names), " it takes ", absl::StrJoin(rows, ", "),
                           count > kMostShown ? " and more" : ""));
}

std::vector<int64_t> ShapeIn(const Field& field) {
  constexpr size_t kMostAxes = 25;
  if (field.Items().size() > kMostAxes) field.Refuse("has more than 25 dimensions");
  std::vector<int64_t> shape;
  for (const Field& extent : field.Items())
    shape.push_back(std::min(extent.Count(), 2 * kMostBytes));
  return shape;
}

wire::Value ValueOf(const Field& field, const std::string& type) {
  if (type == "str") return {field.Text()};
  const ElementType& element = *TypeNamed(type.ends_with("ool")    ? "bool"
                                          : type.ends_with("loat") ? "float32"
                                                                   : "int64");
  if (!type.starts_with("list")) return {"", {{field.NumberOf(element)}}};
  wire::Value value;
  const auto add_row = [&](const Field& row) {
    value.rows.emplace_back();
    for (const Field& item : row.Items()) value.rows.back().push_back(item.NumberOf(element));
  };
  type == "listListInt" ? void(std::ranges::for_each(field.Items(), add_row)) : add_row(field);
  return value;
}

std::string NumberText(Number value) {
  if (!std::isfinite(value)) return Quoted(Spell(value));
  if (value == std::trunc(value)) return Spell(value);
  const std::string text = absl::StrFormat("%g", value);
  return std::strtof(text.c_str(), nullptr) == value ? text : absl::StrFormat("%.17g", value);
}

std::string TextOf(const wire::Value& value, const std::string& type) {
  if (type == "str") return Quoted(value.text);
  Words rows;
  for (const std::vector<Number>& row : value.rows) {
    Words items;
    for (const Number item : row) {
      items.push_back(!type.ends_with("ool") ? NumberText(item) : item != 0 ? "true" : "false");
    }
    rows.push_back(type.starts_with("list") ? ListOf(items) : absl::StrJoin(items, ""));
  }
  return type == "listListInt" ? ListOf(rows) : rows.empty() ? "[]" : rows[0];
}

std::string TextOf(const wire::Tensor& tensor, const Port& port) {
  const ElementType* type = TypeWithCode(tensor.type);
  std::string text = absl::StrCat(
      "\"type\": ",
      Quoted(type != nullptr ? std::string(type->name) : absl::StrCat("number ", tensor.type)),
      ", \"shape\": ", ListOf(tensor.shape));
  if (tensor.origin_shape != tensor.shape)
    text += ", \"origin_shape\": " + ListOf(tensor.origin_shape);
  if (type == nullptr || tensor.data.empty() || !port.is_read_on_host) return text;
  Words values;
  for (uint64_t index = 0; index < type->CountIn(tensor.data.size()); ++index) {
    values.push_back(NumberText(type->Load(tensor.data.data(), index)));
  }
  return text + ", \"values\": " + ListOf(values);
}

}  // namespace

bool IsShapeCase(const Field& root) {
  return std::ranges::none_of(Words{"blocks", "tiling", "tiling_key", "workspace"},
                              [&](const std::string& key) { return root.Find(key) != nullptr; });
}

std::vector<size_t> CombinationsFor(const Field& root, const Definition& definition) {
  const std::vector<Port>& ports = definition.ports;
  const std::vector<const Field*> given = Match(root, definition);
  std::vector<const ElementType*> types;
  size_t count = 0;
  for (size_t port = 0; port < ports.size(); ++port) {
    types.push_back(given[port] == nullptr ? nullptr : TypeIn(*given[port]));
    count = std::max(count, ports[port].types.size());
  }
  // By how many formats other than ND they would choose for the case.
  std::map<size_t, std::vector<size_t>> fitting;
  std::set<std::string> seen;
  for (size_t combination = 0; combination < count; ++combination) {
    std::string present;
    size_t unusual = 0;
    bool fits = true;
    for (size_t port = 0; port < ports.size(); ++port) {
      const ElementType* type = TypeAt(ports[port], combination);
      const std::string format = FormatAt(ports[port], combination), wanted = FormatIn(given[port]);
      fits &= type != nullptr && !format.empty() && (types[port] == nullptr || types[port] == type);
      if (!fits || (given[port] != nullptr ? IsAbsent(*given[port]) : !ports[port].is_output))
        continue;
      // The framework takes any plain format for ND.
      fits &=
          wanted.empty() || wanted == format || (format == "ND" && !wanted.starts_with("FRACTAL"));
      unusual += format != (wanted.empty() ? "ND" : wanted) ? 1 : 0;
      absl::StrAppend(&present, type->code, format, " ");
    }
    if (fits && seen.insert(present).second) fitting[unusual].push_back(combination);
  }
  if (fitting.empty()) RefuseTypes(root, definition, count);
  return fitting.begin()->second;
}

ShapeCase::ShapeCase(Field root, const Definition& definition, size_t combination)
    : root_(std::move(root)), definition_(&definition), combination_(combination) {
  for (const char* key : {"dimensions", "constraints"}) {
    if (const Field* field = root_.Find(key)) field->Refuse("is for npusan sweep");
  }
  root_.Allow({"kernel", "kernel_type", "auto_sync", "include", "define", "arguments", "attributes",
               "reference"});
  const std::vector<const Field*> given = Match(root_, definition);
  Field list = root_.Get("arguments");
  list.parts().clear();
  for (size_t port = 0; port < given.size(); ++port) {
    list.Append(Describe(given[port], port, list));
    const std::optional<size_t> input = definition.InputOf(port);
    if (!input || list.Items().back().Find("in") == nullptr) continue;
    for (Field* tensor : TensorsIn(list.parts()[*input])) tensor->Set("output", "true");
  }
  root_.At("arguments") = std::move(list);
  CompleteAttributes();
}

// `list` has the arguments of the earlier ports.
Field ShapeCase::Describe(const Field* given, size_t index, const Field& list) {
  const Port& port = definition_->ports[index];
  const std::string name = Quoted(port.name), format = FormatAt(port, combination_);
  const std::optional<size_t> input = definition_->InputOf(index);
  Field argument = given != nullptr ? *given : Field(list).Append("{}");
  const bool is_absent = input              ? IsAbsent(list.Items()[*input])
                         : given != nullptr ? IsAbsent(*given)
                                            : !port.is_output;
  if (is_absent) {
    if (!port.is_optional && !port.is_list && !input) {
      root_.Get("arguments")
          .Refuse("lacks " + port.name + ", which " + definition_->name + " requires");
    }
    return argument.Become(absl::StrCat("{\"name\": ", name, ", \"null\": true, \"type\": ",
                                        Quoted(port.types[combination_]->name), "}"));
  }
  argument.Set("name", name);
  if (format != "ND" && argument.Find("format") == nullptr) argument.Set("format", Quoted(format));
  if (input && argument.Find("in") == nullptr) {
    if (given != nullptr) argument.Refuse("updates the input of its name in place; leave it out");
    argument.Set("in", name);
  }
  if (argument.Find("in") != nullptr) {
    if (!input) argument.Get("in").Refuse("needs a case with its own tiling");
    return argument;
  }
  if (port.is_list && given == nullptr) {
    // It is as long as the first list among the inputs.
    Field& items = argument.Set("list", "[{}]");
    const auto first = std::ranges::find_if(
        list.Items(), [](const Field& other) { return other.Find("list") != nullptr; });
    while (first != list.Items().end() &&
           items.Items().size() < first->Get("list").Items().size()) {
      items.Append("{}");
    }
  }
  if (port.is_list != (argument.Find("list") != nullptr)) {
    argument.Refuse(port.is_list ? "needs a \"list\" of tensors" : "is one tensor, and no list");
  }
  size_t item = 0;
  for (Field* tensor : TensorsIn(argument)) {
    // What the operator writes there may depend on its attributes.
    const bool may_be_partial = port.is_sized_by_kernel || port.name == kShapesPort ||
                                (port.is_optional && given == nullptr);
    if (may_be_partial && tensor->Find("partial") == nullptr) tensor->Set("partial", "true");
    CompleteTensor(*tensor, index, item++);
  }
  return argument;
}

void ShapeCase::CompleteTensor(Field& tensor, size_t index, size_t item) {
  const Port& port = definition_->ports[index];
  const ElementType& type = *port.types[combination_];
  if (tensor.Find("type") == nullptr) {
    tensor.Set("type", Quoted(type.name));
  } else if (&ReadType(tensor.Get("type")) != &type) {
    tensor.Get("type").Refuse("differs from that of the list's first tensor");
  }
  if (port.name == kShapesPort && tensor.Find("shape") == nullptr) {
    // Each such output has its rank and 8 extents there.
    const auto count = std::ranges::count(definition_->ports, true, &Port::is_sized_by_kernel);
    tensor.Set("shape", absl::StrCat("[", 9 * count, "]"));
  }
  if (port.is_output && tensor.Find("output") == nullptr) tensor.Set("output", "true");
  if (tensor.Find("shape") == nullptr && (HasContents(tensor) || tensor.Find("bytes") != nullptr)) {
    const std::vector<uint64_t> shape = Tensor(tensor, "", 0).shape;
    tensor.Erase("bytes");
    tensor.Set("shape", ListOf(shape));
  }
  if (port.is_output) return;
  tensor.Get("shape");
  if (!HasContents(tensor)) {
    const auto is_wide_integer = [](const ElementType* other) {
      return other != nullptr && !other->is_float() && other->bits >= 32;
    };
    if (port.is_read_on_host)
      tensor.Refuse("needs contents, because the operator's host code reads them");
    const bool is_index = std::ranges::all_of(port.types, is_wide_integer);
    has_guessed_contents_ |= is_index;
    if (is_index) {
      tensor.Set("fill", "0");
    } else {
      tensor.Set("random", type.is_float()    ? R"({"low": -1, "high": 1})"
                           : type.kind == 'b' ? R"({"low": 0, "high": 1})"
                                              : R"({"low": 1, "high": 7})");
    }
  }
  if (tensor.Find("random") != nullptr && tensor.Get("random").Find("seed") == nullptr) {
    tensor.At("random").Set("seed", absl::StrCat(1000 * item + index + 1));
  }
}

void ShapeCase::CompleteAttributes() {
  Words names;
  for (const Attribute& attribute : definition_->attributes) names.push_back(attribute.name);
  if (root_.Find("attributes") == nullptr && names.empty()) return;
  Field& given =
      root_.Find("attributes") == nullptr ? root_.Set("attributes", "{}") : root_.At("attributes");
  given.Allow(names);
  for (const Attribute& attribute : definition_->attributes) {
    if (attribute.is_required) given.Get(attribute.name);
    if (given.Find(attribute.name) == nullptr) given.Set(attribute.name, attribute.usual);
  }
}

uint64_t ShapeCase::CountElements() const {
  double total = 0;
  for (const Field& argument : root_.Get("arguments").Items()) {
    for (const Field* tensor : TensorsIn(argument)) {
      if (tensor->Find("shape") == nullptr) continue;
      double count = 1;
      for (const Field& extent : tensor->Get("shape").Items()) count *= extent.Count();
      total += count;
    }
  }
  return static_cast<uint64_t>(std::min(total, 1e18));
}

wire::Tensors ShapeCase::TensorsOf(size_t index) const {
  const Field& argument = root_.Get("arguments").Items()[index];
  const Port& port = definition_->ports[index];
  if (argument.Find("in") != nullptr) return TensorsOf(*definition_->InputOf(index));
  const std::string format = argument.Find("format") != nullptr ? FormatIn(&argument) : "ND";
  if (!FormatCode(format))
    argument.Get("format").Refuse("is no format" + Suggestion(format, FormatNames()));
  wire::Tensors tensors;
  for (const Field* field : TensorsIn(argument)) {
    wire::Tensor& tensor = tensors.emplace_back();
    tensor.type = port.types[combination_]->code;
    tensor.format = *FormatCode(format);
    tensor.has_shape = field->Find("shape") != nullptr;
    if (tensor.has_shape) tensor.origin_shape = tensor.shape = ShapeIn(field->Get("shape"));
    if (const Field* origin = field->Find("origin_shape")) tensor.origin_shape = ShapeIn(*origin);
    if (port.is_read_on_host) tensor.data = Tensor(*field, "", 0).contents.value_or("");
  }
  return tensors;
}

wire::Call ShapeCase::Call() const {
  wire::Call call{definition_->name};
  for (size_t index = 0; index < definition_->ports.size(); ++index) {
    const Port& port = definition_->ports[index];
    if (port.name != kShapesPort)
      (port.is_output ? call.outputs : call.inputs).push_back(TensorsOf(index));
  }
  for (const Attribute& attribute : definition_->attributes) {
    call.attributes.push_back(ValueOf(root_.Get("attributes").Get(attribute.name), attribute.type));
  }
  return call;
}

void ShapeCase::TakeShapes(const wire::Tiling& tiling) {
  size_t index = std::ranges::count(definition_->ports, false, &Port::is_output);
  for (const wire::Tensors& tensors : tiling.outputs) {
    Field& argument = root_.At("arguments").parts()[index];
    const std::vector<Field*> fields = TensorsIn(argument);
    if (tensors.size() < fields.size()) {
      const Field absent = Field(argument).Become("null");
      argument = Describe(&absent, index, root_.Get("arguments"));
    }
    for (size_t item = 0; item < std::min(fields.size(), tensors.size()); ++item) {
      if (fields[item]->Find("shape") == nullptr)
        fields[item]->Set("shape", ListOf(tensors[item].shape));
    }
    ++index;
  }
}

Field WithTiling(Field root, const wire::Tiling& tiling) {
  if (tiling.blocks == 0 || tiling.blocks > 65535) {
    root.Refuse(absl::StrCat("gets ", tiling.blocks,
                             " blocks from the tiling function, and a launch has 1 to 65535"));
  }
  root.Set("tiling_key", absl::StrCat(tiling.key));
  root.Set("blocks", absl::StrCat(tiling.blocks));
  root.Set("workspace", absl::StrCat(tiling.workspace));
  root.Set("tiling", "{}");
  return root;
}

// The framework's buffer has room for the operator's largest struct, and kernels rely on that.
std::string PaddedData(const wire::Tiling& tiling) {
  constexpr size_t kSpareBytes = 8192;
  return tiling.data + std::string(kSpareBytes, 0);
}

Field CaseOf(const wire::Call& call, const Definition& definition, const std::string& file) {
  Words arguments, attributes;
  for (size_t index = 0; index < call.inputs.size() + call.outputs.size(); ++index) {
    const Port& port = definition.ports.at(index);
    const wire::Tensors& tensors =
        port.is_output ? call.outputs.at(index - call.inputs.size()) : call.inputs.at(index);
    if (definition.InputOf(index) || (tensors.empty() && !port.is_output)) continue;
    Words items;
    for (const wire::Tensor& tensor : tensors) items.push_back("{" + TextOf(tensor, port) + "}");
    std::string text = tensors.empty() ? "\"null\": true"
                       : port.is_list  ? "\"list\": " + ListOf(items)
                                       : TextOf(tensors[0], port);
    if (const std::string format = tensors.empty() ? "" : FormatWithCode(tensors[0].format);
        !format.empty() && format != "ND") {
      text += ", \"format\": " + Quoted(format);
    }
    arguments.push_back("{\"name\": " + Quoted(port.name) + ", " + text + "}");
  }
  for (size_t index = 0; index < call.attributes.size(); ++index) {
    const Attribute& attribute = definition.attributes.at(index);
    attributes.push_back(Quoted(attribute.name) + ": " +
                         TextOf(call.attributes[index], attribute.type));
  }
  return Field::Parse("{\"arguments\": " + ListOf(arguments) + ", \"attributes\": {" +
                          absl::StrJoin(attributes, ", ") + "}}",
                      file);
}

std::string ShapeSkeleton(const Definition& definition) {
  Field root = Field::Parse(R"({"arguments": []})", "");
  for (const Port& port : definition.ports) {
    if (port.is_output) continue;
    Field& argument = root.At("arguments").Append("{\"name\": " + Quoted(port.name) + "}");
    Field& tensor = port.is_list ? argument.Set("list", "[]").Append("{}") : argument;
    if (const ElementType* type = TypeAt(port, 0)) tensor.Set("type", Quoted(type->name));
    tensor.Set("shape", "null");
    if (port.is_read_on_host) tensor.Set("values", "null");
    if (port.is_optional) argument.Set("comment", Quoted("optional: may be left out"));
  }
  if (!definition.attributes.empty()) root.Set("attributes", "{}");
  for (const Attribute& attribute : definition.attributes) {
    root.At("attributes").Set(attribute.name, attribute.is_required ? "null" : attribute.usual);
  }
  return root.Document();
}

}  // namespace npusan::operators
