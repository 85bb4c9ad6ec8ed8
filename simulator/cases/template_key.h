// A template kernel's tiling key, whose bits are its template arguments.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "simulator/cases/field.h"
#include "simulator/cases/tokens.h"

namespace npusan::operators {

class TemplateKey {
 public:
  struct Instance {
    uint64_t key = 0;
    std::string arguments;  // As C++, in angle brackets.
    std::vector<std::pair<std::string, uint64_t>> values;
    // Empty unless the selection gives them.
    std::string tiling_struct;
    std::string kernel_type;
  };

  // Each takes the arguments of its macro: ASCENDC_TPL_ARGS_DECL and ASCENDC_TPL_SEL.
  void Declare(const std::vector<Tokens>& parameters);
  void Select(const std::vector<Tokens>& selections);

  bool declared() const { return !parameters_.empty(); }

  // The instance that the vendor's build would have made for a key, if any.
  std::optional<Instance> Decode(uint64_t key) const;
  // From a number, or from an object with a value for each parameter.
  Instance Read(const Field& field) const;
  Instance First() const;
  // The keys of the instances that are selected, up to some thousands.
  std::set<uint64_t> Keys() const;

 private:
  struct Parameter {
    std::string name;
    std::string kind;  // What follows ASCENDC_TPL_ in its macro, such as "UINT".
    uint32_t bits = 0;
    std::vector<uint64_t> values;
  };
  struct Selection {
    std::map<std::string, std::vector<uint64_t>> values;
    std::string tiling_struct;
    std::string kernel_type;
  };

  std::optional<Instance> Make(const std::vector<uint64_t>& values) const;

  std::vector<Parameter> parameters_;
  std::vector<Selection> selections_;
};

}  // namespace npusan::operators
