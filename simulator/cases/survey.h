// What a preprocessed kernel source says about its own build.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "simulator/cases/template_key.h"

namespace npusan::operators {

struct Survey {
  struct Kernel {
    std::string name;  // With its namespaces.
    bool is_template = false;
    bool in_namespace = false;
    std::vector<std::string> parameters;
  };

  // What the compiler makes of the keys that are expressions, by the number of each test. One in
  // a template may have several.
  using KeyValues = std::map<size_t, std::set<uint64_t>>;

  // `text` was preprocessed with NPUSAN_SURVEY, and with TILING_KEY_VAR as KeyLiteral(key).
  Survey(std::string text, uint64_t key, const KeyValues& values);
  // From text that was also preprocessed with Ascend C's notes for the vendor's build.
  void ReadRegistrations(const std::string& text, uint64_t key);

  bool tests_key() const { return has_unknown_key || !keys.empty(); }

  std::vector<Kernel> kernels;
  bool launches_kernels = false;
  bool marks_workspace = false;  // With __kfc_workspace__.
  bool reads_tiling = false;
  std::string kernel_type;  // As --kernel-type takes it. Empty if no KERNEL_TASK_TYPE gives it.

  std::set<uint64_t> keys;  // Those that it tests, as far as their values are known.
  bool has_unknown_key = false;
  TemplateKey template_key;

  std::string default_struct;
  // A condition on the key, as C++, and the struct that is registered for it.
  std::vector<std::pair<std::string, std::string>> conditional_structs;
  // The first struct that it reads by name after a test of each key, and before any test.
  std::map<std::optional<uint64_t>, std::string> structs_read;
  std::set<std::string> names;  // Every name in its own code.
  // The structs that its own code defines, each with its name as the global scope spells it.
  std::map<std::string, std::string> defined_structs;
  std::string sources;  // Its own files, as they are written.

  // In both of these, NPUSAN_RECORDS stands for the host's tiling records.
  std::string with_empty_kernels;  // This compiles quickly.
  std::string with_key_probes;     // Only if it has an unknown key.
};

// From the LLVM assembly of a survey's text with key probes.
Survey::KeyValues ReadKeyProbes(const std::string& assembly);

// A spelling of `key` that no source would use, so that the survey can find the tests of it.
std::string KeyLiteral(uint64_t key);

}  // namespace npusan::operators
