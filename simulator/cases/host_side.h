// What an operator's kernel depends on in op_host: its definition and its tiling records.
// The host code needs CANN to compile, so it is only preprocessed.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "simulator/cases/element_type.h"
#include "simulator/cases/tokens.h"

namespace npusan::operators {

// An input or an output in the operator's definition.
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
};

class HostSide {
 public:
  // Is empty unless `kernel` lies in a folder op_kernel.
  HostSide(const std::filesystem::path& kernel, const std::filesystem::path& scratch);
  HostSide(const HostSide&) = delete;

  // In the order of the kernel's parameters.
  const std::vector<Port>& ports() const { return ports_; }
  // The operator's type, such as AddRmsNorm. Empty if it has no definition.
  const std::string& name() const { return name_; }

  std::vector<std::string> RecordNames() const;
  // The record that is registered for one tiling key, or for the operator. Empty if none is.
  std::string RegisteredRecord(std::optional<uint64_t> key) const;
  // Those of `names` that are records, as structs for the kernel, after the records and constants
  // that they use. Records in `defined` are left out.
  std::string Structs(const std::set<std::string>& names, std::set<std::string> defined) const;

 private:
  void Read(size_t at);
  void ReadPort(size_t at);
  void AddConstants(Tokens expression, std::set<std::string>& defined, std::string& code) const;
  void AddStruct(const std::string& name, std::set<std::string>& defined, std::string& code) const;

  std::string text_;
  std::vector<std::string_view> tokens_;
  std::string name_;
  std::vector<Port> ports_;
  std::map<std::string, Tokens> records_;
  std::map<std::string, Tokens> constants_;
  std::map<std::string, std::string> registered_;
};

}  // namespace npusan::operators
