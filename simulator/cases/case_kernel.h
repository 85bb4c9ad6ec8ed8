// The kernel that a case launches: which one it is, whether the case fits it, and its image.
#pragma once

#include <set>

#include "simulator/cases/case_memory.h"
#include "simulator/cases/operator_source.h"

namespace npusan::operators {

struct BuiltKernel {
  std::filesystem::path image;
  Manifest::Kernel kernel;
  uint64_t key = 0;
  std::set<uint64_t> keys;  // All that the source has for these types, as far as they are known.
  // Whether it may have no code for the key, after a launch that wrote nothing to GM and one that
  // did.
  std::array<bool, 2> may_lack_its_key{};
};

class CaseKernel {
 public:
  // Refuses a case that does not fit. All of `root`, `memory` and `definition` must outlive this.
  CaseKernel(const std::filesystem::path& source, const compiler::Words& flags,
             const std::filesystem::path& scratch, const Field& root, const CaseMemory& memory,
             const Definition& definition);

  OperatorSource::Layouts Measure() { return source_.Measure(TextOf("tiling_struct")); }
  // This is the slow step.
  BuiltKernel Build();

 private:
  std::string TextOf(const char* key) const;
  void ApplyBuildSettings(const compiler::Words& flags);
  void DescribeArguments();
  Survey::Kernel ChooseKernel(const Survey& survey);
  void CheckKey(const Survey& survey);
  void CheckArguments(const Survey::Kernel& kernel) const;

  std::filesystem::path scratch_;
  const Field& root_;
  const std::vector<CaseArgument>& arguments_;
  const std::vector<Port>& ports_;
  OperatorSource source_;
};

// The type of each argument, from the definition where the case gives none. Null if it is unknown.
std::vector<const ElementType*> TypesOf(const std::vector<CaseArgument>& arguments,
                                        const std::vector<Port>& ports);

}  // namespace npusan::operators
