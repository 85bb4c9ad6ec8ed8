// Suppression files: read, applied to a finding, and generated for a finding with any text.
#include "analyzer/report/suppressions.h"
#include "tests/fuzz/fuzzing.h"

namespace npusan::fuzz {
namespace {

Results OneRace(std::string_view message, std::string_view function) {
  CitedFrame frame;
  frame.file = "/home/user/算子/add.asc";
  frame.path = "算子/add.asc";
  frame.function = function;
  frame.line = 17;
  return {.findings = {{.checker = "racecheck",
                        .kind = "race",
                        .message = std::string(message),
                        .kernels = {"Add<float>(unsigned char*)"},
                        .locations = {{.at_fault = true, .frames = {frame}}},
                        .fingerprint = "0123456789abcdef",
                        .loose_fingerprint = "fedcba9876543210"}}};
}

void Apply(std::string_view file) {
  const auto rules = ReadSuppressions(AsFile(file));
  if (!rules.ok()) return;
  Results results = OneRace("a race", "Kernel<float>::CopyIn(int)");
  ApplySuppressions(*rules, results);
  Require(results.suppressions.size() == rules->size(), "every rule is accounted for");
}

void Generate(std::string_view text) {
  Results results = OneRace(text, text);
  const auto rules = ReadSuppressions(AsFile(GenerateSuppressions(results)));
  Require(rules.ok() && rules->size() == 1, "text from a trace cannot add or break a rule");
  ApplySuppressions(*rules, results);
  Require(results.findings[0].state == Result::State::kSuppressed, "the generated rule fits");
}

}  // namespace
}  // namespace npusan::fuzz

NPUSAN_FUZZ_TARGET(input) {
  npusan::fuzz::Apply(input);
  npusan::fuzz::Generate(input);
}
