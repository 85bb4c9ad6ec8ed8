// A kernel's source, with everything that the vendor's operator build would give it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "common/image/manifest.h"
#include "simulator/cases/build_settings.h"
#include "simulator/cases/definition.h"
#include "simulator/cases/layout.h"
#include "simulator/cases/survey.h"
#include "simulator/compiler/options.h"
#include "simulator/compiler/words.h"

namespace npusan::operators {

// Use it in the order of its functions.
class OperatorSource {
 public:
  struct Layouts {
    std::vector<Layout> parameters;
    std::optional<Layout> tiling;
  };

  // `flags` are those of `npusan cc`, and overrule all others. `definition` must outlive this.
  OperatorSource(std::filesystem::path source, compiler::Words flags, std::filesystem::path scratch,
                 const Definition& definition);

  const Definition& definition() const { return host_; }
  const BuildSettings& settings() const { return settings_; }
  uint64_t key() const { return key_; }

  void AddFlag(const std::string& flag) { own_flags_.push_back(flag); }
  // Defines DTYPE_NAME, ORIG_DTYPE_NAME and FORMAT_NAME.
  void Describe(const std::string& name, const ElementType& type, const std::string& format);

  // Preprocesses the source. It may be done again with another key or more flags, which renews
  // the same survey.
  const Survey& Examine(uint64_t key);
  // Whether the source has a macro that Describe would define for `name`, and nothing defines it.
  bool NeedsTypeOf(const std::string& name) const;

  // The keys that the source tests or selects, as far as their values are known.
  std::set<uint64_t> Keys() const;
  // Whether #if on the types has taken away every test of the key, so that the kernel does nothing.
  bool HasLostItsKeys() const;
  // Whether the source depends on the key, and may have no code for this one. `has_stored` says
  // whether the launch wrote to GM.
  bool MayLackItsKey(bool has_stored) const;
  // Whether an #if tests the key. The survey cannot see which keys it names.
  bool TestsKeyInDirectives() const;

  // The kernel that `name` calls, or with no name the obvious one. Null if there is none.
  const Survey::Kernel* FindKernel(const std::string& name) const;
  std::vector<std::string> KernelNames() const;
  // `arguments` are a template's, in their brackets.
  void Choose(const Survey::Kernel& kernel, const std::string& arguments);
  void Choose(const Survey::Kernel& kernel, const TemplateKey::Instance& instance);

  // Whether the kernel ends with a workspace and tiling data, and the build makes its entry.
  bool is_operator() const;
  // In these two, `tiling_struct` overrules what the source says. The first compiles the whole
  // source to learn the keys that are expressions, and examines it again.
  void EvaluateKeys(const std::string& tiling_struct);
  Layouts Measure(const std::string& tiling_struct);

  // Writes the image and describes the kernel in it, which is `symbol` if the image has that.
  Manifest::Kernel Build(const std::filesystem::path& image, const std::string& symbol,
                         const std::string& tiling_struct);

 private:
  compiler::Options OptionsWith(const compiler::Words& flags, const std::string& records,
                                const std::string& code, const std::filesystem::path& output) const;
  std::string Preprocess(const compiler::Words& flags) const;
  // The struct for the key as a C++ type, which is `usual` if none is registered for it.
  std::string StructOfKey(const std::string& usual) const;
  std::string DefaultStruct() const;
  // A host's record as the kernel spells it, which may have a struct of that name in a namespace.
  std::string InKernel(const std::string& record) const;
  // Sets `plain_struct_` and `records_`, and returns the struct of the case's fields.
  std::string ChooseStructs(const std::string& tiling_struct);
  // Compiles a text of the survey with those structs, and returns the name of the result.
  std::string CompileSurvey(const std::string& text, const compiler::Words& flags) const;

  std::filesystem::path source_;
  compiler::Words flags_;
  std::filesystem::path scratch_;
  const Definition& host_;
  BuildSettings settings_;
  compiler::Words own_flags_;
  uint64_t key_ = 0;
  Survey::KeyValues key_values_;
  std::optional<Survey> survey_;
  Survey::Kernel kernel_;
  std::string callee_;
  TemplateKey::Instance instance_;
  std::string plain_struct_;  // What GET_TILING_DATA gives.
  std::string records_;
};

}  // namespace npusan::operators
