// What a preprocessed kernel source says about its own build.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "simulator/operators/template_key.h"

namespace npusan::operators {

struct Survey {
  struct Kernel {
    std::string name;  // With its namespaces.
    bool is_template = false;
    bool in_namespace = false;
    std::vector<std::string> parameters;
  };

  // `text` was preprocessed with NPUSAN_SURVEY, and with TILING_KEY_VAR as KeyLiteral(key).
  Survey(std::string text, uint64_t key);
  // From text that was also preprocessed with Ascend C's notes for the vendor's build.
  void ReadRegistrations(const std::string& text, uint64_t key);

  std::vector<Kernel> kernels;
  bool launches_kernels = false;
  bool marks_workspace = false;  // With __kfc_workspace__.
  bool reads_tiling = false;
  std::string kernel_type;  // As --kernel-type takes it. Empty if no KERNEL_TASK_TYPE gives it.

  // The keys that it tests. None if it tests one whose value is not known.
  std::set<uint64_t> keys;
  bool tests_key = false;
  TemplateKey template_key;

  std::string default_struct;
  // A condition on the key, as C++, and the struct that is registered for it.
  std::vector<std::pair<std::string, std::string>> conditional_structs;
  // The first struct that it reads by name after a test of each key, and before any test.
  std::map<std::optional<uint64_t>, std::string> structs_read;
  std::set<std::string> names;            // Every name in its own code.
  std::set<std::string> defined_structs;  // By its own code.
  std::string sources;                    // Its own files, as they are written.

  // The text with empty kernels, which compiles quickly, in the parts before and after the place
  // for the host's tiling records.
  std::string before_records;
  std::string after_records;
};

// A spelling of `key` that no source would use, so that the survey can find the tests of it.
std::string KeyLiteral(uint64_t key);

}  // namespace npusan::operators
