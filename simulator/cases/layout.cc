#include "simulator/cases/layout.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <memory>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "simulator/cases/refusal.h"

namespace npusan::operators {
namespace {

using Kind = Layout::Kind;

uint64_t NumberOf(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(&die, name, &attribute), &value);
  return value;
}

std::string NameOf(Dwarf_Die& die) {
  const char* name = dwarf_diename(&die);
  return name == nullptr ? "" : name;
}

// Without typedefs and qualifiers.
Dwarf_Die TypeOf(Dwarf_Die& die) {
  Dwarf_Attribute attribute;
  Dwarf_Die type = die;
  if (dwarf_formref_die(dwarf_attr(&die, DW_AT_type, &attribute), &type) != nullptr) {
    dwarf_peel_type(&type, &type);
  }
  return type;
}

std::vector<Dwarf_Die> ChildrenOf(Dwarf_Die& parent) {
  std::vector<Dwarf_Die> children;
  Dwarf_Die child;
  for (int end = dwarf_child(&parent, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    children.push_back(child);
  }
  return children;
}

const ElementType* NumberType(Dwarf_Die& type, uint32_t bits) {
  switch (NumberOf(type, DW_AT_encoding)) {
    case DW_ATE_float:
      return NameOf(type) == "__bf16" ? TypeNamed("bfloat16") : operators::TypeOf('f', bits);
    case DW_ATE_boolean:
      return TypeNamed("bool");
    case DW_ATE_signed:
    case DW_ATE_signed_char:
      return operators::TypeOf('i', bits);
    default:
      return operators::TypeOf('u', bits);
  }
}

Layout Describe(Dwarf_Die type);

void AddFields(Dwarf_Die& type, Layout& layout) {
  for (Dwarf_Die& member : ChildrenOf(type)) {
    const int tag = dwarf_tag(&member);
    if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
        dwarf_hasattr(&member, DW_AT_external) != 0) {
      continue;
    }
    Layout field = Describe(TypeOf(member));
    field.name = NameOf(member);
    field.bit_field_width = NumberOf(member, DW_AT_bit_size);
    field.bit_offset =
        NumberOf(member, DW_AT_data_member_location) * 8 + NumberOf(member, DW_AT_data_bit_offset);
    if (!field.name.empty()) {
      layout.parts.push_back(std::move(field));
      continue;
    }
    if (field.kind == Kind::kUnion) layout.kind = Kind::kUnion;
    for (Layout& inner : field.parts) {
      inner.bit_offset += field.bit_offset;
      layout.parts.push_back(std::move(inner));
    }
  }
}

Layout Describe(Dwarf_Die type) {
  Layout layout{.bytes = NumberOf(type, DW_AT_byte_size)};
  std::vector<Dwarf_Die> children = ChildrenOf(type);
  switch (const int tag = dwarf_tag(&type)) {
    case DW_TAG_pointer_type:
      return {.kind = Kind::kPointer, .bytes = sizeof(void*)};
    case DW_TAG_enumeration_type:
      return dwarf_hasattr(&type, DW_AT_type) != 0 ? Describe(TypeOf(type)) : layout;
    case DW_TAG_base_type:
      layout.number = NumberType(type, layout.bytes * 8);
      if (layout.number != nullptr) layout.kind = Kind::kNumber;
      return layout;
    case DW_TAG_array_type:
      layout = Describe(TypeOf(type));
      for (; !children.empty(); children.pop_back()) {
        layout = {.kind = Kind::kArray,
                  .bytes = layout.bytes * NumberOf(children.back(), DW_AT_count),
                  .parts = {layout}};
      }
      return layout;
    case DW_TAG_subroutine_type:
      layout.kind = Kind::kFunction;
      for (Dwarf_Die& parameter : children) layout.parts.push_back(Describe(TypeOf(parameter)));
      return layout;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
      layout.kind = tag == DW_TAG_union_type ? Kind::kUnion : Kind::kStruct;
      layout.type_name = NameOf(type);
      AddFields(type, layout);
      return layout;
    default:
      return layout;
  }
}

void EncodeAt(const Field& value, const Layout& layout, char* bytes);

void EncodeBitField(const Field& value, const Layout& field, char* bytes) {
  ElementType narrow = *field.number;
  const std::string name = absl::StrCat("a field of ", field.bit_field_width, " bits");
  narrow.name = name;
  narrow.bits = field.bit_field_width;
  uint64_t word = 0;
  field.number->Store(value.NumberOf(narrow), reinterpret_cast<char*>(&word), 0);
  for (uint64_t i = 0, bit = field.bit_offset; i < narrow.bits; ++i, ++bit) {
    bytes[bit / 8] |= (word >> i & 1) << bit % 8;
  }
}

void EncodeFields(const Field& value, const Layout& layout, char* bytes) {
  std::vector<std::string> names, missing;
  names.reserve(layout.parts.size());
  for (const Layout& field : layout.parts) names.push_back(field.name);
  for (const Field& member : value.Members()) {
    if (member.key() == "*") {
      if (member.Count() != 0) member.Refuse("can only be 0");
    } else if (std::ranges::count(names, member.key()) == 0) {
      member.Refuse("is not a field of " + layout.type_name + Suggestion(member.key(), names));
    }
  }
  for (const Layout& field : layout.parts) {
    const Field* given = value.Find(field.name);
    if (given == nullptr) {
      missing.push_back(field.name);
    } else if (field.bit_field_width != 0 && field.number != nullptr) {
      EncodeBitField(*given, field, bytes);
    } else {
      EncodeAt(*given, field, bytes + field.bit_offset / 8);
    }
  }
  if (!missing.empty() && layout.kind == Kind::kStruct && value.Find("*") == nullptr) {
    value.Refuse("lacks " + absl::StrJoin(missing, ", ") + " of " + layout.type_name +
                 "; \"*\": 0 would set them to zero");
  }
}

void EncodeAt(const Field& value, const Layout& layout, char* bytes) {
  if (layout.kind == Kind::kNumber) {
    return layout.number->Store(value.NumberOf(*layout.number), bytes, 0);
  }
  if (value.Is(Field::Kind::kNumber) && value.NumberOf(*TypeNamed("float64")) == 0) return;
  if (layout.kind == Kind::kStruct || layout.kind == Kind::kUnion) {
    return EncodeFields(value, layout, bytes);
  }
  if (layout.kind != Kind::kArray) value.Refuse("is not a number in the kernel, and can only be 0");
  const Layout& element = layout.parts[0];
  if (value.Items().size() * element.bytes > layout.bytes) {
    value.Refuse(absl::StrCat("has ", value.Items().size(), " items, but the array holds ",
                              layout.bytes / element.bytes));
  }
  for (const Field& item : value.Items()) {
    EncodeAt(item, element, bytes);
    bytes += element.bytes;
  }
}

}  // namespace

std::map<std::string, Layout> ReadLayouts(const std::string& object, const std::string& prefix) {
  static const Dwfl_Callbacks kCallbacks{.section_address = dwfl_offline_section_address};
  const std::unique_ptr<Dwfl, decltype(&dwfl_end)> session(dwfl_begin(&kCallbacks), &dwfl_end);
  Dwfl_Module* module = dwfl_report_offline(session.get(), "", object.c_str(), -1);
  Dwarf_Addr bias = 0;
  Dwarf_Die* unit = dwfl_module_nextcu(module, nullptr, &bias);
  if (unit == nullptr) throw Refusal("cannot read " + object + ": " + dwfl_errmsg(-1));
  std::map<std::string, Layout> layouts;
  for (Dwarf_Die& variable : ChildrenOf(*unit)) {
    if (dwarf_tag(&variable) != DW_TAG_variable || !NameOf(variable).starts_with(prefix)) continue;
    Dwarf_Die pointer = TypeOf(variable);
    layouts[NameOf(variable).substr(prefix.size())] = Describe(TypeOf(pointer));
  }
  return layouts;
}

std::string Encode(const Field& value, const Layout& layout) {
  std::string bytes(layout.bytes, 0);
  EncodeAt(value, layout, bytes.data());
  return bytes;
}

std::string Blank(const Layout& layout, const std::string& indent) {
  const std::string inner = indent + "  ";
  if (layout.kind == Kind::kArray) return "[" + Blank(layout.parts[0], indent) + "]";
  if (layout.parts.empty())
    return layout.number != nullptr && layout.number->is_float() ? "0.0" : "0";
  const auto field = [&](std::string* out, const Layout& part) {
    absl::StrAppend(out, inner, "\"", part.name, "\": ", Blank(part, inner));
  };
  return "{\n" + absl::StrJoin(layout.parts, ",\n", field) + "\n" + indent + "}";
}

}  // namespace npusan::operators
