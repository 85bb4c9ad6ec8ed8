// What an operator's op_host says of it: its inputs, outputs and attributes, and its tiling
// records.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "simulator/cases/element_type.h"

namespace npusan::operators {

// An input or an output.
struct Port {
  std::string name;
  bool is_output = false;
  bool is_optional = false;
  bool is_list = false;
  // One for each combination that the operator supports. An unknown type is null.
  std::vector<const ElementType*> types;
  std::vector<std::string> formats;
  // The framework fills an output with this before the launch.
  std::optional<double> initial_value;
  bool is_read_on_host = false;     // The host code needs this input's contents.
  bool is_sized_by_kernel = false;  // The kernel decides how much of this output it uses.
};

struct Attribute {
  std::string name;
  std::string type;  // bool, int, float, str, listBool, listInt, listFloat or listListInt.
  bool is_required = false;
  std::string usual;  // Its default, as JSON.
};

// What BEGIN_TILING_DATA_DEF declares.
struct Record {
  std::string code;               // The struct for the kernel.
  std::vector<std::string> uses;  // The types of its fields.
};

struct Definition {
  std::vector<std::string> RecordNames() const;
  // The record that is registered for one tiling key, or for the operator. Empty if none is.
  std::string RegisteredRecord(std::optional<uint64_t> key) const;
  // Those of `names` that are records, as structs for the kernel, after the records that they use.
  // Records in `defined` are left out.
  std::string Structs(const std::set<std::string>& names, std::set<std::string> defined) const;

  // The input that the output at `port` updates in place, which has its name.
  std::optional<size_t> InputOf(size_t port) const;

  std::string name;         // Such as AddRmsNorm. Empty if there is no definition.
  std::vector<Port> ports;  // In the order of the kernel's parameters.
  std::vector<Attribute> attributes;
  std::map<std::string, Record> records;
  std::map<std::string, std::string> registered;  // A record's name, by NAME or NAME_KEY.
};

// A definition and a kernel may spell one name as x_scale and xScale.
bool IsSameName(const std::string& a, const std::string& b);

}  // namespace npusan::operators
